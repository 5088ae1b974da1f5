package luabind

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/web/secret"
)

// openFile is what is known of a file that a script has opened for writing.
type openFile struct {
	path       string
	isTopLevel bool
}

// wrap replaces the body of a library's Go function.
func wrap(library lua.LValue, name string, body func(L *lua.LState, inner lua.LGFunction) int) {
	function := library.(*lua.LTable).RawGetString(name).(*lua.LFunction)
	inner := function.GFunction
	function.GFunction = func(L *lua.LState) int { return body(L, inner) }
}

// precede has something done before each call of a library's Go function.
func precede(library lua.LValue, name string, first func(*lua.LState)) {
	wrap(library, name, func(L *lua.LState, inner lua.LGFunction) int {
		first(L)
		return inner(L)
	})
}

// shellVariable finds the variables that a command reads.
var shellVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`) })

// watchOutside follows what the standard library reads and changes outside the VM.
func (in *instance) watchOutside() {
	lookUp := in.LookupEnv
	in.LookupEnv = func(name string) (string, bool) {
		value, isSet := lookUp(name)
		in.noteInput(in.script.inputs.readVariable(name, value))
		return value, isSet
	}
	io, os, globals := in.Library("io", nil), in.Library("os", nil), in.L.G.Global
	reads := func(L *lua.LState) {
		if path, isPath := lua51.ToText(L.Get(1)); isPath {
			in.readsFile(path)
		}
	}
	precede(io, "lines", reads)
	precede(io, "input", reads)
	precede(globals, "dofile", reads)
	precede(globals, "loadfile", reads)
	wrap(io, "open", func(L *lua.LState, inner lua.LGFunction) int { return in.open(L, inner, L.OptString(2, "r")) })
	wrap(io, "output", func(L *lua.LState, inner lua.LGFunction) int {
		results := in.open(L, inner, "w")
		in.output = L.Get(-1)
		return results
	})
	console := io.RawGetString("stderr")
	precede(io, "write", func(L *lua.LState) { in.writes(L, in.output, in.output == nil || in.output == console) })
	precede(in.L.GetMetatable(console), "write", func(L *lua.LState) { in.writes(L, L.Get(1), L.Get(1) == console) })
	precede(os, "remove", func(L *lua.LState) { in.changesFile(L, L.ToString(1), true) })
	precede(os, "rename", func(L *lua.LState) {
		in.changesFile(L, L.ToString(1), true)
		in.changesFile(L, L.ToString(2), true)
	})
	runs := func(L *lua.LState) {
		for _, variable := range shellVariable().FindAllStringSubmatch(L.ToString(1), -1) {
			in.LookupEnv(variable[1])
		}
		in.beforeEffect(L, in.script.inputs.runCommand(L.ToString(1)))
	}
	precede(os, "execute", runs)
	precede(io, "popen", runs)
}

// noteInput takes the name of an input that is being read.
func (in *instance) noteInput(name string) {
	if in.loginInputs != nil && name != "" {
		in.loginInputs[name] = ""
	}
}

func (in *instance) readsFile(path string) {
	name, isFull := in.script.inputs.readFile(path)
	in.noteInput(name)
	if isFull {
		in.script.warnOnce("inputs", fmt.Sprintf("the script has read %d files; a resume will not notice a change in any further one", mostInputs))
	}
}

// changesFile comes before the change. makesWhole says that nothing of the file's old contents stays.
func (in *instance) changesFile(L *lua.LState, path string, makesWhole bool) {
	if isInput, isFirstWrite := in.script.inputs.writeFile(path, makesWhole); isInput {
		in.beforeEffect(L, isFirstWrite)
	}
}

func (in *instance) beforeEffect(L *lua.LState, isFirstWrite bool) {
	if in.task == nil {
		return
	}
	if err := in.task.BeforeEffect(isFirstWrite); err != nil {
		in.cancel(err)
		lua51.Poll(L)
	}
}

func (in *instance) open(L *lua.LState, inner lua.LGFunction, mode string) int {
	path, isPath := lua51.ToText(L.Get(1))
	if isPath && (strings.HasPrefix(mode, "r") || strings.HasPrefix(mode, "a+")) {
		in.readsFile(path)
	}
	if !isPath || !strings.ContainsAny(mode, "wa+") {
		return inner(L)
	}
	in.changesFile(L, path, strings.HasPrefix(mode, "w"))
	results := inner(L)
	if file, isOpen := L.Get(-results).(*lua.LUserData); isOpen {
		file.Env = in.newRecord("file", &lua.LUserData{Value: openFile{path, in.isLoadingCode()}, Metatable: lua.LNil})
	}
	return results
}

// writes comes before a write to a file, which is nil for the default one.
func (in *instance) writes(L *lua.LState, file lua.LValue, isConsole bool) {
	for i := 1; isConsole && i <= L.GetTop(); i++ {
		if text, isText := L.Get(i).(lua.LString); isText {
			L.Replace(i, lua.LString(secret.MaskValues(string(text))))
		}
	}
	opened, isKnown := openedAs(file)
	if !isKnown {
		return
	}
	if opened.isTopLevel && in.losesChanges() {
		in.stopForChange(L, lua51.Where(L, 1), opened.path+" is opened at the top level, which runs anew for every page, and a write to it "+
			"is not undone if the page is handled again; emit the data, or keep it in state. If that is meant, write site { reset = true }")
	}
	in.changesFile(L, opened.path, false)
}

// openedAs reads what open has left in a file's environment, so that it lives as long as the file.
func openedAs(file lua.LValue) (opened openFile, isKnown bool) {
	if handle, isHandle := file.(*lua.LUserData); isHandle && handle.Env != nil {
		if note, isNote := handle.Env.RawGetString("file").(*lua.LUserData); isNote {
			opened, isKnown = note.Value.(openFile)
		}
	}
	return opened, isKnown
}
