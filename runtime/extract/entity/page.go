// Package entity finds names, addresses and the like in pages, by a conditional random field over their tokens.
package entity

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// Entity is a stretch of a page's text.
type Entity struct{ Type, Text string }

// span is an entity by its place in the text.
type span struct {
	kind       string
	start, end int
}

// gap is what parts a token from the one before.
type gap byte

const (
	noGap gap = iota
	spaceGap
	inlineGap
	lineGap
	blockGap
)

// run is text within one element.
type run struct {
	start   int
	element *html.Node
	gap     gap
}

type token struct {
	start, end int
	element    *html.Node
	gap        gap
}

// page is the visible text under a node, with its title.
type page struct {
	text   string
	tokens []token
	// marked are the entities that its markup names, which leaves no other trace.
	marked []span
	// hosts counts the hosts that it links to, or is on.
	hosts map[string]int
	// pieces are the text nodes that the text is made of.
	pieces []piece
}

// piece is a text node with its place in the text.
type piece struct {
	node  *html.Node
	start int
}

// flattener walks a tree.
type flattener struct {
	page
	text strings.Builder
	runs []run
	gap  gap
	// isSplit says that an element has begun or ended since the last run.
	isSplit bool
	lastID  string
}

func readPage(root dom.Node) *page {
	f := &flattener{page: page{hosts: map[string]int{}}, gap: blockGap, isSplit: true}
	if url := root.Document().URL(); url != nil {
		f.hosts[url.Host] += 3
	}
	hasTitleCopy := false
	for n := range dom.Elements(root.Raw()) { // WebAnnotator keeps the marked title at the body's end
		if n.Data == "wa-title" {
			f.walkChildren(n, &html.Node{Type: html.ElementNode, DataAtom: atom.Title, Data: "title"}, false)
			f.gap, f.isSplit, hasTitleCopy = blockGap, true, true
		}
	}
	f.walkChildren(root.Raw(), root.Raw(), hasTitleCopy)
	f.page.text = f.text.String()
	for i, r := range f.runs {
		end := len(f.page.text)
		if i+1 < len(f.runs) {
			end = f.runs[i+1].start
		}
		f.tokenise(r, end)
	}
	return &f.page
}

func (f *flattener) walkChildren(n, element *html.Node, skipsTitle bool) {
	for child := range n.ChildNodes() {
		switch {
		case child.Type == html.TextNode:
			f.write(child, element)
		case child.Type != html.ElementNode, strings.HasPrefix(child.Data, "wa-"), child.DataAtom == atom.Select, child.DataAtom == atom.Textarea:
		case child.DataAtom == atom.Title && (skipsTitle || child.Namespace != ""):
		case child.DataAtom == atom.Head || child.DataAtom == atom.Title || !dom.IsInvisible(child):
			f.walk(child, element, skipsTitle)
		}
	}
}

func (f *flattener) walk(n, outer *html.Node, skipsTitle bool) {
	kind, start := strings.TrimSpace(cmp.Or(dom.Attr(n, "data-entity"), dom.Attr(n, "wa-type"))), f.text.Len()
	if kind != "" && n.DataAtom == atom.Span && (len(n.Attr) == 1 || dom.Attr(n, "wa-type") != "") {
		f.walkChildren(n, outer, skipsTitle)
	} else {
		f.noteHost(dom.Attr(n, "href"))
		f.split(n)
		f.walkChildren(n, n, skipsTitle)
		f.split(n)
	}
	if kind == "" || f.text.Len() == start {
		return
	}
	for len(f.marked) > 0 && f.marked[len(f.marked)-1].start >= start { // the outer mark stands
		f.marked = f.marked[:len(f.marked)-1]
	}
	if id := dom.Attr(n, "wa-id"); id != "" && id == f.lastID && len(f.marked) > 0 { // one mark across several elements
		f.marked[len(f.marked)-1].end = f.text.Len()
	} else {
		f.marked, f.lastID = append(f.marked, span{kind, start, f.text.Len()}), id
	}
}

func (f *flattener) split(n *html.Node) {
	f.isSplit = true
	switch {
	case n.DataAtom == atom.Br:
		f.gap = max(f.gap, lineGap)
	case dom.IsBlock(n.DataAtom) || n.DataAtom == atom.Title:
		f.gap = blockGap
	default:
		f.gap = max(f.gap, inlineGap)
	}
}

func (f *flattener) noteHost(href string) {
	if _, rest, found := strings.Cut(href, "//"); found {
		host, _, _ := strings.Cut(rest, "/")
		f.hosts[host]++
	} else if _, host, found := strings.Cut(href, "@"); found {
		f.hosts[host] += 2
	}
}

func (f *flattener) write(node, element *html.Node) {
	text := node.Data
	if f.isSplit && strings.TrimSpace(text) != "" {
		if f.gap >= lineGap {
			f.text.WriteByte('\n')
		}
		f.runs, f.gap, f.isSplit = append(f.runs, run{f.text.Len(), element, f.gap}), noGap, false
	}
	f.pieces = append(f.pieces, piece{node, f.text.Len()})
	f.text.WriteString(text)
}

var emailAt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+`) })

// tokenise takes an address of e-mail, a run of letters, a run of digits, or any other sign alone.
func (f *flattener) tokenise(r run, end int) {
	text, before := f.page.text[:end], r.gap
	for at := r.start; at < end; {
		first, size := utf8.DecodeRuneInString(text[at:])
		length := size
		switch rest := text[at:min(end, at+200)]; {
		case unicode.IsSpace(first) || unicode.Is(unicode.Cf, first):
			at, before = at+size, max(before, spaceGap)
			continue
		case isWordSign(first) && strings.Contains(rest[:min(len(rest), 65)], "@") && emailAt().MatchString(rest):
			length = len(emailAt().FindString(rest))
		case unicode.IsDigit(first):
			length = len(rest) - len(strings.TrimLeftFunc(rest, unicode.IsDigit))
		case unicode.IsLetter(first) && !unicode.In(first, unicode.Han, unicode.Hiragana):
			length = len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }))
		}
		f.tokens = append(f.tokens, token{at, at + length, r.element, before})
		at, before = at+length, noGap
	}
}

func isWordSign(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (p *page) word(i int) string { return p.text[p.tokens[i].start:p.tokens[i].end] }

func (p *page) entities(spans []span) (entities []Entity) {
	for _, s := range spans {
		if text := dom.Fold(p.text[s.start:s.end]); text != "" {
			entities = append(entities, Entity{s.kind, text})
		}
	}
	return entities
}
