// Package markup reads annotated HTML within a budget of work. Annotations can nest and refer to each other, so that
// a small page describes endless data; the budget keeps time and memory in proportion to the page.
package markup

import (
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/web/dom"
)

// Reader reads the part of a document under one node.
type Reader struct {
	Root *html.Node
	doc  *dom.Document
	left int
	byID map[string]*html.Node
}

// nodeCost is what passing a node costs, where a byte of text costs 1.
const nodeCost = 8

// NewReader allows the work of reading the whole document some thirty times.
func NewReader(root dom.Node) *Reader {
	return &Reader{Root: root.Raw(), doc: root.Document(), left: 1<<20 + 32*root.Document().Size()}
}

// Spend accounts for a node or value and its bytes, and reports whether the budget allows that.
func (r *Reader) Spend(bytes int) bool {
	r.left -= nodeCost + bytes
	return r.left >= 0
}

// Visit is Spend for a node with its attributes.
func (r *Reader) Visit(n *html.Node) bool {
	bytes := len(n.Data)
	for _, a := range n.Attr {
		bytes += len(a.Val) + 1
	}
	return r.Spend(bytes)
}

// Exhausted reports whether something was left unread.
func (r *Reader) Exhausted() bool { return r.left < 0 }

// ByID returns the document's first element with an id, or nil.
func (r *Reader) ByID(id string) *html.Node {
	if r.byID == nil {
		r.byID = map[string]*html.Node{}
		for n := range dom.Elements(r.doc.Root().Raw()) {
			if own := dom.Attr(n, "id"); own != "" && r.byID[own] == nil {
				r.byID[own] = n
			}
		}
	}
	return r.byID[id]
}

// Resolve makes a link absolute. One that is so already, or cannot be, stays as it is written.
func (r *Reader) Resolve(ref string) string {
	ref = strings.TrimSpace(ref)
	if scheme, _, found := strings.Cut(ref, ":"); r.Exhausted() || (found && !strings.ContainsAny(scheme, "/?#")) {
		return ref
	}
	link, err := r.doc.Resolve(ref)
	if err != nil || !r.Spend(len(link.String())) {
		return ref
	}
	return link.String()
}

// Text joins the text under n as it is written. Where replace knows an element, its answer stands for the contents.
func (r *Reader) Text(n *html.Node, replace func(*html.Node) (string, bool)) string {
	var text strings.Builder
	var write func(*html.Node)
	write = func(n *html.Node) {
		for child := n.FirstChild; child != nil && r.Visit(child); child = child.NextSibling {
			if child.Type == html.TextNode {
				text.WriteString(child.Data)
			} else if instead, isReplaced := replace(child); isReplaced {
				text.WriteString(instead)
			} else {
				write(child)
			}
		}
	}
	write(n)
	return text.String()
}

// Verbatim is the replace of Text that replaces nothing.
func Verbatim(*html.Node) (string, bool) { return "", false }
