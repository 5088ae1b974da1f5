package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// exclusion returns the :not() that tells the rejects from the picks, by a class or a tag that only they are in, or "".
func (p Pointed) exclusion() string {
	const mostSteps = 4
	namesOf := func(n *html.Node) (names []string) {
		for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
			if plainName().MatchString(class) {
				names = append(names, "."+class)
			}
		}
		return append(names, tagOf(n))
	}
	var ofPicks, excluded []string
	for _, pick := range p.Picks {
		for n := pick.Node.Raw(); n.Type == html.ElementNode; n = n.Parent {
			ofPicks = append(ofPicks, namesOf(n)...)
		}
	}
	for _, reject := range p.Rejects {
		for n, step := reject.Raw(), 0; n.Type == html.ElementNode && step < mostSteps; n, step = n.Parent, step+1 {
			if own := slices.DeleteFunc(namesOf(n), func(name string) bool { return slices.Contains(ofPicks, name) }); len(own) > 0 {
				excluded = append(excluded, own[0]+map[bool]string{false: " *"}[step == 0])
				break
			}
		}
	}
	if len(excluded) == 0 {
		return ""
	}
	return ":not(" + strings.Join(slices.Compact(slices.Sorted(slices.Values(excluded))), ", ") + ")"
}

// pages returns those that the picks and rejects are on.
func (p Pointed) pages() (pages []dom.Node) {
	for _, n := range append(p.nodes(), p.Rejects...) {
		if root := n.Document().Root(); !slices.Contains(pages, root) {
			pages = append(pages, root)
		}
	}
	return pages
}

func (p Pointed) nodes() (nodes []dom.Node) {
	for _, pick := range p.Picks {
		nodes = append(nodes, pick.Node)
	}
	return nodes
}

// within returns the selector that in some scopes matches all the picks, no reject, and the most elements that lie as a
// pick does and no others. Without such a one, it is "".
func (p Pointed) within(scopes []dom.Node) string {
	return p.best(scopes, func(matches []dom.Node) int { return len(matches) })
}

// best is within by another measure of the matches. Of equals it takes the soundest.
func (p Pointed) best(scopes []dom.Node, measure func(matches []dom.Node) int) (css string) {
	const mostTried = 300
	picks := slices.DeleteFunc(p.nodes(), func(n dom.Node) bool { return scopeOf(n, scopes) == dom.Node{} })
	if len(picks) == 0 {
		return ""
	}
	proposals := evidence{exclusion: p.exclusion()}.widen(append(selectorsFor(picks[0].Raw(), scopeOf(picks[0], scopes)), byColumn(picks[0].Raw())...))
	sortForLike(proposals)
	scopes = slices.DeleteFunc(slices.Clone(scopes), func(scope dom.Node) bool {
		return !slices.ContainsFunc(slices.Concat(picks, p.Rejects), func(n dom.Node) bool { return holds(scope.Raw(), n.Raw()) })
	})
	most := 0
	for _, proposed := range proposals[:min(len(proposals), mostTried)] {
		var matches []dom.Node
		for _, scope := range scopes {
			matches = append(matches, Rule{CSS: proposed.css}.matches(scope)...)
		}
		isWrong := func(match dom.Node) bool {
			return slices.Contains(p.Rejects, match) || !slices.ContainsFunc(picks, func(pick dom.Node) bool { return lieAlike(match.Raw(), pick.Raw()) })
		}
		if count := measure(matches); count > most && !slices.ContainsFunc(picks, func(pick dom.Node) bool { return !slices.Contains(matches, pick) }) && !slices.ContainsFunc(matches, isWrong) {
			css, most = proposed.css, count
		}
	}
	return css
}

// sortForLike puts first the selectors that go by where elements lie. On another page, a word or a part of a URL may be anywhere.
func sortForLike(proposals []proposal) {
	quotes := func(p proposal) int { return strings.Count(p.css, "[href") + strings.Count(p.css, "('") }
	slices.SortStableFunc(proposals, func(a, b proposal) int { return cmp.Or(quotes(a)-quotes(b), a.cost-b.cost) })
}

// lieAlike reports whether two elements, of any pages, are reached by the same tags and the same columns.
func lieAlike(a, b *html.Node) bool {
	for a != nil && b != nil && a.Data == b.Data && (columnOf(a) == columnOf(b) || areTiles(a, b)) {
		a, b = a.Parent, b.Parent
	}
	return a == b
}

// columnOf counts from 1, and is 0 for what is no cell.
func columnOf(n *html.Node) (column int) {
	for at := n; at != nil && (n.DataAtom == atom.Td || n.DataAtom == atom.Th); at = at.PrevSibling {
		if at.Type == html.ElementNode {
			column++
		}
	}
	return column
}

// areTiles tells the cells of a table that only lays out whole items: they have several parts, and begin alike.
func areTiles(a, b *html.Node) bool {
	const leastParts = 3
	ofA, ofB := slices.Collect(dom.Elements(a)), slices.Collect(dom.Elements(b))
	return min(len(ofA), len(ofB)) > leastParts && slices.EqualFunc(ofA[:leastParts+1], ofB[:leastParts+1], func(a, b *html.Node) bool { return a.Data == b.Data })
}

// byColumn proposes selectors for an element in a cell, and those of the same column.
func byColumn(n *html.Node) (proposals []proposal) {
	cell, inner := n, ""
	for ; cell != nil && columnOf(cell) == 0; cell = cell.Parent {
		inner = " " + tagOf(cell) + inner
	}
	if cell == nil {
		return nil
	}
	own := proposal{fmt.Sprintf("%s:nth-child(%d)%s", cell.Data, columnOf(cell), inner), 4 * costUnit}
	for outer := cell.Parent; outer.Type == html.ElementNode; outer = outer.Parent {
		for _, step := range stepsOf(outer) {
			proposals = append(proposals, proposal{step.css + " " + own.css, own.cost + step.cost})
		}
	}
	return append(proposals, own)
}
