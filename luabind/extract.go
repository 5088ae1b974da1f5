package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/extract/article"
	"scrape/runtime/extract/jsliteral"
	"scrape/runtime/extract/loginform"
	"scrape/runtime/extract/pagination"
	"scrape/runtime/extract/structured"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/document"
	"scrape/runtime/web/jsontext"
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
	a, err := article.Read(n.Node)
	if file := c.fileOf(n); file != nil && file.Kind() == document.PDF {
		a, err = article.ReadPDF(c.in.ctx, file)
	}
	c.must(err)
	if a.Text == "" {
		return lua.LNil
	}
	return c.in.newRecord("title", textOrNil(a.Title), "text", textOrNil(a.Text), "markdown", textOrNil(a.Markdown),
		"author", textOrNil(a.Author), "date", textOrNil(a.Date), "lang", textOrNil(a.Lang))
}

func readStructured(c *call, n node) lua.LValue {
	data, isWhole := structured.Read(n.Node)
	return c.annotations(data, isWhole)
}

func readSchema(c *call, n node) int {
	things, isWhole := structured.Schema(n.Node, c.text(1, "type"))
	c.noteSelector(len(things) > 0)
	return c.give(c.annotations(things, isWhole))
}

func (c *call) annotations(v value.Value, isWhole bool) lua.LValue {
	if !isWhole {
		c.fail("the page's references multiply its data beyond 32 times the page's size")
	}
	return c.in.extracted(v)
}

func readScriptData(c *call, n node) int {
	v, found := jsliteral.InPage(n.Node, c.text(1, "name"))
	c.noteSelector(found)
	if found {
		return c.give(c.in.extracted(v))
	}
	return c.give(lua.LNil)
}

// readNextPage takes the header's word for a whole page.
func readNextPage(_ *call, n node) lua.LValue {
	if n.page != nil && n.Node == n.Document().Root() {
		if next := pagination.NextInHeader(n.page.Header["Link"], n.page.Final); next != "" {
			return lua.LString(next)
		}
	}
	return textOrNil(pagination.NextPage(n.Node))
}

func readPagination(c *call, n node) lua.LValue {
	list := c.in.newList(0)
	for _, link := range pagination.Find(n.Node) {
		record := c.in.newRecord("url", textOrNil(link.URL), "kind", lua.LString(link.Kind))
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
	f := &form{Form: login.Form, page: n.page, place: login.Place, user: login.User, password: login.Password}
	return &lua.LUserData{Value: f, Metatable: c.in.metatables.form}
}
