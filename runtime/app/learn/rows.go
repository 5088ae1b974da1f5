package learn

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// selectorOfRows takes what has been pointed at in a list's rows, and returns the selector that holds the most of its like.
func (p Pointed) selectorOfRows() string {
	like := Rule{CSS: Pointed{Picks: p.Picks}.within(p.pages())}
	if like.CSS == "" {
		return ""
	}
	var members []dom.Node
	for _, page := range p.pages() {
		members = append(members, like.matches(page)...)
	}
	steps := stepsToRow(members)
	rowOf := func(member dom.Node) dom.Node { return member.Document().Wrap(above(member.Raw(), steps)) }
	var rows Pointed
	for _, pick := range p.Picks {
		rows.Picks = append(rows.Picks, Pick{Node: rowOf(pick.Node)})
	}
	for _, reject := range p.Rejects {
		if row := rowOf(reject); !slices.Contains(rows.nodes(), row) {
			rows.Rejects = append(rows.Rejects, row)
		}
	}
	isRow := map[dom.Node]bool{}
	for _, member := range members {
		isRow[rowOf(member)] = true
	}
	held := func(matches []dom.Node) int {
		return len(slices.DeleteFunc(slices.Clone(matches), func(match dom.Node) bool { return !isRow[match] }))
	}
	css := rows.best(p.pages(), held)
	if css == "" { // the field's own rule may still tell the rejects apart
		css = Pointed{Picks: rows.Picks}.best(p.pages(), held)
	}
	return withoutHeadings(css, p.pages()[0])
}

func above(n *html.Node, steps int) *html.Node {
	for ; steps > 0 && n.Parent.Type == html.ElementNode && n.Parent.DataAtom != atom.Body; steps-- {
		n = n.Parent
	}
	return n
}

// stepsToRow is how far above a member its row lies: the largest element in which most are alone. Links to one page count as one.
func stepsToRow(members []dom.Node) int {
	const mostSteps = 12
	for steps := 1; steps < mostSteps; steps++ {
		first, isShared, shared := map[*html.Node]dom.Node{}, map[*html.Node]bool{}, 0
		for _, member := range members {
			row := above(member.Raw(), steps)
			if other, isTaken := first[row]; !isTaken {
				first[row] = member
			} else if link, isLink := (Rule{Method: Link}).read(member); !isLink || link != linkOf(other) {
				isShared[row] = true
			}
		}
		for _, member := range members {
			if isShared[above(member.Raw(), steps)] {
				shared++
			}
		}
		if 2*shared > len(members) {
			return steps - 1
		}
	}
	return mostSteps
}

func linkOf(n dom.Node) string {
	link, _ := Rule{Method: Link}.read(n)
	return link
}

// withoutHeadings keeps a selector of a table's rows from those that have only th.
func withoutHeadings(css string, page dom.Node) string {
	isHeading := func(row dom.Node) bool { return row.Tag() == "tr" && len(Rule{CSS: "> td"}.matches(row)) == 0 }
	if rows := (Rule{CSS: css}).matches(page); css != "" && slices.ContainsFunc(rows, isHeading) && len(slices.DeleteFunc(rows, isHeading)) > 0 {
		return css + ":has(td)"
	}
	return css
}

// learnBeside learns a field that lies in the element after each row, as a dd does after its dt. It reports false for any other.
func (p Pointed) learnBeside(rows []dom.Node, values []string) (Field, bool) {
	var followers []dom.Node
	for _, row := range rows {
		if next := (Rule{CSS: "+ *"}).matches(row); len(next) > 0 && !slices.Contains(rows, next[0]) {
			followers = append(followers, next[0])
		}
	}
	own := scopeOf(p.Picks[0].Node, followers)
	followers = slices.DeleteFunc(followers, func(n dom.Node) bool { return own == dom.Node{} || n.Tag() != own.Tag() })
	if 2*len(followers) <= len(rows) || len(rows) < 2 {
		return Field{}, false
	}
	f := p.learn(followers, p.IsMany, values)
	for i := range f.Rules {
		f.Rules[i].CSS = strings.TrimSpace("+ " + tagOf(own.Raw()) + " " + f.Rules[i].CSS)
	}
	return f, true
}
