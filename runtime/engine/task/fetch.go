package task

import (
	"cmp"
	"context"
	"sync"

	"scrape/cache"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// sideBySide bounds the fetches of one FetchAll that are under way at once.
const sideBySide = 256

// repeatCounter numbers a task's identical requests, and tells a poll: one that is repeated after a sleep.
type repeatCounter struct {
	sleeps int
	// requests holds how often each has been made, and the count of sleeps at the last time.
	requests map[cache.Key]struct{ count, sleeps int }
}

func (r *repeatCounter) count(key cache.Key) (nth int, isPoll bool) {
	if r.requests == nil {
		r.requests = map[cache.Key]struct{ count, sleeps int }{}
	}
	made := r.requests[key]
	isPoll = made.count > 0 && made.sleeps < r.sleeps
	made.count, made.sleeps = made.count+1, r.sleeps
	r.requests[key] = made
	return made.count, isPoll
}

// vouchFor makes a request's host the script's own if nothing but the script can have named it, and keeps the request
// from private addresses once a public page has been read.
func (t *Task) vouchFor(request *fetch.Request) {
	own := t.factory.Own
	if !t.hasRead && (t.from == nil || t.from.Request == nil) {
		own.AddOrigin(request.URL)
	}
	request.PublicOnly = request.PublicOnly || own.HasReadPublic()
}

func (t *Task) newCall(request *fetch.Request) *Call {
	f := t.factory
	call := &Call{InLoop: t.inLoop(), attempts: f.Settings.Policy(request).Attempts, Call: &fetch.Call{
		Request: request, Waiting: f.Shutdown.Stopping, Patience: f.Settings.Retry.MaxWait, Bypass: t.isRetrying(),
		RefetchErrors: f.Rules.RefetchErrors || (t.from != nil && t.from.IsRetried),
		BeforeWaiting: func(string) { t.turn.StepAside() },
	}}
	if call.InLoop && request.Retry == nil { // the loop does the retrying
		call.attempts = 1
	}
	return call
}

// newFetch also gives the request its place in the task's history, unless it is a refetch, which has one already.
func (t *Task) newFetch(request *fetch.Request, isRefetch bool) *Call {
	t.vouchFor(request)
	call := t.newCall(request)
	call.RequestKey = request.Key()
	nth, isPoll := t.repeats.count(call.RequestKey)
	call.Nth, call.Bypass = nth, call.Bypass || isRefetch || isPoll || (t.from != nil && t.from.IsSuspect)
	if isRefetch {
		call.prelude = t.history.Repeat(request)
	} else {
		call.prelude = t.history.Add(request, isPoll)
	}
	t.factory.AddJudges(t.ctx, call.Call, t.depth(), nil)
	return call
}

// FetchAll gets pages side by side, with retries, and returns a page or an error for each. The script is to see a
// *fetch.Error or a *ScriptError.
func (t *Task) FetchAll(requests []*fetch.Request) ([]*Page, []error) {
	return t.fetchAll(requests, false)
}

func (t *Task) fetchAll(requests []*fetch.Request, isRefetch bool) ([]*Page, []error) {
	t.beginStep()
	t.recordReadings()
	_ = t.settle() // a fault has ended the task, which the loop then sees
	calls, responses, errs := make([]*Call, len(requests)), make([]*fetch.Response, len(requests)), make([]error, len(requests))
	var running sync.WaitGroup
	slots := make(chan struct{}, min(sideBySide, len(requests)))
	for i, request := range requests {
		errs[i] = context.Cause(t.ctx)
		if errs[i] != nil {
			continue
		}
		calls[i] = t.newFetch(request, isRefetch)
		complete := t.source.Fetch(calls[i])
		work := func() {
			response, err := complete()
			responses[i], errs[i] = response, t.interruptIf(err)
			<-slots
		}
		slots <- struct{}{}
		if len(requests) == 1 {
			work()
		} else {
			running.Go(work)
		}
	}
	running.Wait()
	pages := make([]*Page, len(requests))
	for i, call := range calls {
		if call != nil {
			pages[i] = t.receive(call, responses[i], errs[i])
		}
	}
	t.journal.Flush(t)
	return pages, errs
}

// receive takes the outcome of a fetch, and returns its page, or nil if it has failed.
func (t *Task) receive(call *Call, response *fetch.Response, err error) *Page {
	t.pending.Counts.Add(call.Counts)
	if err != nil {
		t.report.HasFailedFetch = t.report.HasFailedFetch || !call.IsBeyondLimit
		if call.IsBeyondLimit {
			t.pending.Events = pagelog.Event{Kind: pagelog.Skipped, URL: call.Address().String(), Reason: CauseOf(err)}.Append(t.pending.Events)
		}
		t.history.Drop(call.prelude)
		return nil
	}
	page := t.give(&Page{Response: response, Depth: t.depth()})
	t.report.UsedCache = t.report.UsedCache || page.FromCache
	_ = t.interruptIf(t.history.Follow(call.prelude, response, &page.use, call.IsReplayed)) // the task's context tells
	return page
}

// settle has the history decide, now that the script goes on to something else, what its last fetch was for.
func (t *Task) settle() error {
	err := t.history.Settle()
	for _, tab := range t.tabs.open {
		err = cmp.Or(err, tab.tellEffect(false))
	}
	return t.interruptIf(err)
}

// Refetch gets a page again from the network, if it came from the cache and a request that it leads to does not: a
// form's tokens must be fresh. Otherwise it returns the page as it is.
func (t *Task) Refetch(page *Page, next *fetch.Request) (*Page, error) {
	if !page.FromCache {
		return page, nil
	}
	if err := t.settle(); err != nil {
		return nil, err
	}
	t.history.Place(next)
	isNeeded, err := t.source.NeedsNetwork(t.newCall(next))
	if err != nil {
		return nil, t.Interrupt(err)
	} else if !isNeeded {
		return page, nil
	}
	pages, errs := t.fetchAll([]*fetch.Request{page.Request}, true)
	if errs[0] == nil {
		t.history.Replace(page.Request, pages[0].Response)
	}
	return pages[0], errs[0]
}

// Allowed reports whether robots.txt allows a URL.
func (t *Task) Allowed(url *weburl.URL) (bool, error) {
	request := fetch.Get(url)
	t.vouchFor(request)
	call := t.newCall(request)
	call.Bypass = false
	allowed, err := t.source.Allowed(call)
	t.pending.Counts.Add(call.Counts)
	return allowed && err == nil, t.interruptIf(err)
}

// Cached returns the stored page for a request whatever its age, or nil.
func (t *Task) Cached(request *fetch.Request) (*Page, error) {
	t.history.Place(request)
	response, err := t.source.Cached(request)
	if response == nil || err != nil {
		return nil, t.interruptIf(err)
	}
	return t.give(&Page{Response: response, Depth: t.depth()}), nil
}

// Evict removes a request's page from the cache.
func (t *Task) Evict(request *fetch.Request) error {
	t.history.Place(request)
	return t.interruptIf(t.source.Evict(request))
}

func (t *Task) depth() int {
	if t.from == nil {
		return 0
	}
	return t.from.Depth
}
