package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/diff"

	"scrape/runtime/app/learn"
	"scrape/runtime/engine/health"
)

// repair prints a diff, and exits with 1 if a selector is left broken.
func (s *session) repair(ctx context.Context, path string) error {
	script, site, err := openScript(path, s.dir)
	if err != nil {
		return err
	}
	defer site.Close()
	opts := s.options
	opts.Site, opts.Refresh = site, !opts.Offline
	witnesses, err := opts.SelectorRecords()
	if err != nil {
		return err
	}
	sources := map[string]string{}
	witnesses = slices.DeleteFunc(witnesses, func(w health.SelectorRecord) bool {
		content, _ := os.ReadFile(filepath.Join(filepath.Dir(path), w.File)) // one that is gone has no selector
		sources[w.File] = string(content)
		return !learn.Repair{SelectorRecord: &w}.IsIn(sources[w.File])
	})
	if len(witnesses) == 0 {
		return fmt.Errorf("%s has had no good run with these arguments and selectors, so there are no values to look for", site.Name)
	}
	var urls []string
	for _, w := range witnesses {
		for _, sighting := range w.Found {
			urls = append(urls, sighting.URL)
		}
	}
	pages, err := s.fetchDocuments(ctx, script, opts, urls)
	if err != nil {
		return err
	} else if len(pages) == 0 {
		return exit(exitFailures)
	}
	repairs, mended, code := learn.Repairs(witnesses, pages), maps.Clone(sources), exitOK
	for _, r := range repairs {
		if r.Rule == nil {
			code = exitFailures
			s.tell("%s:%d: %q gave %.200q, which is found no more; the nearest text is %.200q", r.File, r.Line, r.Selector, r.Found[0].Values[0], r.Nearest)
		} else {
			mended[r.File] = r.Apply(mended[r.File])
			s.tell("%s:%d: %q becomes %s", r.File, r.Line, r.Selector, r.Describe())
		}
	}
	if len(repairs) == 0 {
		s.tell("Nothing needs repair: each selector still matches on the %d pages tried.", len(pages))
	}
	if here, err := os.Getwd(); err == nil { // patch takes no absolute path
		if relative, err := filepath.Rel(here, path); err == nil {
			path = relative
		}
	}
	for _, file := range slices.Sorted(maps.Keys(sources)) {
		name := filepath.ToSlash(filepath.Join(filepath.Dir(path), file))
		if _, err := s.stdout.Write(diff.Diff(name, []byte(sources[file]), name, []byte(mended[file]))); err != nil {
			return err
		}
	}
	return exit(code)
}
