package crawl

import (
	"cmp"
	"errors"
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
)

// afterFailure skips, retries, holds or fails a page whose attempt failed.
func (r *pageRun) afterFailure(failed *fetch.Error) {
	page, fetcher := r.page, r.tasks.Fetcher
	if err := r.crawler.Outcomes.MarkAbsence(page, failed); err != nil {
		r.stop(err)
		return
	} else if failed.Kind == fetch.Robots && !page.IsStart {
		r.skip(frontier.SkipRobots)
		return
	}
	policy, breaker := fetcher.Policy(page.Request), fetcher.Gates.For(failed.Host).Breaker.State()
	// Only the scheduler of the host that has failed can hold a page.
	held, mayHold := &heldPage{entry: r.entry, page: page, failure: failed, successes: breaker.Successes}, failed.Host == r.lane.Host && !r.lane.Cached
	switch fetcher.Decide(failed, page.Attempts+1, policy.Attempts) {
	case fetch.Fail:
		r.fail(failed, task.CountsOf(failed.Response))
	case fetch.AwaitBreaker:
		if mayHold {
			held.isParked, r.result.held = true, held
		} else {
			r.requeue(false, breaker.ProbeAt, store.Counts{})
		}
	case fetch.Continue:
		r.requeue(false, time.Time{}, store.Counts{Retries: 1})
	case fetch.RetryLater:
		page.Attempts++
		wait := policy.Delay(page.Attempts)
		r.tasks.Log.Warn(fetch.FailedAttempt{Err: failed, Number: page.Attempts, Of: policy.Attempts}.Describe(wait))
		r.tasks.Waits.Note(polite.Wait{Host: failed.Host, Until: time.Now().Add(wait), Reason: "retry after " + failed.Cause})
		r.requeue(false, time.Now().Add(wait), store.Counts{Retries: 1})
	case fetch.Exhausted:
		if mayHold && fetcher.Breaker.Wait && fetcher.Breaker.GiveUp > 0 && page.ExtraRounds < maxExtraRounds {
			r.result.held = held
		} else {
			r.fail(failed, store.Counts{})
		}
	}
}

// fail records that the page has failed for good, unless the script's failed hook deals with that.
func (r *pageRun) fail(cause error, counts store.Counts) {
	r.failure, counts.Pages = cause, 1
	r.report.Trace = r.tasks.NewTrace(r.page, nil).End(cause)
	if hook := r.tasks.Hooks.Failed; hook != nil {
		_, raised := r.runTask(task.Spec{}, func(t *task.Task) error {
			pending := t.Pending()
			pending.Counts = counts
			isHandled, err := hook(t, &r.page.Visit, cause)
			if err != nil || isHandled || t.Context().Err() != nil {
				return err
			}
			if r.page.HookHasRun { // its items are in the output already
				pending.Items = nil
			}
			r.addFailure(pending, true)
			return nil
		})
		if raised == nil {
			return
		}
		r.tasks.Problems.Report(raised, "failed, for "+r.page.URL.String())
	}
	c := &store.Commit{Counts: counts}
	r.addFailure(c, r.page.HookHasRun)
	r.crawler.Outcomes.Note(c, r.page, frontier.Result{HasFailed: true})
	r.commit(c)
}

// addFailure puts the page's failure into a commit, with the entry that --retry-failed would queue.
func (r *pageRun) addFailure(c *store.Commit, hookHasRun bool) {
	var inScript *task.ScriptError
	var inFetch *fetch.Error
	if errors.As(r.failure, &inScript) { // it has been logged, with its place
		inFetch = inScript.Fetch
	} else {
		errors.As(r.failure, &inFetch)
		r.tasks.Problems.Report(r.failure, "")
	}
	if inFetch != nil && inFetch.Kind == fetch.Offline {
		c.Counts.Misses++
	}
	retry := *r.page
	retry.Attempts, retry.ExtraRounds, retry.IsRetried, retry.IsSuspect = 0, 0, true, false
	retry.HookHasRun, retry.HasRaised = hookHasRun, inScript != nil
	c.Failure = &store.Failure{URL: secret.Mask(r.page.URL.String()), Cause: task.CauseOf(r.failure), Retry: retry.Entry(true, r.tasks.Settings.Order)}
	c.Journal = append(c.Journal, r.responseRecord(c.Failure.URL, inFetch))
	reason := c.Failure.Cause
	if inScript != nil { // its cause leaves out the URLs
		reason = inScript.Message
	}
	c.Events = r.page.Event(pagelog.Failed, reason).Append(c.Events)
}

// responseRecord keeps what the failing request got: the page's own, or one that its handler made. failed may be nil.
func (r *pageRun) responseRecord(url string, failed *fetch.Error) store.Record {
	got := r.response
	if failed != nil {
		got = cmp.Or(failed.Response, got)
	}
	if got == nil {
		return inspect.ResponseRecord(url, nil)
	} else if got.Request.Key() == r.page.Key() && r.tasks.Fetcher.HasStored(got) {
		return inspect.CachedResponseRecord(url)
	}
	return inspect.ResponseRecord(url, got.Entry)
}
