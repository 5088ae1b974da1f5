package dom

import (
	"iter"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/weburl"
)

// Raw returns the node of the parser's tree, which must not be changed.
func (n Node) Raw() *html.Node { return n.node }

// Wrap is the reverse of Raw.
func (d *Document) Wrap(n *html.Node) Node { return Node{d, n} }

// Size returns the length of the source.
func (d *Document) Size() int { return d.size }

// URL returns the document's own address, or nil.
func (d *Document) URL() *weburl.URL { return d.url }

// Attr returns the value of an attribute with a lower-case name, or "".
func Attr(n *html.Node, name string) string {
	value, _ := attribute(n, name)
	return value
}

// LookUp is Attr for where an empty value and none differ.
func LookUp(n *html.Node, name string) (string, bool) { return attribute(n, name) }

// Elements yields root, if it is an element, and those under it, without the contents of templates.
func Elements(root *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for n := root; n != nil; {
			if n.Type == html.ElementNode && !yield(n) {
				return
			} else if n.DataAtom == atom.Template {
				n = afterSubtree(n, root)
			} else {
				n = following(n, root)
			}
		}
	}
}
