package lua51

import (
	"bufio"
	"context"
	"io"
	"os"
	"syscall"

	lua "github.com/yuin/gopher-lua"
)

// ioLibrary is Lua's io. gopher-lua's splits lines at 4,096 bytes, does not empty the file of io.output, and hides why
// io.lines cannot open one.
type ioLibrary struct {
	vm        *VM
	metatable *lua.LTable
	// input and output are the default files, which begin as stdin and console.
	input, output, stdin, console *lua.LUserData
}

// openIO keeps io off standard output, which is the embedder's.
func (vm *VM) openIO() {
	lib := &ioLibrary{vm: vm, metatable: vm.L.NewTable()}
	lib.metatable.RawSetString("__index", lib.metatable)
	succeeds := func(L *lua.LState) int {
		checkFile(L)
		return Return(L, lua.LTrue)
	}
	vm.L.SetFuncs(lib.metatable, map[string]lua.LGFunction{
		"close": func(L *lua.LState) int { return checkFile(L).close(L) },
		"lines": func(L *lua.LState) int { return checkFile(L).lines(L, false) },
		"read":  func(L *lua.LState) int { return checkFile(L).read(L, 2) },
		"seek":  func(L *lua.LState) int { return checkFile(L).seek(L) },
		"write": func(L *lua.LState) int { return checkFile(L).write(L, 2) },
		"flush": succeeds, "setvbuf": succeeds, "__tostring": fileText,
	})
	library := vm.Library("io", map[string]lua.LGFunction{
		"open": lib.open, "popen": lib.popen, "tmpfile": lib.tmpfile, "lines": lib.lines, "close": lib.close, "type": fileType,
		"input":  func(L *lua.LState) int { return lib.choose(L, &lib.input, "r") },
		"output": func(L *lua.LState) int { return lib.choose(L, &lib.output, "w") },
		"read":   func(L *lua.LState) int { return defaultFile(L, lib.input, "input").read(L, 1) },
		"write":  func(L *lua.LState) int { return defaultFile(L, lib.output, "output").write(L, 1) },
		"flush": func(L *lua.LState) int {
			defaultFile(L, lib.output, "output")
			return Return(L, lua.LTrue)
		},
	})
	lib.stdin, lib.console = lib.handle(&file{in: bufio.NewReader(os.Stdin)}), lib.handle(&file{out: vm.stderr})
	library.RawSetString("stdin", lib.stdin)
	library.RawSetString("stdout", lib.console)
	library.RawSetString("stderr", lib.console)
	vm.redirectIO = func() { lib.input, lib.output = lib.stdin, lib.console }
	vm.redirectIO()
}

func (lib *ioLibrary) handle(f *file) *lua.LUserData {
	return &lua.LUserData{Value: f, Metatable: lib.metatable}
}

// IsFile reports whether a value is one of io's.
func IsFile(value lua.LValue) bool { return fileIn(value) != nil }

// fileIn returns nil for a value that is no file.
func fileIn(value lua.LValue) (f *file) {
	if handle, isData := value.(*lua.LUserData); isData {
		f, _ = handle.Value.(*file)
	}
	return f
}

// checkFile returns the first argument, which must be open.
func checkFile(L *lua.LState) *file {
	f := fileIn(L.Get(1))
	if f == nil {
		typeError(L, 1, "FILE*")
	} else if f.isClosed {
		Errorf(L, "attempt to use a closed file")
	}
	return f
}

func defaultFile(L *lua.LState, handle *lua.LUserData, role string) *file {
	f := fileIn(handle)
	if f.isClosed {
		Errorf(L, "standard %s file is closed", role)
	}
	return f
}

func fileType(L *lua.LState) int {
	switch f := fileIn(checkAny(L, 1)); {
	case f == nil:
		return Return(L, lua.LNil)
	case f.isClosed:
		return Return(L, lua.LString("closed file"))
	}
	return Return(L, lua.LString("file"))
}

func fileText(L *lua.LState) int {
	if f := fileIn(L.Get(1)); f != nil && f.isClosed {
		return Return(L, lua.LString("file (closed)"))
	}
	return Return(L, lua.LString("file ("+L.Get(1).String()[len("userdata: "):]+")"))
}

func (lib *ioLibrary) open(L *lua.LState) int {
	path := checkString(L, 1)
	f, err := openFile(path, optString(L, 2, "r"))
	if err != nil {
		return result(L, err, path)
	}
	return Return(L, lib.handle(f))
}

// mustOpen opens the file that the first argument names, or raises.
func mustOpen(L *lua.LState, mode string) *file {
	path := checkString(L, 1)
	f, err := openFile(path, mode)
	if err != nil {
		text, _ := errorText(err)
		argumentError(L, 1, "%s: %s", path, text)
	}
	return f
}

// choose sets a default file, if one is given, and returns it.
func (lib *ioLibrary) choose(L *lua.LState, chosen **lua.LUserData, mode string) int {
	if _, isPath := ToText(L.Get(1)); isPath {
		*chosen = lib.handle(mustOpen(L, mode))
	} else if L.Get(1) != lua.LNil {
		checkFile(L)
		*chosen = L.CheckUserData(1)
	}
	return Return(L, *chosen)
}

func (lib *ioLibrary) lines(L *lua.LState) int {
	if L.GetTop() == 0 {
		L.Push(lib.input)
		return checkFile(L).lines(L, false)
	}
	return mustOpen(L, "r").lines(L, true)
}

func (lib *ioLibrary) close(L *lua.LState) int {
	if L.GetTop() == 0 {
		L.Push(lib.output)
	}
	return checkFile(L).close(L)
}

func (lib *ioLibrary) tmpfile(L *lua.LState) int {
	disk, err := os.CreateTemp("", "lua")
	if err != nil {
		return result(L, err, "")
	}
	_ = os.Remove(disk.Name()) // Windows keeps it until it is closed
	return Return(L, lib.handle(fileOf(disk)))
}

// popen returns a file whose close gives the command's exit code.
func (lib *ioLibrary) popen(L *lua.LState) int {
	line, f := checkString(L, 1), &file{}
	command := lib.vm.command(context.Background(), line) // the VM's context is replaced while a script goes on
	var pipe io.Closer
	err := error(syscall.EINVAL)
	switch optString(L, 2, "r") {
	case "r":
		var reader io.ReadCloser
		command.Stdout = nil
		reader, err = command.StdoutPipe()
		pipe, f.in = reader, bufio.NewReader(reader)
	case "w":
		var writer io.WriteCloser
		writer, err = command.StdinPipe()
		pipe, f.out = writer, writer
	}
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return result(L, err, line)
	}
	f.end = func() (lua.LValue, error) {
		_ = pipe.Close()
		_ = command.Wait() // the exit code, or -1, is the result
		return lua.LNumber(command.ProcessState.ExitCode()), nil
	}
	return Return(L, lib.handle(f))
}
