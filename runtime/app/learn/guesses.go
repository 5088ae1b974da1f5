package learn

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

// IsInRow guesses whether an element lies in one of a list's rows.
func IsInRow(pick Pick) bool {
	e := Example{Page: pick.Node.Document().Root()}
	e.add("", pick.Value)
	list := findListing([]Example{e})
	return list != nil && scopeOf(pick.Node, list.all) != dom.Node{}
}

// IsOneOfSeveral guesses whether an element is one of a list of values, such as tags.
func IsOneOfSeveral(pick Pick) bool {
	n := pick.Node.Raw()
	if n.Parent.DataAtom == atom.Li && pick.Node.Document().Wrap(n.Parent).Text() == pick.Node.Text() {
		n = n.Parent
	}
	for other := range n.Parent.ChildNodes() {
		isTwin := other != n && other.Type == html.ElementNode && other.Data == n.Data && dom.Attr(other, "class") == dom.Attr(n, "class")
		if isTwin && !strings.Contains(pick.Node.Text(), ":") && (n.DataAtom == atom.Li || n.DataAtom == atom.A || (n.DataAtom == atom.Span && dom.Attr(n, "class") != "")) {
			return true
		}
	}
	return false
}

// SuggestName returns a name for the field that an element shows, from its markup or its label, or "".
func SuggestName(element dom.Node) string {
	n := element.Raw()
	if label := labelBefore(n, nil); label != nil && (label.DataAtom == atom.Th || label.DataAtom == atom.Dt || strings.HasSuffix(element.Document().Wrap(label).Text(), ":")) {
		return strings.Join(slices.Collect(markup.Words(element.Document().Wrap(label).Text())), "_")
	}
	for step := 0; step < 2 && n.Type == html.ElementNode; n, step = n.Parent, step+1 {
		if slices.Contains([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4}, n.DataAtom) {
			return "title"
		} else if n.DataAtom == atom.Img {
			return "picture"
		}
		for css, cost := range dom.Steps(n) {
			if words := slices.Collect(markup.Words(css[strings.IndexByte(css, '=')+1:])); cost <= 2 && css != n.Data && len(words) > 0 {
				return words[len(words)-1]
			}
		}
	}
	return ""
}
