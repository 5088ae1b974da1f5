package learn

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// listing is a reading of the examples as members of a repeated list.
type listing struct {
	css string
	// records has each example's, and all those of the first page.
	records, all []dom.Node
}

// findListing returns nil unless each example's values stand together in one of several like elements.
func findListing(examples []Example) *listing {
	sharePages := slices.ContainsFunc(examples[1:], func(e Example) bool { return e.Page == examples[0].Page })
	if !sharePages && isAboutOneThing(examples[0]) {
		return nil
	}
	for _, record := range recordsOf(examples[0]) {
		l := &listing{}
		l.css, l.all = selectorOfAll(record, examples[0].Page)
		if len(l.all) < 2 || (len(l.all) < 3 && !sharePages) {
			continue
		}
		for _, e := range examples {
			members := Rule{CSS: l.css}.matches(e.Page)
			if at := slices.IndexFunc(members, func(member dom.Node) bool { return !slices.Contains(l.records, member) && e.liesWithin(member) }); at >= 0 {
				l.records = append(l.records, members[at])
			}
		}
		if len(l.records) == len(examples) && (sharePages || l.repeats(examples[0])) {
			return l
		}
	}
	return nil
}

// isAboutOneThing reports whether a value is the page's only main heading.
func isAboutOneThing(e Example) bool {
	headings := Rule{CSS: "h1"}.matches(e.Page)
	return len(headings) == 1 && slices.ContainsFunc(e.Values, func(v Value) bool {
		return len(v.Texts) > 0 && 2*len(v.Texts[0]) > len(headings[0].Text()) && strings.Contains(headings[0].Text(), v.Texts[0])
	})
}

func (e *Example) liesWithin(record dom.Node) bool {
	return !slices.ContainsFunc(e.Values, func(v Value) bool { return len(v.Texts) > 0 && len(placesOf(v.Texts[0], record)) == 0 })
}

// recordsOf returns the elements that hold all of an example's values, and are few steps above the smallest that do.
func recordsOf(e Example) (records []*html.Node) {
	const stepsAbove = 4
	first := slices.IndexFunc(e.Values, func(v Value) bool { return len(v.Texts) > 0 })
	if first < 0 {
		return nil
	}
	for _, p := range placesOf(e.Values[first].Texts[0], e.Page) {
		left := stepsAbove
		for n := p.element; n != nil && n.DataAtom != atom.Body && n.DataAtom != atom.Html && left > 0; n = n.Parent {
			if left < stepsAbove || e.liesWithin(e.Page.Document().Wrap(n)) {
				left--
				if !slices.Contains(records, n) && hasTwin(n) {
					records = append(records, n)
				}
			}
		}
	}
	return records
}

func hasTwin(n *html.Node) bool {
	for sibling := range n.Parent.ChildNodes() {
		if sibling != n && sibling.Type == html.ElementNode && sibling.Data == n.Data {
			return true
		}
	}
	return false
}

// selectorOfAll returns the selector that matches the most elements like one, and no others.
func selectorOfAll(member *html.Node, page dom.Node) (css string, all []dom.Node) {
	const mostTried = 200
	proposals := selectorsFor(member, page)
	sortForLike(proposals)
	for _, p := range proposals[:min(len(proposals), mostTried)] {
		matches := Rule{CSS: p.css}.matches(page)
		isUnlike := func(match dom.Node) bool { return !dom.AreAlike(match.Raw(), member) }
		// A cheaper one stands unless it misses many, as a class for every other row does; a table's heading is no loss.
		if 4*len(matches) > 5*len(all) && slices.Contains(matches, page.Document().Wrap(member)) && !slices.ContainsFunc(matches, isUnlike) {
			css, all = p.css, matches
		}
	}
	if narrowed := withoutHeadings(css, page); narrowed != css {
		return narrowed, Rule{CSS: narrowed}.matches(page)
	}
	return css, all
}

// repeats tells a list of like things from a table of one thing's properties: most members give each field a value of
// their own, with digits where the example has them, and the value follows no label that is its member's alone.
func (l *listing) repeats(e Example) bool {
	for _, v := range e.Values {
		if len(v.Texts) == 0 || v.IsList {
			continue
		}
		lessons, known := []lesson{newLesson(l.records[0], v.Texts)}, newEvidence(nil, nil, l.unlabelled())
		verdicts := rank(lessons, false, anyRule, evidence{})
		if len(verdicts) == 0 {
			return false
		}
		if len(e.Values) == 1 && strings.Contains(verdicts[0].CSS, ":text(") && l.fill(verdicts[0].Rule, v) < 0.6 {
			return false
		}
		verdicts = rank(lessons, false, l.accepts, known)
		if !slices.ContainsFunc(verdicts, func(candidate verdict) bool { return l.fill(candidate.Rule, v) >= 0.6 }) {
			return false
		}
	}
	return true
}

// accepts refuses a rule that goes by a text which only one record has: that is a value, and no label.
func (l *listing) accepts(rule Rule) bool {
	if l == nil || !strings.Contains(rule.CSS, "('") {
		return true
	}
	matching := 0
	for i := 0; i < len(l.all) && matching < 2; i++ {
		matching += min(1, len(rule.matches(l.all[i])))
	}
	return matching == 2
}

// mostLooked bounds the records that a rule is tried on.
const mostLooked = 50

// unlabelled returns records that no example is of.
func (l *listing) unlabelled() []dom.Node {
	return slices.DeleteFunc(slices.Clone(l.all[:min(len(l.all), mostLooked)]), func(n dom.Node) bool { return slices.Contains(l.records, n) })
}

// fill is the share of the records in which a rule gives something like a value.
func (l *listing) fill(rule Rule, like Value) float64 {
	isNumeric := func(text string) bool { return shapeOf(text) != "" }
	filled, looked := 0, l.all[:min(len(l.all), mostLooked)]
	for _, record := range looked {
		if values, _ := rule.apply(record); len(values) > 0 && values[0] != "" && (isNumeric(values[0]) || !isNumeric(like.Texts[0])) {
			filled++
		}
	}
	return float64(filled) / float64(len(looked))
}
