// Package plain runs a script that has no handlers. It is one long task, and a Lua stack cannot be saved. So all that
// the script learns goes into a journal, and a resume replays it from the top on the recorded answers.
package plain

import (
	"cmp"
	"context"
	"errors"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// Driver runs a plain script once.
type Driver struct {
	Script   script.Script
	Tasks    *task.Factory
	Run      store.View
	Outcomes frontier.Outcomes
	// IsResumable is false for a trial, which needs no journal.
	IsResumable bool
	// HasRoom reports whether the page limits allow a request after so many.
	HasRoom func(request *fetch.Request, pages int) bool
	// Suspect is the journal key of a request to make anew, because the script has raised on its response, or nil.
	Suspect []byte
	// OnItems is called when items may have been committed.
	OnItems func()
}

// Drive runs the script to its end, and returns nil or what stopped it. isCut says that a page limit has ended it.
func (d *Driver) Drive() (isCut bool, err error) {
	j, err := newJournal(d)
	if err != nil {
		return false, err
	}
	t := d.Tasks.New(task.Spec{Journal: j})
	defer t.Close()
	written := make(chan error)
	go func() { written <- j.awaitReceipts(t) }()

	raised := d.Script.Start(t)
	stopped, pending := context.Cause(t.Context()), t.Pending()
	var deferral *polite.Deferral
	switch {
	case errors.Is(stopped, task.ErrPageLimit):
		d.Tasks.Log.Info("the page limit is reached", "pages", j.pages)
		isCut, raised, stopped = true, stopped, nil
	case errors.As(stopped, &deferral):
		stopped = task.BeyondMaxWait(deferral.Error())
	case stopped == nil && raised != nil:
		d.Tasks.Problems.Report(raised, "")
		pending.Failure = &store.Failure{Cause: task.CauseOf(raised), Retry: store.Entry{Payload: j.failedStep}}
		t.NoteRaise(raised)
		pending.Journal = append(pending.Journal, store.Record{Key: []byte{store.LastRecord}, Value: j.lastRequest})
	}
	report := t.Report()
	d.Outcomes.Note(pending, nil, frontier.Result{HasFailedFetch: report.HasFailedFetch})
	if report.HasFailedFetch {
		pending.Meta = append(pending.Meta, store.RunMeta{Kind: health.AbsorbedMeta})
	}
	j.Flush(t)
	if stopped == nil {
		stopped = j.carrier.catchUp()
	}
	d.Tasks.Observe(report.Trace.End(raised))
	close(j.receipts)
	writeErr := <-written
	return isCut, cmp.Or(stopped, writeErr)
}
