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
	// number is its place in the outline.
	number int
	// texts are text nodes and math elements.
	texts []*html.Node
	// code is the text of a pre element.
	code string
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
	// isWhole holds for a table or a list that is part of the text, and for all within it.
	isWhole bool
	// from and to bound its blocks.
	from, to int
	// length and linked are its blocks' sums.
	length, linked int
	// worth is how much prose it adds, less the clutter.
	worth float64
}

// outline is a page reduced to its visible text.
type outline struct {
	doc      *dom.Document
	blocks   []block
	pictures []picture
	// regions lists children before their parents.
	regions []*region
	// isOpen says that the last block can take more text.
	isOpen, afterBreak bool
}

func outlineOf(root dom.Node) *outline {
	o := &outline{doc: root.Document()}
	o.enter(root.Raw(), nil, unmarked, false)
	return o
}

func (o *outline) enter(n *html.Node, parent *region, m mark, inLink bool) {
	r := &region{Node: n, parent: parent, mark: m, from: len(o.blocks)}
	r.isQuote = n.DataAtom == atom.Blockquote || (parent != nil && parent.isQuote)
	r.isWhole = (parent != nil && parent.isWhole) || o.isWhole(n)
	if parent != nil && parent.isWhole && n.DataAtom != atom.Li && n.DataAtom != atom.Div {
		r.mark = unmarked // a cell may be named "date" or "author"
	}
	o.isOpen, o.afterBreak = false, false
	o.readChildren(n, r, inLink)
	if n.DataAtom == atom.Pre && len(o.blocks) > r.from {
		o.blocks[r.from].code = strings.Trim(o.doc.Preformatted(n, func(n *html.Node) bool { return !isNeverText(n) }), "\n")
	}
	o.isOpen, o.afterBreak = false, false
	r.to = len(o.blocks)
	o.regions = append(o.regions, r)
}

func (o *outline) readChildren(n *html.Node, r *region, inLink bool) {
	for child := range o.doc.Shown(n) {
		switch {
		case child.Type == html.TextNode:
			o.addText(child, child.Data, r, inLink)
		case child.DataAtom == atom.Noscript && child.FirstChild != nil && child.FirstChild.DataAtom == atom.Img:
			o.pictures = append(o.pictures, picture{child.FirstChild, r, len(o.blocks)})
		case child.Type != html.ElementNode || isNeverText(child):
		case r.DataAtom == atom.Pre: // it is one block, and a comment is part of its code
			o.readChildren(child, r, inLink)
		case child.DataAtom == atom.Math:
			o.addText(child, dom.FormulaText(child), r, inLink)
		case child.DataAtom == atom.Img || child.DataAtom == atom.Hr:
			o.pictures = append(o.pictures, picture{child, r, len(o.blocks)})
			o.isOpen = o.isOpen && child.DataAtom == atom.Img
		case child.DataAtom == atom.Br:
			o.isOpen, o.afterBreak = false, o.isOpen
		case isHeading(r.Node) && strings.HasPrefix(dom.Attr(child, "href"), "#"): // a heading's link within the page is just its text
			o.readChildren(child, r, inLink)
		default:
			isLink := inLink || (child.DataAtom == atom.A && dom.Attr(child, "href") != "")
			isBlock, m := dom.IsBlock(child.DataAtom), unmarked
			if isBlock || !o.isOpen { // within a sentence an author is part of it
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

func (o *outline) addText(n *html.Node, text string, r *region, inLink bool) {
	if !o.isOpen {
		if strings.TrimSpace(text) == "" {
			return
		}
		o.blocks, o.isOpen = append(o.blocks, block{owner: r, number: len(o.blocks), afterBreak: o.afterBreak}), true
	}
	b := &o.blocks[len(o.blocks)-1]
	b.texts = append(b.texts, n)
	length, previous := 0, ' '
	for _, c := range text {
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
	if b.code != "" {
		return b.code
	}
	return dom.Join(b.texts)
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
