package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
)

// tableSnapshot is a table's contents before any script ran. Restoring all that a script can reach lets a VM
// serve the next page as if it were new, at a small part of the cost.
type tableSnapshot struct {
	table     *lua.LTable
	metatable lua.LValue
	fields    []tableField
	// known holds the keys of fields, once a script has added others.
	known map[lua.LValue]bool
}

type tableField struct{ key, value lua.LValue }

// snapshot records the given tables and all that they lead to.
func snapshot(roots ...lua.LValue) (snapshots []tableSnapshot) {
	seen := map[*lua.LTable]bool{}
	for i := 0; i < len(roots); i++ {
		table, isTable := roots[i].(*lua.LTable)
		if !isTable || seen[table] {
			continue
		}
		seen[table] = true
		s := tableSnapshot{table: table, metatable: table.Metatable}
		table.ForEach(func(key, value lua.LValue) {
			s.fields, roots = append(s.fields, tableField{key, value}), append(roots, value)
		})
		snapshots, roots = append(snapshots, s), append(roots, table.Metatable)
	}
	return snapshots
}

func (s *tableSnapshot) restore() {
	s.table.Metatable = s.metatable
	for _, field := range s.fields {
		if s.table.RawGet(field.key) != field.value {
			s.table.RawSet(field.key, field.value)
		}
	}
	if lua51.SlotCount(s.table) > len(s.fields) {
		s.removeAdded()
	}
}

func (s *tableSnapshot) removeAdded() {
	if s.known == nil {
		s.known = map[lua.LValue]bool{}
		for _, field := range s.fields {
			s.known[field.key] = true
		}
	}
	s.table.ForEach(func(key, _ lua.LValue) {
		if !s.known[key] {
			s.table.RawSet(key, lua.LNil)
		}
	})
}
