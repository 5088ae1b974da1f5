package luabind

import (
	"context"
	"errors"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/suggest"
)

// browsing is one call of browse.
type browsing struct {
	*task.Tab
	// hasDiverged is set while the function is being stopped, to run again in the browser.
	hasDiverged, hasEnded bool
}

// browse runs a function with a tab, and runs it again if its calls turn out to need the browser after all.
func browse(c *call) int {
	c.atMost(3)
	url, function := c.url(c.arg(1)), c.arg(2)
	if function.Type() != lua.LTFunction {
		c.mismatch(2, "fn", "a function that takes the tab")
	}
	request := c.request(c.readBrowseOptions(c.arg(3)), url)
	if reaches(function, c.in.cannotBeUndone) {
		c.mistake("browse: its function may have to run again, and uses an iterator, a coroutine or a file from outside, " +
			"which would have moved on by then; read what it needs into a table first")
	}
	b := &browsing{Tab: c.task().NewTab(request, mayTakePictures(function))}
	defer func() {
		b.hasEnded = true
		b.End()
	}()
	for {
		results, raised := b.runOnce(c, request, function)
		if b.hasDiverged {
			b.hasDiverged = false
			b.Restart()
		} else if raised != nil {
			lua51.Reraise(c.L, raised)
		} else {
			return c.give(results...)
		}
	}
}

// browseOptions are those of fetch that a tab has a use for.
var browseOptions = []string{"allow", "cache", "cookies", "encoding", "headers", "max_age", "query", "retry", "timeout"}

func (c *call) readBrowseOptions(value lua.LValue) *requestOptions {
	if table, isTable := value.(*lua.LTable); isTable {
		for key, _ := table.Next(lua.LNil); key != lua.LNil; key, _ = table.Next(key) {
			if !slices.Contains(browseOptions, key.String()) {
				c.fail("unknown key %s%s", key.String(), suggest.Choice(key.String(), browseOptions))
			}
		}
	}
	options := c.readOptions(value, nil, nil)
	options.template.Render = nil
	return options
}

// runOnce opens the page and calls the function. If that diverges, the script's variables are put back as they were.
func (b *browsing) runOnce(c *call, request *fetch.Request, function lua.LValue) (results []lua.LValue, raised *lua51.Error) {
	in, own := c.in, &tab{browsing: b}
	own.do(c, browser.Action{Verb: browser.Open, Text: request.URL.String()}, "")
	var log *undoLog
	if b.MayDiverge() {
		log = in.beginUndoLog()
		defer in.endUndoLog(log)
	}
	if results, raised = in.Call(function, in.newTab(own)); raised == nil {
		var err error
		in.waiting(func() { err = b.Finish() })
		if b.hasDiverged = errors.Is(err, task.ErrDiverged); !b.hasDiverged {
			c.check(err)
		}
	}
	if b.hasDiverged {
		in.SetContext(in.ctx)
		lua51.Poll(c.L)
		log.undo()
	}
	return results, raised
}

// stop ends the function for a divergence, which no pcall can catch.
func (b *browsing) stop(c *call) {
	b.hasDiverged = true
	ended, end := context.WithCancel(c.in.ctx)
	end()
	c.in.SetContext(ended)
	lua51.Poll(c.L)
}

// mayTakePictures reports whether a function, or one that it can reach, names a method that needs the page's images.
// That must be known before the page loads.
func mayTakePictures(function lua.LValue) bool {
	return reaches(function, func(value lua.LValue) bool {
		return value == lua.LString(browser.Screenshot) || value == lua.LString(browser.PDF)
	})
}

// reaches reports whether a function, or one that it can reach, has a wanted value as a constant or in a variable.
func reaches(function lua.LValue, isWanted func(lua.LValue) bool) bool {
	seen := map[lua.LValue]bool{}
	var names func(*lua.FunctionProto, *lua.LTable) bool
	var leadsTo func(lua.LValue, []lua.LValue) bool
	names = func(proto *lua.FunctionProto, globals *lua.LTable) bool {
		return slices.ContainsFunc(proto.Constants, func(name lua.LValue) bool {
			return (name.Type() == lua.LTString && isWanted(name)) || leadsTo(globals.RawGet(name), proto.Constants)
		}) || slices.ContainsFunc(proto.FunctionPrototypes, func(inner *lua.FunctionProto) bool { return names(inner, globals) })
	}
	// Of a table, it looks at the members whose names the function has.
	leadsTo = func(value lua.LValue, members []lua.LValue) bool {
		if seen[value] || isWanted(value) {
			return !seen[value]
		}
		switch v := value.(type) {
		case *lua.LTable:
			seen[v] = true
			defer delete(seen, v)
			return slices.ContainsFunc(members, func(name lua.LValue) bool { return leadsTo(v.RawGet(name), members) })
		case *lua.LFunction:
			seen[v] = true
			return !v.IsG && (names(v.Proto, v.Env) || slices.ContainsFunc(v.Upvalues, func(u *lua.Upvalue) bool { return leadsTo(u.Value(), v.Proto.Constants) }))
		}
		return false
	}
	return leadsTo(function, nil)
}
