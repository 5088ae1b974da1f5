package dom

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Shown yields a node's children as a browser shows them: a host's shadow root stands in for its children, and those
// that are assigned to a slot stand in for the slot's own.
func (d *Document) Shown(n *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		if instead := d.shown[n]; instead != nil {
			for _, child := range instead {
				if !yield(child) {
					return
				}
			}
			return
		}
		for child := n.FirstChild; child != nil; child = child.NextSibling {
			if !yield(child) {
				return
			}
		}
	}
}

// attachShadowRoots finds the templates that declare a shadow root. Each keeps its name and place but loses its atom,
// so that every search takes it for an ordinary element, and enters it.
func (d *Document) attachShadowRoots() {
	var roots []*html.Node
	for n := range Elements(d.root) {
		if n.DataAtom != atom.Template || n.Parent.DataAtom == atom.Head || d.shown[n.Parent] != nil {
			continue
		}
		if mode := Attr(n, "shadowrootmode"); strings.EqualFold(mode, "open") || strings.EqualFold(mode, "closed") {
			if d.shown == nil {
				d.shown = map[*html.Node][]*html.Node{}
			}
			n.DataAtom = 0
			d.shown[n.Parent] = []*html.Node{n}
			roots = append(roots, n)
		}
	}
	for _, root := range roots {
		d.fillSlots(root)
	}
}

// fillSlots gives each child of a shadow root's host to the root's first slot of its name.
func (d *Document) fillSlots(root *html.Node) {
	slots := map[string]*html.Node{}
	for n := root.FirstChild; n != nil; {
		if name := Attr(n, "name"); n.DataAtom == atom.Slot && slots[name] == nil {
			slots[name] = n
		}
		if n.Type == html.ElementNode && n.Data == "template" { // its slots are its own
			n = afterSubtree(n, root)
		} else {
			n = following(n, root)
		}
	}
	for child := range root.Parent.ChildNodes() {
		if slot := slots[Attr(child, "slot")]; slot != nil && child != root && child.Type != html.CommentNode {
			d.shown[slot] = append(d.shown[slot], child)
		}
	}
}
