package learn

import (
	"fmt"
	"slices"
	"strings"

	"scrape/runtime/extract/pagination"
	"scrape/runtime/web/dom"
)

// Scraper is what has been learnt.
type Scraper struct {
	URLs []string
	// Records selects a list's members, of which the first page has RecordCount; it is "" where a page is one item.
	Records     string
	RecordCount int
	// HasNext says that the list goes on, and Next is the link's selector unless only next_page finds it.
	HasNext bool
	Next    string
	Fields  []Field
	// Link, in a page or a record, selects the links to the pages that have the Details, if it HasDetails.
	HasDetails bool
	Link       string
	Details    []Field
	Render     bool
	// hasGaps says that some records, such as a table's heading, are no items.
	hasGaps bool
}

// Field is how one field has fared.
type Field struct {
	Name string
	// Rules are tried in turn; there are none for a field that could not be learnt.
	Rules []Rule
	// IsOfPage says that it is read from the page although there are records.
	IsOfPage bool
	IsNumber bool
	// Right counts the Examples that it fits, and Alike the other pages or records, of those Tried, in which it gives a like value.
	Right, Examples, Alike, Tried int
	// Notes tell of values that were not found, or not as given.
	Notes []string
	// isUnlikeAnAmount says that a number has a sign or three decimals, which parse.price would misread.
	isUnlikeAnAmount bool
}

// Learn takes at least one example, and any other pages that are built like theirs.
func Learn(examples []Example, siblings []dom.Node) *Scraper {
	s := &Scraper{}
	examples = slices.Clone(examples)
	for i := range examples {
		examples[i].Values = s.locate(examples[i])
		if url := examples[i].URL.String(); !slices.Contains(s.URLs, url) {
			s.URLs = append(s.URLs, url)
		}
	}
	list := findListing(examples)
	var scopes []dom.Node
	for _, e := range examples {
		scopes = append(scopes, e.Page)
	}
	if list != nil {
		scopes, siblings = list.records, list.unlabelled()
	}
	known := newEvidence(examples, scopes, siblings)
	for i := range s.Fields {
		s.learnField(&s.Fields[i], examples, scopes, list, known)
	}
	if list != nil {
		s.Records, s.RecordCount = list.css, len(list.all)
		s.Next, s.HasNext = nextLink(examples)
	}
	return s
}

func (s *Scraper) field(name string) *Field {
	at := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
	if at < 0 {
		at, s.Fields = len(s.Fields), append(s.Fields, Field{Name: name})
	}
	return &s.Fields[at]
}

// locate returns an example's values as its page spells them, without those that it lacks.
func (s *Scraper) locate(e Example) (located []Value) {
	for _, v := range e.Values {
		f, texts := s.field(v.Field), slices.Clone(v.Texts)
		f.Examples++
		f.IsNumber = f.IsNumber || (v.IsNumber && !v.IsList)
		for i, text := range v.Texts {
			texts[i] = spelling(text, v.IsNumber, e.Page)
			switch {
			case texts[i] == "":
				near, _ := nearest(text, e.Page)
				f.Notes = append(f.Notes, fmt.Sprintf("%.200q is not on %s; the nearest text is %.200q", text, e.URL, near))
			case v.IsNumber:
				_, decimals, _ := strings.Cut(text, ".")
				f.isUnlikeAnAmount = f.isUnlikeAnAmount || text[0] == '-' || len(decimals) > 2
			case texts[i] != text:
				f.Notes = append(f.Notes, fmt.Sprintf("%.200q is taken as the page's %.200q", text, texts[i]))
			}
		}
		v.Texts = texts
		if !slices.Contains(texts, "") {
			located = append(located, v)
		}
	}
	return located
}

func (s *Scraper) learnField(f *Field, examples []Example, scopes []dom.Node, list *listing, known evidence) {
	var lessons []lesson
	var sample Value
	isPlural := false
	for i, e := range examples {
		if v := e.value(f.Name); v != nil {
			lessons, isPlural = append(lessons, newLesson(scopes[i], v.Texts)), isPlural || v.IsList
			if len(v.Texts) > 0 {
				sample = *v
			}
		}
	}
	verdicts := rank(lessons, isPlural, list.accepts, known)
	if list != nil && len(verdicts) > 0 {
		s.hasGaps = s.hasGaps || (f == s.firstLearnt(f) && list.fill(verdicts[0].Rule, sample) < 1)
	}
	f.Rules, f.Right = induce(verdicts, lessons)
	if f.Rules != nil {
		f.Alike, _ = known.try(f.Rules, lessons)
		f.Tried = len(known.siblings)
	} else if len(sample.Texts) > 0 {
		f.Notes = append(f.Notes, "its values are there, and no selector gives just those")
	} else if f.Notes == nil {
		f.Notes = append(f.Notes, "no example gives it a value")
	}
}

// firstLearnt returns the first field that has rules, or else the one given.
func (s *Scraper) firstLearnt(otherwise *Field) *Field {
	if at := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Rules != nil }); at >= 0 {
		return &s.Fields[at]
	}
	return otherwise
}

// IsEmpty reports whether no field has been learnt.
func (s *Scraper) IsEmpty() bool { return s.firstLearnt(nil) == nil }

// nextLink takes a selector only if it says that it is the next link's: on the second page, others match the way back.
func nextLink(examples []Example) (css string, found bool) {
	for _, e := range examples {
		url := pagination.NextPage(e.Page)
		if url == "" {
			continue
		}
		saysNext := func(r Rule) bool {
			return r.Method == Link && r.Pattern == "" && !strings.Contains(r.CSS, ":") && strings.Contains(strings.ToLower(r.CSS), "next") &&
				!slices.ContainsFunc(r.matches(e.Page), func(n dom.Node) bool { link, _ := r.read(n); return link != url })
		}
		if verdicts := rank([]lesson{newLesson(e.Page, []string{url})}, false, saysNext, evidence{}); len(verdicts) > 0 {
			css = verdicts[0].CSS
		}
		return css, true
	}
	return "", false
}
