package lua51

import (
	"fmt"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Return pushes a Go function's results and returns their count.
func Return(L *lua.LState, values ...lua.LValue) int {
	for _, value := range values {
		L.Push(value)
	}
	return len(values)
}

// Arguments returns a Go function's arguments from the nth on.
func Arguments(L *lua.LState, from int) []lua.LValue {
	values := make([]lua.LValue, 0, max(0, L.GetTop()-from+1))
	for i := from; i <= L.GetTop(); i++ {
		values = append(values, L.Get(i))
	}
	return values
}

// argumentError names the function as its caller wrote it.
func argumentError(L *lua.LState, n int, format string, args ...any) {
	name := "'?'"
	if proto, pc := instructionAt(L, 1); proto != nil {
		if kind, written, found := strings.Cut(operandName(proto, pc, 0), " "); found {
			name = written
			if kind == "method" {
				n--
			}
		}
	}
	Errorf(L, "bad argument #%d to %s (%s)", n, name, fmt.Sprintf(format, args...))
}

// TypeName returns what messages call a value: its type, or for a userdata the __name in its metatable.
func TypeName(value lua.LValue) string {
	if data, isData := value.(*lua.LUserData); isData {
		if metatable, isTable := data.Metatable.(*lua.LTable); isTable && metatable.RawGetString("__name") != lua.LNil {
			return metatable.RawGetString("__name").String()
		}
	}
	return value.Type().String()
}

func typeError(L *lua.LState, n int, want string) {
	got := TypeName(L.Get(n))
	if n > L.GetTop() {
		got = "no value"
	}
	argumentError(L, n, "%s expected, got %s", want, got)
}

func checkAny(L *lua.LState, n int) lua.LValue {
	if n > L.GetTop() {
		argumentError(L, n, "value expected")
	}
	return L.Get(n)
}

func checkString(L *lua.LState, n int) string {
	text, ok := ToText(L.Get(n))
	if !ok {
		typeError(L, n, "string")
	}
	return text
}

func optString(L *lua.LState, n int, fallback string) string {
	if L.Get(n) == lua.LNil {
		return fallback
	}
	return checkString(L, n)
}

func checkNumber(L *lua.LState, n int) float64 {
	number, ok := ToNumber(L.Get(n))
	if !ok {
		typeError(L, n, "number")
	}
	return number
}

// checkInt cuts off the fraction, and clamps to where sums of two cannot overflow.
func checkInt(L *lua.LState, n int) int {
	if number := checkNumber(L, n); !math.IsNaN(number) {
		return int(max(min(number, math.MaxInt/4), -math.MaxInt/4))
	}
	return 0
}

func optInt(L *lua.LState, n, fallback int) int {
	if L.Get(n) == lua.LNil {
		return fallback
	}
	return checkInt(L, n)
}

func checkTable(L *lua.LState, n int) *lua.LTable {
	table, isTable := L.Get(n).(*lua.LTable)
	if !isTable {
		typeError(L, n, "table")
	}
	return table
}

func checkFunction(L *lua.LState, n int) *lua.LFunction {
	function, isFunction := L.Get(n).(*lua.LFunction)
	if !isFunction {
		typeError(L, n, "function")
	}
	return function
}
