package luabind

import (
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// documentBase reads the base URL of a document, which in a handler defaults to the page's.
func (c *call) documentBase() (base *weburl.URL) {
	if p := c.in.page; p != nil {
		base = p.Final
	}
	if c.arg(2) != lua.LNil {
		var err error
		base, err = weburl.Resolve(base, c.text(2, "base_url"), nil)
		c.valid("base_url", err)
	}
	return base
}

// parseMarkup takes UTF-8 as it is, whatever it declares, and detects the charset of other bytes.
func (c *call) parseMarkup(parse func(string, *weburl.URL) (*dom.Document, error)) int {
	source := []byte(c.text(1, "text"))
	from := charset.UTF8
	if _, isUnicode := charset.Unicode(source); isUnicode || !utf8.Valid(source) {
		from = charset.Detect(source, "")
	}
	document, err := parse(from.DecodeShared(source), c.documentBase())
	if err != nil {
		c.fail("%v", err)
	}
	return c.give(c.in.newNode(node{Node: document.Root()}))
}

func htmlParse(c *call) int {
	return c.parseMarkup(func(text string, base *weburl.URL) (*dom.Document, error) {
		return dom.ParseHTML(text, base, charset.UTF8)
	})
}

func xmlParse(c *call) int { return c.parseMarkup(dom.ParseXML) }

func xpath(c *call, from node) int {
	expression, err := dom.CompileXPath(c.text(1, "expr"))
	if err != nil {
		c.mistake("%s: %v", c.name, err)
	}
	result, err := from.XPath(c.in.ctx, expression)
	c.check(err)
	switch result := result.(type) {
	case float64:
		return c.give(lua.LNumber(result))
	case string:
		return c.give(detach(result))
	case bool:
		return c.give(lua.LBool(result))
	}
	matches := result.([]dom.Match)
	c.noteSelector(len(matches) > 0)
	list := c.in.newList(len(matches))
	for i, match := range matches {
		if match.IsElement {
			list.RawSetInt(i+1, c.in.newNode(node{match.Node, from.page}))
		} else {
			list.RawSetInt(i+1, detach(match.Text))
		}
	}
	return c.give(list)
}
