package luabind

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/extract/article"
	"scrape/runtime/extract/jsliteral"
	"scrape/runtime/extract/loginform"
	"scrape/runtime/extract/pagination"
	"scrape/runtime/extract/structured"
	"scrape/runtime/extract/value"
	"scrape/runtime/jsontext"
	"scrape/runtime/weburl"
)

func (in *instance) extracted(v value.Value) lua.LValue {
	return in.readJSON(jsontext.NewReader(value.JSON(v)))
}

// textOrNil makes nil of "".
func textOrNil(text string) lua.LValue {
	if text == "" {
		return lua.LNil
	}
	return detach(text)
}

func readArticle(c *call, n node) lua.LValue {
	a, found := article.Read(n.Node)
	if !found {
		return lua.LNil
	}
	return c.in.newRecord("title", textOrNil(a.Title), "text", textOrNil(a.Text), "markdown", textOrNil(a.Markdown),
		"author", textOrNil(a.Author), "date", textOrNil(a.Date), "lang", textOrNil(a.Lang))
}

func readStructured(c *call, n node) lua.LValue {
	data, isWhole := structured.Read(n.Node)
	return c.annotations(n, data, isWhole)
}

func readSchema(c *call, n node) int {
	things, isWhole := structured.Schema(n.Node, c.text(1, "type"))
	return c.give(c.annotations(n, things, isWhole))
}

func (c *call) annotations(n node, v value.Value, isWhole bool) lua.LValue {
	if !isWhole {
		place := lua51.Where(c.L, 1).Prefix()
		c.in.script.warnOnce(place+c.name, place+c.name+" has left out part of a page's data, whose references multiply it beyond 32 times the page's size")
	}
	c.noteLinks(n, v)
	return c.in.extracted(v)
}

// noteLinks treats the URLs in a page's data as its links.
func (c *call) noteLinks(n node, v value.Value) {
	switch v := v.(type) {
	case value.List:
		for _, member := range v {
			c.noteLinks(n, member)
		}
	case *value.Object:
		for _, member := range v.All() {
			c.noteLinks(n, member)
		}
	case string:
		if n.public && strings.ContainsAny(v, `:/\`) && len(v) < longestLink {
			if url, err := weburl.Resolve(n.Document().URL(), v, nil); err == nil {
				c.foundLink(n, url.String())
			}
		}
	}
}

const longestLink = 4096

func readScriptData(c *call, n node) int {
	if v, found := jsliteral.InPage(n.Node, c.text(1, "name")); found {
		c.noteLinks(n, v)
		return c.give(c.in.extracted(v))
	}
	return c.give(lua.LNil)
}

func readNextPage(c *call, n node) lua.LValue { return c.foundLink(n, pagination.NextPage(n.Node)) }

func readPagination(c *call, n node) lua.LValue {
	list := c.in.newList(0)
	for _, link := range pagination.Find(n.Node) {
		record := c.in.newRecord("url", c.foundLink(n, link.URL), "kind", lua.LString(link.Kind))
		if link.Kind == pagination.Page {
			record.RawSetString("number", lua.LNumber(link.Number))
		}
		list.Append(record)
	}
	return list
}

func readLoginForm(c *call, n node) lua.LValue {
	login, found := loginform.Find(n.Node)
	if !found {
		return lua.LNil
	}
	f := &form{Form: login.Form, origin: n.origin, place: login.Place, user: login.User, password: login.Password}
	return &lua.LUserData{Value: f, Metatable: c.in.metatables.form}
}
