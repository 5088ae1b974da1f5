package lua51

import (
	"fmt"
	"io"
	"os"
	"runtime/metrics"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// maxResults bounds the values that unpack and string.byte put on the stack.
const maxResults = 500_000

func (vm *VM) openBase() {
	globals := vm.L.G.Global
	nextIndex := Function(func(L *lua.LState) int {
		i := checkInt(L, 2) + 1
		if value := Index(checkTable(L, 1), i); value != lua.LNil {
			return Return(L, lua.LNumber(i), value)
		}
		return 0
	})
	next := Function(func(L *lua.LState) int {
		if key, value := checkTable(L, 1).Next(L.Get(2)); key != lua.LNil {
			return Return(L, key, value)
		}
		return Return(L, lua.LNil)
	})
	globals.RawSetString("next", next)
	globals.RawSetString("_printregs", lua.LNil)
	vm.L.SetFuncs(globals, map[string]lua.LGFunction{
		"pairs":    func(L *lua.LState) int { return Return(L, next, checkTable(L, 1), lua.LNil) },
		"ipairs":   func(L *lua.LState) int { return Return(L, nextIndex, checkTable(L, 1), lua.LNumber(0)) },
		"tostring": func(L *lua.LState) int { return Return(L, lua.LString(ToString(L, checkAny(L, 1)))) },
		"type":     func(L *lua.LState) int { return Return(L, lua.LString(checkAny(L, 1).Type().String())) },
		"tonumber": toNumber, "assert": assert, "error": raiseError, "select": selectArguments, "unpack": unpack,
		"getmetatable": getMetatable, "setmetatable": setMetatable, "collectgarbage": collectGarbage,
		"pcall": vm.pcall, "xpcall": vm.xpcall, "print": vm.print,
		"loadstring": func(L *lua.LState) int {
			source := checkString(L, 1)
			return load(L, source, optString(L, 2, source))
		},
		"load": loadPieces, "loadfile": loadFile,
		"dofile": func(L *lua.LState) int {
			L.SetTop(1)
			if loadFile(L) > 1 {
				Raise(L, L.Get(-1))
			}
			L.Call(0, lua.MultRet)
			return L.GetTop() - 1
		},
	})
	vm.Library("debug", map[string]lua.LGFunction{"traceback": vm.traceback})
}

func (vm *VM) print(L *lua.LState) int {
	parts := make([]string, L.GetTop())
	for i := range parts {
		parts[i] = ToString(L, L.Get(i+1))
	}
	_, _ = io.WriteString(vm.stderr, strings.Join(parts, "\t")+"\n") // there is nowhere to report it
	return 0
}

func toNumber(L *lua.LState) int {
	base := optInt(L, 2, 10)
	if base == 10 {
		if number, ok := ToNumber(checkAny(L, 1)); ok {
			return Return(L, lua.LNumber(number))
		}
		return Return(L, lua.LNil)
	}
	text := strings.ToLower(strings.Trim(checkString(L, 1), cSpaces))
	if base < 2 || base > 36 {
		argumentError(L, 2, "base out of range")
	}
	if base == 16 {
		text = strings.TrimPrefix(text, "0x")
	}
	if number, err := strconv.ParseUint(text, base, 64); err == nil {
		return Return(L, lua.LNumber(number))
	} else if number, err := strconv.ParseInt(text, base, 64); err == nil {
		return Return(L, lua.LNumber(number))
	}
	return Return(L, lua.LNil)
}

// assert lets a table through as the error, so that assert(fetch.try(url)) keeps its kind.
func assert(L *lua.LState) int {
	if lua.LVAsBool(checkAny(L, 1)) {
		return L.GetTop()
	}
	if L.Get(2).Type() == lua.LTTable {
		Raise(L, L.Get(2))
	}
	Errorf(L, "%s", optString(L, 2, "assertion failed!"))
	return 0
}

func raiseError(L *lua.LState) int {
	value, level := L.Get(1), optInt(L, 2, 1)
	if text, ok := ToText(value); ok && level > 0 {
		value = lua.LString(Where(L, level).Prefix() + text)
	}
	Raise(L, value)
	return 0
}

func selectArguments(L *lua.LState) int {
	count := L.GetTop() - 1
	if L.Get(1) == lua.LString("#") {
		return Return(L, lua.LNumber(count))
	}
	from := checkInt(L, 1)
	if from < 0 {
		from += count + 1
	}
	if from < 1 {
		argumentError(L, 1, "index out of range")
	}
	return max(0, count-from+1)
}

func unpack(L *lua.LState) int {
	table := checkTable(L, 1)
	from, to := optInt(L, 2, 1), optInt(L, 3, Len(table))
	if to-from >= maxResults {
		Errorf(L, "too many results to unpack")
	}
	for i := from; i <= to; i++ {
		L.Push(Index(table, i))
	}
	return max(0, to-from+1)
}

// getMetatable hides the marks that the embedder keeps where a table has no metatable.
func getMetatable(L *lua.LState) int {
	if table, isTable := checkAny(L, 1).(*lua.LTable); isTable && table.Metatable.Type() != lua.LTTable {
		return Return(L, lua.LNil)
	}
	return Return(L, L.GetMetatable(L.Get(1)))
}

func setMetatable(L *lua.LState) int {
	table, metatable := checkTable(L, 1), L.Get(2)
	if L.GetTop() < 2 || (metatable != lua.LNil && metatable.Type() != lua.LTTable) {
		argumentError(L, 2, "nil or table expected")
	}
	if metamethod(L, table, "__metatable") != lua.LNil {
		Errorf(L, "cannot change a protected metatable")
	}
	table.Metatable = metatable
	return Return(L, table)
}

// collectGarbage leaves collecting to Go, whose heap all scripts share.
func collectGarbage(L *lua.LState) int {
	if optString(L, 1, "collect") != "count" {
		return Return(L, lua.LNumber(0))
	}
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return Return(L, lua.LNumber(heap[0].Value.Uint64())/1024)
}

// Try is Call for a Go function that a script called: an interruption passes through it.
func Try(L *lua.LState, function lua.LValue, args ...lua.LValue) ([]lua.LValue, *Error) {
	results, err := Of(L).Call(function, args...)
	if err != nil && Of(L).Interrupted() {
		Reraise(L, err)
	}
	return results, err
}

func returnOutcome(L *lua.LState, results []lua.LValue, err *Error) int {
	if err != nil {
		return Return(L, lua.LFalse, err.Value)
	}
	return Return(L, lua.LTrue) + Return(L, results...)
}

func (vm *VM) pcall(L *lua.LState) int {
	if callee := checkAny(L, 1); callee.Type() != lua.LTFunction && metamethod(L, callee, "__call") == lua.LNil {
		return Return(L, lua.LFalse, lua.LString(attemptMessage("call", "", TypeName(callee))))
	}
	results, err := Try(L, L.Get(1), Arguments(L, 2)...)
	return returnOutcome(L, results, err)
}

func (vm *VM) xpcall(L *lua.LState) int {
	handler := checkAny(L, 2)
	results, err := Try(L, L.Get(1), Arguments(L, 3)...)
	if err == nil {
		return returnOutcome(L, results, nil)
	}
	outer := vm.handling
	vm.handling = err
	defer func() { vm.handling = outer }()
	if results, err = Try(L, handler, err.Value); err != nil {
		return Return(L, lua.LFalse, lua.LString("error in error handling"))
	}
	return Return(L, lua.LFalse, append(results, lua.LNil)[0])
}

func (vm *VM) traceback(L *lua.LState) int {
	message, isText := ToText(L.Get(1))
	if !isText && L.Get(1) != lua.LNil {
		return Return(L, L.Get(1))
	} else if isText {
		message += "\n"
	}
	positions := trace(L)
	if vm.handling != nil {
		positions = vm.handling.Trace
	}
	message += "stack traceback:"
	for _, position := range positions {
		message += fmt.Sprintf("\n\t%s:%d", position.Source, position.Line)
	}
	return Return(L, lua.LString(message))
}

// load returns the compiled chunk, or nil and a message. The name has Lua's conventions.
func load(L *lua.LState, source, name string) int {
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		name = name[1:]
	} else {
		const longest = 43
		if end := min(strings.IndexAny(name+"\n", "\r\n"), longest); end < len(name) {
			name = name[:end] + "..."
		}
		name = `[string "` + name + `"]`
	}
	proto, err := Compile(source, name)
	if err != nil {
		return Return(L, lua.LNil, lua.LString(err.Error()))
	}
	return Return(L, L.NewFunctionFromProto(proto))
}

func loadPieces(L *lua.LState) int {
	reader := checkFunction(L, 1)
	var source strings.Builder
	for {
		results, err := Try(L, reader)
		if err != nil {
			return Return(L, lua.LNil, err.Value)
		}
		piece, _ := ToText(append(results, lua.LNil)[0])
		if piece == "" {
			return load(L, source.String(), optString(L, 2, "=(load)"))
		}
		source.WriteString(piece)
		CheckLength(L, float64(source.Len()))
	}
}

func loadFile(L *lua.LState) int {
	path := checkString(L, 1)
	source, err := os.ReadFile(path)
	if err != nil {
		return Return(L, lua.LNil, lua.LString("cannot "+err.Error()))
	}
	return load(L, strings.TrimPrefix(string(source), "\ufeff"), "@"+path)
}
