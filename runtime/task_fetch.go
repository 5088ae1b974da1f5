package runtime

import (
	"context"
	"errors"
	"sync"

	"scrape/cache"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// sideBySide bounds the fetches of one FetchAll that are under way at once.
const sideBySide = 256

type requestHistory struct {
	count int
	// sleeps is the task's count when it last made the request.
	sleeps int
}

// inlineFetch is a request that a script waits for.
type inlineFetch struct {
	*fetch.Call
	key cache.Key
	// nth counts the task's identical requests from 1.
	nth      int
	attempts int
	needs    prelude
	// isReplayed says that its outcome is the journal's.
	isReplayed bool
}

func (t *Task) newCall(request *fetch.Request) *inlineFetch {
	e := t.engine
	t.vouchFor(request)
	f := &inlineFetch{attempts: e.fetcher.Policy(request).Attempts, Call: &fetch.Call{
		Request: request, Waiting: e.stopping, Patience: e.settings.Retry.MaxWait,
		RefetchErrors: e.RetryFailed || (t.from != nil && t.from.retried),
		BeforeWaiting: func(string) { t.stepAside() },
	}}
	if len(t.attempts) > 0 && request.Retry == nil {
		f.attempts = 1
	}
	return f
}

func (t *Task) prepareFetch(request *fetch.Request) *inlineFetch {
	if t.requests == nil {
		t.requests = map[cache.Key]requestHistory{}
	}
	f := t.newCall(request)
	f.key = request.Key()
	history := t.requests[f.key]
	f.nth = history.count + 1
	t.requests[f.key] = requestHistory{f.nth, t.sleeps}
	isPoll := history.count > 0 && history.sleeps < t.sleeps
	f.Bypass = t.refetching || t.isRetrying() || isPoll || (t.from != nil && t.from.isSuspect)
	f.needs = t.preludeFor(request, isPoll)
	t.engine.addHooks(t.ctx, f.Call, t.depth(), nil)
	return f
}

// FetchAll gets pages side by side, with retries, and returns a page or an error for each. The script is to see a
// *fetch.Error or a *ScriptError.
func (t *Task) FetchAll(requests []*fetch.Request) ([]*Page, []error) {
	pages, errs := make([]*Page, len(requests)), make([]error, len(requests))
	t.beginStep()
	_ = t.settle() // a fault has ended the task, which admit then says
	fetches := make([]*inlineFetch, len(requests))
	var running sync.WaitGroup
	slots := make(chan struct{}, min(sideBySide, len(requests)))
	for i, request := range requests {
		if errs[i] = t.admit(request); errs[i] != nil {
			continue
		}
		if t.recorded != nil {
			pages[i], errs[i] = t.asPage(t.replayed(request.Method, request))
			continue
		}
		f := t.prepareFetch(request)
		if fetches[i] = f; len(requests) == 1 {
			pages[i], errs[i] = t.complete(f)
			continue
		}
		slots <- struct{}{}
		running.Go(func() {
			pages[i], errs[i] = t.complete(f)
			<-slots
		})
	}
	running.Wait()
	for i, f := range fetches {
		if pages[i] != nil {
			t.give(pages[i])
			t.usedCache = t.usedCache || pages[i].FromCache
		}
		if f != nil {
			t.follow(f, pages[i])
		}
	}
	t.commitIfPlain()
	return pages, errs
}

// Refetch gets a page again from the network, if it came from the cache and a request that it leads to does not.
// Otherwise it returns the page as it is.
func (t *Task) Refetch(page *Page, next *fetch.Request) (*Page, error) {
	if !page.FromCache || t.engine.Offline && t.recorded == nil {
		return page, nil
	}
	if needed, err := t.needsNetwork(next); err != nil {
		return nil, t.interrupt(err)
	} else if !needed {
		return page, nil
	}
	t.refetching = true
	defer func() { t.refetching = false }()
	pages, errs := t.FetchAll([]*fetch.Request{page.Request})
	// A later run finds this response in the cache, and must come to the same keys.
	if last := t.historyOn(fetch.CookieDomain(page.Request.URL.Host)).last; errs[0] == nil && last != nil && last.request == page.Request {
		last.cookies = pages[0].Cookies
	}
	return pages[0], errs[0]
}

// needsNetwork gives in a replay the answer that it gave the first time.
func (t *Task) needsNetwork(request *fetch.Request) (bool, error) {
	if t.recorded != nil {
		return t.nextRecorded(request.Method, request) < 0, nil
	}
	if err := t.settle(); err != nil {
		return false, err
	}
	t.place(request)
	needed := t.isRetrying() || !t.engine.fetcher.LooksCached(request, request.Key())
	if t.plain != nil {
		return t.plain.journalChoice(needed)
	}
	return needed, nil
}

// admit refuses a fetch where the run is stopping, or a plain script has reached a page limit.
func (t *Task) admit(request *fetch.Request) error {
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	if t.plain == nil {
		return nil
	}
	return t.plain.admit(t, request)
}

func (t *Task) complete(f *inlineFetch) (*Page, error) {
	get := t.fetchWithRetries
	if t.plain != nil {
		get = t.fetchOrReplay
	}
	response, err := get(f)
	t.traceExchange(f.Method, f.Request, response, err)
	return t.asPage(response, err)
}

func (t *Task) asPage(response *fetch.Response, err error) (*Page, error) {
	if err != nil {
		t.hasFailedFetch.Store(true)
		return nil, t.interruptUnlessScripts(err)
	}
	return t.inlinePage(response), nil
}

func (t *Task) interruptUnlessScripts(err error) error {
	if isScriptsFault(err) {
		return err
	}
	return t.interrupt(err)
}

func (t *Task) depth() int {
	if t.from == nil {
		return 0
	}
	return t.from.Depth
}

func (t *Task) inlinePage(response *fetch.Response) *Page {
	return &Page{Response: response, Depth: t.depth()}
}

func (t *Task) fetchWithRetries(f *inlineFetch) (response *fetch.Response, err error) {
	err = t.withRetries(f, func() error {
		response, err = t.attempt(f)
		return err
	})
	return response, err
}

func (t *Task) withRetries(f *inlineFetch, attempt func() error) error {
	e := t.engine
	for number := 1; ; {
		err := attempt()
		var failed *fetch.Error
		if !errors.As(err, &failed) || f.attempts == 1 {
			return err
		}
		if failed.SpendsNoAttempt() && e.Gates.For(failed.Host).Breaker.State().Waits(e.settings.Breaker) {
			continue
		}
		if failed.Retryable && failed.Advanced {
			continue
		}
		if !failed.Retryable || number >= f.attempts {
			return err
		}
		wait := e.fetcher.Policy(f.Request).Delay(number)
		e.logRetry(failed, number, f.attempts, wait)
		t.mu.Lock()
		t.pending.Counts.Retries++
		t.mu.Unlock()
		if err := t.wait(wait, "retry after "+failed.Cause); err != nil {
			return err
		}
		number++
	}
}

// Allowed reports whether robots.txt allows a URL.
func (t *Task) Allowed(url *weburl.URL) (allowed bool, err error) {
	if t.recorded != nil {
		return true, nil
	}
	f := t.newCall(fetch.Get(url))
	err = t.withRetries(f, func() error {
		allowed, err = t.engine.fetcher.Allowed(t.ctx, f.Call)
		return err
	})
	if err != nil {
		return false, t.interruptUnlessScripts(err)
	}
	return allowed, nil
}
