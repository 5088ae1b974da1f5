package teach

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/entity"
	"scrape/runtime/web/dom"
)

// This file writes a page with its tokens numbered, to show, or with its marks, to save. Both are in WebAnnotator's
// markup, which has room for a mark across several elements, and in the title.

func element(tag string, attributes ...html.Attribute) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: atom.Lookup([]byte(tag)), Data: tag, Attr: attributes}
}

// rewrite copies a page without its marks, and has wrap give each part of its text an element, or nil. Parts next to each
// other that get the same attributes share one.
func (l *entityLesson) rewrite(p *page, wrap func(entity.Part) *html.Node) *html.Node {
	text, title := l.texts[p.id], element("wa-title")
	copied := clone(p.root.Raw(), func(original, copied *html.Node) []*html.Node {
		isMark := copied.DataAtom == atom.Span && (dom.Attr(copied, "wa-type") != "" || (len(copied.Attr) == 1 && copied.Attr[0].Key == "data-entity"))
		copied.Attr = slices.DeleteFunc(copied.Attr, func(a html.Attribute) bool { return a.Key == "data-entity" || strings.HasPrefix(a.Key, "wa-") })
		parts := text.Parts(original)
		switch {
		case copied.DataAtom == atom.Script:
			return nil
		case isMark:
			return takeChildren(copied)
		case copied.Data == "wa-title":
			appendAll(title, takeChildren(copied))
			return nil
		case parts == nil || original.Parent.Namespace != "":
		case original.Parent.DataAtom == atom.Title:
			appendAll(title, wrapAll(parts, wrap))
		default:
			return wrapAll(parts, wrap)
		}
		return []*html.Node{copied}
	})[0]
	for n := range dom.Elements(copied) {
		if n.DataAtom == atom.Body && title.FirstChild != nil {
			n.InsertBefore(title, n.FirstChild)
			break
		}
	}
	return copied
}

func takeChildren(n *html.Node) []*html.Node {
	children := slices.Collect(n.ChildNodes())
	for _, child := range children {
		n.RemoveChild(child)
	}
	return children
}

func appendAll(parent *html.Node, children []*html.Node) {
	for _, child := range children {
		parent.AppendChild(child)
	}
}

func wrapAll(parts []entity.Part, wrap func(entity.Part) *html.Node) (nodes []*html.Node) {
	for _, part := range parts {
		text, wrapper := &html.Node{Type: html.TextNode, Data: part.Text}, wrap(part)
		switch last := len(nodes) - 1; {
		case wrapper == nil || (part.IsGap && len(parts) == 1): // a table's rows may have none between them
			nodes = append(nodes, text)
		case last >= 0 && slices.Equal(nodes[last].Attr, wrapper.Attr):
			nodes[last].AppendChild(text)
		default:
			wrapper.AppendChild(text)
			nodes = append(nodes, wrapper)
		}
	}
	return nodes
}

func (l *entityLesson) copyOf(p *page) *html.Node {
	l.isSeen[p.id] = true
	return l.rewrite(p, func(part entity.Part) *html.Node {
		// A site's own style for span must not reach the tokens.
		return element("scrape-token", html.Attribute{Key: map[bool]string{true: "data-scrape-gap", false: numberAttribute}[part.IsGap], Val: strconv.Itoa(part.Token)})
	})
}

// marked returns a page as it is saved.
func (l *entityLesson) marked(p *page) *html.Node {
	marks := l.marks.now[p.id]
	return l.rewrite(p, func(part entity.Part) *html.Node {
		i := part.Holder(marks)
		if i < 0 {
			return nil
		}
		return element("span", html.Attribute{Key: "wa-type", Val: marks[i].Type}, html.Attribute{Key: "wa-id", Val: strconv.Itoa(i + 1)})
	})
}
