package luabind

import (
	"iter"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/source"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/dom"
)

// node is an element or a document as a script holds it.
type node struct {
	dom.Node
	// page is nil for text that the script has parsed.
	page *task.Page
}

func (in *instance) newNode(n node) lua.LValue {
	return &lua.LUserData{Value: n, Metatable: in.metatables.node}
}

// reader returns one thing about a node, or nil where it has none.
type reader func(c *call, n node) lua.LValue

// nodeMethods are the methods of pages, documents and nodes alike.
func nodeMethods() map[string]func(*call, node) int {
	return map[string]func(*call, node) int{
		"find": func(c *call, n node) int { return c.give(c.first(n, c.matches(n, dom.Node.SelectFirst), readNode)) },
		"all":  func(c *call, n node) int { return c.give(c.every(n, c.matches(n, dom.Node.Select), readNode)) },
		"text": singular(0, readText), "texts": plural(0, readText),
		"attr": singular(1, readAttribute), "attrs": plural(1, readAttribute),
		"link": singular(0, readLink), "links": plural(0, readLink),
		"own_text": singular(0, readOwnText), "text_after": singular(0, readTextAfter), "entities": readEntities,
		"html": singular(0, readHTML), "markdown": singular(0, readMarkdown), "form": singular(0, readForm),
		"parent": relative(dom.Node.Parent), "next": relative(dom.Node.Next), "prev": relative(dom.Node.Prev),
		"children": func(c *call, n node) int { return c.give(c.every(n, n.Children(), readNode)) },
		"closest": func(c *call, n node) int {
			selector := c.selector(1)
			return relative(func(from dom.Node) (dom.Node, bool) {
				found, exists := from.Closest(selector)
				c.noteSelector(exists)
				return found, exists
			})(c, n)
		},
		"article": singular(0, readArticle), "structured": singular(0, readStructured), "schema": readSchema, "js": readScriptData,
		"next_page": singular(0, readNextPage), "pagination": singular(0, readPagination), "login_form": singular(0, readLoginForm),
		"follow": follow, "xpath": xpath, "table": readTable,
		"suggest": func(c *call, n node) int { return c.give(c.in.textList(n.Suggest(c.text(1, "text")))) },
	}
}

func (in *instance) bindNodeMethods(kind string) map[string]lua.LValue {
	bound := map[string]lua.LValue{}
	for name, method := range nodeMethods() {
		bound[name] = in.bind(kind+":"+name, 1, func(c *call) int { return method(c, c.node()) })
	}
	return bound
}

func (in *instance) openNodes() {
	in.metatables.node = in.objectMetatable("node", in.bindNodeMethods("node"), []string{"tag"}, func(c *call, name string) lua.LValue {
		if name != "tag" {
			return nil
		} else if tag := c.node().Tag(); tag != "" {
			return detach(tag)
		}
		return lua.LNil
	})
	in.metatables.node.RawSetString("__tostring", in.bind("node", 1, func(c *call) int {
		return c.give(lua.LString(c.node().Brief()))
	}))
	in.metatables.node.RawSetString("__eq", in.bind("node", 1, func(c *call) int {
		return c.give(lua.LBool(c.node() == c.L.CheckUserData(2).Value))
	}))
}

// node returns the receiver as a node; a page is parsed if it has not been.
func (c *call) node() node {
	if holder, isData := c.L.Get(1).(*lua.LUserData); isData {
		if p, isPage := holder.Value.(*page); isPage {
			p.Read()
			document, err := p.Document()
			if err != nil {
				c.fail("%v", err)
			}
			return node{document.Root(), p.Page}
		}
	}
	n := receiver[node](c)
	if n.Document().Recycled() {
		c.mistake("%s: this node is from an earlier page", c.name)
	}
	return n
}

func (c *call) selector(n int) *dom.Selector {
	css, isText := c.arg(n).(lua.LString)
	if !isText {
		c.mismatch(n, "css", "a selector")
	}
	selector, err := source.CompileSelector(c.name, string(css))
	if err != nil {
		c.mistake("%v", err)
	}
	return selector
}

// subjects returns the matches of the first argument, or the node itself where the method has only its other
// arguments. The count decides, so that a selector that is nil by mistake raises.
func (c *call) subjects(n node, otherArguments int, find search) iter.Seq[dom.Node] {
	if otherArguments > 0 {
		c.text(max(1, c.count()), "name")
	}
	if c.count() > otherArguments {
		return c.matches(n, find)
	}
	return func(yield func(dom.Node) bool) { yield(n.Node) }
}

func singular(otherArguments int, read reader) func(*call, node) int {
	return func(c *call, n node) int {
		return c.give(c.first(n, c.subjects(n, otherArguments, dom.Node.SelectFirst), read))
	}
}

func plural(otherArguments int, read reader) func(*call, node) int {
	return func(c *call, n node) int {
		return c.give(c.every(n, c.subjects(n, otherArguments, dom.Node.Select), read))
	}
}

func relative(step func(dom.Node) (dom.Node, bool)) func(*call, node) int {
	return func(c *call, n node) int {
		if found, exists := step(n.Node); exists {
			return c.give(c.in.newNode(node{found, n.page}))
		}
		return c.give(lua.LNil)
	}
}

func (c *call) first(from node, matches iter.Seq[dom.Node], read reader) lua.LValue {
	for match := range matches {
		return read(c, node{match, from.page})
	}
	return lua.LNil
}

func (c *call) every(from node, matches iter.Seq[dom.Node], read reader) lua.LValue {
	list, length := c.in.newList(4), 0
	for match := range matches {
		if value := read(c, node{match, from.page}); value != lua.LNil {
			length++
			list.RawSetInt(length, value)
		}
	}
	return list
}

// detach copies a slice of a page's text, so that a script that keeps it does not keep the whole page.
func detach(text string) lua.LValue { return lua.LString(strings.Clone(text)) }

func readNode(c *call, n node) lua.LValue { return c.in.newNode(n) }

func readOwnText(_ *call, n node) lua.LValue { return lua.LString(n.OwnText()) }

func readTextAfter(_ *call, n node) lua.LValue {
	text, _ := n.TextAfter()
	return textOrNil(text)
}

func readAttribute(c *call, n node) lua.LValue {
	name := c.text(c.count(), "name")
	value, found := n.Attr(name)
	if _, isWritten := c.in.script.files.Literal(name); isWritten {
		c.noteUse("["+name+"]", "["+name+"]", found)
	}
	if found {
		return detach(value)
	}
	return lua.LNil
}

func readHTML(c *call, n node) lua.LValue {
	markup, err := n.InnerHTML()
	if err != nil {
		c.fail("%v", err)
	}
	return lua.LString(markup)
}

func readLink(_ *call, n node) lua.LValue {
	link, isLink := n.Link()
	if !isLink {
		if href, found := n.Href(); found && !n.Document().HasBase() {
			return detach(strings.TrimSpace(href))
		}
		return lua.LNil
	}
	return lua.LString(link.String())
}
