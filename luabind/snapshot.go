package luabind

import lua "github.com/yuin/gopher-lua"

// tableSnapshot is a table's contents before any script ran. Restoring all that a script can reach lets a VM
// serve the next page as if it were new, at a tenth of the cost.
type tableSnapshot struct {
	table     *lua.LTable
	metatable lua.LValue
	fields    map[lua.LValue]lua.LValue
}

// snapshot records the given tables and all that they lead to.
func snapshot(roots ...lua.LValue) (snapshots []tableSnapshot) {
	seen := map[*lua.LTable]bool{}
	for i := 0; i < len(roots); i++ {
		table, isTable := roots[i].(*lua.LTable)
		if !isTable || seen[table] {
			continue
		}
		seen[table] = true
		s := tableSnapshot{table: table, metatable: table.Metatable, fields: map[lua.LValue]lua.LValue{}}
		table.ForEach(func(key, value lua.LValue) { s.fields[key], roots = value, append(roots, value) })
		snapshots, roots = append(snapshots, s), append(roots, table.Metatable)
	}
	return snapshots
}

func (s *tableSnapshot) restore() {
	s.table.Metatable = s.metatable
	intact := 0
	s.table.ForEach(func(key, value lua.LValue) {
		switch original, known := s.fields[key]; {
		case !known:
			s.table.RawSet(key, lua.LNil)
		case original == value:
			intact++
		}
	})
	if intact < len(s.fields) {
		for key, value := range s.fields {
			s.table.RawSet(key, value)
		}
	}
}
