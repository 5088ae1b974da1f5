package learn

import (
	"fmt"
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
	return append(f.Values(scope), Pick{})[0].Value
}

// score learns from the first value of each field of some pages, and tries the fields that have one value on others.
// Siblings are given without their labels. The misses of a site with a name are listed.
func score(t *testing.T, tally *Tally, name string, taught, siblings, others []labelledPage) {
	var examples []Example
	for _, page := range taught {
		e := Example{URL: weburl.FromSerialized("http://a.test/" + page.File), Page: page.root}
		for _, field := range slices.Sorted(maps.Keys(page.Expected)) {
			if values := page.Expected[field]; len(values) > 0 {
				e.add(field, values[0])
			}
		}
		examples = append(examples, e)
	}
	var unlabelled []dom.Node
	for _, page := range siblings {
		unlabelled = append(unlabelled, page.root)
	}
	scraper := Timed(tally, func() *Scraper { return Learn(examples, unlabelled) })
	misses := map[string][]string{}
	for _, page := range others {
		for field, values := range page.Expected {
			if len(values) != 1 {
				continue
			}
			got := scraper.field(field).apply(page.root)
			isRight := got == values[0] && scraper.Records == ""
			tally.Add(t, isRight)
			if !isRight && name != "" {
				misses[field] = append(misses[field], got+" ≠ "+values[0])
			}
		}
	}
	for field, list := range misses {
		Miss(t, name, field, len(list), scraper.Records, scraper.field(field).Expression(""), list[0])
	}
}

// TestScore learns from triples of a site's first ten pages, with no sibling, and tries the site's other pages, up to 20.
// At full size it takes every triple.
func TestScore(t *testing.T) {
	Slow(t)
	sites := map[string][]labelledPage{}
	for _, c := range Cases[labelledPage](t, "wrapper") {
		if len(sites[c.Group]) < 23 {
			c.root = extracttest.Page(t, "wrapper", c.File, c.URL)
			sites[c.Group] = append(sites[c.Group], c)
		}
	}
	var seen, heldOut Tally
	step := Size(41, 1)
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		for n, triple := range triples(min(10, len(sites[site]))) {
			if n%step != 0 {
				continue
			}
			var taught, others []labelledPage
			for i, page := range sites[site] {
				if slices.Contains(triple[:], i) {
					taught = append(taught, page)
				} else {
					others = append(others, page)
				}
			}
			if HeldOut(site) {
				score(t, &heldOut, "", taught, nil, others)
			} else {
				score(t, &seen, fmt.Sprint(site, triple), taught, nil, others)
			}
		}
	}
	seen.Report(t, "learn", 0.95)
	heldOut.Report(t, "learn, held-out sites", 0.95)
}

func triples(count int) (all [][3]int) {
	for third := range count {
		for second := range third {
			for first := range second {
				all = append(all, [3]int{first, second, third})
			}
		}
	}
	return all
}
