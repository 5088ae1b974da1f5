package task

import (
	"cmp"
	"errors"

	"scrape/runtime/engine/health"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/fetch"
)

// readings follows what a task makes of its pages, for the run's events.
type readings struct {
	// own is that of a handler's page, which all its items count for. Without one they count for the latest that the
	// script has looked at. Either may be nil.
	own, latest *reading
	// changed are yet to be recorded.
	changed []*reading
	// isEmitting puts that off, so that a plain script does not record a page again for each item.
	isEmitting bool
}

type reading struct {
	*pagelog.Reading
	url       string
	isChanged bool
}

// of returns a page's reading.
func (r *readings) of(page *Page) *reading {
	if page.reading == nil {
		page.reading = &reading{Reading: pagelog.NewReading(), url: page.Request.Address().String()}
		if page.Request.Method == fetch.BrowseMethod { // a click may have led there
			page.reading.url = page.Final.String()
		}
	}
	return page.reading
}

// change returns a reading that is about to change.
func (r *readings) change(one *reading) *reading {
	if !one.isChanged {
		one.isChanged, r.changed = true, append(r.changed, one)
	}
	return one
}

// take counts the items that are to be committed, and adds what has changed to events.
func (r *readings) take(items [][]byte, events []byte) []byte {
	if one := cmp.Or(r.own, r.latest); one != nil && len(items) > 0 {
		r.change(one).AddItems(items)
	}
	if r.isEmitting {
		return events
	}
	for _, one := range r.changed {
		one.isChanged, events = false, pagelog.Event{Kind: pagelog.Read, URL: one.url, Reading: one.Reading}.Append(events)
	}
	r.changed = r.changed[:0]
	return events
}

// recordReadings comes before a wait, in which a plain script may be killed or asked about.
func (t *Task) recordReadings() {
	if len(t.readings.changed) > 0 {
		t.journal.Flush(t)
	}
}

// NoteTry counts a use of a selector on the page.
func (p *Page) NoteTry(use health.SelectorUse, matched bool) {
	if t := p.reader; t != nil {
		t.readings.latest = t.readings.of(p)
		t.readings.change(p.reading).AddTry(use, matched)
	}
}

// UndoneEvents returns the events of a task that has raised, and is not to be committed.
func (t *Task) UndoneEvents() []byte { return pagelog.Undo(t.readings.take(nil, t.pending.Events)) }

// NoteRaise records the error that ends a plain script for the page that it has looked at last, unless it is a request's.
func (t *Task) NoteRaise(raised error) {
	inScript, _ := errors.AsType[*ScriptError](raised)
	if latest := t.readings.latest; latest != nil && inScript != nil && inScript.Fetch == nil {
		t.pending.Events = pagelog.Event{Kind: pagelog.Failed, URL: latest.url, Reason: raised.Error()}.Append(t.pending.Events)
	}
}

// asker names the script's function that the task is for, or is "".
func (t *Task) asker() string {
	switch {
	case t.ended != nil:
		return "finish"
	case t.from == nil:
		return ""
	case t.from.Request == nil:
		return "start"
	case t.page == nil:
		return "failed"
	}
	return "on." + t.from.Handler
}
