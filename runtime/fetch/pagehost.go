package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"scrape/cache"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// pageHost answers a tab's requests through the fetch path. It implements browser.Host.
type pageHost struct {
	*Fetcher
	// opening is the script's own request, whose options hold for the page's.
	opening      *Call
	storageEpoch int
	faults       faultList
	effects      effectList
	held         heldStorage

	mu sync.Mutex
	// action is the script's present or last. It has no verb for a page that is only rendered.
	action browser.Action
	// document is the response to the latest navigation, and sound the latest of those that was no failure.
	document, sound *Response
	// lost is the failure of a navigation that has brought no document.
	lost     error
	isPublic bool
	// ready holds responses that have been fetched, by the URL at which the browser is about to ask for them.
	ready       map[string]*Response
	replies     []Reply
	repliesSize int64
	// saving is set during a download.
	saving *awaitedFile
}

// awaitedFile is the file that a click is to bring.
type awaitedFile struct {
	call *Call
	key  cache.Key
	// saved is set once it has come.
	saved *Response
}

func (f *Fetcher) newPageHost(call *Call) *pageHost {
	none := NewResponse(call.Request, &cache.Entry{Status: http.StatusOK, Header: http.Header{}}, false)
	return &pageHost{
		Fetcher: f, opening: call, storageEpoch: f.storage.presentEpoch(), held: heldStorage{changes: map[string]browser.StorageChanges{}},
		document: none, sound: none, ready: map[string]*Response{},
	}
}

func (h *pageHost) job() browser.Job {
	return browser.Job{
		Host: h, UserAgent: cmp.Or(h.opening.Header.Get("User-Agent"), h.userAgent()), Timeout: cmp.Or(h.opening.Timeout, h.Timeout),
		Account: strings.Join(slices.Sorted(slices.Values(weburl.HeaderSecrets(h.opening.Header))), " "),
	}
}

func (h *pageHost) latestDocument() *Response {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.document
}

func (h *pageHost) presentVerb() browser.Verb {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.action.Verb
}

// isSites reports whether a URL is within the page's domain.
func (h *pageHost) isSites(url *weburl.URL) bool {
	return CookieDomain(url.Host) == CookieDomain(h.latestDocument().Final.Host)
}

// Load implements browser.Host.
func (h *pageHost) Load(ctx context.Context, asked *browser.Request) (*browser.Response, error) {
	url, err := weburl.ParseHTTP(nil, asked.URL)
	if err != nil {
		return nil, nil //nolint:nilerr // it fails in the page
	}
	url = url.WithoutFragment()
	if asked.Kind == browser.Frame && h.presentVerb() == "" && !h.isSites(url) { // no step can look into it
		return &browser.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {htmlType}}}, nil
	}
	h.mu.Lock()
	response, wasReady := h.ready[url.String()]
	delete(h.ready, url.String())
	h.mu.Unlock()
	if !wasReady {
		if response, err = h.answer(ctx, url, asked); response == nil || err != nil {
			return nil, err
		}
	}
	given := h.present(url, asked, response)
	if origin := asked.Header.Get("Origin"); origin != "" && len(response.Redirects) > 0 { // the last host was not told of it
		given.Header.Set("Access-Control-Allow-Origin", origin)
		given.Header.Set("Access-Control-Allow-Credentials", "true")
	}
	return given, nil
}

// answer returns nil for a request that is to fail in the page, and an error for one that ends the tab.
func (h *pageHost) answer(ctx context.Context, url *weburl.URL, asked *browser.Request) (*Response, error) {
	response, err := h.fetchWithRetries(ctx, url, asked)
	failed, isFailure := errors.AsType[*Error](err)
	_, isDeferred := errors.AsType[*polite.Deferral](err)
	if err != nil && (ctx.Err() != nil || (!isFailure && !isDeferred)) {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if isFailure {
		response = failed.ErrorPage()
	}
	switch {
	case asked.Kind != browser.Navigation:
		h.noteOutcome(url, asked, err)
	case h.presentVerb() == "" && (response == nil || (isFailure && failed.Retryable)):
		return nil, err
	case response == nil:
		h.mu.Lock()
		defer h.mu.Unlock()
		h.lost = err
	}
	if response == nil {
		return nil, nil
	}
	return response, h.receive(asked, response)
}

// fetchWithRetries makes one attempt where the whole page is tried again after a failure, or does without the request.
func (h *pageHost) fetchWithRetries(ctx context.Context, url *weburl.URL, asked *browser.Request) (*Response, error) {
	policy, verb := h.Policy(h.opening.Request), h.presentVerb()
	isOnce := verb == "" || asked.IsPoll || (verb == browser.Open && asked.Kind == browser.Navigation)
	for number := 1; ; number++ {
		response, err := h.fetch(ctx, url, asked)
		failed, isFailure := errors.AsType[*Error](err)
		if !isFailure || isOnce || !h.isNeeded(url, asked, err) {
			return response, err
		}
		switch h.Decide(failed, number, policy.Attempts) {
		case Fail, Exhausted:
			return response, err
		case AwaitBreaker, Continue:
			number--
		case RetryLater:
			wait := policy.Delay(number)
			h.Log.Warn(FailedAttempt{Err: failed, Number: number, Of: policy.Attempts}.Describe(wait))
			if err := retry.Sleep(ctx, wait); err != nil {
				return nil, err
			}
		}
	}
}

func (h *pageHost) fetch(ctx context.Context, url *weburl.URL, asked *browser.Request) (*Response, error) {
	opening := h.opening
	h.mu.Lock()
	saving, isPublic := h.saving, h.isPublic
	h.mu.Unlock()
	request := &Request{Method: asked.Method, URL: url, Body: asked.Body, PublicOnly: opening.PublicOnly || isPublic, Timeout: opening.Timeout, Retry: opening.Retry}
	call := &Call{Request: request, Waiting: ctx}
	if asked.Kind == browser.Navigation || h.isSites(url) || h.IsOwn(url) { // no page waits for a stranger's outage
		call.Patience = opening.Patience
	}
	if asked.Kind == browser.Code || asked.Kind == browser.Picture { // these are the same for every page, and are cached
		if origin := asked.Header["Origin"]; origin != nil {
			request.Header = http.Header{"Origin": origin}
		}
		request.Referrer, _ = weburl.ParseHTTP(nil, asked.Header.Get("Referer")) // it may have none
		return h.Attempt(ctx, call)
	}
	request.NoCache, request.Header, call.isOneHop = true, asked.Header.Clone(), true
	request.Header.Del("Accept-Encoding")
	if url.Origin() == opening.URL.Origin() {
		own := maps.Clone(opening.Header)
		delete(own, "Content-Type")
		maps.Copy(request.Header, own)
	}
	if asked.Kind == browser.Navigation {
		request.Allow, request.Charset = opening.Allow, opening.Charset
	}
	if saving == nil || asked.Kind == browser.Data || asked.Kind == browser.Preflight {
		return h.Attempt(ctx, call)
	}
	request.SaveTo, call.onlyFiles = saving.call.SaveTo, true
	return h.fromNetwork(ctx, call, saving.key, nil)
}

// receive notes what a response tells of the page.
func (h *pageHost) receive(asked *browser.Request, response *Response) error {
	if !response.FromCache {
		h.effects.noteResponse(response)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.isPublic = h.isPublic || response.Public
	_, redirects := (&answer{status: response.Status, header: response.Header}).location()
	switch {
	case response.wasSaved():
		if h.saving != nil {
			h.saving.saved = response
		}
	case asked.Kind == browser.Data:
		return h.keepReply(asked.Method, response)
	case asked.Kind == browser.Navigation && !redirects && response.Status != http.StatusNoContent && !isAttachment(response.Header):
		h.document = response
		if response.Status < http.StatusBadRequest {
			h.sound = response
		}
	}
	return nil
}

func (r *Response) wasSaved() bool {
	return r.Request.SaveTo != "" && r.Status/100 == 2 && isFile(r.Header)
}

// present returns a response as the browser is to get it.
func (h *pageHost) present(url *weburl.URL, asked *browser.Request, response *Response) *browser.Response {
	redirect := func(target *weburl.URL) *browser.Response {
		return &browser.Response{Status: http.StatusSeeOther, Header: http.Header{"Location": {target.String()}}}
	}
	if response.Final.String() != url.String() { // the browser must know where it really came from
		h.mu.Lock()
		defer h.mu.Unlock()
		h.ready[response.Final.String()] = response
		return redirect(response.Final)
	}
	if response.wasSaved() { // the browser only has to tell that it was offered
		return &browser.Response{Status: http.StatusOK, Header: http.Header{"Content-Disposition": {"attachment"}}}
	}
	header := response.Header.Clone()
	for _, name := range []string{"Content-Encoding", "Content-Length", "Transfer-Encoding", "Refresh", "Set-Cookie"} {
		header.Del(name)
	}
	if isDocument := asked.Kind == browser.Navigation || asked.Kind == browser.Frame; isDocument && response.isPage() {
		if target := metaRefreshTarget(&answer{status: response.Status, header: response.Header, body: response.Body}, response); target != nil {
			return redirect(target)
		}
		header.Set("Content-Type", cmp.Or(response.mediaType(), "text/html")+"; charset="+string(response.encoding()))
	}
	return &browser.Response{Status: response.Status, Header: header, Body: response.Body}
}

// keepReply is called under the lock.
func (h *pageHost) keepReply(method string, response *Response) error {
	text := strings.TrimSpace(response.Text())
	isJSON := text != "" && (text[0] == '{' || text[0] == '[') && jsontext.Check([]byte(text)) == nil
	if !isJSON {
		return nil
	}
	h.repliesSize += int64(len(text))
	if h.repliesSize > min(h.MaxBody, cache.MaxBody/4) {
		return failure(Limit, h.document.Final, "the page's JSON replies are too large")
	}
	h.replies = append(h.replies, Reply{method, response.Final.String(), response.Status, json.RawMessage(text)})
	return nil
}

// takeReplies returns those since the last call.
func (h *pageHost) takeReplies() []Reply {
	h.mu.Lock()
	defer h.mu.Unlock()
	replies := h.replies
	h.replies, h.repliesSize = nil, 0
	return replies
}
