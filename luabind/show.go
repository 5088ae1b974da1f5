package luabind

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
)

// show returns a value as the shell prints it: a string as it is, and a table as Lua.
func (s *Shell) show(value lua.LValue) string {
	if text, isText := value.(lua.LString); isText {
		return string(text)
	}
	return s.showWithin(value, nil)
}

func (s *Shell) showWithin(value lua.LValue, outer []*lua.LTable) string {
	switch v := value.(type) {
	case lua.LString:
		return strconv.Quote(string(v))
	case lua.LNumber:
		text, _ := lua51.ToText(v)
		return text
	case *lua.LFunction:
		return "function"
	case *lua.LUserData:
		switch held := v.Value.(type) {
		case node:
			return held.Brief()
		case *form:
			return fmt.Sprint("form ", held.Method(), " ", formFields["action"](s.in, held), " ", s.showWithin(formFields["fields"](s.in, held), outer))
		case *page:
			return fmt.Sprintf("page %s (%d)", held.Final, held.Status)
		}
		if v == jsonNull {
			return "json.null"
		}
	case *lua.LTable:
		return s.showTable(v, outer)
	}
	return value.String()
}

func (s *Shell) showTable(table *lua.LTable, outer []*lua.LTable) string {
	const deepest, mostMembers, longestLine = 8, 1000, 72
	if len(outer) == deepest || slices.Contains(outer, table) || (len(outer) > 0 && s.in.modules[table] != "") {
		return "{ … }"
	}
	var members []string
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		if len(members) == mostMembers {
			members = append(members, "…")
			break
		}
		label := ""
		if name, isName := key.(lua.LString); isName && source.Pattern(`^[A-Za-z_]\w*$`).MatchString(string(name)) {
			label = string(name) + " = "
		} else if key != lua.LNumber(len(members)+1) {
			label = "[" + s.showWithin(key, append(outer, table)) + "] = "
		}
		members = append(members, label+s.showWithin(value, append(outer, table)))
	}
	if line := strings.Join(members, ", "); len(members) == 0 {
		return "{}"
	} else if len(line) <= longestLine && !strings.ContainsAny(line, "\n<") {
		return "{ " + line + " }"
	}
	return "{\n  " + strings.ReplaceAll(strings.Join(members, ",\n"), "\n", "\n  ") + "\n}"
}
