package dom

import (
	"iter"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/weburl"
)

// Node is an element of a Document, or its root. Nodes can be compared with ==.
type Node struct {
	doc  *Document
	node *html.Node
}

// Document returns the document that the node belongs to.
func (n Node) Document() *Document { return n.doc }

// Tag returns the element's name, or "" for the root.
func (n Node) Tag() string { return n.node.Data }

func selectionOf(n *html.Node) *goquery.Selection { return &goquery.Selection{Nodes: []*html.Node{n}} }

func (n Node) selection() *goquery.Selection { return selectionOf(n.node) }

func (n Node) each(found *goquery.Selection) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for _, at := range found.Nodes {
			if !yield(Node{n.doc, at}) {
				return
			}
		}
	}
}

func (n Node) first(found *goquery.Selection) (Node, bool) {
	if found.Length() == 0 {
		return Node{}, false
	}
	return Node{n.doc, found.Get(0)}, true
}

// Parent returns the enclosing element.
func (n Node) Parent() (Node, bool) { return n.first(n.selection().Parent()) }

// Next returns the following sibling element.
func (n Node) Next() (Node, bool) { return n.first(n.selection().Next()) }

// Prev returns the preceding sibling element.
func (n Node) Prev() (Node, bool) { return n.first(n.selection().Prev()) }

// Children yields the child elements.
func (n Node) Children() iter.Seq[Node] { return n.each(n.selection().Children()) }

// Attr returns an attribute's value. In HTML, letter case does not matter in its name.
func (n Node) Attr(name string) (string, bool) { return n.doc.attribute(n.node, name) }

func (d *Document) attribute(n *html.Node, name string) (string, bool) {
	for i := range n.Attr {
		a := &n.Attr[i]
		if key := qualifiedKey(a); len(key) == len(name) && (key == name || (!d.isXML && strings.EqualFold(key, name))) {
			return a.Val, true
		}
	}
	return "", false
}

// qualifiedKey restores the prefix that the parser takes off attributes such as xlink:href.
func qualifiedKey(a *html.Attribute) string {
	if a.Namespace != "" {
		return a.Namespace + ":" + a.Key
	}
	return a.Key
}

// attribute looks up a lower-case name, whatever its prefix.
func attribute(n *html.Node, name string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == name {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// Href returns the node's href or src as it is written, a picture's real source, or in XML the text of a link or loc.
func (n Node) Href() (string, bool) {
	if n.node.DataAtom == atom.Img || n.node.DataAtom == atom.Source {
		if source := PictureOf(n.node); source != "" {
			return source, true
		}
	}
	if href, found := attribute(n.node, "href"); found {
		return href, true
	}
	if src, found := attribute(n.node, "src"); found || !n.doc.isXML {
		return src, found
	}
	if name := localName(n.node.Data); name == "link" || name == "loc" { // RSS and sitemaps
		return strings.TrimSpace(RawText(n.node)), true
	}
	return "", false
}

// Link returns the absolute URL of the node's href or src, if it has a valid one.
func (n Node) Link() (*weburl.URL, bool) {
	href, found := n.Href()
	if !found {
		return nil, false
	}
	link, err := n.resolve(href)
	return link, err == nil
}

// InnerHTML returns the markup of the node's contents.
func (n Node) InnerHTML() (string, error) {
	if n.doc.isXML {
		var markup strings.Builder
		writeInnerXML(&markup, n.node)
		return markup.String(), nil
	}
	if holdsRawText(n.node) {
		return RawText(n.node), nil
	}
	return n.selection().Html()
}

func holdsRawText(n *html.Node) bool {
	return n.DataAtom == atom.Script || n.DataAtom == atom.Style
}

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
