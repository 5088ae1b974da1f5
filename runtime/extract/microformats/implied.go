package microformats

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// imply adds the name, photo and url that a microformat has without stating them.
func (r reader) imply(n *html.Node, it *item) {
	if it.isClassic || it.hasNested {
		return
	}
	states := func(prefix string) bool { return it.given[property{prefix: prefix}] != nil }
	if it.properties.Get("name") == nil && !states("p") && !states("e") {
		it.add(property{"p", "name"}, r.impliedName(n))
	}
	if states("u") {
		return
	}
	for _, implied := range []struct {
		name  string
		kinds []atom.Atom
	}{{"photo", []atom.Atom{atom.Img, atom.Object}}, {"url", []atom.Atom{atom.A, atom.Area}}} {
		if source := impliedLink(n, implied.kinds); source != nil && it.properties.Get(implied.name) == nil {
			it.add(property{"u", implied.name}, r.link(source, it))
		}
	}
}

// onlyChild returns n's one child element, or its one of a kind, unless that is a microformat itself.
func onlyChild(n *html.Node, kind atom.Atom) (only *html.Node) {
	if n == nil {
		return nil
	}
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && (kind == 0 || child.DataAtom == kind) {
			if only != nil || isRoot(child) {
				return nil
			}
			only = child
		}
	}
	return only
}

func (r reader) impliedName(n *html.Node) string {
	child := onlyChild(n, 0)
	for _, source := range []*html.Node{n, child, onlyChild(child, 0)} {
		if source == nil {
			break
		}
		if name, found := (sources{atom.Img: "alt", atom.Area: "alt", atom.Abbr: "title"}).of(source); found && (name != "" || source == n) {
			return trim(name)
		}
	}
	return r.text(n, true)
}

func impliedLink(n *html.Node, kinds []atom.Atom) *html.Node {
	for _, find := range []func(atom.Atom) *html.Node{
		func(atom.Atom) *html.Node { return n },
		func(kind atom.Atom) *html.Node { return onlyChild(n, kind) },
		func(kind atom.Atom) *html.Node { return onlyChild(onlyChild(n, 0), kind) },
	} {
		for _, kind := range kinds {
			if source := find(kind); source != nil && source.DataAtom == kind {
				if _, found := linkSources.of(source); found {
					return source
				}
			}
		}
	}
	return nil
}
