package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// BrowseMethod marks a request whose Body is TabCalls, and whose URL is the tab's first. No script can name it, since
// their methods are made upper-case.
const BrowseMethod = "browse"

// TabCalls is what a tab is asked to do. Its JSON is part of cache keys, and must not change.
type TabCalls struct {
	// After stands for the calls before.
	After   []byte           `json:"after,omitempty"`
	Actions []browser.Action `json:"actions"`
	// TypesPassword has a name by which a request's body is known for a login's.
	TypesPassword bool `json:"password,omitempty"`
	// IsForEffect says that the calls are all there are, and read nothing.
	IsForEffect bool `json:"for_effect,omitempty"`
}

// Request returns the one for the calls, with the URL and options of the tab's first.
func (c TabCalls) Request(opening *Request) *Request {
	request := *opening
	request.Method, request.Render = BrowseMethod, nil
	request.Body, _ = json.Marshal(c) // the arguments of eval are valid
	return &request
}

// TabFailure is an Error of a call, as the cache holds it.
type TabFailure struct {
	Kind  Kind   `json:"kind"`
	Cause string `json:"cause"`
}

// Tab carries out a script's calls in the browser, one request for each, and caches their answers. It has no page until
// the cache has failed to answer its first call. It is for use by one goroutine at a time, and must be closed.
type Tab struct {
	// LoadsPictures is for a script that may take a screenshot or make a PDF.
	LoadsPictures bool

	// host is nil until a call has needed the browser. page is nil too when it has been lost.
	host *pageHost
	page *browser.Tab
	// done are the actions that bring a new page to where this one is.
	done  []browser.Action
	login tabLogin
	// keepFailure, if set, caches the last call's.
	keepFailure func() error
}

// IsLive reports whether the calls go to the browser.
func (t *Tab) IsLive() bool { return t.host != nil }

// GoOn says that the script has dealt with any failure of its last call, which is thus an answer to be cached.
func (t *Tab) GoOn() (err error) {
	if t.keepFailure != nil {
		err, t.keepFailure = t.keepFailure(), nil
	}
	return err
}

// Close frees the page.
func (t *Tab) Close() {
	if t.page != nil {
		t.page.Close()
		t.page = nil
	}
}

// browse carries out a request with the BrowseMethod.
func (f *Fetcher) browse(ctx context.Context, call *Call, key cache.Key) (response *Response, err error) {
	var calls TabCalls
	if err := json.Unmarshal(call.Body, &calls); err != nil {
		return nil, err
	}
	tab := call.Tab
	if tab == nil {
		tab, calls.Actions = &Tab{}, append(calls.Actions, browser.Action{Verb: browser.Settle})
		defer tab.Close()
	}
	if calls.Actions[0].Verb == browser.Open {
		tab.Close()
		tab.host, tab.done = f.newPageHost(call), nil
	} else if !tab.IsLive() {
		return nil, failure(Diverged, call.URL, "the calls differ from the cached ones")
	}
	call.beforeWaiting("")
	for i := 0; i < len(calls.Actions) && err == nil; i++ {
		response, err = tab.call(ctx, call, key, calls.Actions[i])
	}
	if call.Tab == nil && err == nil { // the calls are a choice that is made again
		err = tab.Share(calls.IsForEffect)
	}
	return response, err
}

func (t *Tab) call(ctx context.Context, call *Call, key cache.Key, action browser.Action) (*Response, error) {
	if err := t.GoOn(); err != nil {
		return nil, err
	}
	outcome, shortfall := t.carryOut(ctx, call, key, action)
	host := t.host
	url := host.latestDocument().Final
	inPage, isInPage := errors.AsType[*browser.PageError](shortfall)
	if shortfall != nil && (!isInPage || !t.page.IsUsable()) {
		t.loseIfDead()
		return nil, browserFailure(url, action.String(), shortfall)
	}
	if isInPage && inPage.TimedOut {
		host.saveScreenshot(url, inPage.Screenshot)
	}
	mayPass := false
	if isInPage || showsPage(action, outcome) {
		fault := host.faults.take(url)
		failed, isFailure := errors.AsType[*Error](fault)
		shortfall, mayPass = cmp.Or(fault, shortfall), isFailure && (failed.Retryable || failed.Kind == Breaker)
	}
	response, err := t.respond(ctx, call, action, outcome, isInPage && inPage.Screenshot != nil)
	if err != nil {
		t.loseIfDead()
		return nil, browserFailure(url, action.String(), err)
	}
	judged := call
	if response.Header.Get("Content-Type") != htmlType {
		judged = call.withoutHooks()
	}
	verdict := host.judge(judged, response)
	if errors.Is(verdict, ErrLoggedOut) { // the call comes again after a login, and needs a page that knows of that
		t.Close()
		return nil, verdict
	}
	if shortfall == nil && !action.IsReading() {
		t.done = append(t.done, action)
	}
	if verdict != nil || shortfall == nil {
		return host.conclude(call, key, response, verdict)
	}
	shortfall = browserFailure(response.Final, action.String(), shortfall)
	if failed, isFailure := errors.AsType[*Error](shortfall); isFailure && isInPage && !action.Loads() && !mayPass {
		t.keepFailure = func() error { return host.keepFailure(call, key, response, failed) }
	}
	return nil, shortfall
}

func (t *Tab) loseIfDead() {
	if t.page != nil && !t.page.IsUsable() {
		t.Close()
	}
}

// showsPage reports whether a script takes an outcome for what the page holds, which it must not if that is incomplete.
func showsPage(action browser.Action, outcome *browser.Outcome) bool {
	switch action.Verb {
	case browser.Click, browser.Scroll:
		return !outcome.Done
	case browser.Page, browser.Eval, browser.Screenshot, browser.PDF, browser.Settle:
		return true
	default:
		return false
	}
}

// respond makes a call's response. Where the script's hooks are to judge the page, as they do a new one or one that
// has timed out, that is its body.
func (t *Tab) respond(ctx context.Context, call *Call, action browser.Action, outcome *browser.Outcome, hasTimedOut bool) (*Response, error) {
	host := t.host
	entry := &cache.Entry{Method: call.Method, URL: call.URL.String()}
	rendering := Rendering{Result: outcome.Value, Done: outcome.Done, HasFault: !host.faults.isEmpty()}
	contentType := map[browser.Verb]string{browser.Screenshot: "image/png", browser.PDF: "application/pdf"}[action.Verb]
	switch {
	case action.Verb == browser.Page && len(action.Frames) > 0:
		contentType, rendering.Replies = "text/html", host.takeReplies()
	case action.Verb == browser.Page:
		contentType, rendering.Replies = htmlType, host.takeReplies()
	case (action.Loads() || hasTimedOut) && (call.Blocked != nil || call.LoggedOut != nil):
		shown, err := t.page.Do(ctx, browser.Action{Verb: browser.Page})
		if err != nil {
			return nil, err
		}
		outcome, contentType = &browser.Outcome{URL: cmp.Or(outcome.URL, shown.URL), Content: shown.Content}, htmlType
	}
	switch action.Verb {
	case browser.Page:
		rendering.Digest = codec.Hash(outcome.Content)
	case browser.Eval:
		rendering.Digest = codec.Hash(outcome.Value)
	}
	host.effects.describe(entry, &rendering)
	response, err := host.respond(call, entry, outcome, rendering, contentType)
	noteChange(entry, nil)
	return response, err
}

func (f *Fetcher) keepFailure(call *Call, key cache.Key, response *Response, failed *Error) (err error) {
	entry, rendering := *response.Entry, response.Rendering()
	rendering.Failure = &TabFailure{failed.Kind, failed.Cause}
	entry.Status, entry.Header, entry.Body = http.StatusOK, http.Header{}, nil
	if entry.Extra, err = json.Marshal(rendering); err != nil {
		return err
	}
	return f.keep(call, key, &entry)
}

// carryOut does an action, on a new page if the old one is lost or has to be.
func (t *Tab) carryOut(ctx context.Context, call *Call, key cache.Key, action browser.Action) (outcome *browser.Outcome, err error) {
	for hasCrashed := false; ; {
		if err = t.ensurePage(ctx, call); err == nil {
			outcome, err = t.actUnlessLoggedIn(ctx, call, key, action)
		}
		switch {
		case errors.Is(err, errLoggedIn):
			t.Close()
			if err := t.logOut(call); err != nil {
				return nil, err
			}
		case errors.Is(err, browser.ErrCrashed) && !hasCrashed:
			hasCrashed = true
			t.Close()
			t.host.noteCrash(call.URL)
		default:
			return outcome, err
		}
	}
}

// ensurePage opens one if there is none, and does there what has been done so far.
func (t *Tab) ensurePage(ctx context.Context, call *Call) (err error) {
	if t.page != nil {
		return nil
	}
	t.host = t.host.newPageHost(t.host.opening)
	job := t.host.job()
	job.LoadsPictures = t.LoadsPictures
	if t.page, err = t.host.Browser.Tab(ctx, job); err != nil {
		return err
	}
	for _, action := range t.done {
		if _, err := t.act(ctx, action); err != nil {
			t.Close()
			return browserFailure(call.URL, action.String()+", done again on a new page", err)
		}
	}
	return nil
}

// act does an action once, and keeps the host informed.
func (t *Tab) act(ctx context.Context, action browser.Action) (*browser.Outcome, error) {
	h := t.host
	h.mu.Lock()
	h.action, h.lost = action, nil
	if action.Verb == browser.Back { // closing a window brings no response
		h.document = h.sound
	}
	h.mu.Unlock()
	h.effects.begin(h.opening.URL, action)
	outcome, err := t.page.Do(ctx, action)
	h.mu.Lock()
	err = cmp.Or(h.lost, err)
	h.mu.Unlock()
	switch {
	case err != nil:
	case action.Verb == browser.WaitFor:
		h.faults.forgive(func(fault) bool { return true })
	case action.CSS != "" && (action.Verb != browser.Click || outcome.Done):
		h.faults.forgive(func(f fault) bool { return f.mayBeMeant })
	}
	if outcome.IsSecret {
		h.effects.noteLogin()
		err = cmp.Or(err, t.Share(true)) // its earlier steps may have stored a part of it
	}
	return outcome, err
}

// download does that action, and makes the saved File its content.
func (t *Tab) download(ctx context.Context, call *Call, key cache.Key, action browser.Action) (*browser.Outcome, error) {
	h, awaited := t.host, &awaitedFile{call: call, key: key}
	await := func(file *awaitedFile) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.saving = file
	}
	await(awaited)
	defer await(nil)
	outcome, err := t.act(ctx, action)
	if err != nil {
		return outcome, err
	}
	h.mu.Lock()
	saved := awaited.saved
	h.mu.Unlock()
	if saved != nil {
		outcome.Content = saved.Body
		return outcome, nil
	} else if outcome.Content == nil {
		return outcome, &browser.PageError{Message: "the file has not come"}
	}
	made := &cache.Entry{
		URL: call.URL.String(), Body: outcome.Content,
		Header: http.Header{"Content-Disposition": {"attachment; filename*=UTF-8''" + weburl.Escape(outcome.FileName)}},
	}
	d, err := h.newDownload(call, key)
	if err == nil {
		err = d.finish(made, false)
	}
	outcome.Content = made.Body
	return outcome, err
}
