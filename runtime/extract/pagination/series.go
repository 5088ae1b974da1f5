package pagination

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/extract/markup"
)

// series is a row of page numbers.
type series struct {
	pages map[int]*candidate
	// rows are the elements that hold it: it is often shown twice.
	rows    map[*html.Node]bool
	current int
}

// pageNumber reads "3", "[3]" and "Page 3"; anything else is 0.
func pageNumber(text string) int {
	if word, rest, found := strings.Cut(text, " "); found && fillers()[strings.ToLower(word)] {
		text = rest
	}
	number, err := strconv.Atoi(strings.ReplaceAll(strings.Trim(text, "[]|., \u00a0"), ",", ""))
	if err != nil || number < 0 || number > 1e6 {
		return 0
	}
	return number
}

// rowOf climbs out of the wrappers that hold one number each.
func rowOf(n *html.Node) *html.Node {
	own, _ := markup.Glimpse(n, 12)
	for range 3 {
		if n.Parent == nil {
			break
		}
		n = n.Parent
		if text, isAll := markup.Glimpse(n, 16); !isAll || text != own {
			break
		}
	}
	return n
}

// findSeries picks the row that most plainly numbers this very list. A forum has one beside every long thread too.
func (p *pager) findSeries() (best series) {
	var rows []*html.Node
	members := map[*html.Node][]*candidate{}
	for i := range p.candidates {
		if c := &p.candidates[i]; c.number > 0 {
			row := rowOf(c.node)
			members[row] = append(members[row], c)
			if len(members[row]) == 1 {
				rows = append(rows, row)
			}
		}
	}
	most := 3
	for _, row := range rows {
		s := series{pages: map[int]*candidate{}, rows: map[*html.Node]bool{row: true}}
		for _, c := range members[row] {
			s.pages[c.number] = c
		}
		s.current = p.currentOf(row, s.pages)
		if weight := p.weighRow(row, s, members[row]); weight > most {
			best, most = s, weight
		} else if last := members[row][len(members[row])-1]; best.holds(last) {
			best.rows[row] = true
		}
	}
	return best
}

func (p *pager) weighRow(row *html.Node, s series, members []*candidate) (weight int) {
	if !slices.IsSortedFunc(members, func(a, b *candidate) int { return a.number - b.number }) {
		return 0
	}
	last := members[len(members)-1]
	if p.here.stepTo(last.address) != 0 || p.here.stepTo(members[0].address) != 0 {
		weight += 3
	} else if last.position < 0 && !slices.Contains(last.numbers, last.number) {
		weight--
	}
	if s.current > 0 {
		weight += 2
	}
	return weight + p.setting(row)
}

// currentOf finds the number that is marked, shown as no link, or linked to this page; or 0.
func (p *pager) currentOf(row *html.Node, pages map[int]*candidate) int {
	numbers := slices.Sorted(maps.Keys(pages))
	for _, number := range numbers {
		c := pages[number]
		names := strings.ToLower(markup.Attrs(c.node, "class") + markup.Attrs(c.node.Parent, "class"))
		if markup.ContainsAny(strings.ReplaceAll(names, "inactive", ""), "current|active|selected") || markup.Attrs(c.node, "aria-current") != "" {
			return number
		}
	}
	for child := range row.ChildNodes() {
		text, _ := markup.Glimpse(child, 8)
		if number := pageNumber(text); number > 0 && pages[number] == nil && (pages[number-1] != nil || pages[number+1] != nil) {
			return number
		}
	}
	for _, number := range numbers {
		if c := pages[number]; p.isHere(c) || (number == 1 && p.here.position < 0 && c.position >= 0 && c.list == p.here.list) {
			return number
		}
	}
	return 0
}

// neighbour returns the numbered page that is next or previous, unless its URL says otherwise; or nil.
func (p *pager) neighbour(kind Kind) *candidate {
	s := p.numbered
	c := s.pages[s.current+kind.direction()]
	if c == nil || s.current == 0 || (kind != Next && kind != Previous) || p.isHere(c) || p.here.stepTo(c.address)*kind.direction() < 0 {
		return nil
	}
	return c
}

// holds reports whether a link leads to one of the series' pages, by the number in its text or URL.
func (s series) holds(c *candidate) bool {
	page := s.pages[cmp.Or(c.number, c.position)]
	return page != nil && page.url.String() == c.url.String()
}

func (s series) isNear(n *html.Node) bool {
	for level := 0; n != nil && level < 4; n, level = n.Parent, level+1 {
		if s.rows[n] {
			return true
		}
	}
	return false
}

func (s series) links() (links []Link) {
	for _, number := range slices.Sorted(maps.Keys(s.pages)) {
		links = append(links, Link{s.pages[number].url.String(), Page, number})
	}
	return links
}
