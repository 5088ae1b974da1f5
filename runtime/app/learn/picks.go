package learn

import (
	"cmp"
	"slices"
	"strings"

	"scrape/runtime/extract/pagination"
	"scrape/runtime/web/dom"
)

// Pick is an element that a person has pointed at, with the value that it is to give: its text, a part of that, or its URL.
type Pick struct {
	Node  dom.Node
	Value string
}

// Pointed is what has been pointed at for one field or link, on any pages.
type Pointed struct {
	Name    string
	Picks   []Pick
	Rejects []dom.Node
	// IsMany says that a page has several: a list's rows if the field MayMakeRows and nothing else does, and otherwise a list of values.
	IsMany, MayMakeRows bool
}

// Taught is all that has been pointed at.
type Taught struct {
	URLs   []string
	Render bool
	// Lists are the start pages and those that follow them, and Details some that Link leads to.
	Lists, Details           []dom.Node
	ListFields, DetailFields []Pointed
	Link, Next               Pointed
}

// FromPicks learns a scraper from what has been pointed at.
func FromPicks(t Taught) *Scraper {
	s := &Scraper{URLs: t.URLs, Render: t.Render}
	members, maker := t.Link, -1
	if len(t.Link.Picks) > 0 {
		s.Link = t.Link.within(t.Link.pages())
		s.HasDetails = s.Link != ""
	} else if maker = slices.IndexFunc(t.ListFields, func(p Pointed) bool { return p.IsMany && p.MayMakeRows }); maker >= 0 {
		members = t.ListFields[maker]
	}
	if len(members.Picks) > 0 && len(t.ListFields) > 0 {
		s.Records = members.selectorOfRows()
	}
	var values []string
	for _, p := range slices.Concat(t.ListFields, t.DetailFields) {
		values = append(values, p.values()...)
	}
	var rows []dom.Node
	for _, page := range t.Lists {
		rows = append(rows, s.Rows(page)...)
	}
	if s.Records != "" && s.HasDetails {
		s.Link = t.Link.within(rows)
	}
	for i, p := range t.ListFields {
		isOfPage := s.Records == "" || slices.ContainsFunc(p.Picks, func(pick Pick) bool { return scopeOf(pick.Node, rows) == dom.Node{} })
		f, isBeside := p.learnBeside(rows, values)
		switch {
		case isBeside:
		case isOfPage:
			f = p.learn(t.Lists, p.IsMany, values)
			f.IsOfPage = true
		default:
			f = p.learn(rows, i != maker && p.isListIn(rows), values)
			s.hasGaps = s.hasGaps || (i == maker && f.Alike < f.Tried)
		}
		s.Fields = append(s.Fields, f)
	}
	for _, p := range t.DetailFields {
		s.Details = append(s.Details, p.learn(t.Details, p.IsMany, values))
	}
	if len(t.Next.Picks) > 0 {
		s.Next, s.HasNext = nextByPick(t.Next.Picks[len(t.Next.Picks)-1]), true
	}
	return s
}

// isListIn reports whether each row is to give a list. A field that would have made the rows is one only if a row has several.
func (p Pointed) isListIn(rows []dom.Node) bool {
	if !p.IsMany || !p.MayMakeRows {
		return p.IsMany
	}
	rule := Rule{CSS: p.within(rows)}
	return slices.ContainsFunc(rows, func(row dom.Node) bool { return len(rule.matches(row)) > 1 })
}

// scopeOf returns the one that holds a node, or the zero value.
func scopeOf(n dom.Node, scopes []dom.Node) (found dom.Node) {
	for _, scope := range scopes {
		if holds(scope.Raw(), n.Raw()) {
			found = scope
		}
	}
	return found
}

// learn takes the pages or rows that the field is read from, and the values of all fields.
func (p Pointed) learn(scopes []dom.Node, isPlural bool, values []string) Field {
	f := Field{Name: p.Name}
	var lessons []lesson
	var picked []dom.Node
	for _, pick := range slices.Backward(p.Picks) { // of two in one place, the later counts
		scope := scopeOf(pick.Node, scopes)
		if scope != (dom.Node{}) && !slices.ContainsFunc(lessons, func(l lesson) bool { return l.scope == scope }) {
			lessons, picked = append(lessons, newLesson(scope, []string{pick.Value})), append(picked, pick.Node)
		}
	}
	others := slices.DeleteFunc(slices.Clone(scopes), func(scope dom.Node) bool {
		return slices.ContainsFunc(lessons, func(l lesson) bool { return l.scope == scope })
	})
	known := newEvidence([]Example{{Values: []Value{{Texts: values}}}}, scopes[:min(len(scopes), mostLooked)], nil)
	known.siblings, known.exclusion = newEvidence(nil, nil, others[:min(len(others), mostLooked)]).siblings, p.exclusion()
	f.Examples = len(lessons)
	switch {
	case len(lessons) == 0:
		return f
	case isPlural:
		rule := Rule{CSS: p.within(scopes), Method: Text, IsPlural: true}
		if p.Picks[0].Value != p.Picks[0].Node.Text() && strings.Contains(p.Picks[0].Value, "://") {
			rule.Method = Link
		}
		if whole, _ := rule.read(p.Picks[0].Node); rule.CSS != "" && whole == p.Picks[0].Value { // a list's values are not cut
			f.Rules, f.Right = []Rule{rule}, len(lessons)
		}
	default:
		f.Rules, f.Right = induce(rank(lessons, false, p.accepter(lessons, picked, scopes), known), lessons)
	}
	if f.Rules != nil {
		f.Alike, _ = known.try(f.Rules, lessons)
		f.Tried = len(known.siblings)
	}
	return f
}

func (p Pointed) values() (values []string) {
	for _, pick := range p.Picks {
		values = append(values, pick.Value)
	}
	return values
}

// accepter takes a rule that reads a picked element rather than the same text elsewhere, and gives no rejected one.
func (p Pointed) accepter(lessons []lesson, picked, scopes []dom.Node) func(Rule) bool {
	var refusals []lesson
	for _, reject := range p.Rejects {
		refusals = append(refusals, newLesson(cmp.Or(scopeOf(reject, scopes), reject), nil))
	}
	reads := func(l lesson, rule Rule, n dom.Node) bool {
		source, gives := l.source(rule)
		return gives && (holds(n.Raw(), source.Raw()) || (holds(source.Raw(), n.Raw()) && (rule.Method != Text || source.Text() == n.Text())))
	}
	return func(rule Rule) bool {
		readsOne := false
		for i := 0; i < len(lessons) && !readsOne; i++ {
			readsOne = reads(lessons[i], rule, picked[i])
		}
		for i := 0; i < len(refusals) && readsOne; i++ {
			readsOne = !reads(refusals[i], rule, p.Rejects[i])
		}
		return readsOne
	}
}

// nextByPick prefers a selector that says that it is the next link's, since on the second page others match the way back.
// It returns "" where page:next_page() does better.
func nextByPick(pick Pick) string {
	page := pick.Node.Document().Root()
	if css, _ := nextLink([]Example{{Page: page}}); css != "" && pagination.NextPage(page) == pick.Value {
		return css
	}
	label := "a:text('" + pick.Node.Text() + "')"
	leadsElsewhere := func(n dom.Node) bool { return linkOf(n) != pick.Value }
	if matches := (Rule{CSS: label}).matches(page); len(matches) > 0 && !slices.ContainsFunc(matches, leadsElsewhere) && !strings.ContainsAny(label, "0123456789") && pick.Node.Text() != "" {
		return label
	} else if pagination.NextPage(page) == pick.Value {
		return ""
	}
	for _, v := range rank([]lesson{newLesson(page, []string{pick.Value})}, false, func(r Rule) bool { return r.Method == Link && r.Pattern == "" }, evidence{}) {
		if !slices.ContainsFunc(v.matches(page), leadsElsewhere) {
			return v.CSS
		}
	}
	return ""
}
