package htmltree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// lastFormatting returns the newest active element of that kind since the last marker, or nil.
func (b *builder) lastFormatting(element atom.Atom) *html.Node {
	for i := len(b.formatting) - 1; i >= 0 && b.formatting[i] != nil; i-- {
		if b.formatting[i].DataAtom == element {
			return b.formatting[i]
		}
	}
	return nil
}

func (b *builder) formattingPlace(n *html.Node) int {
	i := len(b.formatting) - 1
	for i >= 0 && b.formatting[i] != n {
		i--
	}
	return i
}

func (b *builder) forgetFormatting(n *html.Node) {
	if i := b.formattingPlace(n); i >= 0 {
		b.formatting = slices.Delete(b.formatting, i, i+1)
	}
}

func (b *builder) forgetFormattingToMarker() {
	b.formatting = b.formatting[:max(0, b.formattingPlace(nil))]
}

// reopenFormatting opens copies of the active elements that something else has closed.
func (b *builder) reopenFormatting() {
	if last := len(b.formatting) - 1; last >= 0 && b.formatting[last] != nil && b.formatting[last] != b.top().node {
		b.reopenClosed()
	}
}

func (b *builder) reopenClosed() {
	first := len(b.formatting)
	for first > 0 && b.formatting[first-1] != nil && b.placeOf(b.formatting[first-1]) < 0 {
		first--
	}
	for i := first; i < len(b.formatting); i++ {
		b.formatting[i] = b.openElement(&tag{kind: kindOf(b.formatting[i].Data), attributes: b.formatting[i].Attr})
	}
}

func (b *builder) openFormatting(t *tag) {
	switch t.atom {
	case atom.A:
		if unclosed := b.lastFormatting(atom.A); unclosed != nil {
			b.closeFormatting(t.kind)
			b.removeOpen(unclosed)
			b.forgetFormatting(unclosed)
		}
	case atom.Nobr:
		b.reopenFormatting()
		if b.find(atom.Nobr, bounds) > 0 {
			b.closeFormatting(t.kind)
		}
	}
	if len(t.attributes) > 1 { // x/net/html leaves these sorted
		slices.SortFunc(t.attributes, func(x, y html.Attribute) int { return strings.Compare(x.Key, y.Key) })
	}
	b.openInline(t)
	const mostAlike = 3
	for i, alike := len(b.formatting)-1, 1; i >= 0 && b.formatting[i] != nil; i-- {
		if earlier := b.formatting[i]; earlier.DataAtom == t.atom && slices.Equal(earlier.Attr, t.attributes) {
			alike++
			if alike > mostAlike {
				b.formatting = slices.Delete(b.formatting, i, i+1)
			}
		}
	}
	b.formatting = append(b.formatting, b.top().node)
}

// closeFormatting is the standard's adoption agency algorithm.
func (b *builder) closeFormatting(k kind) {
	if top := b.top().node; top.Data == k.name && b.formattingPlace(top) < 0 {
		b.pop()
		return
	}
	const rounds = 8
	for range rounds {
		element := b.lastFormatting(k.atom)
		if element == nil {
			b.closeInline(k.name)
			return
		}
		position := b.placeOf(element)
		if position >= 0 && b.find(k.atom, bounds) == 0 {
			return
		}
		offset := -1
		if position >= 0 {
			offset = slices.IndexFunc(b.open[position:], func(e openElement) bool { return e.traits&special != 0 })
		}
		if offset < 0 {
			b.closeAt(position)
			b.forgetFormatting(element)
			return
		}
		b.adopt(position, position+offset)
	}
}

func (b *builder) copyOf(n *html.Node) *html.Node {
	return b.newElement(kind{name: n.Data, atom: n.DataAtom}, n.Attr)
}

// adopt lifts the block at one position of the stack out of the formatting element at another, and puts a copy of
// that element around the block's contents.
func (b *builder) adopt(outer, inner int) {
	if b.findAny(foreign, 0) > 0 {
		decline()
	}
	element, block := b.open[outer], b.open[inner].node
	lifted, bookmark := block, b.formattingPlace(element.node)
	const mostCopied = 3
	for i := inner - 1; i > outer; i-- {
		switch active := b.formattingPlace(b.open[i].node); {
		case active < 0:
			b.open = slices.Delete(b.open, i, i+1)
		case inner-i > mostCopied: // x/net/html leaves it open
			b.formatting = slices.Delete(b.formatting, active, active+1)
			if active <= bookmark {
				bookmark--
			}
		default:
			wrapper := b.copyOf(b.open[i].node)
			b.formatting[active], b.open[i].node = wrapper, wrapper
			if lifted == block {
				bookmark = active + 1
			}
			appendChild(wrapper, detached(lifted))
			lifted = wrapper
		}
	}
	if ancestor := b.open[outer-1]; ancestor.traits&tableFrame == 0 {
		appendChild(ancestor.node, detached(lifted))
	} else if b.templates == 0 {
		b.foster(detached(lifted))
	} else {
		decline()
	}

	replacement := b.copyOf(element.node)
	for block.FirstChild != nil {
		appendChild(replacement, detached(block.FirstChild))
	}
	appendChild(block, replacement)
	if b.formattingPlace(element.node) < bookmark {
		bookmark--
	}
	b.forgetFormatting(element.node)
	b.formatting = slices.Insert(b.formatting, bookmark, replacement)
	b.removeOpen(element.node)
	position := b.placeOf(block)
	element.node, element.traits = replacement, element.traits&^withinParagraph|b.open[position].traits&withinParagraph
	b.open = slices.Insert(b.open, position+1, element)
}

func detached(n *html.Node) *html.Node {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
	return n
}
