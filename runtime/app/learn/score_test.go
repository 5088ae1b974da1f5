package learn

import (
	"maps"
	"slices"
	"testing"

	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

type labelledPage struct {
	File, URL, Group string
	Expected         map[string][]string
	root             dom.Node
}

func (f *Field) apply(scope dom.Node) string {
	for _, rule := range f.Rules {
		if values, _ := rule.apply(scope); len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

// TestScore learns from three pages of a site, with the first value of each field, and tries the fields that have one
// value on up to 20 others. At full size it does so for the first three pages, the next three, and the three after.
func TestScore(t *testing.T) {
	Slow(t)
	sites := map[string][]labelledPage{}
	for _, c := range Cases[labelledPage](t, "wrapper") {
		if len(sites[c.Group]) < 23 {
			c.root = extracttest.Page(t, "wrapper", c.File, c.URL)
			sites[c.Group] = append(sites[c.Group], c)
		}
	}
	var all, heldOut Tally
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		for pages, from := sites[site], 0; from < Size(3, 9); from += 3 {
			var examples []Example
			for _, page := range pages[from : from+3] {
				e := Example{URL: weburl.FromSerialized("http://a.test/" + page.File), Page: page.root}
				for _, field := range slices.Sorted(maps.Keys(page.Expected)) {
					if values := page.Expected[field]; len(values) > 0 {
						e.add(field, values[0])
					}
				}
				examples = append(examples, e)
			}
			scraper := Timed(&all, func() *Scraper { return Learn(examples) })
			misses := map[string][]string{}
			for _, page := range slices.Concat(pages[:from], pages[from+3:]) {
				for field, values := range page.Expected {
					if len(values) != 1 {
						continue
					}
					got := scraper.field(field).apply(page.root)
					isRight := got == values[0] && scraper.Records == ""
					all.Add(t, isRight)
					if HeldOut(site) {
						heldOut.Add(t, isRight)
					} else if !isRight {
						misses[field] = append(misses[field], got+" ≠ "+values[0])
					}
				}
			}
			for field, list := range misses {
				Miss(t, site, from, field, len(list), scraper.Records, scraper.field(field).Expression(""), list[0])
			}
		}
	}
	heldOut.Stopwatch = all.Stopwatch
	all.Report(t, "learn", 0.9)
	heldOut.Report(t, "learn, held-out sites", 0.9)
}
