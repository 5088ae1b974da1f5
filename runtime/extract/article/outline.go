package article

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// block is a run of text that a reader sees on lines of its own.
type block struct {
	// owner is the innermost region that holds all of it.
	owner *region
	texts []*html.Node
	// length and linked count its letters, and those within links.
	length, linked int
	// sentences counts the marks that end one.
	sentences int
	// afterBreak says that only a line break parts it from the block before.
	afterBreak bool
}

// region is an element with the blocks under it.
type region struct {
	*html.Node
	parent *region
	mark   mark
	// isQuote holds for a quotation and all within it: an embedded post is text, for all its links.
	isQuote bool
	// from and to bound its blocks.
	from, to int
	// length and linked are its blocks' sums.
	length, linked int
	// worth is how much prose it adds, less the clutter.
	worth float64
}

// outline is a page reduced to its visible text.
type outline struct {
	blocks []block
	// regions lists children before their parents.
	regions []*region
	// isOpen says that the last block can take more text.
	isOpen, afterBreak bool
}

func outlineOf(root *html.Node) *outline {
	o := &outline{}
	o.enter(root, nil, unmarked, false)
	return o
}

func (o *outline) enter(n *html.Node, parent *region, m mark, inLink bool) {
	r := &region{Node: n, parent: parent, mark: m, from: len(o.blocks)}
	r.isQuote = n.DataAtom == atom.Blockquote || (parent != nil && parent.isQuote)
	o.isOpen, o.afterBreak = false, false
	o.readChildren(n, r, inLink)
	o.isOpen, o.afterBreak = false, false
	r.to = len(o.blocks)
	o.regions = append(o.regions, r)
}

func (o *outline) readChildren(n *html.Node, r *region, inLink bool) {
	for child := range n.ChildNodes() {
		switch {
		case child.Type == html.TextNode:
			o.addText(child, r, inLink)
		case child.Type != html.ElementNode || isNeverText(child):
		case child.DataAtom == atom.Br:
			o.isOpen, o.afterBreak = false, o.isOpen
		default:
			isLink := inLink || (child.DataAtom == atom.A && dom.Attr(child, "href") != "")
			isBlock, m := dom.IsBlock(child.DataAtom), unmarked
			if isBlock || (!o.isOpen && r.DataAtom != atom.Pre) { // within a sentence an author is part of it, as a comment is of code
				m = markOf(child)
			}
			if isBlock || m != unmarked {
				o.enter(child, r, m, isLink)
			} else {
				o.readChildren(child, r, isLink)
			}
		}
	}
}

func (o *outline) addText(n *html.Node, r *region, inLink bool) {
	if !o.isOpen {
		if strings.TrimSpace(n.Data) == "" {
			return
		}
		o.blocks, o.isOpen = append(o.blocks, block{owner: r, afterBreak: o.afterBreak}), true
	}
	b := &o.blocks[len(o.blocks)-1]
	b.texts = append(b.texts, n)
	length, previous := 0, ' '
	for _, c := range n.Data {
		switch {
		case c == '。' || c == '！' || c == '？' || c == '।' || ((c == '.' || c == '!' || c == '?' || c == '؟') && previous != '.'):
			b.sentences++
		case c >= 0x2e80 && unicode.IsLetter(c): // a syllable or a word in one sign
			length += 2
		case !unicode.IsSpace(c):
			length++
		}
		previous = c
	}
	b.length += length
	if inLink {
		b.linked += length
	}
}

func (b *block) text() string {
	var joined strings.Builder
	for _, n := range b.texts {
		joined.WriteString(n.Data)
	}
	if b.owner.DataAtom == atom.Pre {
		return strings.Trim(joined.String(), "\n")
	}
	return fold(joined.String())
}

// fold also drops the hints for line breaking, which show as nothing.
func fold(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if r == '\u00ad' || r == '\u200b' || r == '\ufeff' {
			return -1
		}
		return r
	}, text)), " ")
}

func (b *block) isHeading() bool { return isHeading(b.owner.Node) }

func isHeading(n *html.Node) bool {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return true
	}
	return false
}

func (b *block) isLink() bool { return b.linked*10 > b.length*7 }

func (b *block) isProse() bool {
	return !b.isLink() && !b.isHeading() && (b.length-b.linked >= 100 || (b.length >= 30 && b.sentences > 0))
}
