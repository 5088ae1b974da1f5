package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"scrape/cache"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// Rendering is what a response from the browser has besides its body. Its JSON is an entry's Extra.
type Rendering struct {
	Replies []Reply `json:"replies,omitempty"`
	// Result is the value of eval.
	Result json.RawMessage `json:"result,omitempty"`

	// The rest is for the calls of a Tab. Done is the answer of click and scroll.
	Done bool `json:"done,omitempty"`
	// Digest identifies what page or eval has shown. It joins the keys of the later calls, so that the cache never
	// continues one state of a site with another.
	Digest string `json:"digest,omitempty"`
	// HasFault says that a request of the page has failed, which no call has raised yet.
	HasFault bool `json:"fault,omitempty"`
	// HasLoggedIn says that a password has been typed so far, and HasEffect that an input has made the site set a cookie.
	HasLoggedIn bool `json:"logged_in,omitempty"`
	HasEffect   bool `json:"effect,omitempty"`
	// Failure is set for a call that failed, and whose script went on.
	Failure *TabFailure `json:"failure,omitempty"`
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
	var shortfall error
	if response.Status/100 == 2 && response.isPage() {
		if response, shortfall = f.runInBrowser(ctx, call, response); response == nil {
			return nil, shortfall
		}
	}
	noteChange(response.Entry, stale)
	response = NewResponse(call.Request, response.Entry, false)
	// That a page is logged out or blocked explains why it has fallen short.
	if verdict := f.judge(call, response); verdict != nil || shortfall == nil {
		return f.conclude(call, key, response, verdict)
	}
	return nil, shortfall
}

func (r *Response) isPage() bool {
	return r.mediaType() == "" || strings.Contains(r.mediaType(), "html")
}

// runInBrowser returns a page as the browser shows it. With an error, that is nil or only for the hooks to judge.
func (f *Fetcher) runInBrowser(ctx context.Context, call *Call, page *Response) (rendered *Response, err error) {
	for range 2 {
		if rendered, err = f.runOnce(ctx, call, page); !errors.Is(err, browser.ErrCrashed) {
			break
		}
		f.noteCrash(page.Final)
	}
	if rendered != nil && call.InScope != nil && len(rendered.Redirects) > 0 && !call.InScope(rendered.Final) {
		return nil, ErrOutOfScope
	}
	return rendered, browserFailure(page.Final, "render", err)
}

func (f *Fetcher) runOnce(ctx context.Context, call *Call, page *Response) (*Response, error) {
	host := f.newPageHost(call)
	host.document, host.isPublic, host.ready[page.Final.String()] = page, page.Public, page
	tab, err := f.Browser.Tab(ctx, host.job())
	if err != nil {
		return nil, err
	}
	defer tab.Close()
	outcome, shortfall := tab.Render(ctx, page.Final.String()+call.URL.Fragment, *call.Render)
	inPage, isInPage := errors.AsType[*browser.PageError](shortfall)
	switch {
	case isInPage && inPage.TimedOut:
		f.saveScreenshot(page.Final, inPage.Screenshot)
		if shortfall = cmp.Or(host.faults.take(page.Final), shortfall); inPage.Screenshot == nil { // the page is stuck
			return nil, shortfall
		}
		if outcome, err = tab.Do(ctx, browser.Action{Verb: browser.Page}); err != nil {
			return nil, shortfall
		}
	case shortfall != nil:
		return nil, shortfall
	case call.Render.WaitFor == "":
		shortfall = host.faults.take(page.Final)
	}
	entry := *page.Entry
	rendered, err := host.respond(call, &entry, outcome, Rendering{Replies: host.takeReplies(), Result: outcome.Value}, htmlType)
	return rendered, cmp.Or(err, shortfall)
}

const htmlType = "text/html; charset=utf-8"

// respond completes an entry with what the browser has come to, under the status and headers of its latest document.
func (h *pageHost) respond(call *Call, entry *cache.Entry, outcome *browser.Outcome, rendering Rendering, contentType string) (_ *Response, err error) {
	document := h.latestDocument()
	if int64(len(outcome.Content)) > h.MaxBody {
		return nil, failure(Limit, call.URL, "the rendered page is larger than %s (max_body)", sizeText(h.MaxBody))
	}
	final, err := weburl.ParseHTTP(nil, outcome.URL)
	if err != nil { // such as about:srcdoc
		final = document.Final
	}
	if final = call.addressOf(final); final.String() != NewResponse(call.Request, entry, false).Final.String() {
		entry.Redirects = append(entry.Redirects, final.String())
	}
	entry.Stamp = cache.Stamp{FetchedAt: time.Now(), Run: h.Run}
	entry.Status, entry.Header, entry.Body = document.Status, http.Header{}, outcome.Content
	entry.Public, entry.Withheld = document.Public, document.Withheld
	if contentType == htmlType {
		entry.Header = document.Header.Clone()
		entry.Header.Del("Content-Length")
	}
	if contentType != "" {
		entry.Header.Set("Content-Type", contentType)
	}
	if entry.Extra, err = json.Marshal(rendering); err != nil {
		return nil, err
	}
	return NewResponse(call.Request, entry, false), nil
}

// browserFailure turns the browser's errors into this package's. doing names what the script had asked for.
func browserFailure(page *weburl.URL, doing string, err error) error {
	var inPage *browser.PageError
	var start *browser.StartError
	kind := Limit
	switch {
	case errors.As(err, &start):
		return &Halt{err}
	case errors.Is(err, browser.ErrCrashed):
		kind = Connection
	case !errors.As(err, &inPage):
		return err
	case inPage.TimedOut:
		kind = Timeout
	}
	return &Error{Kind: kind, URL: page.String(), Host: page.Host, Cause: fmt.Sprintf("%s: %v", doing, err), Retryable: kind != Limit}
}
