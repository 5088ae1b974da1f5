package lua51

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const cSpaces = " \t\n\v\f\r"

// ParseNumber reads a decimal or hexadecimal number as Lua's tonumber does.
func ParseNumber(text string) (float64, bool) {
	text = strings.ToLower(strings.Trim(text, cSpaces))
	if strings.Contains(text, "_") {
		return 0, false
	}
	switch unsigned := strings.TrimLeft(text, "+-"); {
	case strings.HasPrefix(unsigned, "0x") && !strings.Contains(unsigned, "p"):
		text += "p0"
	case unsigned == "nan" && len(text) == len(unsigned)+1:
		text = unsigned
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil || errors.Is(err, strconv.ErrRange)
}

// IsWhole reports whether a number is an integer that a float holds exactly.
func IsWhole(number float64) bool { return number == math.Trunc(number) && math.Abs(number) <= 1<<53 }

// FormatNumber writes a number with 14 digits as Lua does, but a whole one up to 2^53 in full.
func FormatNumber(number float64) string {
	switch {
	case number == 0 && math.Signbit(number):
		return "-0"
	case IsWhole(number):
		return strconv.FormatInt(int64(number), 10)
	case math.IsNaN(number):
		return "nan"
	case math.IsInf(number, 1):
		return "inf"
	case math.IsInf(number, -1):
		return "-inf"
	}
	return formatGeneral(number, 14, false)
}

// formatGeneral is C's %g; keepZeros is its "#" flag.
func formatGeneral(number float64, precision int, keepZeros bool) string {
	precision = max(precision, 1)
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(number, 'e', precision-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	exponent = "e" + exponent
	if power >= -4 && power < precision {
		digits, exponent = strconv.FormatFloat(number, 'f', precision-1-power, 64), ""
	}
	switch hasPoint := strings.Contains(digits, "."); {
	case keepZeros && !hasPoint:
		digits += "."
	case !keepZeros && hasPoint:
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits + exponent
}

// ToNumber converts a number, or a string that holds one.
func ToNumber(value lua.LValue) (float64, bool) {
	switch value := value.(type) {
	case lua.LNumber:
		return float64(value), true
	case lua.LString:
		return ParseNumber(string(value))
	}
	return 0, false
}

// ToText converts a string or a number.
func ToText(value lua.LValue) (string, bool) {
	switch value := value.(type) {
	case lua.LString:
		return string(value), true
	case lua.LNumber:
		return FormatNumber(float64(value)), true
	}
	return "", false
}

// ToString is Lua's tostring.
func ToString(L *lua.LState, value lua.LValue) string {
	if method := metamethod(L, value, "__tostring"); method != lua.LNil {
		L.Push(method)
		L.Push(value)
		L.Call(1, 1)
		value = L.Get(-1)
		L.Pop(1)
	}
	if text, ok := ToText(value); ok {
		return text
	}
	return value.String()
}
