package luabind

import (
	"errors"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// call is one call of a builtin. Its methods read the arguments, so that all errors read alike: function,
// parameter, got, want.
type call struct {
	L    *lua.LState
	in   *instance
	name string
	// self is 1 for a method, whose arguments are counted after the receiver.
	self int
}

func (c *call) count() int { return c.L.GetTop() - c.self }

func (c *call) arg(n int) lua.LValue { return c.L.Get(n + c.self) }

// atMost raises for an argument that the function does not take.
func (c *call) atMost(count int) {
	if c.count() > count {
		c.mistake("%s takes at most %d %s, and has got %d", c.name, count, map[bool]string{true: "argument", false: "arguments"}[count == 1], c.count())
	}
}

func (c *call) give(values ...lua.LValue) int { return lua51.Return(c.L, values...) }

func (c *call) task() *task.Task { return c.in.needTask(c) }

// fail raises an error about this call.
func (c *call) fail(format string, args ...any) {
	lua51.Errorf(c.L, "%s: %s", c.name, fmt.Sprintf(format, args...))
}

// mistake raises an error in how the script is written, which a retry loop does not try again.
func (c *call) mistake(format string, args ...any) {
	lua51.Reraise(c.L, &lua51.Error{Value: lua.LString(lua51.Where(c.L, 1).Prefix() + fmt.Sprintf(format, args...)), Undefined: true})
}

// interrupt stops the script, which cannot catch that.
func (c *call) interrupt(cause error) {
	c.in.cancel(cause)
	lua51.Poll(c.L)
}

// check raises an error from the engine, if there is one.
func (c *call) check(err error) {
	if err != nil {
		lua51.Raise(c.L, c.failure(err))
	}
}

// failure returns a request's failure as a script sees it. Any other error stops the script or is raised.
func (c *call) failure(err error) lua.LValue {
	var inFetch *fetch.Error
	if inHook, ok := errors.AsType[*task.ScriptError](err); ok {
		lua51.Reraise(c.L, &lua51.Error{Value: lua.LString(inHook.Message), Undefined: true})
	} else if !errors.As(err, &inFetch) {
		c.interrupt(err)
	}
	return c.in.errorTable(err)
}

// valid raises the fault in a parameter, if there is one.
func (c *call) valid(parameter string, err error) {
	if err != nil {
		c.fail("%v", option.Within(parameter, err))
	}
}

func (c *call) mismatch(n int, parameter, want string) {
	c.valid(parameter, option.Mismatch(c.in.settingValue(c.arg(n), 1), want))
}

// text reads a string, or a number as one.
func (c *call) text(n int, parameter string) string {
	text, ok := lua51.ToText(c.arg(n))
	if !ok {
		c.mismatch(n, parameter, "a string")
	}
	return text
}

func (c *call) table(n int, parameter string) *lua.LTable {
	table, isTable := c.arg(n).(*lua.LTable)
	if !isTable || c.in.modules[table] != "" {
		c.mismatch(n, parameter, "a table")
	}
	return table
}

// url reads an http or https URL, which in a handler may be relative to its page.
func (c *call) url(value lua.LValue) *weburl.URL {
	url, err := c.parseURL(value)
	if err != nil {
		c.fail("%v", err)
	}
	return url
}

func (c *call) parseURL(value lua.LValue) (*weburl.URL, error) {
	text, isText := value.(lua.LString)
	if !isText {
		c.valid("url", option.Mismatch(c.in.settingValue(value, 1), "a string"))
	}
	var base *weburl.URL
	if c.in.page != nil {
		base = c.in.page.Final
	} else if c.in.task != nil {
		base = c.in.task.Base()
	}
	return weburl.ParseHTTP(base, string(text))
}

// options applies a table of options, which may be nil. Those in raw get their Lua value.
func (c *call) options(value lua.LValue, fields option.Fields, raw map[string]*lua.LValue) {
	if value == lua.LNil {
		return
	}
	table, isTable := value.(*lua.LTable)
	if !isTable {
		c.valid("options", option.Mismatch(c.in.settingValue(value, 1), "a table"))
	}
	for name, target := range raw {
		*target = table.RawGetString(name)
		fields[name] = nil // listed, so that it can be suggested
	}
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		if raw[key.String()] == nil {
			if err := fields.Set(key.String(), c.in.settingValue(value, settingDepth)); err != nil {
				c.fail("%v", err)
			}
		}
	}
}

// function checks an option that is a function or nil.
func (c *call) function(value lua.LValue, parameter string) {
	if value != lua.LNil && value.Type() != lua.LTFunction {
		c.valid(parameter, option.Mismatch(c.in.settingValue(value, 1), "a function"))
	}
}

// settingDepth is how deep the tables of settings go.
const settingDepth = 4

// settingValue converts a Lua value, down to a depth.
func (in *instance) settingValue(value lua.LValue, depth int) option.Value {
	switch value := value.(type) {
	case *lua.LNilType:
		return nil
	case lua.LBool:
		return bool(value)
	case lua.LNumber:
		return float64(value)
	case lua.LString:
		return string(value)
	case *lua.LTable:
		if depth == 0 || in.modules[value] != "" {
			break
		}
		var list option.List
		var table option.Table
		for key, member := value.Next(lua.LNil); key != lua.LNil; key, member = value.Next(key) {
			converted := in.settingValue(member, depth-1)
			table = append(table, option.Field{Name: key.String(), Value: converted})
			if key.Type() == lua.LTNumber {
				list = append(list, converted)
			}
		}
		if len(list) == len(table) {
			return list
		}
		return table
	}
	return option.Other(in.describe(value))
}

// describe names a value that is not data.
func (in *instance) describe(value lua.LValue) string {
	switch value := value.(type) {
	case *lua.LTable:
		if name := in.modules[value]; name != "" {
			return "the module " + name + " (is a variable of that name missing?)"
		}
	case *lua.LUserData:
		switch value.Value.(type) {
		case *page:
			return "a page (take its .url or :text())"
		case *tab:
			return "a tab (take its :page())"
		case *form:
			return "a form (take its .fields)"
		case node:
			return "a node (take its :text(), :link() or :attr(name))"
		}
		if value == jsonNull {
			return "json.null"
		}
	}
	return "a " + value.Type().String()
}
