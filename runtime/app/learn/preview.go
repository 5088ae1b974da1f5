package learn

import (
	"slices"

	"scrape/runtime/extract/pagination"
	"scrape/runtime/web/dom"
)

// This file gives what a scraper's Lua would, together with the elements that it comes from.

// Rows returns a page's records, or the page itself if the scraper has none.
func (s *Scraper) Rows(page dom.Node) []dom.Node { return Rule{CSS: s.Records}.matches(page) }

// Links returns a row's links to detail pages.
func (s *Scraper) Links(row dom.Node) (links []Pick) {
	if !s.HasDetails {
		return nil
	}
	return linksBy(s.Link, row)
}

func linksBy(css string, scope dom.Node) (links []Pick) {
	for _, match := range (Rule{CSS: css}).matches(scope) {
		if link, isLink := match.Link(); isLink && link.IsHTTP() {
			links = append(links, Pick{match, link.WithoutFragment().String()})
		}
	}
	return links
}

// NextLinks returns a page's links to the next.
func (s *Scraper) NextLinks(page dom.Node) []Pick {
	if s.Next != "" {
		return linksBy(s.Next, page)
	} else if !s.HasNext {
		return nil
	}
	url := pagination.NextPage(page)
	return slices.DeleteFunc(linksBy("a[href]", page), func(link Pick) bool { return link.Value != url })
}

// Values returns a field's in a row or a page.
func (f *Field) Values(scope dom.Node) (values []Pick) {
	if f.IsOfPage {
		scope = scope.Document().Root()
	}
	l := newLesson(scope, nil)
	for _, rule := range f.Rules {
		if rule.IsPlural {
			for _, match := range l.read(rule) {
				if match.hasText {
					values = append(values, Pick{match.node, match.text})
				}
			}
		} else if source, gives := l.source(rule); gives {
			texts, _ := l.apply(rule)
			return []Pick{{source, texts[0]}}
		}
	}
	return values
}

// Emits reports whether a row gives an item, in a scraper without detail pages.
func (s *Scraper) Emits(row dom.Node) bool {
	return !s.HasDetails && !s.IsEmpty() && (!s.hasGaps || slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Values(row) != nil }))
}
