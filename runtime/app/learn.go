package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"scrape/luabind"
	"scrape/runtime/app/learn"
	"scrape/runtime/engine"
	"scrape/runtime/engine/health"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// ErrNoPages says that none of the pages could be had. Each one's failure has been logged.
var ErrNoPages = errors.New("no page could be fetched")

// Learn fetches the examples' pages, and learns a scraper from those that it gets.
func (s *Session) Learn(ctx context.Context, examples []learn.Example) (*learn.Scraper, error) {
	blank, opts := s.withoutScript()
	var urls []string
	for _, example := range examples {
		urls = append(urls, example.URL.String())
	}
	pages, err := s.fetchDocuments(ctx, blank, opts, urls)
	if err != nil {
		return nil, err
	}
	for i := range examples {
		examples[i].Page = pages[urls[i]]
	}
	examples = slices.DeleteFunc(examples, func(e learn.Example) bool { return e.Page == dom.Node{} })
	if scraper := learn.Learn(examples, nil); scraper.Records != "" || scraper.IsEmpty() { // a list's rows are siblings enough
		return scraper, nil
	}
	siblings := s.findSiblings(ctx, examples)
	return learn.Learn(examples, siblings), context.Cause(ctx)
}

// findSiblings fetches a few pages that are built like the examples', which those link to, or else their list does.
func (s *Session) findSiblings(ctx context.Context, examples []learn.Example) []dom.Node {
	const most = 6
	var pages []dom.Node
	for _, e := range examples {
		pages = append(pages, e.Page)
	}
	if list := learn.ListURL(examples[0]); list != nil && len(learn.SiblingURLs(examples, pages, most)) < most {
		pages = append(pages, s.TryPages(ctx, []*weburl.URL{list})...)
	}
	return slices.DeleteFunc(s.TryPages(ctx, learn.SiblingURLs(examples, pages, most)), func(page dom.Node) bool {
		return !slices.ContainsFunc(examples, func(e learn.Example) bool { return learn.AreSiblings(e.Page, page) })
	})
}

// Repaired is what Repair has found.
type Repaired struct {
	// Repairs has one for each selector that is broken, whether or not it could be mended.
	Repairs []learn.Repair
	// Pages counts those that were tried.
	Pages int
	// Before and After hold the text of the script's files, by their paths from its folder.
	Before, After map[string]string
}

// Repair looks for the values of a script's last good run in its pages as they are now. It changes no file.
func (s *Session) Repair(ctx context.Context, path string) (*Repaired, error) {
	compiled, folder, err := Compile(path, s.Dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	opts := s.Options
	opts.Site, opts.Refresh = folder, !opts.Offline
	records, err := opts.SelectorRecords()
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	records = slices.DeleteFunc(records, func(record health.SelectorRecord) bool {
		content, _ := os.ReadFile(filepath.Join(filepath.Dir(path), record.File)) // one that is gone has no selector
		sources[record.File] = string(content)
		return !learn.Repair{SelectorRecord: &record}.IsIn(sources[record.File])
	})
	if len(records) == 0 {
		return nil, fmt.Errorf("%s has had no good run with these arguments and selectors, so there are no values to look for", folder.Name)
	}
	var urls []string
	for _, record := range records {
		for _, found := range record.Found {
			urls = append(urls, found.URL)
		}
	}
	pages, err := s.fetchDocuments(ctx, compiled, opts, urls)
	if err != nil {
		return nil, err
	}
	result := &Repaired{Repairs: learn.Repairs(records, pages), Pages: len(pages), Before: sources, After: maps.Clone(sources)}
	for _, repair := range result.Repairs {
		if repair.Rule != nil {
			result.After[repair.File] = repair.Apply(result.After[repair.File])
		}
	}
	return result, nil
}

// fetchDocuments loads a script for its settings, and returns the pages that it can get, by URL.
func (s *Session) fetchDocuments(ctx context.Context, compiled *luabind.Script, opts engine.Options, addresses []string) (map[string]dom.Node, error) {
	var urls []*weburl.URL
	for _, address := range slices.Compact(slices.Sorted(slices.Values(addresses))) {
		urls = append(urls, weburl.FromSerialized(address))
	}
	pages, errs, err := s.fetchPages(ctx, compiled, opts, getting(urls))
	if err != nil {
		return nil, err
	}
	roots := map[string]dom.Node{}
	for i, url := range urls {
		if errs[i] != nil {
			opts.Log.Error(errs[i].Error())
		} else if document, err := pages[i].Document(); err != nil {
			opts.Log.Error(err.Error())
		} else {
			roots[url.String()] = document.Root()
		}
	}
	if len(roots) == 0 {
		return nil, ErrNoPages
	}
	return roots, nil
}
