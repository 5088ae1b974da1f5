package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync"

	"scrape/cache"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// Rendering is what a rendered page has besides its markup. Its JSON is an entry's Extra.
type Rendering struct {
	Replies []Reply `json:"replies,omitempty"`
	// Result is the value of the step eval.
	Result json.RawMessage `json:"result,omitempty"`
}

// Reply is a JSON response that a page's scripts have fetched.
type Reply struct {
	Method string          `json:"method"`
	URL    string          `json:"url"`
	Status int             `json:"status"`
	JSON   json.RawMessage `json:"json"`
}

// Rendering returns the zero value for a page that was not rendered.
func (r *Response) Rendering() (rendering Rendering) {
	_ = json.Unmarshal(r.Extra, &rendering) // it is ours, or empty
	return rendering
}

// render fetches a page, and has the browser run it if it is HTML. Whatever the browser asks for comes back here
// and takes the ordinary way, so politeness, cookies and proxies hold for it.
func (f *Fetcher) render(ctx context.Context, call *Call, key cache.Key, stale *cache.Entry) (*Response, error) {
	if err := f.Browser.Find(); err != nil {
		return nil, &Halt{err}
	}
	plain, request := *call, *call.Request
	request.NoCache, request.Render = true, nil
	plain.Request, plain.Blocked = &request, nil
	if call.LoggedOut != nil { // the hooks judge a page once it is rendered
		plain.LoggedOut = func(r *Response) (bool, error) {
			if r.Status/100 == 2 {
				return false, nil
			}
			return call.LoggedOut(r)
		}
	}
	response, err := f.fromNetwork(ctx, &plain, key, nil)
	if failed, ok := errors.AsType[*Error](err); ok && failed.Response != nil {
		return f.conclude(call, key, failed.Response, err)
	} else if err != nil {
		return nil, err
	}
	if mediaType := response.mediaType(); response.Status/100 == 2 && (mediaType == "" || strings.Contains(mediaType, "html")) {
		if err := f.runInBrowser(ctx, call, response); err != nil {
			return nil, err
		}
	}
	noteChange(response.Entry, stale)
	response = NewResponse(call.Request, response.Entry, false)
	return f.conclude(call, key, response, f.judge(call, response))
}

// pageLoader fetches for the browser during one page.
type pageLoader struct {
	*Fetcher
	call *Call
	page *Response
	// abandon ends the rendering for a fault that would leave the page incomplete.
	abandon context.CancelCauseFunc

	mu sync.Mutex
	// ready holds responses that have been fetched, by the URL at which the browser is about to ask for them.
	ready   map[string]*Response
	replies []Reply
	size    int64
}

// runInBrowser replaces the contents of a response's entry by the rendered page.
func (f *Fetcher) runInBrowser(ctx context.Context, call *Call, response *Response) error {
	var result *browser.Result
	var loader *pageLoader
	var err error
	seeded := f.jar.forBrowser(response.Final)
	for range 2 { // a browser that has crashed is started again
		rendering, abandon := context.WithCancelCause(ctx)
		loader = &pageLoader{Fetcher: f, call: call, page: response, abandon: abandon, ready: map[string]*Response{response.Final.String(): response}}
		result, err = f.Browser.Render(rendering, browser.Job{
			URL: response.Final.String() + call.URL.Fragment, Steps: *call.Render, UserAgent: f.userAgent(),
			Timeout: cmp.Or(call.Timeout, f.Timeout), Cookies: seeded, Load: loader.load,
		})
		err = cmp.Or(context.Cause(rendering), err)
		abandon(nil)
		if !errors.Is(err, browser.ErrCrashed) {
			break
		}
		f.Log.Warn("the browser has crashed, and is started again", "url", response.Final.String())
	}
	if err != nil {
		return renderFailure(response.Final, err)
	}
	if int64(len(result.HTML)) > f.MaxBody {
		return failure(Limit, response.Final, "the rendered page is larger than %s (max_body)", sizeText(f.MaxBody))
	}
	entry := response.Entry
	if final, err := weburl.ParseHTTP(nil, result.URL); err == nil && final.WithoutFragment().String() != response.Final.String() {
		entry.Redirects = append(entry.Redirects, final.WithoutFragment().String())
	}
	entry.Body, entry.Header = []byte(result.HTML), entry.Header.Clone()
	entry.Header.Set("Content-Type", "text/html; charset=utf-8")
	entry.Header.Del("Content-Length")
	if entry.Extra, err = json.Marshal(Rendering{loader.replies, result.Value}); err != nil {
		return err
	}
	return f.jar.takeFromBrowser(seeded, result.Cookies)
}

func renderFailure(page *weburl.URL, err error) error {
	var inPage *browser.PageError
	var start *browser.StartError
	switch {
	case errors.As(err, &start):
		return &Halt{err}
	case errors.As(err, &inPage) && !inPage.TimedOut:
		return failure(Limit, page, "render: %v", err)
	case errors.As(err, &inPage), errors.Is(err, browser.ErrCrashed):
		failed := failure(Timeout, page, "render: %v", err)
		failed.Retryable = true
		if inPage == nil {
			failed.Kind = Connection
		}
		return failed
	}
	return err
}

// load returns nil for a request that is to fail in the browser.
func (l *pageLoader) load(ctx context.Context, asked *browser.Request) *browser.Response {
	url, err := weburl.ParseHTTP(nil, asked.URL)
	if err != nil {
		return nil
	}
	l.mu.Lock()
	response := l.ready[url.String()]
	delete(l.ready, url.String())
	l.mu.Unlock()
	if response == nil {
		response = l.fetch(ctx, url, asked)
		if response == nil {
			return nil
		}
		if final := response.Final.String(); final != url.String() { // the browser must know where it really came from
			l.mu.Lock()
			defer l.mu.Unlock()
			l.ready[final] = response
			return &browser.Response{Status: http.StatusSeeOther, Header: http.Header{"Location": {final}, "Access-Control-Allow-Origin": {"*"}}}
		}
	}
	header, body := response.Header.Clone(), response.Body
	for _, name := range []string{"Content-Encoding", "Content-Length", "Transfer-Encoding", "Refresh"} {
		header.Del(name)
	}
	if response.FromCache {
		header.Del("Set-Cookie")
	}
	if response == l.page {
		header.Set("Content-Type", "text/html; charset=utf-8")
		body = []byte(response.Text())
	}
	return &browser.Response{Status: response.Status, Header: header, Body: body}
}

func (l *pageLoader) fetch(ctx context.Context, url *weburl.URL, asked *browser.Request) *Response {
	request := &Request{Method: asked.Method, URL: url, Body: asked.Body, PublicOnly: l.call.PublicOnly || l.page.Public, Timeout: l.call.Timeout}
	isOwn := url.Origin() == l.page.Final.Origin()
	// Scripts and styles are the same for every page, and are cached. The rest is kept as part of this page.
	request.NoCache = !asked.IsStatic
	if request.NoCache {
		request.Header = asked.Header
		request.Header.Del("Accept-Encoding")
		if url.Origin() == l.call.URL.Origin() {
			own := maps.Clone(l.call.Header)
			delete(own, "Content-Type")
			maps.Copy(request.Header, own)
		}
	}
	response, err := l.Attempt(ctx, &Call{Request: request, Waiting: ctx, Patience: l.call.Patience})
	var failed *Error
	switch isFailure := errors.As(err, &failed); {
	case err == nil || ctx.Err() != nil:
	case isOwn && (!isFailure || failed.Retryable || failed.Kind == Breaker):
		l.abandon(err)
	case isFailure && failed.Response != nil && failed.Retryable && asked.IsData && CookieDomain(url.Host) == CookieDomain(l.page.Final.Host):
		l.abandon(err) // the site's API is on a host of its own
	case isFailure && failed.Response != nil:
		response = failed.Response
	case isOwn:
		l.Log.Warn("a rendered page goes without a part: "+err.Error(), "page", l.page.Final.String())
	default:
		l.Log.Debug("a rendered page goes without a part: "+err.Error(), "page", l.page.Final.String())
	}
	if response != nil && asked.IsData {
		l.keepReply(asked.Method, response)
	}
	return response
}

func (l *pageLoader) keepReply(method string, response *Response) {
	text := strings.TrimSpace(response.Text())
	if text == "" || (text[0] != '{' && text[0] != '[') || jsontext.Check([]byte(text)) != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.size += int64(len(text))
	if l.size > min(l.MaxBody, cache.MaxBody/4) {
		l.abandon(failure(Limit, l.page.Final, "the page's JSON replies are too large"))
	}
	l.replies = append(l.replies, Reply{method, response.Final.String(), response.Status, json.RawMessage(text)})
}
