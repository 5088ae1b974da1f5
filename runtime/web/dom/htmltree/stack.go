package htmltree

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// openElement is an entry of the stack of open elements, at whose bottom lies the document.
type openElement struct {
	node *html.Node
	// atom is 0 for an SVG element, which no HTML rule is about.
	atom   atom.Atom
	traits traits
}

// maxOpen stays short of the depth at which x/net/html fails.
const maxOpen = 500

func (b *builder) top() *openElement { return &b.open[len(b.open)-1] }

func (b *builder) pop() { b.open = b.open[:len(b.open)-1] }

func (b *builder) push(n *html.Node, element atom.Atom, own traits) {
	if len(b.open) > maxOpen {
		decline()
	}
	if element == atom.P {
		own |= withinParagraph
	} else if own&bounds == 0 && element != atom.Button {
		own |= b.top().traits & withinParagraph
	}
	b.open = append(b.open, openElement{n, element, own})
}

// placeOf returns the position of an open element, or -1.
func (b *builder) placeOf(n *html.Node) int {
	i := len(b.open) - 1
	for i >= 0 && b.open[i].node != n {
		i--
	}
	return i
}

func (b *builder) removeOpen(n *html.Node) {
	if i := b.placeOf(n); i >= 0 {
		b.open = slices.Delete(b.open, i, i+1)
	}
}

// find returns the position of the innermost such element, or 0 if one with a trait of limit comes first.
func (b *builder) find(element atom.Atom, limit traits) int {
	for i := len(b.open) - 1; i > 0; i-- {
		if b.open[i].atom == element {
			return i
		} else if b.open[i].traits&limit != 0 {
			break
		}
	}
	return 0
}

// findAny is find for any element with the wanted trait.
func (b *builder) findAny(wanted, limit traits) int {
	for i := len(b.open) - 1; i > 0; i-- {
		if b.open[i].traits&wanted != 0 {
			return i
		} else if b.open[i].traits&limit != 0 {
			break
		}
	}
	return 0
}

// closeAt closes the element that find found, if any, and reports whether there was one.
func (b *builder) closeAt(position int) bool {
	if position > 0 {
		b.open = b.open[:position]
	}
	return position > 0
}

func (b *builder) closeParagraph() {
	if b.top().traits&withinParagraph != 0 {
		b.closeAt(b.find(atom.P, 0))
	}
}

// closeImplicit closes the elements that need no end tag, up to any that is to stay.
func (b *builder) closeImplicit(staying atom.Atom) {
	for b.top().traits&endsImplicitly != 0 && b.top().atom != staying {
		b.pop()
	}
}

// appendChild is html.Node's AppendChild without its checks.
func appendChild(parent, child *html.Node) {
	if last := parent.LastChild; last != nil {
		last.NextSibling, child.PrevSibling = child, last
	} else {
		parent.FirstChild = child
	}
	parent.LastChild, child.Parent = child, parent
}

func (b *builder) isFostering() bool { return b.fostering && b.top().traits&tableFrame != 0 }

func (b *builder) innermostTable() *html.Node { return b.open[b.find(atom.Table, 0)].node }

// foster puts a node in front of the table that it came within.
func (b *builder) foster(n *html.Node) {
	table := b.innermostTable()
	table.Parent.InsertBefore(n, table)
}

func (b *builder) newElement(k kind, attributes []html.Attribute) *html.Node {
	n := b.newNode(html.ElementNode, k.name)
	n.DataAtom, n.Attr = k.atom, attributes
	return n
}

// addElement adds an element without opening it.
func (b *builder) addElement(t *tag) *html.Node {
	n := b.newElement(t.kind, t.attributes)
	if t.traits&control != 0 && b.form != nil {
		b.noteOwner(n)
	}
	if b.isFostering() {
		b.foster(n)
	} else {
		appendChild(b.top().node, n)
	}
	return n
}

func (b *builder) noteOwner(control *html.Node) {
	if b.placeOf(b.form) >= 0 {
		return
	}
	if b.slabs.FormOwners == nil {
		b.slabs.FormOwners = map[*html.Node]*html.Node{}
	}
	b.slabs.FormOwners[control] = b.form
}

func (b *builder) openElement(t *tag) *html.Node {
	n := b.addElement(t)
	b.push(n, t.atom, t.traits)
	return n
}

func (b *builder) addText(text string) {
	previous, fostering := b.top().node.LastChild, b.isFostering()
	if fostering {
		previous = b.innermostTable().PrevSibling
	}
	switch {
	case text == "":
	case previous != nil && previous.Type == html.TextNode:
		b.joinBudget -= len(previous.Data)
		if b.joinBudget < 0 {
			decline()
		}
		previous.Data += text
	case fostering:
		b.foster(b.newNode(html.TextNode, text))
	default:
		appendChild(b.top().node, b.newNode(html.TextNode, text))
	}
}
