package luabind

import (
	"slices"
	"strings"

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

// reflective globals lead to tables that a script does not name.
var reflective = strings.Fields("_G debug dofile getfenv getmetatable load loadfile loadstring module package require setfenv")

// snapshotReachable records the globals, and the libraries that the script names or could find.
func (in *instance) snapshotReachable() []tableSnapshot {
	globals, names := in.L.G.Global, in.script.files.Main.Names
	if slices.ContainsFunc(reflective, func(name string) bool { return names[name] }) {
		return snapshot(globals, in.L.GetMetatable(lua.LString("")), in.metatables.headers, in.metatables.failure)
	}
	var named []lua.LValue
	for name := range names {
		named = append(named, globals.RawGetString(name))
	}
	return append(snapshot(named...), snapshotOf(globals))
}

func snapshotOf(table *lua.LTable) tableSnapshot {
	s := tableSnapshot{table: table, metatable: table.Metatable}
	table.ForEach(func(key, value lua.LValue) { s.fields = append(s.fields, tableField{key, value}) })
	return s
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
		s := snapshotOf(table)
		for _, field := range s.fields {
			roots = append(roots, field.value)
		}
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
