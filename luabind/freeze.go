package luabind

import (
	"math"

	"scrape/cache/codec"
	"scrape/luabind/source"

	lua "github.com/yuin/gopher-lua"
)

// The tags of a frozen value. State and a visit's data are stored so, and not as JSON, because they must come
// back exactly: numbers as keys, bytes that are not UTF-8, every bit of a number.
const (
	frozenEnd = iota
	frozenFalse
	frozenTrue
	frozenNumber
	frozenString
	frozenNull
	frozenTable   // key, value, ..., end
	frozenList    // the same
	frozenLiteral // the literal's field names, then the same
)

// maxFrozen keeps a value within what the checkpoints can store.
const maxFrozen = 16 << 20

type freezer struct {
	path
	in  *instance
	out codec.Encoder
}

// freeze returns a value's stored form; that of nil is nil.
func (in *instance) freeze(value lua.LValue) ([]byte, error) {
	if value == lua.LNil {
		return nil, nil
	}
	f := freezer{in: in}
	err := f.value(value)
	return f.out, err
}

func (f *freezer) value(value lua.LValue) error {
	switch v := value.(type) {
	case lua.LBool:
		if v {
			f.out.Int(frozenTrue)
		} else {
			f.out.Int(frozenFalse)
		}
	case lua.LNumber:
		f.out.Int(frozenNumber)
		f.out.Int(int64(math.Float64bits(float64(v))))
	case lua.LString:
		f.out.Int(frozenString)
		f.out.Text(string(v))
	case *lua.LTable:
		return f.within(f.in, v, len(f.out), func() error { return f.table(v) })
	default:
		if value != jsonNull {
			return f.fault(f.in.describe(value))
		}
		f.out.Int(frozenNull)
	}
	if len(f.out) > maxFrozen {
		return f.fault("too large: the limit is 16 MB")
	}
	return nil
}

func (f *freezer) table(table *lua.LTable) error {
	if names := fieldsOfLiteral(table); names != nil {
		f.out.Int(frozenLiteral)
		f.out.Texts(names)
	} else if table.Metatable == listMark {
		f.out.Int(frozenList)
	} else {
		f.out.Int(frozenTable)
	}
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		if err := f.at(key, key, f.value); err != nil {
			return err
		}
		if err := f.at(key, value, f.value); err != nil {
			return err
		}
	}
	f.out.Int(frozenEnd)
	return nil
}

// thaw is the reverse of freeze.
func (in *instance) thaw(frozen []byte) lua.LValue { return in.thawNext(codec.NewDecoder(frozen)) }

func (in *instance) thawNext(frozen *codec.Decoder) lua.LValue {
	switch tag := frozen.Int(); tag {
	case frozenFalse, frozenTrue:
		return lua.LBool(tag == frozenTrue)
	case frozenNumber:
		return lua.LNumber(math.Float64frombits(uint64(frozen.Int())))
	case frozenString:
		return lua.LString(frozen.Text())
	case frozenNull:
		return jsonNull
	case frozenTable, frozenList, frozenLiteral:
		table := in.L.CreateTable(0, 4)
		switch tag {
		case frozenList:
			table.Metatable = listMark
		case frozenLiteral:
			table.Metatable = &lua.LUserData{Value: source.LiteralFields(frozen.Texts()), Metatable: lua.LNil}
		}
		for key := in.thawNext(frozen); key != lua.LNil; key = in.thawNext(frozen) {
			table.RawSet(key, in.thawNext(frozen))
		}
		return table
	}
	return lua.LNil
}
