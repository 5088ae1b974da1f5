// Package engine runs a script. A Runner takes a run through its phases, by a Plan that resolves the options once; the
// work itself is done by the packages below this one. The engine knows neither Lua nor the terminal.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"scrape/cache/kv"
	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/database"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Runner takes one run through its phases: open, begin, drive, deliver and finish.
type Runner struct {
	opts   *Options
	plan   *Plan
	script script.Script
	parts  *Parts

	// These are set by open.
	outputs  *deliver.Outputs
	identity identity
	judge    health.Judge

	// These are set by begin.
	run    store.Run
	start  start
	ending ending

	// These are set by drive. spreadRequests are those of all a cluster's workers.
	delivery       *deliver.Delivery
	spreadRequests int64
}

// Cluster has other processes work on a crawl.
type Cluster interface {
	// Spread has a run worked on until its frontier is empty, and returns the count of requests made, with nil or the
	// cause that stopped it. parts are this process's own, and onProgress is to be called often.
	Spread(ctx context.Context, run store.Run, parts *Parts, onProgress func()) (requests int64, err error)
}

// Run runs a script, or carries on its unfinished run, until it is finished or ctx ends. An error means that the
// run did not begin. Run closes the site.
func Run(ctx context.Context, s script.Script, opts *Options) (*Summary, error) {
	defer func() {
		if ctx.Err() == nil {
			if err := opts.Site.Compact(); err != nil {
				opts.Log.Warn("disk space is not given back", "error", err.Error())
			}
		}
		if err := opts.Site.Close(); err != nil {
			opts.Log.Error(err.Error())
		}
	}()
	plan := newPlan(s, opts)
	if err := plan.Settings.CheckDatasets(); err != nil {
		return nil, err
	}
	if plan.OnlyChanges {
		if err := plan.Datasets.NeedKeys(deliver.KeysPurpose, plan.Datasets.All()...); err != nil {
			return nil, err
		}
	}
	if err := opts.Site.Open(); err != nil {
		return nil, err
	}
	if damage := opts.Site.TakeDamage(); damage != nil {
		opts.Log.Warn(damage.Error())
	}
	r := newRunner(s, opts, plan)
	if err := r.open(); err != nil {
		return nil, err
	}
	// The outputs are tried first, so that a fault in them leaves the last run alone.
	spec := r.newSpec()
	fresh := spec.Info
	err := r.openOutputs(fresh)
	if err != nil {
		return nil, err
	}
	defer r.closeOutputs()
	if err := r.checkDatabases(ctx); err != nil {
		return nil, err
	}
	if r.run, err = r.begin(spec); err != nil {
		return nil, err
	}
	defer r.run.Close()
	if info := r.run.Info(); info.CacheRun != fresh.CacheRun { // an earlier run goes on, under its own date
		if err := r.openOutputs(info); err != nil {
			return nil, err
		}
	}
	started := time.Now()
	if err := r.prepare(started); err != nil {
		return nil, err
	}
	summary, stopped := r.complete(ctx)
	summary.Stopped, summary.Elapsed = explainStop(stopped), time.Since(started)
	return summary, nil
}

// newRunner needs the site to be open.
func newRunner(s script.Script, opts *Options, plan *Plan) *Runner {
	return &Runner{
		opts: opts, plan: plan, script: s, parts: newParts(s, opts, plan),
		judge: health.Judge{Meta: opts.Site.Store, Variant: plan.Variant, Datasets: plan.Settings.Datasets, IsWhole: plan.IsWhole, Accepts: opts.Accept},
	}
}

// open works out who asks, and makes sure that the site is this script's.
func (r *Runner) open() (err error) {
	if r.identity, err = identify(r.opts.Site.Store, r.plan.Settings, r.script.Files()); err != nil {
		return err
	}
	if r.plan.Settings.MayEmitOthers { // one that gets no item now must not keep its old ones
		names, err := r.judge.LastDatasets()
		if err != nil {
			return err
		}
		r.plan.Datasets = r.plan.Datasets.With(names...)
	}
	return r.checkOwner()
}

// prepare readies the parts for the run that has begun.
func (r *Runner) prepare(now time.Time) error {
	if r.start.repeatsItems && slices.ContainsFunc(r.opts.Outputs, output.Target.IsStdout) {
		r.opts.Log.Info("the items from before are printed again, so that this output is whole")
	}
	if err := r.parts.open(r.run, r.identity.hash, now, r.identity.saveLoginInputs); err != nil {
		return err
	}
	if r.plan.Freshness.Offline || r.start.onlyDelivers { // no request is made
		return nil
	}
	return r.parts.Domains.UndoOtherRuns()
}

// complete drives the run, and if that gets to its end, delivers and finishes it. It returns a summary in any case.
func (r *Runner) complete(ctx context.Context) (*Summary, error) {
	stopAnswering := r.opts.Site.AnswerBeside(r.run, r.currentWaits, r.opts.Log)
	r.delivery = &deliver.Delivery{Run: r.run, Sink: r.outputs, Comparison: deliver.Comparison{Datasets: r.plan.Settings.Datasets, OnlyChanges: r.plan.OnlyChanges}}
	defer r.delivery.Close()
	stopped := r.drive(ctx)
	summary, summaryErr := r.summarize(stopped == nil)
	closeErr := r.parts.Close()
	stopAnswering()
	cacheErr := r.opts.Site.CloseCache()
	if err := cmp.Or(stopped, summaryErr, closeErr, cacheErr); err != nil {
		return summary, err
	}
	verdict := r.verdict(summary)
	if err := r.deliver(ctx, summary, verdict); err != nil {
		return summary, err
	}
	// This follows the delivery: a run that is killed before its output is in place must resume.
	if err := r.finish(summary, verdict); err != nil {
		return summary, err
	}
	if err := r.dropOldRuns(); err != nil {
		r.opts.Log.Warn("older runs are not dropped", "error", err.Error())
	}
	return summary, nil
}

// drive runs the script until it has no more to do, and returns nil, or the cause that stopped it.
func (r *Runner) drive(ctx context.Context) error {
	shutdown, release := task.NewShutdown(ctx)
	defer release()
	if limit := r.plan.Settings.MaxTime; limit > 0 {
		defer time.AfterFunc(limit, func() { shutdown.Stop(&task.Stop{Reason: fmt.Sprintf("max_time (%s) is up", limit), Planned: true}) }).Stop()
	}
	defer r.reportProgress()()
	r.delivery.Start(shutdown.Stop)
	r.parts.onItems = r.delivery.Notify

	stopped := r.driveScript(shutdown)
	if stopped == nil && !r.start.onlyDelivers {
		stopped = r.end(shutdown)
	}
	if stopped == nil {
		stopped = r.parts.Domains.Close()
	}
	newsErr := r.parts.recorder.flush(r.run)
	streamErr := r.delivery.Drain()
	return cmp.Or(stopped, newsErr, streamErr)
}

// driveScript chooses among the three drivers.
func (r *Runner) driveScript(shutdown *task.Shutdown) (err error) {
	switch {
	case r.start.onlyDelivers:
		return nil
	case r.script.Plain():
		r.ending.IsCut, err = r.parts.plainDriver(r.run, shutdown, r.start.suspect).Drive()
		return err
	case r.opts.Cluster != nil:
		r.spreadRequests, err = r.opts.Cluster.Spread(shutdown.Stopping, r.run, r.parts, r.delivery.Notify)
		loadErr := r.parts.selectors.Load(r.run) // the other processes have added to them
		return cmp.Or(err, loadErr)
	}
	crawler := r.parts.Crawler(r.run, r.parts.Local, shutdown)
	crawler.Tasks.Frontier.LooksCached = r.parts.Fetcher.LooksCached
	return crawler.Crawl(r.run, max(1, fetch.MaxSockets()/(1+r.opts.Beside)))
}

// explainStop turns the faults that need no repair, only room, a reader or a database, into a Stop.
func explainStop(cause error) error {
	var lowSpace *kv.LowSpaceError
	switch {
	case errors.As(cause, &lowSpace), errors.Is(cause, database.ErrUnavailable):
		return &task.Stop{Reason: cause.Error()}
	case errors.Is(cause, syscall.ENOSPC), errors.Is(cause, syscall.EDQUOT):
		return &task.Stop{Reason: "low disk space: " + cause.Error()}
	case output.IsClosedPipe(cause):
		return &task.Stop{Reason: "the output was closed", Quiet: true}
	}
	return cause
}

// IsResumable reports whether an error from Run, or a Summary's Stopped, goes away with time or disk space.
func IsResumable(err error) bool {
	var stop *task.Stop
	return errors.As(explainStop(err), &stop)
}
