package luabind

import (
	"slices"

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
