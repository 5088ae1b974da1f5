package luabind

import (
	"cmp"
	"maps"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/source"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/web/dom"
)

// readVisit reads "handler, opts" from the second argument on; either may be left out. It returns a visit that
// lacks only its request. more, which may be nil, are the caller's own options.
func (c *call) readVisit(defaultHandler string, more option.Fields) (frontier.Visit, *requestOptions) {
	if c.in.phase == inPlainScript && c.in.shell == nil {
		c.mistake("%s queues a page for a handler, and this script has none; use fetch, or define function on.start(page)", c.name)
	}
	if t := c.in.task; t != nil && t.InFinish() { // a form's visit comes this way too
		c.mistake("%s cannot be called in finish, which runs after the last page; it can fetch and emit", c.name)
	}
	v, optionTable := frontier.Visit{Handler: defaultHandler}, c.arg(3)
	switch handler := c.arg(2).(type) {
	case *lua.LNilType:
	case lua.LString:
		v.Handler = string(handler)
	case *lua.LTable:
		optionTable = handler
	default:
		c.mismatch(2, "handler", `the name of a handler, such as "book" for on.book`)
	}
	if err := source.CheckHandler(v.Handler, c.in.script.handlers); err != nil && c.in.shell == nil {
		c.mistake("%s: %v", c.name, err)
	}
	if optionTable == lua.LNil {
		return v, c.readOptions(optionTable, nil, nil)
	}
	var data, key lua.LValue
	fields := option.Fields{"priority": option.To(&v.Priority, option.Number), "all": option.To(&v.All, option.Bool)}
	maps.Copy(fields, more)
	options := c.readOptions(optionTable, fields, map[string]*lua.LValue{"data": &data, "key": &key})
	var err error
	v.Data, err = c.in.freeze(data)
	c.valid("data", err)
	label, err := c.in.freeze(key)
	c.valid("key", err)
	v.Label = string(label)
	return v, options
}

func (c *call) queue(v frontier.Visit) {
	if shell := c.in.shell; shell != nil {
		shell.println("would queue " + v.URL.String() + " for on." + v.Handler)
	} else {
		c.task().Visit(v)
	}
}

func visit(c *call) int {
	task := c.task()
	v, options := c.readVisit(cmp.Or(task.Handler(), "start"), nil)
	if c.arg(1) == jsonNull { // an API's way of saying that there is no next page
		return 0
	}
	v.Request = c.request(options, c.url(c.arg(1)))
	c.queue(v)
	return 0
}

// follow queues the http links among the matches, and returns their count.
func follow(c *call, from node) int {
	task := c.task()
	v, options := c.readVisit(cmp.Or(task.Handler(), "start"), nil)
	v.Followed = true
	count, pagePolicy := 0, from.Document().ReferrerPolicy()
	// Pages repeat their links, often with other fragments, and resolving one costs more than this.
	queued := map[string]bool{}
	for match := range c.matches(from, dom.Node.Select) {
		href, _ := match.Href()
		// "a #b" keeps the space that "a " loses, so the "#" stays in the key.
		key := href[:cmp.Or(strings.IndexByte(href, '#')+1, len(href))]
		if options.template.Render != nil && isRoute(match) {
			key = href
		} else if strings.HasPrefix(strings.TrimSpace(href), "#") {
			continue
		}
		if queued[key] && key != "" {
			count++
		} else if link, isLink := match.Link(); isLink && link.IsHTTP() {
			v.Request = c.request(options, link)
			v.Anchor = match
			if from.page != nil {
				v.Referrer = from.page.ReferrerOf(link, pagePolicy, match.ReferrerPolicy())
			}
			c.queue(v)
			queued[key] = true
			count++
		}
	}
	return c.give(lua.LNumber(count))
}

// isRoute reports whether a link leads to a page of an app that only its fragment tells from the others.
func isRoute(match dom.Node) bool {
	link, isLink := match.Link()
	return isLink && link.HasRoute()
}
