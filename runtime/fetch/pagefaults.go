package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// faultList holds the failed requests that may have left a page incomplete.
type faultList struct {
	mu     sync.Mutex
	faults []fault
}

type fault struct {
	// request is the same for one whose success makes up for it.
	request string
	err     error
	// mayBeMeant marks a refusal while a page loads, such as the 401 that tells an app to show its login.
	mayBeMeant bool
}

// noteOutcome takes that of a request that is no navigation. err is nil for a success.
func (h *pageHost) noteOutcome(url *weburl.URL, asked *browser.Request, err error) {
	verb := h.presentVerb()
	request := asked.Method + " " + browser.WithoutCacheBusters(url.String()+" "+string(asked.Body))
	if verb == browser.Fill { // only the answer to the whole text counts
		request = asked.Method + " " + url.Host + url.Path
	}
	h.faults.forgive(func(f fault) bool { return f.request == request })
	switch failed, _ := errors.AsType[*Error](err); {
	case err == nil:
	case h.isNeeded(url, asked, err):
		h.Log.Debug("a request of the page has failed: "+err.Error(), "page", h.latestDocument().Final.String())
		isRefusal := failed != nil && !failed.Retryable && failed.Status < http.StatusInternalServerError
		h.faults.mu.Lock()
		defer h.faults.mu.Unlock()
		h.faults.faults = append(h.faults.faults, fault{request, err, isRefusal && (verb == browser.Open || verb == browser.Go)})
	case h.isSites(url) && asked.Kind != browser.Picture:
		h.Log.Warn("a rendered page goes without a part: "+err.Error(), "page", h.latestDocument().Final.String())
	default:
		h.Log.Debug("a rendered page goes without a part: "+err.Error(), "page", h.latestDocument().Final.String())
	}
}

// isNeeded reports whether a page may be incomplete for a request's failure: it is for data that the site's own code
// wants or that the site serves, or for a script or frame of the site's that may come the next time, or for
// a frame that the script's action in one has sent on.
func (h *pageHost) isNeeded(url *weburl.URL, asked *browser.Request, err error) bool {
	failed, isFailure := errors.AsType[*Error](err)
	h.mu.Lock()
	actsInFrame := len(h.action.Frames) > 0 && h.action.Verb != browser.EnterFrame
	h.mu.Unlock()
	if asked.Kind == browser.Frame && actsInFrame {
		return true
	}
	switch asked.Kind {
	case browser.Navigation:
		return true
	case browser.Picture:
		return false
	case browser.Data, browser.Preflight:
		if h.isSites(url) && (!isFailure || failed.Kind != Robots) {
			return true
		}
		script, parseErr := weburl.ParseHTTP(nil, asked.Initiator())
		return parseErr != nil || h.isSites(script)
	default:
		return h.isSites(url) && (!isFailure || failed.Retryable || failed.Kind == Breaker)
	}
}

func (l *faultList) forgive(isForgiven func(fault) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = slices.DeleteFunc(l.faults, isForgiven)
}

func (l *faultList) isEmpty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.faults) == 0
}

// take empties the list, and returns the page's failure for it, or nil. One that may pass comes first.
func (l *faultList) take(page *weburl.URL) error {
	l.mu.Lock()
	faults := l.faults
	l.faults = nil
	l.mu.Unlock()
	if len(faults) == 0 {
		return nil
	}
	chosen := faults[max(0, slices.IndexFunc(faults, func(f fault) bool {
		failed, isFailure := errors.AsType[*Error](f.err)
		return !isFailure || failed.Retryable
	}))].err
	failed, isFailure := errors.AsType[*Error](chosen)
	if !isFailure {
		return chosen
	}
	// Neither the status nor a refusal by robots.txt may pass for the page's own.
	own, asked := *failed, weburl.FromSerialized(failed.URL)
	own.URL, own.Status, own.Response = page.String(), 0, nil
	own.Cause = fmt.Sprintf("the page's request to %s%s has failed: %s (if the page is whole without it, say with wait_for what it must show)",
		asked.Host, asked.Path, failed.Cause)
	if own.Kind == Robots {
		own.Kind = Limit
	}
	return &own
}
