package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// tab is one page's stay in the browser.
type tab struct {
	Job
	// ctx ends, with the reason, when the page is given up.
	ctx     context.Context
	abandon context.CancelCauseFunc
	working sync.WaitGroup

	mu sync.Mutex
	// pending requests are being answered, and the last began or ended at lastActive.
	pending    int
	lastActive time.Time
	asked      map[string]int
	requests   int
	// used is the time that counts towards the Timeout.
	used time.Duration
	// awaited is what a time-out is blamed on.
	awaited string
}

const (
	mostRequests = 500
	// mostRepeats keeps a page that polls from never coming to rest.
	mostRepeats = 5
	pollEvery   = 25 * time.Millisecond
)

func render(ctx, process context.Context, job Job) (*Result, error) {
	opened, closeTab := chromedp.NewContext(process, chromedp.WithNewBrowserContext())
	defer closeTab()
	stopWatching := context.AfterFunc(ctx, closeTab)
	err := chromedp.Do(opened)
	stopWatching()
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	t := &tab{Job: job, asked: map[string]int{}, lastActive: time.Now(), awaited: "the page to load"}
	t.ctx, t.abandon = context.WithCancelCause(opened)
	defer t.working.Wait()
	defer t.abandon(nil)
	defer context.AfterFunc(ctx, func() { t.abandon(context.Cause(ctx)) })()
	t.listen()
	t.working.Go(t.keepTime)
	result, err := t.run()
	if err != nil {
		return nil, cmp.Or(context.Cause(t.ctx), err)
	}
	return result, nil
}

// each handles an event until the page is done.
func each[E any](t *tab, event cdp.Event[E], handle func(E)) {
	events := chromedp.Events(t.ctx, event)
	t.working.Go(func() {
		for e, err := range events {
			if err != nil {
				return
			}
			handle(e)
		}
	})
}

func (t *tab) listen() {
	each(t, fetch.RequestPaused, func(paused fetch.EventRequestPaused) {
		admitted := t.admit(&paused)
		t.working.Go(func() { t.answer(&paused, admitted) })
	})
	each(t, page.JavascriptDialogOpening, func(page.EventJavascriptDialogOpening) {
		_, _ = chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) // it may be gone
	})
	each(t, inspector.TargetCrashed, func(inspector.EventTargetCrashed) { t.abandon(errors.New("the page's process has died")) })
}

// keepTime gives the page up once it has had its time. Waiting for a host's delay is not the page's doing.
func (t *tab) keepTime() {
	ticks := time.NewTicker(pollEvery)
	defer ticks.Stop()
	for last := time.Now(); ; {
		select {
		case <-t.ctx.Done():
			return
		case now := <-ticks.C:
			t.mu.Lock()
			if t.pending == 0 {
				t.used += now.Sub(last)
			}
			last = now
			if t.used > t.Timeout {
				t.abandon(&PageError{fmt.Sprintf("timeout after %s, waiting for %s", t.Timeout, t.awaited), true})
			}
			t.mu.Unlock()
		}
	}
}

// grant adds to the page's time what a step is about to spend waiting.
func (t *tab) grant(extra time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used -= extra
}

var wantedTypes = []network.ResourceType{
	network.ResourceTypeDocument, network.ResourceTypeScript, network.ResourceTypeStylesheet, network.ResourceTypeXHR, network.ResourceTypeFetch,
}

func bodyOf(request *network.Request) (body []byte) {
	for _, entry := range request.PostDataEntries {
		body = append(body, entry.Bytes...)
	}
	return body
}

// admit reports whether a request is to be answered, and then counts it as pending.
func (t *tab) admit(paused *fetch.EventRequestPaused) bool {
	if !slices.Contains(wantedTypes, paused.ResourceType) {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	identity := paused.Request.URL + " " + string(bodyOf(paused.Request))
	t.asked[identity]++
	if t.asked[identity] > mostRepeats {
		return false
	}
	t.requests++
	if t.requests > mostRequests {
		t.abandon(&PageError{Message: fmt.Sprintf("the page makes more than %d requests", mostRequests)})
		return false
	}
	t.pending++
	return true
}

// answer ignores the browser's errors: they say that the page no longer wants the response.
func (t *tab) answer(paused *fetch.EventRequestPaused, admitted bool) {
	var response *Response
	if admitted {
		defer func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.pending, t.lastActive = t.pending-1, time.Now()
		}()
		kind := paused.ResourceType
		request := &Request{
			Method: paused.Request.Method, URL: paused.Request.URL, Header: http.Header{}, Body: bodyOf(paused.Request),
			IsStatic: kind == network.ResourceTypeScript || kind == network.ResourceTypeStylesheet,
			IsData:   kind == network.ResourceTypeXHR || kind == network.ResourceTypeFetch,
		}
		for name, value := range paused.Request.Headers {
			request.Header.Set(name, fmt.Sprint(value))
		}
		response = t.Load(t.ctx, request)
	}
	if response == nil {
		_, _ = chromedp.Call(t.ctx, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted})
		return
	}
	var header []byte
	for name, values := range response.Header {
		for _, value := range values {
			header = append(header, name+": "+value+"\x00"...)
		}
	}
	_, _ = chromedp.Call(t.ctx, fetch.FulfillRequest, fetch.FulfillRequestParams{
		RequestID: paused.RequestID, ResponseCode: int64(response.Status), ResponsePhrase: cmp.Or(http.StatusText(response.Status), "Unknown"),
		BinaryResponseHeaders: header, Body: response.Body,
	})
}

func (t *tab) open() error {
	if _, err := chromedp.Call(t.ctx, fetch.Enable, fetch.EnableParams{}); err != nil {
		return err
	}
	if _, err := chromedp.Call(t.ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: t.UserAgent}); err != nil {
		return err
	}
	for _, c := range t.Cookies {
		cookie := &network.CookieParam{Name: c.Name, Value: c.Value, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly, URL: t.URL}
		if !c.HostOnly {
			cookie.Domain = "." + c.Domain
		}
		// One that the browser refuses is still sent, from the jar.
		_, _ = chromedp.Call(t.ctx, network.SetCookies, network.SetCookiesParams{Cookies: []*network.CookieParam{cookie}})
	}
	navigation, err := chromedp.Call(t.ctx, page.Navigate, page.NavigateParams{URL: t.URL})
	if err == nil && navigation.ErrorText != "" {
		return &PageError{Message: "the browser does not load the page: " + navigation.ErrorText}
	}
	return err
}

func (t *tab) cookies(url string) (cookies []Cookie, err error) {
	held, err := chromedp.Call(t.ctx, network.GetCookies, network.GetCookiesParams{URLs: []string{url}})
	for _, c := range held.Cookies {
		domain, withSubdomains := strings.CutPrefix(c.Domain, ".")
		cookie := Cookie{Name: c.Name, Value: c.Value, Domain: domain, Path: c.Path, HostOnly: !withSubdomains, Secure: c.Secure, HTTPOnly: c.HTTPOnly}
		if !c.Session {
			cookie.Expires = time.Unix(int64(c.Expires), 0)
		}
		cookies = append(cookies, cookie)
	}
	return cookies, err
}
