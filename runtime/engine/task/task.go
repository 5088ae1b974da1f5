// Package task runs one call of a script as a transaction. What the script emits, queues and sets is buffered in a
// Task, and all that it learns from outside comes through the task's Source. The package also runs the site's login.
package task

import (
	"context"
	"errors"
	"time"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// Task is a script's view of the engine while one of its functions runs. What it emits, queues and sets is
// buffered, and committed when it returns; a plain script's is committed as it goes.
//
// When the task cannot go on, its Context ends and its methods return errors that are no fault of the script,
// which must then return without catching them. A Task is for use by one goroutine.
type Task struct {
	factory *Factory
	source  Source
	turn    Turn
	journal Journal

	// from is the queued page that the task is for, and page its response. Either may be nil.
	from *frontier.QueuedPage
	page *Page

	ctx    context.Context
	cancel context.CancelCauseFunc

	pending store.Commit
	state   stateChanges
	// batch is nil where the task can queue nothing.
	batch   *frontier.Batch
	history *choice.History
	// attempts are the open ones of retry loops, the innermost last.
	attempts []attemptMark
	repeats  repeatCounter
	tabs     tabList
	trace    *Trace
	report   Report
	readings readings

	// ended is as in Spec.
	ended store.View
	// lastRead is the item that finish has last been given.
	lastRead []byte
	inLogin  bool
	// hasRead says that the script may have text from a page by now, so that a host it asks for may not be its own.
	hasRead bool
}

// Report is what a task has done besides the effects that it commits.
type Report struct {
	// HasQueued and HasFailedFetch tell whether its items, and the pages behind it, are all there are.
	HasQueued, HasFailedFetch bool
	// UsedCache says that one of the script's own requests was answered by the cache.
	UsedCache bool
	// Links identifies all the pages that it has asked for, where their importance counts.
	Links []uint64
	// Trace is nil unless the run is observed.
	Trace *Trace
}

// Context ends when the task must stop.
func (t *Task) Context() context.Context { return t.ctx }

// Interrupt ends the task for a cause that is not the script's, and returns that cause.
func (t *Task) Interrupt(cause error) error {
	t.cancel(cause)
	return cause
}

// interruptIf is Interrupt for an error that may be nil, or one that the script is to see.
func (t *Task) interruptIf(err error) error {
	if err == nil || isScriptsFault(err) {
		return err
	}
	return t.Interrupt(err)
}

// Close ends the task and frees the state's lock. Its commit must have been written, or given up.
func (t *Task) Close() {
	t.cancel(nil)
	for _, tab := range t.tabs.open {
		tab.live.Close()
	}
	if t.state.unlock != nil {
		t.state.unlock()
	}
}

// Base returns the URL against which the task's relative URLs resolve, or nil.
func (t *Task) Base() *weburl.URL {
	switch {
	case t.page != nil:
		return t.page.Final
	case t.from != nil && t.from.Request != nil:
		return t.from.URL
	}
	return nil
}

// Handler returns the name of the handler that the task's page is for, or "".
func (t *Task) Handler() string {
	if t.from == nil {
		return ""
	}
	return t.from.Handler
}

// InLogin reports whether the task is the login hook's, which may only fetch.
func (t *Task) InLogin() bool { return t.inLogin }

// Pending returns the commit that the task is building, to which whoever runs it may add.
func (t *Task) Pending() *store.Commit { return &t.pending }

// TakePending returns the buffered effects as a commit, and starts an empty one.
func (t *Task) TakePending() *store.Commit {
	c := t.pending
	c.State = t.state.take()
	c.Events = t.readings.take(c.Items, c.Events)
	t.trace.addItems(c.Items)
	t.pending = store.Commit{}
	return &c
}

// Buffered returns about how much memory the task's effects take until they are committed.
func (t *Task) Buffered() (size int64) {
	const perVisit, perChange = 256, 64
	size = int64(cap(t.pending.Events))
	for _, item := range t.pending.Items {
		size += int64(cap(item) + perChange)
	}
	for i := range t.pending.Visits {
		size += int64(cap(t.pending.Visits[i].Entry.Payload) + perVisit)
	}
	for _, change := range t.state.log {
		size += int64(len(change.key) + len(change.previous) + perChange)
	}
	for _, value := range t.state.values {
		size += int64(len(value) + perChange)
	}
	return size
}

// Report returns what the task has done so far.
func (t *Task) Report() Report {
	report := t.report
	report.Trace = t.trace
	if t.batch != nil {
		report.Links = t.batch.Links()
	}
	return report
}

// Emit adds an item, in the form that output.Item returns. It fails if the item lacks its dataset's key.
func (t *Task) Emit(item []byte) error {
	fields := t.factory.Settings.Datasets[output.DatasetOf(item)].Key
	key, err := output.Key(fields, item)
	if err != nil {
		return err
	}
	if fields != nil && t.lastRead != nil {
		if read, _ := output.Key(fields, t.lastRead); read == key { // one that lacks the fields has the zero key
			return errors.New("the run has an item with this key, and would drop this one; emit it to a dataset of its own")
		}
	}
	t.pending.Items = append(t.pending.Items, item)
	t.readings.isEmitting = true
	t.journal.Flush(t)
	t.readings.isEmitting = false
	return nil
}

// Sleep waits, unless the run skips waits. A request that the task repeats afterwards is a poll, and goes to the network.
func (t *Task) Sleep(length time.Duration) error {
	t.repeats.sleeps++
	t.recordReadings()
	return t.interruptIf(t.source.Pause(Pause{Length: length, Reason: "sleep"}))
}

// Breaker returns the run's breaker of that name.
func (t *Task) Breaker(name string) (polite.Circuit, error) {
	breaker, err := t.source.Breaker(name)
	return breaker, t.interruptIf(err)
}

// BeforeEffect comes before the script changes a file that it has read, or runs a command. What it has emitted is
// stored first, since it may be about to note that as done. isFirstWrite says that the script is about to write one of its
// inputs for the first time.
func (t *Task) BeforeEffect(isFirstWrite bool) error {
	return t.interruptIf(t.source.BeforeEffect(isFirstWrite))
}

// NoteSelector records that a selector has been tried, whatever becomes of the task. One report of a use's miss
// and one of its match are enough.
func (t *Task) NoteSelector(use health.SelectorUse, matched bool) {
	t.factory.Selectors.Note(use, matched)
}

// NoteValues records what a selector has found on one page, so that learn --repair can look for it after a redesign.
func (t *Task) NoteValues(record health.SelectorRecord) {
	record.Handler = t.Handler()
	t.factory.Selectors.NoteValues(record)
}
