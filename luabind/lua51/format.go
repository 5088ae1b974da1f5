package lua51

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// directive is one "%" conversion of C's printf.
type directive struct {
	flags string
	width int
	// precision is negative where none is given.
	precision int
	verb      byte
}

func (d directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

func format(L *lua.LState) int {
	var out strings.Builder
	template, n := checkString(L, 1), 1
	for {
		literal, rest, found := strings.Cut(template, "%")
		out.WriteString(literal)
		if !found {
			return Return(L, lua.LString(out.String()))
		}
		if strings.HasPrefix(rest, "%") {
			out.WriteByte('%')
			template = rest[1:]
			continue
		}
		n++
		if n > L.GetTop() {
			argumentError(L, n, "no value")
		}
		var d directive
		d, template = readDirective(L, rest)
		out.WriteString(d.convert(L, n))
		CheckLength(L, float64(out.Len()))
	}
}

func readDirective(L *lua.LState, text string) (d directive, rest string) {
	rest = strings.TrimLeft(text, "-+ #0")
	d.flags = text[:len(text)-len(rest)]
	if len(d.flags) > 5 {
		Errorf(L, "invalid format (repeated flags)")
	}
	readNumber := func() int {
		digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
		rest = rest[len(digits):]
		if len(digits) > 2 {
			Errorf(L, "invalid format (width or precision too long)")
		}
		number, _ := strconv.Atoi(digits) // no digits mean 0
		return number
	}
	d.width, d.precision = readNumber(), -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = readNumber()
	}
	d.verb = byteAt(rest, 0)
	return d, rest[min(1, len(rest)):]
}

func (d directive) convert(L *lua.LState, n int) string {
	switch d.verb {
	case 'd', 'i', 'o', 'u', 'x', 'X':
		return d.integer(checkNumber(L, n))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(checkNumber(L, n))
	case 'c':
		return d.pad("", string([]byte{byte(checkInt(L, n))}), false)
	case 'q':
		return `"` + quoter.Replace(checkString(L, n)) + `"`
	case 's':
		text, isText := ToText(L.Get(n))
		if !isText && metamethod(L, L.Get(n), "__tostring") == lua.LNil {
			typeError(L, n, "string")
		} else if !isText { // so that an error prints as its message
			text = ToString(L, L.Get(n))
		}
		if d.precision >= 0 {
			text = text[:min(len(text), d.precision)]
		}
		return d.pad("", text, false)
	}
	Errorf(L, "invalid option '%%%s' to 'format'", strings.TrimSuffix(string([]byte{d.verb}), "\x00"))
	return ""
}

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	}
	return ""
}

func (d directive) pad(prefix, body string, zerosAllowed bool) string {
	gap := max(0, d.width-len(prefix)-len(body))
	switch {
	case d.has('-'):
		return prefix + body + strings.Repeat(" ", gap)
	case d.has('0') && zerosAllowed:
		return prefix + strings.Repeat("0", gap) + body
	}
	return strings.Repeat(" ", gap) + prefix + body
}

func (d directive) integer(number float64) string {
	signed := int64(math.MinInt64) // what C makes of a number out of range
	if math.Abs(number) < 1<<63 {
		signed = int64(number)
	}
	magnitude, base, prefix := uint64(signed), 10, ""
	if d.verb == 'd' || d.verb == 'i' {
		prefix = d.sign(signed < 0)
		if signed < 0 {
			magnitude = -magnitude
		}
	} else if number >= 1<<63 && number < 1<<64 {
		magnitude = uint64(number)
	}
	switch d.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if d.has('#') && magnitude != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(magnitude, base)
	if magnitude == 0 && d.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(0, d.precision-len(digits))) + digits
	if d.verb == 'o' && d.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return d.inVerbsCase(d.pad(prefix, digits, d.precision < 0))
}

func (d directive) float(number float64) string {
	precision, magnitude := d.precision, math.Abs(number)
	if precision < 0 {
		precision = 6
	}
	finite := !math.IsInf(number, 0) && !math.IsNaN(number)
	var digits string
	switch verb := d.verb | 0x20; {
	case !finite:
		digits = FormatNumber(magnitude)
	case verb == 'g':
		digits = formatGeneral(magnitude, precision, d.has('#'))
	default:
		digits = strconv.FormatFloat(magnitude, verb, precision, 64)
		if precision == 0 && d.has('#') {
			end := strings.IndexByte(digits+"e", 'e')
			digits = digits[:end] + "." + digits[end:]
		}
	}
	return d.inVerbsCase(d.pad(d.sign(math.Signbit(number) && !math.IsNaN(number)), digits, finite))
}

func (d directive) inVerbsCase(text string) string {
	if d.verb <= 'Z' {
		return strings.ToUpper(text)
	}
	return text
}
