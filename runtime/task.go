package runtime

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"scrape/cache"
	"scrape/runtime/fetch"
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
	engine *engine
	worker *worker // nil in a plain script
	plain  *plainRun
	page   *Page
	// from is the job that the task is for; it is nil in a plain script.
	from *job
	// trace is set in a sample and in a replay, and recorded in a replay, which has no stores.
	trace, recorded *Trace

	ctx    context.Context
	cancel context.CancelCauseFunc

	// mu guards pending's counts, to which the fetches of FetchAll add side by side.
	mu      sync.Mutex
	pending store.Commit
	// state holds the task's own changes, with nil for a deletion.
	state     map[string][]byte
	changes   []stateChange
	holdsLock bool
	// unlockCluster is set while the task holds a cluster's state too.
	unlockCluster func(count int)
	// refetching makes requests bypass the cache.
	refetching bool
	// inLogin is set for the login hook's task.
	inLogin bool
	// hasQueued and hasFailedFetch tell whether the task's items, and the pages behind it, are all there are.
	hasQueued      bool
	hasFailedFetch atomic.Bool

	// links identifies all the pages that the task has asked for, where their importance counts.
	links []uint64

	// hasRead says that the script may have text from a page by now.
	hasRead bool
	// usedCache says that an inline response has come from the cache.
	usedCache bool
	talk      talk
	// firstVisits holds what the first visit of each page from start had, and sessions tells which parameters to ignore.
	firstVisits map[store.Fingerprint]string
	sessions    sessionEvidence
	// digest is the page's, once a link has needed it.
	digest *uint64

	attempts []attemptMark
	// requests and sleeps tell which requests are polls, and number them for a plain script's journal.
	requests map[cache.Key]requestHistory
	sleeps   int
}

func (e *engine) newTask(w *worker, page *Page) *Task {
	t := &Task{engine: e, worker: w, page: page}
	t.hasRead = e.Sample != nil && e.Sample.IsPiecemeal
	var visit *Visit
	if w != nil {
		t.from, visit = w.job, &w.job.Visit
	}
	t.trace = e.newTrace(visit, page)
	t.ctx, t.cancel = context.WithCancelCause(e.aborting)
	if w != nil {
		t.talk.inherited = w.inheritance
	}
	if page != nil {
		t.give(page)
		t.follow(&inlineFetch{needs: prelude{own: w.step}}, page)
	}
	return t
}

// give notes that the script gets a page.
func (t *Task) give(page *Page) *Page {
	page.reader = t
	t.engine.notePage(page.Response)
	t.sessions.cookies = append(t.sessions.cookies[max(0, len(t.sessions.cookies)-mostSessionCookies):], page.CookieUse().InLinks...)
	return page
}

// NoteRead notes that the script has been given a response that is no Page, such as that of a failure.
func (t *Task) NoteRead() { t.hasRead = true }

func (t *Task) close() {
	t.cancel(nil)
	if t.unlockCluster != nil {
		t.unlockCluster(0)
	}
	if t.holdsLock {
		<-t.engine.stateLock
	}
}

// Context ends when the task must stop.
func (t *Task) Context() context.Context { return t.ctx }

// interrupt ends the task for a cause that is not the script's.
func (t *Task) interrupt(cause error) error {
	t.cancel(cause)
	return cause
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

// takePending returns the buffered effects as a commit, and starts anew.
func (t *Task) takePending() *store.Commit {
	c := t.pending
	for _, change := range t.changes {
		if c.State == nil {
			c.State = map[string][]byte{}
		}
		c.State[change.key] = t.state[change.key]
	}
	if t.trace != nil {
		t.trace.Items = append(t.trace.Items, c.Items...)
	}
	t.pending, t.changes = store.Commit{}, nil
	return &c
}

// Emit adds an item, in the form that output.Item returns. It fails if the item lacks the site's key.
func (t *Task) Emit(item []byte) error {
	if _, err := itemKey(t.engine.settings.Key, item); err != nil {
		return err
	}
	t.pending.Items = append(t.pending.Items, item)
	t.commitIfPlain()
	return nil
}

// Sleep waits, unless the run is offline. A request that the task repeats afterwards goes to the network.
func (t *Task) Sleep(duration time.Duration) error {
	t.sleeps++
	return t.pause(duration, "sleep")
}

// pause is a wait that the script asked for. A replay waits only for what is left of it.
func (t *Task) pause(duration time.Duration, reason string) error {
	if t.skipsWaits() { // breakers act as if the time had passed
		t.engine.breakers.Range(func(_, breaker any) bool {
			breaker.(*polite.Breaker).AdvanceClock(duration)
			return true
		})
	} else if t.plain != nil {
		var err error
		if duration, err = t.plain.journalPause(duration); err != nil {
			return t.interrupt(err)
		}
	}
	return t.wait(duration, reason)
}

// skipsWaits holds offline, and in a sample until it has used the network.
func (t *Task) skipsWaits() bool {
	e := t.engine
	return e.Offline || (e.Sample != nil && !e.Sample.Waits && e.fetcher.Requests() == 0)
}

func (t *Task) wait(duration time.Duration, reason string) error {
	if duration <= 0 || t.skipsWaits() {
		return nil
	}
	t.engine.waits.note(polite.Wait{Until: time.Now().Add(duration), Reason: reason})
	t.stepAside()
	select {
	case <-time.After(duration):
		return nil
	case <-t.engine.stopping.Done():
		return t.interrupt(context.Cause(t.engine.stopping))
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	}
}

func (t *Task) stepAside() {
	if t.worker != nil {
		t.worker.stepAside()
	}
}

// Breaker returns the run's breaker of that name.
func (t *Task) Breaker(name string) (polite.Circuit, error) {
	if e := t.engine; e.lease != nil && !e.Offline {
		shared, _ := e.breakers.LoadOrStore(name, e.Gates.SharedCircuit(fmt.Sprintf("breaker %d %s", e.fetcher.Run, SourceHash([]byte(name)))))
		return shared.(polite.Circuit), nil
	}
	stored, _ := t.engine.breakers.LoadOrStore(name, &polite.Breaker{})
	breaker := stored.(*polite.Breaker)
	if t.plain != nil {
		if err := t.plain.journalProbe(breaker); err != nil {
			return nil, t.interrupt(err)
		}
	}
	return breaker, nil
}

// Cached returns the stored page for a request whatever its age, or nil.
func (t *Task) Cached(request *fetch.Request) (*Page, error) {
	var response *fetch.Response
	if t.recorded != nil {
		response, _ = t.replayed(lookUpMethod, request)
	} else {
		t.place(request)
		response = t.engine.fetcher.Stored(request)
		t.traceExchange(lookUpMethod, request, response, nil)
	}
	if t.plain != nil {
		var err error
		if response, err = t.plain.journalLookUp(request, response); err != nil {
			return nil, t.interrupt(err)
		}
	}
	if response == nil {
		return nil, nil
	}
	return t.give(t.inlinePage(response)), nil
}

// Evict removes a request's page from the cache.
func (t *Task) Evict(request *fetch.Request) error {
	if t.recorded != nil {
		return nil
	}
	t.place(request)
	if err := t.engine.fetcher.Evict(request); err != nil {
		return t.interrupt(err)
	}
	return nil
}

// isScriptsFault reports whether err is for the script to see, rather than an interruption.
func isScriptsFault(err error) bool {
	var inFetch *fetch.Error
	var inScript *ScriptError
	return errors.As(err, &inFetch) || errors.As(err, &inScript)
}
