package luabind

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
	"scrape/runtime/web/jsontext"
)

// maxNesting bounds the depth of tables that are encoded or stored.
const maxNesting = 1000

// path is where in a value an encoder is, by the tables that it has entered and the keys that it has taken.
type path struct {
	tables []*lua.LTable
	keys   []lua.LValue
}

// fault names the field that cannot be encoded.
func (p *path) fault(what string) error {
	var name strings.Builder
	const keysShown = 8
	for _, key := range p.keys[:min(len(p.keys), keysShown)] {
		if key.Type() == lua.LTString {
			name.WriteString("." + key.String())
		} else {
			name.WriteString("[" + key.String() + "]")
		}
	}
	if name.Len() == 0 {
		return errors.New("the value is " + what)
	}
	return fmt.Errorf("the field %s is %s", strings.TrimPrefix(name.String(), "."), what)
}

// within runs body inside a table.
func (p *path) within(in *instance, table *lua.LTable, size int, body func() error) error {
	switch {
	case in.modules[table] != "":
		return p.fault(in.describe(table))
	case slices.Contains(p.tables, table):
		return p.fault("a table that contains itself")
	case len(p.tables) == maxNesting:
		return p.fault(fmt.Sprintf("nested more than %d deep", maxNesting))
	case size > lua51.MaxString:
		return p.fault("too large")
	}
	p.tables = append(p.tables, table)
	err := body()
	p.tables = p.tables[:len(p.tables)-1]
	return err
}

// at runs encode for the value under a key.
func (p *path) at(key, value lua.LValue, encode func(lua.LValue) error) error {
	p.keys = append(p.keys, key)
	err := encode(value)
	p.keys = p.keys[:len(p.keys)-1]
	return err
}

type jsonEncoder struct {
	path
	in  *instance
	out []byte
	// tidy drops the noise that arithmetic leaves in a number's last bits.
	tidy bool
}

func (in *instance) encodeJSON(value lua.LValue) ([]byte, error) {
	e := jsonEncoder{in: in}
	err := e.value(value)
	return e.out, err
}

func (e *jsonEncoder) value(value lua.LValue) error {
	switch v := value.(type) {
	case *lua.LNilType:
		e.out = append(e.out, "null"...)
	case lua.LBool:
		e.out = strconv.AppendBool(e.out, bool(v))
	case lua.LString:
		if len(e.out)+len(v) > lua51.MaxString {
			return e.fault("too large")
		}
		e.out = jsontext.AppendString(e.out, string(v))
	case lua.LNumber:
		return e.number(float64(v))
	case *lua.LTable:
		if length := listLength(v); length >= 0 {
			return e.list(v, length)
		}
		return e.object(v)
	default:
		if value != jsonNull {
			return e.fault(e.in.describe(value))
		}
		e.out = append(e.out, "null"...)
	}
	return nil
}

func (e *jsonEncoder) number(number float64) error {
	switch {
	case math.IsNaN(number):
		return e.fault("NaN, which JSON cannot hold")
	case math.IsInf(number, 0):
		return e.fault("infinite, which JSON cannot hold")
	case lua51.IsWhole(number):
		e.out = strconv.AppendInt(e.out, int64(number), 10)
		return nil
	}
	if e.tidy {
		const digits, noise = 12, 1e-15
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', digits-1, 64), 64)
		if math.Abs(rounded-number) <= noise*math.Abs(number) {
			number = rounded
		}
	}
	if magnitude := math.Abs(number); magnitude < 1e-6 || magnitude > 1<<53 {
		e.out = append(e.out, strings.Replace(strconv.FormatFloat(number, 'e', -1, 64), "e-0", "e-", 1)...)
	} else {
		e.out = strconv.AppendFloat(e.out, number, 'f', -1, 64)
	}
	return nil
}

// listLength returns the length of a table that is a list, or -1. Up to half of a list may be holes.
func listLength(table *lua.LTable) int {
	count, last := 0, 0
	for key, _ := table.Next(lua.LNil); key != lua.LNil; key, _ = table.Next(key) {
		index, isNumber := key.(lua.LNumber)
		if !isNumber || index < 1 || !lua51.IsWhole(float64(index)) {
			return -1
		}
		count, last = count+1, max(last, int(index))
	}
	if marked := table.Metatable == listMark; (count == 0 && !marked) || (last > 2*count && (!marked || last >= lua.MaxArrayIndex)) {
		return -1
	}
	return last
}

func (e *jsonEncoder) list(table *lua.LTable, length int) error {
	return e.within(e.in, table, len(e.out), func() error {
		e.out = append(e.out, '[')
		for i := 1; i <= length; i++ {
			if i > 1 {
				e.out = append(e.out, ',')
			}
			if err := e.at(lua.LNumber(i), lua51.Index(table, i), e.value); err != nil {
				return err
			}
		}
		e.out = append(e.out, ']')
		return nil
	})
}

func fieldsOfLiteral(table *lua.LTable) source.LiteralFields {
	if mark, isMarked := table.Metatable.(*lua.LUserData); isMarked {
		names, _ := mark.Value.(source.LiteralFields)
		return names
	}
	return nil
}

// object writes the fields in the order in which they were written.
func (e *jsonEncoder) object(table *lua.LTable) error {
	return e.within(e.in, table, len(e.out), func() error {
		e.out = append(e.out, '{')
		for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
			name, isName := lua51.ToText(key)
			if !isName {
				return e.fault("a table with " + e.in.describe(key) + " as a key")
			}
			if e.out[len(e.out)-1] != '{' {
				e.out = append(e.out, ',')
			}
			e.out = append(jsontext.AppendString(e.out, name), ':')
			if err := e.at(key, value, e.value); err != nil {
				return err
			}
		}
		e.out = append(e.out, '}')
		return nil
	})
}
