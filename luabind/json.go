package luabind

import (
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/jsontext"
)

var (
	// jsonNull is json.null. Like listMark it is shared by all VMs, and no script can change it.
	jsonNull = &lua.LUserData{Metatable: nullMetatable()}
	// listMark stands in place of the metatable of a table that is a list even when empty.
	listMark = &lua.LUserData{Metatable: lua.LNil}
)

func nullMetatable() *lua.LTable {
	metatable := &lua.LTable{Metatable: lua.LNil}
	metatable.RawSetString("__name", lua.LString("JSON null"))
	metatable.RawSetString("__metatable", lua.LFalse)
	metatable.RawSetString("__tostring", lua51.Function(func(L *lua.LState) int { return lua51.Return(L, lua.LString("null")) }))
	return metatable
}

func jsonEncode(c *call) int {
	encoded, err := c.in.encodeJSON(c.arg(1))
	if err != nil {
		c.fail("%v", err)
	}
	return c.give(lua.LString(encoded))
}

func jsonDecode(c *call) int { return c.give(c.decodeJSON(c.text(1, "text"))) }

func jsonArray(c *call) int {
	if c.arg(1) == lua.LNil {
		return c.give(c.in.newList(0))
	}
	list := c.table(1, "list")
	if list.Metatable.Type() != lua.LTTable {
		list.Metatable = listMark
	}
	return c.give(list)
}

func (c *call) decodeJSON(text string) lua.LValue {
	source := []byte(text)
	if unicode, found := charset.Unicode(source); found {
		text = unicode.Decode(source)
		source = []byte(text)
	}
	if err := jsontext.Check(source); err != nil {
		c.fail("%v", err)
	}
	return c.in.readJSON(jsontext.NewReader(text))
}

func (in *instance) readJSON(r *jsontext.Reader) lua.LValue {
	switch r.Peek() {
	case '"':
		return lua.LString(r.Text())
	case '{':
		object := in.L.CreateTable(0, 4)
		for r.Enter(); r.More(); {
			object.RawSetString(r.Text(), in.readJSON(r))
		}
		return object
	case '[':
		list, length := in.newList(2), 0
		for r.Enter(); r.More(); {
			length++
			list.RawSetInt(length, in.readJSON(r))
		}
		return list
	}
	switch raw := r.Raw(); raw {
	case "true", "false":
		return lua.LBool(raw == "true")
	case "null":
		return jsonNull
	default:
		if !strings.ContainsAny(raw, ".eE") {
			if whole, err := strconv.ParseInt(raw, 10, 64); err != nil || whole > 1<<53 || whole < -(1<<53) {
				return lua.LString(raw)
			}
		}
		number, _ := strconv.ParseFloat(raw, 64) // out of range is infinite
		return lua.LNumber(number)
	}
}
