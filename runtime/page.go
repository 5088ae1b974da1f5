package runtime

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
)

// queuedPatience is the longest that a queued page waits at a paused host before it goes back to the frontier.
const queuedPatience = time.Second

// fetchAndHandle makes one attempt at a queued page.
func (w *worker) fetchAndHandle() {
	j := w.job
	if w.lane.Cached {
		w.takeProcessor()
	}
	call := &fetch.Call{
		Request: j.Request, Waiting: w.stopping, Patience: queuedPatience,
		CacheOnly: w.lane.Cached, RefetchErrors: j.retried, Alias: true, Bypass: j.isSuspect,
		BeforeWaiting: func(host string) {
			if host != w.lane.Host {
				w.stepAside()
			}
		},
	}
	if j.Sitemap == nil {
		w.addHooks(w.aborting, call, j.Depth, j.Data)
	} else if j.Render != nil { // that is for its pages
		call.Request = j.At(j.URL)
		call.Render, call.KeyURL = nil, j.KeyURL
	}
	if j.Followed {
		call.InScope = w.scope.contains
	}
	if j.mayBeMedia {
		call.MediaKind = trap.MediaKind(j.URL)
	}
	needs := prelude{domain: fetch.CookieDomain(j.URL.Host)}
	needs.choices, w.step = w.inheritance[needs.domain], newStep(j.Request)
	if j.isStart { // it may turn out to be a choice
		needs.own = w.step
	}
	response, err := w.attempt(w.aborting, call, needs)
	var failed *fetch.Error
	var inScript *ScriptError
	var deferral *polite.Deferral
	switch {
	case err == nil:
		w.answered = !response.FromCache
		w.handle(response)
	case errors.Is(err, fetch.ErrMiss):
		w.requeue(false, time.Time{}, store.Counts{})
	case errors.Is(err, fetch.ErrOutOfScope):
		w.skip(skipOffSite)
	case errors.Is(err, fetch.ErrMedia):
		w.skip(trap.Media)
	case errors.As(err, &deferral):
		w.requeue(false, deferral.Until, store.Counts{})
	case errors.As(err, &inScript):
		w.report(err, "blocked or logged_out, for "+j.URL.String())
		w.fail(err, store.Counts{})
	case errors.As(err, &failed):
		w.afterFailure(failed)
	default:
		w.stop(err)
	}
}

// addHooks gives a call the script's hooks that judge a response.
func (e *engine) addHooks(ctx context.Context, call *fetch.Call, depth int, data []byte) {
	judge := func(hook func(context.Context, *Page) (bool, error)) func(*fetch.Response) (bool, error) {
		return func(response *fetch.Response) (bool, error) {
			return hook(ctx, &Page{Response: response, Depth: depth, Data: data})
		}
	}
	if e.settings.HasBlocked {
		call.Blocked = judge(e.script.Blocked)
	}
	if e.settings.HasLoggedOut {
		call.LoggedOut = judge(e.script.LoggedOut)
	}
}

func (w *worker) skip(reason string) {
	w.Log.Debug("skipped", "url", w.job.URL.String(), "reason", reason)
	c := &store.Commit{}
	c.Counts.Skip(reason, 1)
	if w.noteSkip(reason, w.job.URL.String()); reason == skipRobots {
		if err := w.noteRefusal(c, w.job); err != nil {
			w.stop(err)
			return
		}
	}
	w.commit(c)
}

// afterFailure skips, retries, holds or fails a page whose attempt failed.
func (w *worker) afterFailure(failed *fetch.Error) {
	j, policy := w.job, w.fetcher.Policy(w.job.Request)
	breaker := w.Gates.For(failed.Host).Breaker.State()
	ownHost := failed.Host == w.lane.Host && !w.lane.Cached
	hold := &heldPage{entry: w.entry, job: j, err: failed, successes: breaker.Successes}
	switch err := w.noteAbsence(j, failed); {
	case err != nil:
		w.stop(err)
	case failed.Kind == fetch.Robots && !j.isStart:
		w.skip(skipRobots)
	case failed.SpendsNoAttempt() && breaker.Waits(w.settings.Breaker) && ownHost:
		hold.benched, w.held = true, hold
	case failed.SpendsNoAttempt() && breaker.Waits(w.settings.Breaker):
		w.requeue(false, breaker.ProbeAt, store.Counts{})
	case !failed.Retryable || (failed.Probe && w.settings.Breaker.Wait):
		w.fail(failed, countsOf(failed.Response))
	case failed.Advanced && policy.Attempts > 1:
		w.requeue(false, time.Time{}, store.Counts{Retries: 1})
	case j.attempts+1 < policy.Attempts:
		j.attempts++
		wait := policy.Delay(j.attempts)
		w.logRetry(failed, j.attempts, policy.Attempts, wait)
		w.waits.note(polite.Wait{Host: failed.Host, Until: time.Now().Add(wait), Reason: "retry after " + failed.Cause})
		w.requeue(false, time.Now().Add(wait), store.Counts{Retries: 1})
	case ownHost && w.settings.Breaker.Wait && w.settings.Breaker.GiveUp > 0 && j.reprieves < maxReprieves:
		w.held = hold
	default:
		w.fail(failed, store.Counts{})
	}
}

func (e *engine) logRetry(err error, attempt, attempts int, wait time.Duration) {
	e.Log.Warn(fmt.Sprintf("%v; attempt %d of %d failed, retrying in %s", err, attempt, attempts, wait.Round(time.Millisecond)))
}

// countsOf returns what a response, which may be nil, adds to the cache figures.
func countsOf(response *fetch.Response) store.Counts {
	if response == nil || !response.FromCache {
		return store.Counts{}
	}
	return store.Counts{Cached: 1, OldestCached: response.FetchedAt}
}

// handle runs the page's handler, unless another link has led to the same page.
func (w *worker) handle(response *fetch.Response) {
	j := w.job
	var facts []store.RunMeta
	if j.isStart {
		facts = append(facts, w.scope.extend(response.Final))
	}
	if j.Sitemap != nil {
		w.readSitemap(response, facts)
		return
	}
	var claim *store.Fingerprint
	var first store.Commit
	if j.Method == http.MethodGet && j.SaveTo == "" && !w.linksOnly {
		var err error
		if claim, err = w.claim(response, &first); err != nil {
			w.stop(err)
			return
		} else if claim == nil && !w.linksOnly {
			w.skip(skipDuplicate)
			return
		}
	}
	j.isMissing, j.isGone = false, false
	usedCache := response.FromCache
	page, counts := &Page{Response: response, Depth: j.Depth, Data: j.Data}, countsOf(response)
	committed, err := w.runTask(page, func(t *Task) error {
		t.pending.Claim, t.pending.IfClaimed, t.pending.Meta = claim, skipDuplicate, facts
		t.pending.Counts, t.pending.Journal = counts, first.Journal
		t.pending.Counts.Pages = 1
		defer func() { counts.Retries, usedCache = t.pending.Counts.Retries, usedCache || t.usedCache }()
		return w.script.Handle(t, j.Handler, page)
	})
	if claim != nil && !committed {
		w.run.Unclaim(*claim)
	}
	if err != nil && j.retried && usedCache && !j.isSuspect && !w.Offline {
		w.Log.Debug("the handler has raised again on the cached page, which is fetched anew", "url", j.URL.String())
		j.isSuspect = true
		w.requeue(false, time.Time{}, store.Counts{})
	} else if err != nil {
		w.report(err, "on."+j.Handler+", for "+response.Final.String())
		w.fail(err, counts)
	}
}

// runStart queues the start URLs, or runs the script's start function.
func (w *worker) runStart() {
	if _, err := w.runTask(nil, w.script.Start); err != nil {
		w.report(err, "start")
		w.commit(&store.Commit{Failure: &store.Failure{Cause: causeOf(err), Retry: w.job.entry(true, Breadth)}})
	}
}

// runTask runs a function of the script as a transaction. It returns the script's error, if it raised one;
// a task that was interrupted leaves its entry queued.
func (w *worker) runTask(page *Page, function func(*Task) error) (committed bool, raised error) {
	w.takeProcessor()
	t := w.newTask(w, page)
	defer t.close()
	raised = function(t)
	if stop := (*Stop)(nil); errors.As(raised, &stop) {
		t.cancel(stop)
	} else if raised == nil {
		_ = t.bequeathLate() // a fault has ended the task
	}
	var deferral *polite.Deferral
	switch interruption := context.Cause(t.ctx); {
	case errors.As(interruption, &deferral):
		w.Log.Debug("a handler is put off", "reason", deferral.Error())
		w.requeue(true, deferral.Until, store.Counts{})
	case interruption != nil:
		w.stop(interruption)
	case raised != nil:
		return false, raised
	default:
		if w.job.Sitemap == nil {
			w.trace = t.trace
		}
		w.noteFate(&t.pending, w.job, t, w.hasFailed)
		if t.hasFailedFetch.Load() || (w.hasFailed && t.pending.Failure == nil) {
			w.news.noteOnce(absorbedFacts, "", func() string { return "" })
		}
		c := t.takePending()
		if w.links, w.hasLinks = t.links, !w.hasFailed; w.linksOnly && !w.hasFailed {
			c = &store.Commit{Visits: c.Visits, Journal: c.Journal, Meta: c.Meta}
		}
		w.commit(c)
		return true, nil
	}
	return false, nil
}

// fail records that the page has failed for good, unless the script's failed hook handles that.
func (w *worker) fail(cause error, counts store.Counts) {
	j := w.job
	counts.Pages, w.hasFailed = 1, true
	var inScript *ScriptError
	var inFetch *fetch.Error
	fromScript := errors.As(cause, &inScript)
	if fromScript {
		inFetch = inScript.Fetch
	} else {
		errors.As(cause, &inFetch)
	}
	w.trace = w.newTrace(&j.Visit, nil)
	if w.trace != nil {
		w.trace.Err = cause
	}
	retry := *j
	retry.attempts, retry.reprieves, retry.retried, retry.isSuspect = 0, 0, true, false
	record := func(c *store.Commit) {
		if !fromScript {
			w.report(cause, "")
		}
		if inFetch != nil && inFetch.Kind == fetch.Offline {
			c.Counts.Misses++
		}
		c.Failure = &store.Failure{URL: secret.Mask(j.URL.String()), Cause: causeOf(cause), Retry: retry.entry(true, w.settings.Order)}
	}
	if w.settings.HasFailed {
		_, err := w.runTask(nil, func(t *Task) error {
			t.pending.Counts = counts
			handled, err := w.script.Failed(t, &j.Visit, cause)
			if err != nil || handled || t.ctx.Err() != nil {
				return err
			}
			if j.hookRan { // its items are in the output already
				t.pending.Items = nil
			}
			retry.hookRan = true
			record(&t.pending)
			return nil
		})
		if err == nil {
			return
		}
		w.report(err, "failed, for "+j.URL.String())
	}
	c := &store.Commit{Counts: counts}
	record(c)
	w.noteFate(c, j, nil, true)
	w.commit(c)
}
