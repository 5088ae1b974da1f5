package engine

import (
	"time"

	"scrape/runtime/engine/crawl"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/plain"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// Parts are what one process has for one run, whichever driver works on it. A cluster's worker has them without a Runner.
type Parts struct {
	Options *Options
	Plan    *Plan
	Script  script.Script
	Own     *frontier.OwnHosts
	Local   *task.Local

	// These are set once the run has begun.
	Fetcher *fetch.Fetcher
	Domains *choice.Domains
	Scope   *frontier.Scope

	recorder  *recorder
	selectors *health.SelectorLog
	frontier  *frontier.Frontier
	logins    *task.Logins
	problems  *task.ProblemLog
	limits    *crawl.Limits
	waits     polite.WaitLog
	browser   browser.Browser
	timetable *polite.Timetable
	onItems   func()
}

func newParts(s script.Script, opts *Options, plan *Plan) *Parts {
	pending := &store.MetaQueue{}
	own := frontier.NewOwnHosts(opts.Args, plan.Settings, pending)
	return &Parts{
		Options: opts, Plan: plan, Script: s, Own: own, Local: task.NewLocal(),
		recorder:  &recorder{files: s.Files(), plan: plan, own: own, pending: pending, events: pagelog.NewLog(), site: opts.Site.Store},
		selectors: health.NewSelectorLog(s.Files().Sources(), pending),
		problems:  &task.ProblemLog{Log: opts.Log}, limits: crawl.NewLimits(), onItems: func() {},
	}
}

// Join makes the parts of a process that works on another's run, and writes no output. The site must be shared.
// identity and opened are those of the other's Fetcher. Close must follow.
func Join(s script.Script, opts *Options, run store.Run, identity string, opened time.Time) (*Parts, error) {
	p := newParts(s, opts, newPlan(s, opts))
	// A worker's environment and files are its own, and so no part of the run or of its identity.
	p.recorder.skipsInputs = true
	return p, p.open(run, identity, opened, func(map[string]string) error { return nil })
}

// open makes the parts that need the run, and loads what that has recorded.
func (p *Parts) open(run store.Run, identity string, now time.Time, saveLoginInputs func(map[string]string) error) (err error) {
	opts, site, info := p.Options, p.Plan.Settings, run.Info()
	if p.browser.Profile, err = opts.Site.BrowserProfile(); err != nil {
		return err
	}
	if p.timetable, err = opts.Site.Timetable(); err != nil {
		return err
	}
	p.browser.Program = site.Browser
	maskSecrets(site, opts.Args)
	freshness := p.Plan.Freshness
	freshness.Run, freshness.Started, freshness.AsOf, freshness.StaleBefore = info.CacheRun, info.Started, info.AsOf, info.StaleBefore
	freshness.Opened, freshness.Refresh = now, freshness.Refresh || info.Refresh
	p.Fetcher, err = fetch.New(fetch.Options{
		Config: site.Config, Freshness: freshness, Identity: identity, LogsIn: p.Script.Hooks().Login != nil, IsOwn: p.recorder.isOwn,
		Cache: opts.Site.Cache, Shared: opts.Shared, Gates: opts.Gates, Timetable: p.timetable, Meta: opts.Site.Store,
		Network: opts.Network, Browser: &p.browser, Screenshots: opts.Site.Screenshots(), Log: opts.Log,
	})
	if err != nil {
		return err
	}
	if p.Scope, err = frontier.LoadScope(site.Hosts, run); err != nil {
		return err
	}
	p.Domains = &choice.Domains{Fetcher: p.Fetcher, Meta: opts.Site.Store, Log: opts.Log, Run: info.Started.UnixMicro()}
	p.frontier = &frontier.Frontier{Settings: site, Scope: p.Scope, Run: run, Pending: p.recorder.pending, ByDepth: info.ByDepth, Log: opts.Log}
	p.logins = task.NewLogins(saveLoginInputs)
	if err := p.Own.Load(run); err != nil {
		return err
	}
	return p.selectors.Load(run)
}

// maskSecrets adds those in the arguments and settings to what the script reads from the environment.
func maskSecrets(site *settings.Settings, args map[string]string) {
	secret.AddHeader(site.Header)
	for name, value := range args {
		if weburl.IsSecretName(name) {
			secret.AddVariable(name, value)
		}
	}
}

// Close frees the browser and the connections.
func (p *Parts) Close() error {
	p.browser.Close()
	p.timetable.Close()
	return p.Fetcher.Close()
}

// tasks returns the factory for work on run, which in a cluster is a lease.
func (p *Parts) tasks(run store.Run, coordinator task.Coordinator, shutdown *task.Shutdown) *task.Factory {
	rules := p.Plan.Rules
	rules.SkipsWaits = func() bool { return p.Plan.skipsWaits(p.Fetcher) }
	return &task.Factory{
		Settings: p.Plan.Settings, Hooks: p.Script.Hooks(), Rules: rules, Log: p.Options.Log, Problems: p.problems,
		Fetcher: p.Fetcher, Domains: p.Domains, Logins: p.logins, Waits: &p.waits, Own: p.Own, Frontier: p.frontier, Selectors: p.selectors, Events: p.recorder.events,
		Records: run, Writer: p.recorder.writer(run), Coordinator: coordinator, Shutdown: shutdown,
	}
}

func (p *Parts) outcomes(run store.Run) frontier.Outcomes {
	return frontier.Outcomes{IsKeyed: p.Plan.Settings.Datasets.HasKey(), Baseline: run}
}

// Crawler returns one that works on run, which in a cluster is a lease.
func (p *Parts) Crawler(run store.Run, coordinator task.Coordinator, shutdown *task.Shutdown) *crawl.Crawler {
	return &crawl.Crawler{
		Script: p.Script, Tasks: p.tasks(run, coordinator, shutdown), Queue: run, Outcomes: p.outcomes(run), Limits: p.limits,
		PageLimit: p.Plan.PageLimit, OnItems: p.onItems,
	}
}

func (p *Parts) plainDriver(run store.Run, shutdown *task.Shutdown, suspect []byte) *plain.Driver {
	return &plain.Driver{
		Script: p.Script, Tasks: p.tasks(run, p.Local, shutdown), Run: run, Outcomes: p.outcomes(run),
		IsResumable: !p.Plan.IsTrial, Suspect: suspect, OnItems: p.onItems,
		HasRoom: func(request *fetch.Request, pages int) bool { return p.Plan.hasRoom(p.Fetcher, request, pages) },
	}
}
