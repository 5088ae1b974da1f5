package lua51

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openString() {
	library := vm.Library("string", map[string]lua.LGFunction{
		"len": func(L *lua.LState) int { return Return(L, lua.LNumber(len(checkString(L, 1)))) },
		"sub": func(L *lua.LState) int {
			text := checkString(L, 1)
			return Return(L, lua.LString(substring(text, checkInt(L, 2), optInt(L, 3, -1))))
		},
		"lower": changeCase('A', 'a'), "upper": changeCase('a', 'A'),
		"reverse": func(L *lua.LState) int {
			text := []byte(checkString(L, 1))
			slices.Reverse(text)
			return Return(L, lua.LString(text))
		},
		"rep": func(L *lua.LState) int {
			text, count := checkString(L, 1), max(0, checkInt(L, 2))
			CheckLength(L, float64(len(text))*float64(count))
			return Return(L, lua.LString(strings.Repeat(text, count)))
		},
		"byte": stringByte, "char": stringChar, "format": format,
		"find":   func(L *lua.LState) int { return find(L, true) },
		"match":  func(L *lua.LState) int { return find(L, false) },
		"gmatch": gmatch, "gfind": gmatch, "gsub": gsub,
	})
	metatable := vm.L.CreateTable(0, 8)
	metatable.RawSetString("__index", library)
	for event := range arithmetic {
		metatable.RawSetString(event, Function(stringArithmetic(event)))
	}
	vm.L.SetMetatable(lua.LString(""), metatable)
}

// fromStart turns a position that may count from the end into one that counts from 1.
func fromStart(position, length int) int {
	if position < 0 {
		return max(0, position+length+1)
	}
	return position
}

func substring(text string, from, to int) string {
	from, to = max(1, fromStart(from, len(text))), min(len(text), fromStart(to, len(text)))
	if from > to {
		return ""
	}
	return string(Part(text, from-1, to))
}

// changeCase changes ASCII letters only, as the C locale does.
func changeCase(from, to byte) lua.LGFunction {
	return func(L *lua.LState) int {
		text := []byte(checkString(L, 1))
		for i, b := range text {
			if b >= from && b < from+26 {
				text[i] = b - from + to
			}
		}
		return Return(L, lua.LString(text))
	}
}

func stringByte(L *lua.LState) int {
	text := checkString(L, 1)
	from := fromStart(optInt(L, 2, 1), len(text))
	text = substring(text, from, optInt(L, 3, from))
	if len(text) > maxResults {
		Errorf(L, "string slice too long")
	}
	for _, b := range []byte(text) {
		L.Push(lua.LNumber(b))
	}
	return len(text)
}

func stringChar(L *lua.LState) int {
	text := make([]byte, L.GetTop())
	for i := range text {
		code := checkInt(L, i+1)
		if code < 0 || code > 255 {
			argumentError(L, i+1, "invalid value")
		}
		text[i] = byte(code)
	}
	return Return(L, lua.LString(text))
}

// find is string.find, or without positions string.match.
func find(L *lua.LState, positions bool) int {
	text, pattern := checkString(L, 1), checkString(L, 2)
	start := min(max(fromStart(optInt(L, 3, 1), len(text))-1, 0), len(text))
	if positions && (lua.LVAsBool(L.Get(4)) || !strings.ContainsAny(pattern, "^$*+?.([%-")) {
		if i := strings.Index(text[start:], pattern); i >= 0 {
			return Return(L, lua.LNumber(start+i+1), lua.LNumber(start+i+len(pattern)))
		}
		return Return(L, lua.LNil)
	}
	pattern, anchored := strings.CutPrefix(pattern, "^")
	m := &matcher{L: L, text: text, pattern: pattern}
	start, end := m.search(start, anchored)
	switch {
	case end < 0:
		return Return(L, lua.LNil)
	case !positions:
		return m.pushCaptures(start, end)
	}
	Return(L, lua.LNumber(start+1), lua.LNumber(end))
	if len(m.captures) == 0 {
		return 2
	}
	return 2 + m.pushCaptures(start, end)
}

func gmatch(L *lua.LState) int {
	m, from := &matcher{text: checkString(L, 1), pattern: checkString(L, 2)}, 0
	return Return(L, Function(func(L *lua.LState) int {
		m.L = L
		start, end := m.search(from, false)
		if end < 0 {
			from = len(m.text) + 1
			return 0
		}
		from = max(end, start+1)
		return m.pushCaptures(start, end)
	}))
}

func gsub(L *lua.LState) int {
	text := checkString(L, 1)
	pattern, anchored := strings.CutPrefix(checkString(L, 2), "^")
	replacement, limit := L.Get(3), optInt(L, 4, len(text)+1)
	template, isTemplate := ToText(replacement)
	if !isTemplate && replacement.Type() != lua.LTTable && replacement.Type() != lua.LTFunction {
		argumentError(L, 3, "string/function/table expected")
	}
	m := &matcher{L: L, text: text, pattern: pattern}
	var out strings.Builder
	copied, count := 0, 0
	for from := 0; count < limit && (count == 0 || !anchored); count++ {
		start, end := m.search(from, anchored)
		if end < 0 {
			break
		}
		out.WriteString(text[copied:start])
		if isTemplate {
			m.expand(&out, template, start, end)
		} else {
			out.WriteString(m.lookUp(replacement, start, end))
		}
		CheckLength(L, float64(out.Len()))
		copied, from = end, max(end, start+1)
	}
	if count == 0 {
		return Return(L, lua.LString(text), lua.LNumber(0))
	}
	out.WriteString(text[copied:])
	return Return(L, lua.LString(out.String()), lua.LNumber(count))
}

func (m *matcher) expand(out *strings.Builder, template string, start, end int) {
	for i := 0; i < len(template); i++ {
		if template[i] != '%' {
			out.WriteByte(template[i])
			continue
		}
		i++
		switch escaped := byteAt(template, i); {
		case escaped == '0':
			out.WriteString(m.text[start:end])
		case escaped >= '1' && escaped <= '9':
			text, _ := ToText(m.capture(int(escaped-'1'), start, end))
			out.WriteString(text)
		default:
			out.WriteByte(escaped)
		}
		CheckLength(m.L, float64(out.Len()))
	}
}

// lookUp returns what a table or function replaces a match with.
func (m *matcher) lookUp(replacement lua.LValue, start, end int) string {
	var value lua.LValue
	if replacement.Type() == lua.LTTable {
		value = m.L.GetTable(replacement, m.capture(0, start, end))
	} else {
		m.L.Push(replacement)
		m.L.Call(m.pushCaptures(start, end), 1)
		value = m.L.Get(-1)
		m.L.Pop(1)
	}
	if lua.LVIsFalse(value) {
		return m.text[start:end]
	}
	text, ok := ToText(value)
	if !ok {
		Errorf(m.L, "invalid replacement value (a %s)", TypeName(value))
	}
	return text
}
