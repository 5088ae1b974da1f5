package engine

import (
	"context"

	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
)

// FetchPages gets pages as a trial of a script would, with its settings and its login, and returns a page or an error
// for each. A cached page of any age serves, unless the options say Refresh.
func FetchPages(ctx context.Context, s script.Script, opts Options, requests []*fetch.Request) ([]*task.Page, []error, error) {
	opts.Sample, opts.Outputs = Piecemeal(), nil
	site := *s.Settings()
	site.ForgetItems()
	site.MaxPages, site.MaxPagesPerHost = 0, 0
	getter := &pageGetter{Script: s, settings: &site, requests: requests}
	summary, err := Run(ctx, getter, &opts)
	if err == nil {
		err = summary.Stopped
	}
	return getter.pages, getter.errs, err
}

// pageGetter is a plain script that has another's settings and hooks, and only fetches.
type pageGetter struct {
	script.Script
	settings *settings.Settings
	requests []*fetch.Request
	pages    []*task.Page
	errs     []error
}

func (g *pageGetter) Settings() *settings.Settings { return g.settings }

func (g *pageGetter) Hooks() task.Hooks {
	hooks := g.Script.Hooks()
	hooks.Finish = nil
	return hooks
}

func (*pageGetter) Plain() bool { return true }

func (g *pageGetter) Start(t *task.Task) error {
	for _, request := range g.requests {
		request.Render = g.settings.Render
	}
	g.pages, g.errs = t.FetchAll(g.requests)
	return nil
}
