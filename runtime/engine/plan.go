package engine

import (
	"cmp"
	"log/slog"

	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
)

// Plan is what a run's options and settings come to. The modes (offline, --limit, a sample) are resolved here, once,
// and the rest of the engine reads only the results. A new mode starts in newPlan.
type Plan struct {
	// Settings are the script's, or a sample's version of them.
	Settings *settings.Settings
	Variant  string
	// Announcement is logged when a new run starts.
	Announcement func(*slog.Logger)

	// IsTrial says that the run leaves no trace but cached pages and its own record: no state, no baseline, no journal.
	IsTrial bool
	// IsWhole says that it is meant to take every page, so that it can be compared with other runs.
	IsWhole bool
	// Worth is the most that its items count for in the outputs, however it ends.
	Worth deliver.Worth
	// Datasets are the script's. With OnlyChanges, the items that are as in the last good run are not delivered.
	Datasets    output.Datasets
	OnlyChanges bool
	// MovesBaseline says that the next run's items are compared with this one's, if it is good.
	MovesBaseline bool

	// Freshness has the cache's rules as far as they are known before the run begins. With ChoosesFreshness, they also
	// depend on the last run.
	Freshness        fetch.Freshness
	ChoosesFreshness bool
	// KeepsResponses says that what an unfinished run has fetched counts as this run's own.
	KeepsResponses bool

	// PageLimit is the lower of max_pages and --limit, or 0.
	PageLimit int
	// Sample is nil unless each handler is to have only a few pages.
	Sample *Sample
	// Waits says when a script's own waits are kept.
	Waits WaitRule
	Rules task.Rules
}

// WaitRule says when a script's sleeps, and the waits between its attempts, take time.
type WaitRule int

// The rules. Waits are for the site's sake, and so pointless while it is not being asked.
const (
	AlwaysWait WaitRule = iota
	WaitOnceFetching
	NeverWait
)

func newPlan(s script.Script, opts *Options) *Plan {
	p := &Plan{
		Settings: s.Settings(), Variant: opts.variant(), IsTrial: opts.IsTrial(), IsWhole: true,
		Announcement: func(log *slog.Logger) { log.Info("starting a new run") },
		Freshness:    fetch.Freshness{Refresh: opts.Refresh || opts.Changed || opts.Revalidates}, KeepsResponses: !opts.Fresh && !opts.Refresh,
		PageLimit: s.Settings().MaxPages, Rules: task.Rules{RefetchErrors: opts.RetryFailed},
	}
	// A run by hand must not use up the changes that a monitor is to report.
	isMonitor := p.Settings.Serving.Changed
	p.Datasets, p.OnlyChanges = p.Settings.Known(), opts.Changed || (isMonitor && opts.Unattended)
	p.MovesBaseline = p.Settings.Datasets.HasKey() && (p.OnlyChanges || !isMonitor)
	if p.IsTrial {
		p.Worth.Partial = "this is a trial"
	}
	if opts.Limit > 0 {
		p.IsWhole, p.Worth.Withheld, p.PageLimit = false, p.Worth.Partial, min(opts.Limit, cmp.Or(p.PageLimit, opts.Limit))
		p.Announcement = func(log *slog.Logger) { log.Info("starting a new run, as a trial", "limit", opts.Limit) }
	}
	if sample := opts.Sample; sample != nil {
		p.IsWhole, p.Sample, p.Settings, p.Freshness.AnyAge = false, sample, sampleSettings(p.Settings), true
		if sample.NeedsSecrets && s.Hooks().Login != nil && !opts.Offline {
			p.Freshness.Refresh, p.KeepsResponses = true, false
		}
		p.Rules.IsPiecemeal, p.Rules.Observe = sample.IsPiecemeal, sample.Observe
		p.Announcement = func(log *slog.Logger) { log.Debug("starting a sample") }
		if !sample.Waits {
			p.Waits = WaitOnceFetching
		}
	}
	if opts.Offline {
		p.Freshness.Offline, p.Waits = true, NeverWait
		p.Announcement = func(log *slog.Logger) { log.Info("starting a new run, offline") }
	}
	p.ChoosesFreshness = p.Freshness == fetch.Freshness{} && !p.Settings.NoCache
	return p
}

// skipsWaits applies the WaitRule.
func (p *Plan) skipsWaits(fetcher *fetch.Fetcher) bool {
	return p.Waits == NeverWait || (p.Waits == WaitOnceFetching && fetcher.Requests() == 0)
}

// hasRoom reports whether a plain script may make a request after so many.
func (p *Plan) hasRoom(fetcher *fetch.Fetcher, request *fetch.Request, pages int) bool {
	return (p.PageLimit == 0 || pages < p.PageLimit) && (p.Sample == nil || pages < p.Sample.quota(fetcher.LooksCached(request, request.Key())))
}
