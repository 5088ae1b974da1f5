package task

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"scrape/cache"
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// ErrDiverged says that a tab's earlier calls were answered without the browser, and that this one cannot be. The
// script's function is to be stopped, and run again after Tab.Restart.
var ErrDiverged = errors.New("the calls differ from the cached ones")

// Tab is one browse of a script. Each call is a request of its own, whose key stands for all the calls up to it, so
// calls are cached, journaled and recorded as fetches are. The first decides where the answers come from: the browser
// takes over only at the beginning.
type Tab struct {
	task          *Task
	opening       *fetch.Request
	loadsPictures bool
	// origin begins the chain of keys, and needsBrowser passes over the cache.
	origin       cache.Key
	needsBrowser bool
	pass
}

// pass is one run of the script's function.
type pass struct {
	live  *fetch.Tab
	chain cache.Key
	url   *weburl.URL
	// isUndoable says that an attempt is open, and traced how long the trace was before that.
	isUndoable bool
	traced     traceMark

	// actions are those that may have had an effect. last is the latest answer, and lastCall its call.
	actions   []browser.Action
	last      *fetch.Response
	lastCall  *Call
	rendering fetch.Rendering
	use       choice.Use
	// told is the effect that the task's history knows of.
	told string
}

// NewTab returns a tab for a request's URL and options. Its first call must be to open that, and End must follow.
func (t *Task) NewTab(opening *fetch.Request, loadsPictures bool) *Tab {
	t.beginStep()
	_ = t.settle()      // a fault has ended the task
	if t.batch != nil { // a crawl may begin in a tab
		t.batch.NoteStart(opening.URL, &t.pending)
	}
	key := fetch.TabCalls{}.Request(opening).Key()
	_, isPoll := t.repeats.count(key)
	tab := &Tab{task: t, opening: opening, loadsPictures: loadsPictures, origin: t.tabs.number(key), needsBrowser: isPoll}
	tab.begin()
	t.tabs.open = append(t.tabs.open, tab)
	return tab
}

func (b *Tab) begin() {
	b.pass = pass{live: &fetch.Tab{LoadsPictures: b.loadsPictures}, chain: b.origin, url: b.opening.URL, isUndoable: true, traced: b.task.trace.mark()}
	b.task.openAttempt(0)
}

// Restart undoes what the script has done since the tab began, and has the browser answer from now on.
func (b *Tab) Restart() {
	b.task.EndAttempt(false)
	b.task.trace.undoAfter(b.traced)
	b.needsBrowser = true
	b.begin()
}

// MayDiverge reports whether a call may still return ErrDiverged.
func (b *Tab) MayDiverge() bool { return b.isUndoable }

// URL returns where the last call has left its frame.
func (b *Tab) URL() *weburl.URL { return b.url }

// Do makes a call. saveTo is a download's. The error is ErrDiverged, or as for FetchAll.
func (b *Tab) Do(action browser.Action, saveTo string) (*Page, fetch.Rendering, error) {
	t := b.task
	t.beginStep()
	if err := cmp.Or(context.Cause(t.ctx), t.interruptIf(t.history.Settle())); err != nil {
		return nil, fetch.Rendering{}, err
	}
	call := b.newCall(action, saveTo)
	response, err := t.source.Fetch(call)()
	t.pending.Counts.Add(call.Counts)
	if b.isUndoable && b.live.IsLive() {
		b.keep()
	}
	defer t.journal.Flush(t)
	var rendering fetch.Rendering
	if err == nil {
		rendering = response.Rendering()
		if failure := rendering.Failure; failure != nil {
			err = &fetch.Error{Kind: failure.Kind, Cause: failure.Cause, URL: response.Final.String(), Retryable: failure.Kind != fetch.Limit}
		}
	}
	if err != nil {
		return nil, rendering, b.fail(call, action, err)
	}
	if rendering.Digest != "" {
		b.chain = fetch.Derive(b.chain, rendering.Digest)
	}
	b.last, b.lastCall, b.url = response, call, response.Final
	b.rendering = fetch.Rendering{HasFault: rendering.HasFault, HasEffect: rendering.HasEffect, HasLoggedIn: rendering.HasLoggedIn}
	if !action.IsReading() {
		b.actions = append(b.actions, action)
	}
	if action.IsReading() || len(rendering.Result) > 0 {
		b.use, t.hasRead = choice.Use{IsTouched: true, IsRead: true}, true
	}
	t.report.UsedCache = t.report.UsedCache || response.FromCache
	if b.live.IsLive() {
		err = t.interruptIf(t.history.KeepTabsCookies(response))
	}
	return t.give(&Page{Response: response, Depth: t.depth()}), rendering, err
}

func (b *Tab) newCall(action browser.Action, saveTo string) *Call {
	t := b.task
	if action.Verb == browser.Go {
		t.vouchFor(fetch.Get(weburl.FromSerialized(action.Text)))
	}
	request := fetch.TabCalls{After: b.chain[:], Actions: []browser.Action{action}}.Request(b.opening)
	b.chain, request.SaveTo = request.Key(), saveTo
	t.vouchFor(request)
	call := t.newCall(request)
	call.Tab, call.RequestKey, call.IsWithinPage = b.live, request.Key(), !action.Loads()
	call.Nth, _ = t.repeats.count(call.RequestKey)
	call.Bypass = call.Bypass || b.needsBrowser || b.live.IsLive() || (t.from != nil && t.from.IsSuspect)
	if action.Verb != browser.Open { // it is the page's requests that are tried again
		call.attempts = 1
	}
	// A call depends on what a plain request for the page would.
	plain := b.opening.At(b.opening.URL)
	call.prelude = t.history.Add(plain, false)
	request.After = plain.After
	t.factory.AddJudges(t.ctx, call.Call, t.depth(), nil)
	return call
}

// fail returns the error for the script.
func (b *Tab) fail(call *Call, action browser.Action, err error) error {
	report := &b.task.report
	failed, isFailure := errors.AsType[*fetch.Error](err)
	switch {
	case !isFailure:
		return b.task.interruptIf(err)
	case failed.Kind == fetch.Diverged:
		return ErrDiverged
	case failed.Kind == fetch.Offline:
		named := *failed
		named.Cause = action.String() + ": " + failed.Cause
		failed = &named
	}
	b.rendering.HasFault = false
	report.HasFailedFetch = report.HasFailedFetch || !call.IsBeyondLimit
	return failed
}

// keep ends the attempt, so that the script's effects are committed as usual.
func (b *Tab) keep() {
	b.isUndoable = false
	b.task.EndAttempt(true)
}

// Finish is the last call, for a function that has returned. It fails if a request of the page has, and no call has said so.
func (b *Tab) Finish() error {
	if b.rendering.HasFault {
		_, _, err := b.Do(browser.Action{Verb: browser.Settle}, "")
		return err
	}
	return b.task.interruptIf(b.live.GoOn())
}

// End frees the tab.
func (b *Tab) End() {
	t := b.task
	b.live.Close()
	t.tabs.open = slices.DeleteFunc(t.tabs.open, func(open *Tab) bool { return open == b })
	if b.isUndoable {
		b.keep()
	}
	if t.interruptIf(t.history.Settle()) == nil {
		_ = t.interruptIf(b.tellEffect(true)) // the task's context tells
	}
}

// tellEffect gives the settled history the calls so far as one request, if later ones may depend on them. At the end,
// that holds for any calls that have read nothing.
func (b *Tab) tellEffect(isAtEnd bool) error {
	if b.last == nil {
		return nil
	}
	t, isForEffect := b.task, isAtEnd && !b.use.IsRead
	if isForEffect || t.inLogin || isOpening(t.from) {
		if err := b.live.Share(isForEffect || t.inLogin); err != nil {
			return err
		}
	}
	cookies, effect := b.last.Cookies, strings.Join(b.last.Cookies.Echoed, ";")
	if b.rendering.HasEffect || b.rendering.HasLoggedIn || isForEffect {
		effect += " " + strings.Join(cookies.Set, ";")
	}
	if effect == b.told {
		return nil
	}
	b.told = effect
	whole := fetch.TabCalls{Actions: b.actions, TypesPassword: b.rendering.HasLoggedIn, IsForEffect: isForEffect}.Request(b.opening)
	whole.PublicOnly = b.lastCall.PublicOnly
	response := fetch.NewResponse(whole, &cache.Entry{Cookies: cookies}, b.last.FromCache)
	return cmp.Or(t.history.FollowTab(b.lastCall.prelude, response, &b.use, b.lastCall.IsReplayed), t.history.Settle())
}

// tabList is what a task knows of its tabs.
type tabList struct {
	open []*Tab
	// begun holds the key of each so far, and counts how often each occurs there.
	begun  []cache.Key
	counts map[cache.Key]int
}

// number returns a key of its own for the nth tab that begins alike.
func (l *tabList) number(key cache.Key) cache.Key {
	if l.counts == nil {
		l.counts = map[cache.Key]int{}
	}
	l.begun = append(l.begun, key)
	l.counts[key]++
	return fetch.Derive(key, strconv.Itoa(l.counts[key]))
}

func (l *tabList) undoAfter(count int) {
	for _, key := range l.begun[count:] {
		l.counts[key]--
	}
	l.begun = l.begun[:count]
}
