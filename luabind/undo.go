package luabind

import (
	"slices"

	"scrape/luabind/lua51"

	lua "github.com/yuin/gopher-lua"
)

// undoLog holds what a function's assignments have replaced, so that it can run again as if for the first time. The
// probes that watch for changes to the top level fill it.
type undoLog struct {
	tables    map[*lua.LTable]tableSnapshot
	variables map[*lua.Upvalue]lua.LValue
}

func (in *instance) beginUndoLog() *undoLog {
	globals := in.L.G.Global
	log := &undoLog{tables: map[*lua.LTable]tableSnapshot{globals: snapshotOf(globals)}, variables: map[*lua.Upvalue]lua.LValue{}}
	in.undoLogs = append(in.undoLogs, log)
	return log
}

func (in *instance) endUndoLog(log *undoLog) {
	in.undoLogs = slices.DeleteFunc(in.undoLogs, func(open *undoLog) bool { return open == log })
}

// saveTable and saveVariable come before a change.
func (in *instance) saveTable(table *lua.LTable) {
	for _, log := range in.undoLogs {
		if _, isSaved := log.tables[table]; !isSaved {
			log.tables[table] = snapshotOf(table)
		}
	}
}

func (in *instance) saveVariable(variable *lua.Upvalue) {
	for _, log := range in.undoLogs {
		if log.variables[variable] == nil {
			log.variables[variable] = variable.Value()
		}
	}
}

func (l *undoLog) undo() {
	for _, saved := range l.tables {
		saved.restore()
	}
	for variable, value := range l.variables {
		variable.SetValue(value)
	}
}

// cannotBeUndone reports whether using a value moves it on, out of an undoLog's sight: a coroutine, a file that is open for
// reading, or a function of Go's that was made after the VM, as gmatch and lines make them.
func (in *instance) cannotBeUndone(value lua.LValue) bool {
	switch v := value.(type) {
	case *lua.LState:
		return true
	case *lua.LFunction:
		return v.IsG && !in.builtins[v]
	case *lua.LUserData:
		_, isWritten := openedAs(v)
		return !isWritten && !in.builtins[v] && lua51.IsFile(v)
	}
	return false
}

// findBuiltins returns the functions and files that a new VM has.
func (in *instance) findBuiltins() map[lua.LValue]bool {
	builtins := map[lua.LValue]bool{}
	for _, table := range snapshot(in.L.G.Global, in.Loaded()) {
		for _, field := range table.fields {
			builtins[field.value] = true
		}
	}
	return builtins
}
