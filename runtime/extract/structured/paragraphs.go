package structured

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

// gaps may stand between two words; the widest that is due is written.
var gaps = [...]string{"", " ", "\n", "\n\n"}

func gapAround(element atom.Atom) int {
	switch element {
	case atom.P, atom.Blockquote, atom.Pre, atom.Ul, atom.Ol, atom.Dl, atom.Figure, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return 3
	case atom.Td, atom.Th:
		return 1
	}
	if dom.IsBlock(element) {
		return 2
	}
	return 0
}

// paragraphs returns an element's text with white space folded, and its lines and paragraphs kept apart.
func paragraphs(r *markup.Reader, root *html.Node) string {
	var text strings.Builder
	due := 0
	var write func(*html.Node)
	write = func(parent *html.Node) {
		for n := parent.FirstChild; n != nil && r.Visit(n); n = n.NextSibling {
			if n.Type == html.ElementNode && n.DataAtom != atom.Script && n.DataAtom != atom.Style && n.DataAtom != atom.Template {
				due = max(due, gapAround(n.DataAtom))
				write(n)
				due = max(due, gapAround(n.DataAtom))
			}
			if n.Type != html.TextNode {
				continue
			}
			for _, char := range n.Data {
				if unicode.IsSpace(char) {
					due = max(due, 1)
					continue
				}
				if text.Len() > 0 {
					text.WriteString(gaps[due])
				}
				text.WriteRune(char)
				due = 0
			}
		}
	}
	write(root)
	return text.String()
}
