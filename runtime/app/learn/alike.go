package learn

import (
	"cmp"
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

// selectorOfLike is within, for the pages that the picks and rejects are on.
func (p Pointed) selectorOfLike() string {
	var pages []dom.Node
	for _, n := range append(p.nodes(), p.Rejects...) {
		if root := n.Document().Root(); !slices.Contains(pages, root) {
			pages = append(pages, root)
		}
	}
	return p.within(pages)
}

func (p Pointed) nodes() (nodes []dom.Node) {
	for _, pick := range p.Picks {
		nodes = append(nodes, pick.Node)
	}
	return nodes
}

// within returns the selector that in some scopes matches all the picks, no reject, and the most elements that lie as a
// pick does and no others. Without such a one, it is "".
func (p Pointed) within(scopes []dom.Node) (css string) {
	const mostTried = 300
	picks := slices.DeleteFunc(p.nodes(), func(n dom.Node) bool { return scopeOf(n, scopes) == dom.Node{} })
	if len(picks) == 0 {
		return ""
	}
	proposals := evidence{exclusion: p.exclusion()}.widen(selectorsFor(picks[0].Raw(), scopeOf(picks[0], scopes)))
	// What lies alike is best told by where it lies. On another page, a word or a part of a URL may be anywhere.
	quotes := func(p proposal) int { return strings.Count(p.css, "[href") + strings.Count(p.css, ":contains(") }
	slices.SortStableFunc(proposals, func(a, b proposal) int { return cmp.Or(quotes(a)-quotes(b), a.cost-b.cost) })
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
		// A cheaper one stands unless it misses many.
		if 4*len(matches) > 5*most && !slices.ContainsFunc(picks, func(pick dom.Node) bool { return !slices.Contains(matches, pick) }) && !slices.ContainsFunc(matches, isWrong) {
			css, most = proposed.css, len(matches)
		}
	}
	return css
}

// lieAlike reports whether two elements, of any pages, are reached by the same tags.
func lieAlike(a, b *html.Node) bool {
	for a != nil && b != nil && a.Data == b.Data {
		a, b = a.Parent, b.Parent
	}
	return a == b
}

// rows returns the picks and rejects of a list's rows: each is the largest element that holds one member and no other.
func (p Pointed) rows() (rows Pointed) {
	like := Rule{CSS: Pointed{Picks: p.Picks}.selectorOfLike()}
	rowOf := func(member dom.Node) dom.Node {
		own, _ := member.Link()
		others := slices.DeleteFunc(like.matches(member.Document().Root()), func(other dom.Node) bool {
			link, isLink := other.Link()
			return other == member || (isLink && own != nil && link.String() == own.String())
		})
		row := member.Raw()
		for row.Parent.Type == html.ElementNode && row.Parent.DataAtom != atom.Body && !slices.ContainsFunc(others, func(other dom.Node) bool { return holds(row.Parent, other.Raw()) }) {
			row = row.Parent
		}
		return member.Document().Wrap(row)
	}
	for _, pick := range p.Picks {
		rows.Picks = append(rows.Picks, Pick{Node: rowOf(pick.Node)})
	}
	for _, reject := range p.Rejects {
		if row := rowOf(reject); !slices.Contains(rows.nodes(), row) {
			rows.Rejects = append(rows.Rejects, row)
		}
	}
	if rows.selectorOfLike() == "" { // the field's own rule may still tell them apart
		rows.Rejects = nil
	}
	return rows
}
