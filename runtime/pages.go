package runtime

import (
	"context"
	"io"
	"math"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// FetchPages gets pages as a trial of a script would, with its settings and its login, and returns a page or an error
// for each. A cached page of any age serves, unless the options say Refresh.
func FetchPages(ctx context.Context, script Script, opts Options, urls []*weburl.URL) ([]*Page, []error, error) {
	opts.Sample, opts.Output = &Sample{Cached: math.MaxInt, Fetched: math.MaxInt, Waits: true, IsPiecemeal: true}, output.Target{Stdout: io.Discard}
	settings := *script.Settings()
	settings.Key, settings.Expect, settings.MaxPages, settings.MaxPagesPerHost = nil, Expectation{}, 0, 0
	getter := &pageGetter{Script: script, settings: &settings, urls: urls}
	summary, err := Run(ctx, getter, &opts)
	if err == nil {
		err = summary.Stopped
	}
	return getter.pages, getter.errs, err
}

type pageGetter struct {
	Script
	settings *Settings
	urls     []*weburl.URL
	pages    []*Page
	errs     []error
}

func (g *pageGetter) Settings() *Settings { return g.settings }

func (*pageGetter) Plain() bool { return true }

func (g *pageGetter) Start(t *Task) error {
	requests := make([]*fetch.Request, len(g.urls))
	for i, url := range g.urls {
		requests[i] = fetch.Get(url)
		requests[i].Render = g.settings.Render
	}
	g.pages, g.errs = t.FetchAll(requests)
	return nil
}
