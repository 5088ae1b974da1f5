package lua51

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// MaxString is the length of the longest string that a script can build. Running out of memory would end the
// whole process, where this ends one page.
const MaxString = 128 << 20

// CheckLength raises if a string of that length is not to be built.
func CheckLength(L *lua.LState, length float64) {
	if length > MaxString {
		Errorf(L, "string too large: the limit is %d MB", MaxString>>20)
	}
}

// The operators that rewritten code calls in place of gopher-lua's.
var (
	concatOperator, lengthOperator, appendOperator, forBoundOperator *lua.LFunction

	identityOperator = Function(func(*lua.LState) int { return 1 })
)

func init() {
	concatOperator = Function(concat)
	lengthOperator = Function(length)
	appendOperator = Function(func(L *lua.LState) int {
		table, count := L.CheckTable(1), L.CheckInt(2)
		for i := 3; i <= L.GetTop(); i++ {
			table.RawSetInt(count+i-2, L.Get(i))
		}
		return Return(L, table)
	})
	forBoundOperator = Function(func(L *lua.LState) int {
		number, ok := ToNumber(L.Get(1))
		if !ok {
			Errorf(L, "'for' %s must be a number", L.Get(2).String())
		}
		return Return(L, lua.LNumber(number))
	})
}

// metamethod looks at the real metatable, which __metatable does not hide.
func metamethod(L *lua.LState, value lua.LValue, event string) lua.LValue {
	return L.GetMetaField(value, event)
}

// concat works from the right, as Lua does, joining each run of strings and numbers at once.
func concat(L *lua.LState) int {
	for top := L.GetTop(); top > 1; top = L.GetTop() {
		var buffer [8]string
		parts, total := buffer[:0], 0
		for i := top; i > 0; i-- {
			text, ok := ToText(L.Get(i))
			if !ok {
				break
			}
			parts, total = append(parts, text), total+len(text)
		}
		if len(parts) > 1 {
			CheckLength(L, float64(total))
			var joined strings.Builder
			joined.Grow(total)
			for i := len(parts) - 1; i >= 0; i-- {
				joined.WriteString(parts[i])
			}
			L.Pop(len(parts))
			L.Push(lua.LString(joined.String()))
			continue
		}
		method := metamethod(L, L.Get(top-1), "__concat")
		if method == lua.LNil {
			method = metamethod(L, L.Get(top), "__concat")
		}
		if method == lua.LNil {
			culprit := top - 1
			if _, ok := ToText(L.Get(culprit)); ok {
				culprit = top
			}
			operandError(L, "concatenate", culprit)
		}
		L.Insert(method, top-1)
		L.Call(2, 1)
	}
	return 1
}

func length(L *lua.LState) int {
	switch value := L.Get(1).(type) {
	case lua.LString:
		return Return(L, lua.LNumber(len(value)))
	case *lua.LTable:
		return Return(L, lua.LNumber(Len(value)))
	}
	method := metamethod(L, L.Get(1), "__len")
	if method == lua.LNil {
		operandError(L, "get length of", 1)
	}
	L.Insert(method, 1)
	L.Call(1, 1)
	return 1
}

// operandError blames the nth argument of an operator, by the name that it has in the caller.
func operandError(L *lua.LState, action string, n int) {
	name := ""
	if proto, pc := instructionAt(L, 1); proto != nil {
		name = operandName(proto, pc, n-1)
	}
	Errorf(L, "%s", attemptMessage(action, name, TypeName(L.Get(n))))
}

func attemptMessage(action, name, typeName string) string {
	if name == "" {
		return "attempt to " + action + " a " + typeName + " value"
	}
	return "attempt to " + action + " " + name + " (a " + typeName + " value)"
}

var arithmetic = map[string]func(a, b float64) float64{
	"__add": func(a, b float64) float64 { return a + b },
	"__sub": func(a, b float64) float64 { return a - b },
	"__mul": func(a, b float64) float64 { return a * b },
	"__div": func(a, b float64) float64 { return a / b },
	"__mod": func(a, b float64) float64 { return a - math.Floor(a/b)*b },
	"__pow": math.Pow,
	"__unm": func(a, _ float64) float64 { return -a },
}

// stringArithmetic is a metamethod of strings. Without it gopher-lua would read them as Go numbers: "010" as 8.
func stringArithmetic(event string) lua.LGFunction {
	operate := arithmetic[event]
	return func(L *lua.LState) int {
		a, firstOK := ToNumber(L.Get(1))
		b, secondOK := ToNumber(L.Get(L.GetTop()))
		if firstOK && secondOK {
			return Return(L, lua.LNumber(operate(a, b)))
		}
		if method := metamethod(L, L.Get(2), event); method != lua.LNil && L.Get(2).Type() != lua.LTString {
			L.Insert(method, 1)
			L.Call(2, 1)
			return 1
		}
		culprit := 1
		if firstOK {
			culprit = 2
		}
		operandError(L, "perform arithmetic on", culprit)
		return 0
	}
}
