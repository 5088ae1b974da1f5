package crawl

import (
	"context"
	"errors"
	"net/http"
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/task"
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// handle runs the page's handler, unless another link has led to the same page.
func (r *pageRun) handle(response *fetch.Response, prelude choice.Prelude) {
	// first holds what is to be committed with the page besides the handler's effects.
	page, first := r.page, store.Commit{Counts: task.CountsOf(response)}
	if page.IsStart {
		first.Meta = append(first.Meta, r.tasks.Frontier.Scope.Extend(response.Final))
	}
	if page.Sitemap != nil {
		r.readSitemap(response, first)
		return
	}
	if page.Method == http.MethodGet && page.SaveTo == "" && !r.depths.isLinksOnly {
		if err := r.claim(response, &first); err != nil {
			r.stop(err)
			return
		} else if first.Claim == nil && !r.depths.isLinksOnly {
			r.skip(frontier.SkipDuplicate)
			return
		}
	}
	page.IsMissing, page.IsGone, first.Counts.Pages = false, false, 1
	given, counts, usedCache := &task.Page{Response: response, Depth: page.Depth, Data: page.Data}, first.Counts, response.FromCache
	isCommitted, raised := r.runTask(task.Spec{Page: given, Prelude: prelude}, func(t *task.Task) error {
		*t.Pending() = first
		err := r.crawler.Script.Handle(t, page.Handler, given)
		counts.Retries, usedCache = t.Pending().Counts.Retries, usedCache || t.Report().UsedCache
		return err
	})
	if first.Claim != nil && !isCommitted {
		r.crawler.Queue.Unclaim(*first.Claim)
	}
	switch {
	case raised == nil:
	case page.IsRetried && usedCache && !page.IsSuspect && !r.tasks.Fetcher.Offline:
		r.tasks.Log.Debug("the handler has raised again on the cached page, which is fetched anew", "url", page.URL.String())
		page.IsSuspect = true
		r.requeue(false, time.Time{}, store.Counts{})
	default:
		r.tasks.Problems.Report(raised, "on."+page.Handler+", for "+response.Final.String())
		r.fail(raised, counts)
	}
}

// claim reserves the page that the redirects have led to, and sets c's Claim unless another link has led there.
func (r *pageRun) claim(response *fetch.Response, c *store.Commit) error {
	ids, err := r.tasks.Frontier.ClaimIDs(r.page, response.Final, c)
	if err != nil {
		return err
	}
	if goesOn, err := r.reach(ids[0]); err != nil || (!goesOn && len(ids) == 1) || r.depths.isLinksOnly {
		return err
	}
	for _, id := range ids {
		if isClaimed, err := r.crawler.Queue.Claim(id); err != nil {
			return err
		} else if isClaimed {
			c.Claim, c.IfClaimed = &id, frontier.SkipDuplicate
			break
		}
	}
	return nil
}

// runStart queues the start URLs, or runs the script's start function.
func (r *pageRun) runStart() {
	if _, raised := r.runTask(task.Spec{}, r.crawler.Script.Start); raised != nil {
		r.tasks.Problems.Report(raised, "start")
		r.commit(&store.Commit{Failure: &store.Failure{Cause: task.CauseOf(raised), Retry: frontier.StartEntry()}})
	}
}

// runTask runs a function of the script as a transaction, and commits it. If the script raises, nothing is committed
// and the caller is to deal with that. A task that is interrupted leaves its entry queued.
func (r *pageRun) runTask(spec task.Spec, function func(*task.Task) error) (isCommitted bool, raised error) {
	r.turn.takeProcessor()
	spec.From, spec.Inherited, spec.Turn = r.page, r.inherited, r.turn
	t := r.tasks.New(spec)
	defer t.Close()
	raised = function(t)
	if stop, ok := errors.AsType[*task.Stop](raised); ok {
		_ = t.Interrupt(stop)
	} else if raised == nil {
		t.PassOnLateChoices()
	}
	var deferral *polite.Deferral
	switch interruption := context.Cause(t.Context()); {
	case errors.As(interruption, &deferral):
		r.tasks.Log.Debug("a handler is put off", "reason", deferral.Error())
		r.requeue(true, deferral.Until, store.Counts{})
	case interruption != nil:
		r.stop(interruption)
	case raised != nil:
		r.undone = append(r.undone, t.UndoneEvents()...)
		return false, raised
	default:
		r.commitTask(t)
		return true, nil
	}
	return false, nil
}

func (r *pageRun) commitTask(t *task.Task) {
	c, hasFailed := t.TakePending(), r.failure != nil
	report := t.Report()
	if r.page.Sitemap != nil { // it is no page of the script's, and has a trace only if it has failed
		report.Trace = r.report.Trace
	}
	r.report = report
	r.crawler.Outcomes.Note(c, r.page, frontier.Result{HasFailed: hasFailed, HasFailedFetch: r.report.HasFailedFetch, HasQueued: r.report.HasQueued})
	if r.report.HasFailedFetch || (hasFailed && c.Failure == nil) {
		r.tasks.Frontier.Pending.AddOnce(health.AbsorbedMeta, "", func() string { return "" })
	}
	r.depths.hasQueuedLinks = !hasFailed
	if r.depths.isLinksOnly && !hasFailed {
		c = &store.Commit{Visits: c.Visits, Journal: c.Journal, Meta: c.Meta, Events: pagelog.WithoutReadings(c.Events)}
	} else if hasFailed && c.Failure == nil {
		c.Events = r.page.Event(pagelog.Absorbed, task.CauseOf(r.failure)).Append(c.Events)
	} else if !hasFailed && r.page.Request != nil {
		c.Events = r.page.Event(pagelog.Handled, "").Append(c.Events)
	}
	r.commit(c)
}
