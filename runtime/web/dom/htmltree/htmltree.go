// Package htmltree builds the tree that x/net/html builds with scripting off, several times faster, or declines.
//
// It exists because that parser's copying of strings and allocating of nodes would be most of a run's time (docs/figures.md).
// Here nodes come from slabs, and their strings are slices of the source. What real pages seldom hold is declined:
// NUL bytes, framesets, MathML, table parts directly in a template, and nesting near x/net/html's limit. Where
// that parser departs from the HTML standard, this one follows it; a fuzz test holds the two together.
package htmltree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// mode is an insertion mode of the HTML standard.
type mode uint8

const (
	initial mode = iota
	beforeHTML
	beforeHead
	inHead
	inHeadNoscript
	afterHead
	inTemplate
	inTable
	inColumnGroup
	inTableBody
	inRow
	inBody
	inCaption
	inCell
	afterBody
	afterAfterBody
)

// builder is the state of one parse.
type builder struct {
	scanner
	slabs *Slabs

	document, head, form *html.Node
	mode                 mode
	open                 []openElement
	// formatting is the list of active formatting elements, with nil for a marker.
	formatting []*html.Node
	templates  int
	quirks     bool
	// fostering sends what a table cannot hold in front of it.
	fostering bool
	// joinBudget is how many more bytes may be copied to join adjacent texts.
	joinBudget int
}

// declined is the panic that gives a page up.
type declined struct{}

func decline() { panic(declined{}) }

// Parse returns the tree of text, made of slabs' memory, or nil if it declines. The tree's strings are never
// overwritten, whatever becomes of the slabs.
func Parse(text string, slabs *Slabs) (root *html.Node) {
	if strings.IndexByte(text, 0) >= 0 {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil && cause != (declined{}) {
			panic(cause)
		}
	}()
	slabs.fitSmall(text)
	b := &builder{
		scanner: scanner{source: withLineFeeds(text), nextAmpersand: -1}, slabs: slabs,
		open: make([]openElement, 1, 32), formatting: make([]*html.Node, 0, 8), joinBudget: 4*len(text) + 4096,
	}
	b.document = b.newNode(html.DocumentNode, "")
	b.open[0] = openElement{node: b.document, traits: special | bounds | boundsTable}
	b.readTokens()
	b.finish()
	return b.document
}

// withLineFeeds turns CRLF and CR into LF.
func withLineFeeds(text string) string {
	line, rest, found := strings.Cut(text, "\r")
	if !found {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for ; found; line, rest, found = strings.Cut(rest, "\r") {
		out.WriteString(line)
		if !strings.HasPrefix(rest, "\n") {
			out.WriteByte('\n')
		}
	}
	out.WriteString(line)
	return out.String()
}

func (b *builder) startTag(t *tag) {
	if b.top().traits&(foreign|holdsHTML) == foreign && b.startInSVG(t) {
		return
	}
	for done := false; !done; {
		switch b.mode {
		case inBody:
			b.startInBody(t)
			return
		case inTable, inCaption, inColumnGroup, inTableBody, inRow, inCell:
			done = b.startInTable(t)
		case inTemplate:
			done = b.startInTemplate(t)
		case afterBody, afterAfterBody:
			done = t.atom == atom.Html
			if done {
				b.startInBody(t)
			} else {
				b.mode = inBody
			}
		default:
			done = b.startBeforeBody(t)
		}
	}
}

func (b *builder) endTag(t *tag) {
	for done := false; !done; {
		if b.top().traits&foreign != 0 && b.endInSVG(t) {
			return
		}
		switch b.mode {
		case inBody:
			b.endInBody(t)
			return
		case inTable, inCaption, inColumnGroup, inTableBody, inRow, inCell:
			done = b.endInTable(t)
		case inTemplate:
			done = true
			if t.atom == atom.Template {
				b.closeTemplate()
			}
		case afterBody, afterAfterBody:
			done = t.atom == atom.Html && b.mode == afterBody
			if done {
				b.mode = afterAfterBody
			} else {
				b.mode = inBody
			}
		default:
			done = b.endBeforeBody(t)
		}
	}
}

func (b *builder) text(text string) {
	if b.top().traits&(foreign|holdsHTML) == foreign {
		b.addText(text)
		return
	}
	switch b.mode {
	case inBody, inCell, inCaption, inTemplate:
		b.textInBody(text)
	case inTable, inColumnGroup, inTableBody, inRow:
		b.textInTable(text)
	case afterBody, afterAfterBody:
		if trimSpace(text) != "" {
			b.mode = inBody
		}
		b.textInBody(text)
	default:
		b.textBeforeBody(text)
	}
}

func (b *builder) comment(text string) {
	parent := b.top().node
	switch {
	case b.top().traits&foreign != 0:
	case b.mode == afterBody:
		parent = b.open[1].node
	case b.mode == afterAfterBody:
		parent = b.document
	}
	appendChild(parent, b.newNode(html.CommentNode, text))
}

// doctype takes the declaration as it is written.
func (b *builder) doctype(declaration string) {
	switch b.mode {
	case initial:
		known := doctypeOf(declaration)
		n := b.newNode(html.DoctypeNode, known.name)
		n.Attr = known.identifiers
		appendChild(b.document, n)
		b.quirks, b.mode = known.quirks, beforeHTML
	case afterBody:
		if b.top().traits&foreign == 0 {
			b.mode = inBody
		}
	}
}

// finish adds the elements that every document has.
func (b *builder) finish() {
	for b.templates > 0 {
		b.closeTemplate()
	}
	for b.mode <= afterHead {
		b.advanceTowardsBody()
	}
}
