package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	goruntime "runtime"
	"sync"
	"syscall"
	"time"

	"scrape/cache/kv"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// Options say how to run a script.
type Options struct {
	Site *Site
	Args map[string]string

	Offline, Refresh           bool
	Fresh, Resume, RetryFailed bool
	// Changed delivers only what differs from the last finished run, and revalidates as Refresh does.
	Changed bool
	// Accept takes the last run as good if it is in doubt and the script is as it was, and else this one.
	Accept bool
	// Unattended runs start over where a person would be asked, and nobody reads their standard output.
	Unattended bool
	// RerunRetries says that the same job after failures is for those alone, and keeps its cached pages.
	RerunRetries bool
	// Limit makes the run a trial of at most so many pages.
	Limit int
	// Sample, if set, makes it a trial of a few pages for each handler.
	Sample *Sample

	Output output.Target
	// Gates may be shared with the other runs of the process, of which there are Beside.
	Gates   *polite.Gates
	Beside  int
	Network fetch.Network
	// Shared is the team cache, or nil.
	Shared fetch.Shared
	Log    *slog.Logger
	// ShowProgress, if set, is called several times a second in place of a log record now and then.
	ShowProgress func(Progress)
}

// Check refuses options that contradict each other.
func (o *Options) Check() error {
	carryOn := o.Resume || o.RetryFailed
	switch {
	case o.Offline && o.Refresh:
		return errors.New("--offline and --refresh contradict each other")
	case o.Accept && o.Limit > 0:
		return errors.New("--accept is for a whole run, and --limit makes a trial")
	case o.Fresh && carryOn:
		return errors.New("--fresh drops the run that --resume and --retry-failed would carry on")
	case o.isTrial() && (carryOn || o.Fresh):
		return errors.New("--offline and --limit leave the last run alone, so they cannot go with --fresh, --resume or --retry-failed")
	}
	return nil
}

// Stop is why a run ended before it was finished. The same command carries it on.
type Stop struct {
	Reason string
	// Quiet stops need no report: the reader of the output has gone.
	Quiet bool
	// Planned stops are the script's own wish.
	Planned bool
	// NeedsEdit says that the script as it is would stop again.
	NeedsEdit bool
}

func (s *Stop) Error() string { return s.Reason }

// stopGrace is how long a stopping run lets requests and handlers in flight go on.
const stopGrace = 2 * time.Second

// engine works on a run: on all of it, or in a cluster, on one host's pages for a while.
type engine struct {
	*process
	// lease is nil, or the same as run.
	run   store.Run
	lease store.Lease
	// stopping ends waiting and starting; aborting, which follows it, ends everything.
	stopping, aborting context.Context
	stop               context.CancelCauseFunc
}

func newEngine(script Script, opts *Options) *engine {
	return &engine{process: &process{
		Options: opts, script: script, settings: script.Settings(), stateLock: make(chan struct{}, 1),
		computing: make(chan struct{}, goruntime.GOMAXPROCS(0)),
	}}
}

// process is what one process has for one run.
type process struct {
	*Options
	script   Script
	settings *Settings
	fetcher  *fetch.Fetcher
	scope    scope
	own      ownHosts
	stream   *stream
	// identity is who asks, and account the part of it that the login's files and variables make.
	identity, account string
	// isWorker is set in a process that has joined another's run, and isAccepting where the run is only delivered.
	isWorker, isAccepting bool
	// suspect is the journal key of a plain script's request that is to be made anew.
	suspect []byte
	// reprints is set where the output repeats items from before this process.
	reprints bool

	// computing holds a token for each handler that is using a processor.
	computing chan struct{}
	// spreadRequests are those of all a cluster's workers.
	spreadRequests int64

	stateLock chan struct{}
	breakers  sync.Map // name: polite.Circuit
	login     loginState
	browser   browser.Browser
	problems  problemLog
	selectors selectorLog
	witnesses witnessLog
	waits     waitLog
	news      newsLog
	hearing   sync.Mutex
	domains   sync.Map // a fetch.CookieDomain: *domainState
	inherited sync.Map // the id of some choices: choices
	visitData visitData
	// byDepth is the run's Info.ByDepth.
	byDepth  bool
	reaching pageLocks

	submitting      sync.Mutex
	sourcesRecorded int
	sampler         sampler
}

// Run runs a script, or carries on its unfinished run, until it is finished or ctx ends. An error means that the
// run did not begin. Run closes the site.
func Run(ctx context.Context, script Script, opts *Options) (summary *Summary, err error) {
	defer func() {
		if closeErr := opts.Site.Close(); closeErr != nil {
			opts.Log.Error(closeErr.Error())
		}
	}()
	if opts.Changed && script.Settings().Key == nil {
		return nil, errors.New(`--changed compares items by their key; add one, as in site { key = "url" }`)
	}
	if err := opts.Site.Open(); err != nil {
		return nil, err
	}
	destination, err := output.Open(opts.Output)
	if err != nil {
		return nil, err
	}
	defer destination.Close()
	e := newEngine(script, opts)
	if e.Sample != nil {
		e.settings = impatient(e.settings)
		e.Refresh = e.Refresh || (e.Sample.NeedsSecrets && e.settings.HasLogin && !e.Offline)
	}
	if err := cmp.Or(e.identify(), e.checkOwner()); err != nil {
		return nil, err
	}
	if e.run, err = e.begin(); err != nil {
		return nil, err
	}
	defer e.run.Close()
	started := time.Now()
	if err := e.prepare(started); err != nil {
		return nil, err
	}
	if e.reprints && destination.Path() == "" {
		e.Log.Info("the items from before are printed again, so that this output is whole")
	}

	stopAnswering := e.answerInspectors()
	stopped := e.work(ctx, destination)
	e.browser.Close()
	summary, err = e.summarize(stopped == nil)
	stopped = cmp.Or(stopped, err, e.fetcher.Close())
	stopAnswering()
	stopped = cmp.Or(stopped, e.Site.closeCache())
	if stopped == nil {
		stopped = e.deliver(destination, summary)
	}
	if stopped == nil {
		// Last of all: a run that is killed before its output is in place must resume.
		stopped = e.finish(summary)
	}
	summary.Stopped, summary.Elapsed = explainStop(stopped), time.Since(started)
	return summary, nil
}

func (e *engine) prepare(now time.Time) (err error) {
	info := e.run.Info()
	e.login.turn = make(chan struct{}, 1)
	if e.browser.Profile, err = e.Site.browserProfile(); err != nil {
		return err
	}
	e.browser.Program, e.byDepth = e.settings.Browser, info.ByDepth
	e.maskSecrets()
	e.fetcher, err = fetch.New(fetch.Options{
		Config: e.settings.Config, Cache: e.Site.cache, Gates: e.Gates, Meta: e.Site.store, LogsIn: e.settings.HasLogin, Network: e.Network, Log: e.Log,
		Browser: &e.browser, Shared: e.Shared, Identity: e.identity, IsOwn: e.isOwn,
		Freshness: fetch.Freshness{
			Run: info.CacheRun, Started: info.Started, AsOf: info.AsOf, Opened: now, StaleBefore: info.StaleBefore,
			Offline: e.Offline, Refresh: e.Refresh || e.Changed || info.Refresh, AnyAge: e.Sample != nil,
		},
	})
	if err != nil {
		return err
	}
	return cmp.Or(e.scope.load(e.settings.Hosts, e.run), e.loadOwn(), e.selectors.load(e.run, e.script.Sources()), e.undoOtherRunsChoices())
}

// maskSecrets adds those in the arguments and settings to what the script reads from the environment.
func (e *engine) maskSecrets() {
	secret.AddHeader(e.settings.Header)
	for name, value := range e.Args {
		if weburl.IsSecretName(name) {
			secret.AddVariable(name, value)
		}
	}
}

// stopWith makes the engine's contexts, and returns the function that ends them.
func (e *engine) stopWith(ctx context.Context) (end func()) {
	e.stopping, e.stop = context.WithCancelCause(ctx)
	var abort context.CancelCauseFunc
	e.aborting, abort = context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		<-e.stopping.Done()
		grace := stopGrace
		if errors.Is(context.Cause(e.stopping), store.ErrFenced) { // nothing more could be committed
			grace = 0
		}
		select {
		case <-time.After(grace):
			abort(context.Cause(e.stopping))
		case <-e.aborting.Done():
		}
	}()
	return func() {
		abort(nil)
		e.stop(nil)
	}
}

// work runs the script until it has no more to do, and returns nil, or the cause that stopped it.
func (e *engine) work(ctx context.Context, destination *output.Destination) error {
	defer e.stopWith(ctx)()
	if limit := e.settings.MaxTime; limit > 0 {
		defer time.AfterFunc(limit, func() { e.stop(&Stop{Reason: fmt.Sprintf("max_time (%s) is up", limit), Planned: true}) }).Stop()
	}

	defer e.reportProgress()()
	e.stream = e.startStream(destination)
	var stopped error
	switch {
	case e.isAccepting:
	case e.script.Plain():
		stopped = e.runPlain()
	case e.Site.Remote != nil:
		stopped = e.spread()
	default:
		stopped = e.crawl()
	}
	if stopped == nil {
		stopped = e.closeChoices()
	}
	if news := e.news.take(); len(news) > 0 {
		stopped = cmp.Or(stopped, (<-e.submit(&store.Commit{Meta: news})).Err)
	}
	return cmp.Or(stopped, e.stream.finish())
}

// explainStop turns the faults that need no repair, only room or a reader, into a Stop.
func explainStop(cause error) error {
	var lowSpace *kv.LowSpaceError
	switch {
	case errors.As(cause, &lowSpace), errors.Is(cause, syscall.ENOSPC), errors.Is(cause, syscall.EDQUOT):
		if lowSpace == nil {
			return &Stop{Reason: "low disk space: " + cause.Error()}
		}
		return &Stop{Reason: cause.Error()}
	case output.IsClosedPipe(cause):
		return &Stop{Reason: "the output was closed", Quiet: true}
	}
	return cause
}

// IsResumable reports whether an error from Run, or a Summary's Stopped, goes away with time or disk space.
func IsResumable(err error) bool {
	var stop *Stop
	return errors.As(explainStop(err), &stop)
}
