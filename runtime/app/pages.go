package app

import (
	"context"
	"path/filepath"
	"strings"

	"scrape/luabind"
	"scrape/runtime/engine"
	"scrape/runtime/engine/site"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// withoutScript returns an empty script, with the options for the site that keeps the pages which no script has asked for.
func (s *Session) withoutScript() (*luabind.Script, engine.Options) {
	blank, _ := luabind.Compile("learn.lua", nil) // nothing cannot fail to compile
	opts := s.Options
	opts.Site = commandSite("learn", s.Dir)
	return blank, opts
}

// fetchPages loads a script for its settings and its login, and is engine.FetchPages.
func (s *Session) fetchPages(ctx context.Context, compiled *luabind.Script, opts engine.Options, requests []*fetch.Request) ([]*task.Page, []error, error) {
	defer opts.Site.Close()
	if err := compiled.Load(ctx, s.Environment(&opts)); err != nil {
		return nil, nil, err
	}
	compiled.Close()
	return engine.FetchPages(ctx, compiled, opts, requests)
}

func getting(urls []*weburl.URL) (requests []*fetch.Request) {
	for _, url := range urls {
		requests = append(requests, fetch.Get(url))
	}
	return requests
}

// FetchPage gets a page as a script would, or with "" as learn does. A cached one of any age serves.
func (s *Session) FetchPage(ctx context.Context, script string, url *weburl.URL) (response *fetch.Response, err error) {
	compiled, opts := s.withoutScript()
	if script != "" {
		if compiled, opts.Site, err = Compile(script, s.Dir); err != nil {
			return nil, err
		}
	}
	pages, errs, err := s.fetchPages(ctx, compiled, opts, []*fetch.Request{fetch.Get(url)})
	if err != nil {
		return nil, err
	} else if errs[0] != nil {
		return nil, errs[0]
	}
	return pages[0].Response, nil
}

// TryPages returns those of some pages that can be had at the first try, and says nothing of the others.
func (s *Session) TryPages(ctx context.Context, urls []*weburl.URL) (roots []dom.Node) {
	if len(urls) == 0 {
		return nil
	}
	quick := s.With("retry.attempts=1")
	compiled, opts := quick.withoutScript()
	pages, _, _ := quick.fetchPages(ctx, compiled, opts, getting(urls))
	for _, page := range pages {
		if page == nil {
			continue
		} else if document, err := page.Document(); err == nil {
			roots = append(roots, document.Root())
		}
	}
	return roots
}

// FetchFor gets pages into the cache of a script that is yet to be written at a path, and will have these start URLs.
func (s *Session) FetchFor(ctx context.Context, path string, start []string, requests []*fetch.Request) ([]*task.Page, []error, error) {
	compiled, err := luabind.Compile(path, nil)
	if err != nil {
		return nil, nil, err
	}
	opts := s.Options
	opts.Site = &site.Site{Name: compiled.Name(), Root: Root(s.Dir, filepath.Dir(path))}
	opts.Args = map[string]string{"start": strings.Join(start, " ")} // which makes their hosts its own
	return s.fetchPages(ctx, compiled, opts, requests)
}
