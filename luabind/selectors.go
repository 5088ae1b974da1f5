package luabind

import (
	"iter"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/dom"
)

// miss is a selector that found nothing on the present page.
type miss struct {
	lua51.Position
	selector string
}

// search is dom.Node.Select or SelectFirst.
type search func(dom.Node, *dom.Selector) iter.Seq[dom.Node]

// matches yields the matches of the first argument, and notes whether there were any.
func (c *call) matches(from node, find search) iter.Seq[dom.Node] {
	selector := c.selector(1)
	return func(yield func(dom.Node) bool) {
		matched := false
		for match := range find(from.Node, selector) {
			matched = true
			if !yield(match) {
				break
			}
		}
		if use, wantsValues := c.noteSelector(matched); wantsValues {
			c.noteValues(use, from, selector)
		}
	}
}

// noteSelector tells the engine of news about the selector that is the first argument. Hooks that only look at a
// page have no task, and their selectors are meant not to match.
func (c *call) noteSelector(matched bool) (use health.SelectorUse, wantsValues bool) {
	text := lua.LVAsString(c.arg(1))
	written, _ := c.in.script.files.Literal(text)
	return c.noteUse(text, written, matched)
}

// noteUse is noteSelector for any selector. written is its text, or "" if the script has built it.
func (c *call) noteUse(text, written string, matched bool) (use health.SelectorUse, wantsValues bool) {
	in, position := c.in, lua51.Where(c.L, 1)
	if !matched {
		const missesKept = 16
		in.misses = append(in.misses[max(0, len(in.misses)-missesKept):], miss{position, text})
	}
	if in.task == nil || in.task.InLogin() || position.Source == "" {
		return use, false
	}
	if page := pageUnder(c.L.Get(1)); page != nil {
		page.NoteTry(health.SelectorUse{File: position.Source, Line: position.Line, Text: text}, matched)
	}
	use = health.SelectorUse{File: position.Source, Line: position.Line, Text: written}
	matches, isKnown := in.noted[use]
	if !isKnown || (matched && matches == 0) {
		in.noted[use] = 0
		in.task.NoteSelector(use, matched)
	}
	wantsValues = matched && matches < health.CallsKept
	if wantsValues {
		in.noted[use]++
	}
	return use, wantsValues
}

// pageUnder returns the page that a value is, or is a node of, or nil.
func pageUnder(value lua.LValue) *task.Page {
	if holder, isData := value.(*lua.LUserData); isData {
		if n, isNode := holder.Value.(node); isNode {
			return n.page
		}
	}
	return pageIn(value)
}
