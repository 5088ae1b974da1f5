package luabind

import (
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
	"scrape/runtime/engine/task"
)

// Every page starts from a freshly loaded script, so a handler's change to what the top level has made is lost. The
// checks in this file stop the run at such a change.

// topLevel is what one call of a script knows of the things that its top level has made.
type topLevel struct {
	// tables names each after the variable that leads to it. It is nil, like variables, until a write needs it.
	tables    map[*lua.LTable]string
	variables map[*lua.Upvalue]bool
	globals   map[string]globalUse
	// requiring counts the modules that a handler is loading, whose top levels are running.
	requiring int
}

// globalUse is a set of the things that a call has done with a global.
type globalUse uint8

const (
	// setUp globals were assigned by a function that the top level called.
	setUp globalUse = 1 << iota
	readFirst
	scratch
)

func (in *instance) watchTableFunctions() {
	for _, name := range source.TableChangers {
		precede(in.Library("table", nil), name, in.checkTableWrite)
	}
	precede(in.L.G.Global, "rawset", in.checkTableWrite)
	precede(in.L.G.Global, "setmetatable", in.checkTableWrite)
}

// luaGlobals are those of the standard library that scripts commonly use. Reads of any others are only slower.
var luaGlobals = strings.Fields("args assert error io ipairs math next on os pairs pcall select string table tonumber tostring type unpack")

func isBuiltin(name string) bool {
	return globalFunctions()[name] != nil || moduleFunctions()[name] != nil || slices.Contains(luaGlobals, name)
}

func (in *instance) isLoadingCode() bool { return in.phase == atTopLevel || in.topLevel.requiring > 0 }

// losesChanges reports whether a change to the top level, made now, would be a fault.
func (in *instance) losesChanges() bool {
	return in.phase == inHandler && in.topLevel.requiring == 0 && !in.script.settings.Reset
}

func (in *instance) stopForChange(L *lua.LState, at lua51.Position, message string) {
	in.cancel(&task.Stop{Reason: at.Prefix() + message, NeedsEdit: true})
	lua51.Poll(L)
}

func (in *instance) noteGlobal(name string, use globalUse) {
	if in.topLevel.globals == nil {
		in.topLevel.globals = map[string]globalUse{}
	}
	in.topLevel.globals[name] |= use
}

func (in *instance) checkGlobalRead(L *lua.LState) {
	name := L.ToString(2)
	use := in.topLevel.globals[name]
	if !in.losesChanges() || use&(scratch|readFirst) != 0 {
		return
	}
	known, isAssigned := in.script.handlerGlobals.Load(name)
	assignment, _ := known.(lua51.Position)
	if !isAssigned && use&setUp == 0 {
		assignment, isAssigned = in.script.files.AssignedInFunction(name)
	}
	if isAssigned {
		in.stopForGlobal(L, assignment, name)
	}
	in.noteGlobal(name, readFirst)
}

func (in *instance) checkGlobalWrite(L *lua.LState) {
	switch name := L.ToString(1); {
	case in.isLoadingCode():
		in.noteGlobal(name, setUp)
	case !in.losesChanges():
	case in.topLevel.globals[name]&readFirst != 0:
		in.stopForGlobal(L, lua51.Where(L, 1), name)
	case in.topLevel.globals[name]&scratch == 0:
		if _, isKnown := in.script.handlerGlobals.Load(name); !isKnown {
			in.script.handlerGlobals.Store(name, lua51.Where(L, 1))
		}
		in.noteGlobal(name, scratch)
	}
}

func (in *instance) stopForGlobal(L *lua.LState, assignment lua51.Position, name string) {
	in.stopForChange(L, assignment, source.LostChange(fmt.Sprintf("%s is a global that a handler reads before it has assigned it (is local missing?)", name)))
}

func (in *instance) checkUpvalueWrite(L *lua.LState) {
	if !in.losesChanges() && len(in.undoLogs) == 0 {
		return
	}
	name, function := L.ToString(1), lua51.FunctionAt(L, 1)
	variable := function.Upvalues[slices.Index(function.Proto.DbgUpvalues, name)]
	if in.saveVariable(variable); !in.losesChanges() {
		return
	}
	in.survey()
	if in.topLevel.variables[variable] {
		in.stopForChange(L, lua51.Where(L, 1), source.LostChange(name+" is a top-level variable"))
	}
}

func (in *instance) checkTableWrite(L *lua.LState) {
	table, isTable := L.Get(1).(*lua.LTable)
	if isTable {
		in.saveTable(table)
	}
	if !isTable || !in.losesChanges() {
		return
	}
	in.survey()
	if name, isTopLevel := in.topLevel.tables[table]; isTopLevel {
		in.stopForChange(L, lua51.Where(L, 1), source.LostChange(name+" is a top-level table"))
	}
}

// survey finds all that the top level has made. Until the first write, that is all that the globals and hooks lead to.
func (in *instance) survey() {
	top, globals := &in.topLevel, in.L.G.Global
	if top.tables != nil {
		return
	}
	top.tables, top.variables = map[*lua.LTable]string{globals: "_G"}, map[*lua.Upvalue]bool{}
	type named struct {
		name  string
		value lua.LValue
	}
	var queue []named
	add := func(name string, value lua.LValue) {
		function, isFunction := value.(*lua.LFunction)
		if value.Type() == lua.LTTable || (isFunction && !function.IsG) {
			queue = append(queue, named{name, value})
		}
	}
	globals.ForEach(func(name, value lua.LValue) {
		if top.globals[name.String()]&scratch == 0 {
			add(name.String(), value)
		}
	})
	for name, hook := range in.hooks {
		add(name, hook)
	}
	for i := 0; i < len(queue); i++ {
		name := queue[i].name
		switch value := queue[i].value.(type) {
		case *lua.LTable:
			if _, isSeen := top.tables[value]; !isSeen {
				top.tables[value] = name
				add(name, value.Metatable)
				value.ForEach(func(key, member lua.LValue) {
					add(name, key)
					add(name, member)
				})
			}
		case *lua.LFunction:
			for n, variable := range value.Upvalues {
				if !top.variables[variable] {
					top.variables[variable] = true
					add(value.Proto.DbgUpvalues[n], variable.Value())
				}
			}
		}
	}
}

// whileRequiring runs a module's top level, whose things then count as the script's.
func (in *instance) whileRequiring(load func()) {
	in.topLevel.requiring++
	defer func() { in.topLevel.requiring, in.topLevel.tables = in.topLevel.requiring-1, nil }()
	load()
}
