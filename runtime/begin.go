package runtime

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"scrape/cache/kv"
	"scrape/runtime/store"
)

// The kinds of fact that a run records.
const (
	sourceFacts   = "source"   // a file of the script: its hash
	scopeFacts    = "scope"    // a host that follow may go to
	answeredFacts = "answered" // a host that has answered
	hostPageFacts = "pages"    // a host: its pages so far
)

// SourceHash identifies the contents of a script's file.
func SourceHash(source []byte) string {
	sum := sha256.Sum256(source)
	return hex.EncodeToString(sum[:16])
}

// variant identifies the run's arguments.
func (o *Options) variant() string {
	var encoded kv.Encoder
	for _, name := range slices.Sorted(maps.Keys(o.Args)) {
		encoded.Text(name)
		encoded.Text(o.Args[name])
	}
	return string(encoded)
}

// isTrial reports whether the run is to leave state and any unfinished run alone.
func (o *Options) isTrial() bool { return o.Offline || o.Limit > 0 || o.Sample != nil }

// StartState reads the state that a run with these options starts from, for a script that is being loaded.
func (o *Options) StartState(key string) ([]byte, error) {
	if err := o.Site.Open(); err != nil {
		return nil, err
	}
	return o.Site.store.NextState(o.variant(), key, o.isTrial() || o.RetryFailed)
}

// begin starts, resumes or restarts the run, and says which.
func (e *engine) begin() (store.Run, error) {
	now := time.Now()
	info := store.Info{
		Started: now, AsOf: now, CacheRun: rand.Int64(), Plain: e.script.Plain(), Refresh: e.Refresh || e.Changed,
		Trial: e.isTrial(), Args: e.Args,
	}
	spec := store.RunSpec{Variant: e.variant(), Trial: e.isTrial(), Info: info, First: e.firstCommit()}
	last, err := e.Site.store.Last(spec.Variant)
	if err != nil {
		return nil, err
	}
	if last == nil {
		if e.RetryFailed {
			return nil, errors.New("--retry-failed: there is no earlier run of this script with these arguments")
		}
		return e.beginAnew(spec)
	}
	lastInfo, totals := last.Info(), last.Totals()
	unfinished := lastInfo.Finished.IsZero()
	edited, err := e.editedSince(last)
	carryOn := !spec.Trial && !e.Fresh && (e.RetryFailed || (unfinished && (edited == "" || e.Resume)))
	if err == nil && carryOn && lastInfo.Plain != info.Plain {
		err = errors.New("the script has gained or lost all its handlers, so its last run cannot be carried on; run it without --resume or --retry-failed")
	}
	if err == nil && carryOn && !info.Plain {
		return e.resume(last)
	}
	if err == nil && e.RetryFailed {
		err = last.Failures(func(failure store.Failure) { spec.First.Journal = forgetting(failure) })
	}
	last.Close()
	switch {
	case err != nil:
		return nil, err
	case carryOn:
		e.Log.Info("resuming the last run by replaying its recorded requests", "items", totals.Items)
		e.reprints = totals.Items > 0
		spec.Replay, spec.Info = true, lastInfo
		spec.Info.Finished = time.Time{}
	case unfinished && !e.Fresh && !e.Refresh:
		spec.Info.AsOf, spec.Info.CacheRun = lastInfo.AsOf, lastInfo.CacheRun
		if spec.Trial {
			return e.beginAnew(spec)
		}
		e.Log.Info(edited + " was edited: starting over on the unfinished run's responses (--resume carries on instead)")
	case unfinished && !spec.Trial:
		e.Log.Info("dropping the unfinished run and starting a new one")
	default:
		return e.beginAnew(spec)
	}
	return e.Site.store.Begin(spec)
}

func (e *engine) beginAnew(spec store.RunSpec) (store.Run, error) {
	switch {
	case e.Offline:
		e.Log.Info("starting a new run, offline")
	case e.Sample != nil:
		e.Log.Debug("starting a sample")
	case spec.Trial:
		e.Log.Info("starting a new run, as a trial", "limit", e.Limit)
	default:
		e.Log.Info("starting a new run")
	}
	return e.Site.store.Begin(spec)
}

func (e *engine) resume(run store.Run) (store.Run, error) {
	totals := run.Totals()
	e.reprints = totals.Items > 0
	var err error
	if e.RetryFailed {
		e.Log.Info("resuming the last run for its failed pages", "failed", totals.Failed, "queued", totals.Queued)
		err = run.Reopen()
	} else {
		e.Log.Info("resuming the unfinished run", "pages", totals.Pages, "queued", totals.Queued)
	}
	if err == nil { // the edited code is now the run's
		err = (<-run.Commit(&store.Commit{Facts: sourcesAsFacts(e.script.Sources())})).Err
	}
	if err != nil {
		run.Close()
		return nil, err
	}
	return run, nil
}

func (e *engine) firstCommit() *store.Commit {
	first := &store.Commit{Facts: sourcesAsFacts(e.script.Sources())}
	if !e.script.Plain() {
		first.Requeue = new((&job{}).entry(true, Breadth))
	}
	return first
}

// editedSince names a file of the script that differs from when run used it, or returns "".
func (e *engine) editedSince(run store.Run) (edited string, err error) {
	loaded := e.script.Sources()
	err = run.Facts(sourceFacts, func(path, hash string) {
		current, isLoaded := loaded[path]
		if !isLoaded {
			current = e.script.HashSource(path)
		}
		if current != hash && edited == "" {
			edited = path
		}
	})
	if edited == MainSource {
		edited = "the script"
	}
	return edited, err
}

// MainSource is the script's own path among its Sources, whatever its file is called.
const MainSource = "."

func sourcesAsFacts(sources map[string]string) (facts []store.Fact) {
	for path, hash := range sources {
		facts = append(facts, store.Fact{Kind: sourceFacts, Name: path, Value: hash})
	}
	return facts
}

// submit commits c, with the script's files if it has loaded more of them, and any news of its selectors.
func (e *engine) submit(c *store.Commit) <-chan store.Receipt {
	if e.lease != nil {
		e.chooseLanes(c.Visits)
	}
	e.submitting.Lock()
	defer e.submitting.Unlock()
	if sources := e.script.Sources(); len(sources) > e.sourcesRecorded {
		c.Facts, e.sourcesRecorded = append(c.Facts, sourcesAsFacts(sources)...), len(sources)
	}
	c.Facts = append(c.Facts, e.selectors.takeNews()...)
	if e.settings.Key != nil {
		e.addKeys(c)
	}
	if e.Sample != nil {
		c.Visits = e.sampler.choose(e.Sample, c.Visits)
	}
	return e.run.Commit(c)
}
