package entity

import (
	"slices"
	"sort"

	"golang.org/x/net/html"

	"scrape/runtime/web/dom"
)

// Text is a page as the tokens that a model labels, for a person to mark.
type Text struct {
	page *page
	// starts has each text node's place.
	starts map[*html.Node]int
}

// Mark is an entity from its first token to its last.
type Mark struct {
	Type  string `json:"type"`
	First int    `json:"first"`
	Last  int    `json:"last"`
}

// ReadText reads what is under a node.
func ReadText(root dom.Node) *Text {
	t := &Text{page: readPage(root), starts: map[*html.Node]int{}}
	for _, p := range t.page.pieces {
		t.starts[p.node] = p.start
	}
	return t
}

// Len counts the tokens.
func (t *Text) Len() int { return len(t.page.tokens) }

// Of returns a mark's text.
func (t *Text) Of(m Mark) string {
	return dom.Fold(t.page.text[t.page.tokens[m.First].start:t.page.tokens[m.Last].end])
}

// Marked returns the marks that the markup has.
func (t *Text) Marked() []Mark { return t.marks(t.page.marked) }

// Guess returns those that a model finds.
func (t *Text) Guess(m *Model) []Mark { return t.marks(m.find(t.page)) }

func (t *Text) marks(spans []span) (marks []Mark) {
	for _, s := range spans {
		last := sort.Search(t.Len(), func(i int) bool { return t.page.tokens[i].start >= s.end }) - 1
		if first := t.firstAfter(s.start); first <= last {
			marks = append(marks, Mark{s.kind, first, last})
		}
	}
	return marks
}

// firstAfter returns the first token that ends after a place in the text.
func (t *Text) firstAfter(place int) int {
	return sort.Search(t.Len(), func(i int) bool { return t.page.tokens[i].end > place })
}

// Part is a stretch of a text node. It is a token, or with IsGap the space before one.
type Part struct {
	Text  string
	Token int
	IsGap bool
}

// Parts cuts a text node up, or returns nil for one that a model does not read.
func (t *Text) Parts(node *html.Node) (parts []Part) {
	start, isRead := t.starts[node]
	end := start + len(node.Data)
	for at, i := start, t.firstAfter(start); isRead && at < end; {
		part, until := Part{Token: i, IsGap: true}, end
		if i < t.Len() && t.page.tokens[i].start > at {
			until = min(end, t.page.tokens[i].start)
		} else if i < t.Len() {
			part.IsGap, until, i = false, min(end, t.page.tokens[i].end), i+1
		}
		part.Text, at = t.page.text[at:until], until
		parts = append(parts, part)
	}
	return parts
}

// Holder returns the position of the mark that a part lies in, or -1. The marks must be in order.
func (p Part) Holder(marks []Mark) int {
	i, _ := slices.BinarySearchFunc(marks, p.Token, func(m Mark, token int) int { return m.Last - token })
	if i == len(marks) || marks[i].First > p.Token || (p.IsGap && marks[i].First == p.Token) {
		return -1
	}
	return i
}
