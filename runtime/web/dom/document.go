// Package dom parses HTML and XML, and selects and reads its nodes.
//
// Searches go through goquery, with our own Matcher. cascadia, its usual one, is given only the pseudo-classes that it
// gets right: it lacks what people paste from browsers (a leading ">", :scope, :is, :where, :has(> p), [id=5]), takes
// quadratic time for :nth-child and "~", and is slower on the rest; cascadia_test.go shows both.
// Text is gathered here because goquery's includes scripts and glues
// blocks together. XPath is evaluated here because antchfx/xpath differed from libxml2 on a third of the
// expressions probed, in the order of results and in position() and last() among others.
package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom/htmltree"
	"scrape/runtime/web/weburl"
)

// Document is a parsed page. It is for use by one goroutine at a time.
type Document struct {
	root    *html.Node
	slabs   htmltree.Slabs
	url     *weburl.URL // may be nil
	charset charset.Charset
	isXML   bool
	// shown has what a shadow root's host, or a filled slot, shows in place of its children.
	shown map[*html.Node][]*html.Node

	base      *weburl.URL
	baseKnown bool
	// size is the length of the source, and walked the nodes that searches have passed.
	size, walked int
	index        *elementIndex
	positions    map[*html.Node]position
	// order numbers the nodes in document order, once XPath needs that.
	order map[*html.Node]int
}

// ParseHTML parses text as a browser with scripting off would. The URL and charset serve to resolve its links;
// url may be nil.
func ParseHTML(text string, url *weburl.URL, from charset.Charset) (*Document, error) {
	d := &Document{url: url, charset: from, size: len(text)}
	d.root = htmltree.Parse(text, &d.slabs)
	if d.root != nil {
		if d.slabs.HasTemplate {
			d.attachShadowRoots()
		}
		return d, nil
	}
	d.slabs.Recycle()
	root, err := parseTree(text)
	for _, limit := range nestingLimits {
		if err == nil {
			break
		}
		root, err = parseTree(flatten(text, limit))
	}
	if err != nil {
		return nil, err
	}
	d.root = root
	d.attachShadowRoots()
	return d, nil
}

// Recycle hands the document's memory to later ones. Strings taken from it stay valid, but its nodes must not be
// used again: Recycled tells their holders.
func (d *Document) Recycle() {
	d.slabs.Recycle()
	*d = Document{}
}

// Footprint returns about how much memory the document takes.
func (d *Document) Footprint() int64 {
	const usualPerByte = 6
	return int64(d.size + max(d.slabs.Size(), usualPerByte*d.size))
}

// Recycled reports whether Recycle has been called.
func (d *Document) Recycled() bool { return d.root == nil }

func parseTree(text string) (*html.Node, error) {
	return html.ParseWithOptions(strings.NewReader(text), html.ParseOptionEnableScripting(false))
}

// Root returns the node that holds the whole document.
func (d *Document) Root() Node { return Node{d, d.root} }

// Resolve makes a link of this document absolute.
func (d *Document) Resolve(ref string) (*weburl.URL, error) {
	if !d.baseKnown {
		d.base, d.baseKnown = d.findBase(), true
	}
	return weburl.Resolve(d.base, ref, d.charset.QueryEncoding())
}

func (d *Document) findBase() *weburl.URL {
	for n := d.root; n != nil; n = following(n, d.root) {
		if n.DataAtom != atom.Base {
			continue
		}
		if href, found := attribute(n, "href"); found {
			if base, err := weburl.Resolve(d.url, href, d.charset.QueryEncoding()); err == nil && base.Host != "" {
				return base
			}
			break
		}
	}
	return d.url
}

// following returns the node after n in document order, or nil at the end of the tree under root.
func following(n, root *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return afterSubtree(n, root)
}

func afterSubtree(n, root *html.Node) *html.Node {
	for ; n != root; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// IsXML reports whether the document was parsed as XML.
func (d *Document) IsXML() bool { return d.isXML }

// HasBase reports whether the document has a URL to resolve its links against.
func (d *Document) HasBase() bool {
	_, err := d.Resolve("")
	return err == nil
}

// MetaRefresh returns the content of the first refresh that a browser with scripting on would obey, or "".
func (d *Document) MetaRefresh() string {
	for n := d.root; n != nil; {
		if n.DataAtom == atom.Noscript || n.DataAtom == atom.Template {
			n = afterSubtree(n, d.root)
			continue
		}
		if kind, _ := attribute(n, "http-equiv"); n.DataAtom == atom.Meta && strings.EqualFold(kind, "refresh") {
			content, _ := attribute(n, "content")
			return content
		}
		n = following(n, d.root)
	}
	return ""
}
