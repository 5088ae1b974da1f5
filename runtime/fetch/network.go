package fetch

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"scrape/cache"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/web/weburl"
)

// fromNetwork follows a request's redirects, each past robots.txt and its host's gate, and caches the outcome.
func (f *Fetcher) fromNetwork(ctx context.Context, call *Call, key cache.Key, stale *cache.Entry) (*Response, error) {
	h := f.aim(&hop{
		method: call.Method, url: call.URL.WithoutFragment(), ownHeader: call.Header, body: call.Body, pageOnly: call.MediaKind != "",
		referrer: referrerFor(call.Referrer, call.URL), afterPublic: call.PublicOnly, timeout: cmp.Or(call.Timeout, f.Timeout), maxBody: f.MaxBody,
	})
	if call.SaveTo != "" {
		var err error
		if h.download, err = f.newDownload(call, key); err != nil {
			return nil, err
		}
	}
	entry := &cache.Entry{Method: call.Method, URL: h.url.String()}
	for {
		crawlDelay, err := f.checkRobots(ctx, call, h.url, h.afterPublic)
		if refusal, ok := errors.AsType[*Error](err); ok && refusal.Kind == Robots && len(entry.Redirects) > 0 {
			return nil, f.halt(call, key, entry, err)
		} else if err != nil {
			return nil, err
		}
		response, next, err := f.takeHop(ctx, call, h, crawlDelay, entry, stale)
		if errors.Is(err, errLapsed) {
			continue
		} else if next == nil {
			return f.conclude(call, key, response, err)
		}
		entry.Redirects = append(entry.Redirects, next.url.String())
		if len(entry.Redirects) > f.MaxRedirects {
			return nil, failure(Limit, call.URL, "more than %d redirects (max_redirects)", f.MaxRedirects)
		}
		if call.InScope != nil && !call.InScope(next.url) {
			return nil, f.halt(call, key, entry, outOfScope(next.url.String()))
		}
		if err := f.awaitRedirect(call, entry); err != nil {
			return nil, err
		}
		h = f.aim(next)
	}
}

// awaitRedirect waits as long as the Retry-After of the redirect in entry asks. It holds up no other request.
func (f *Fetcher) awaitRedirect(call *Call, entry *cache.Entry) error {
	wait := retryAfter(entry.Header)
	if wait <= 0 || entry.Status/100 != 3 {
		return nil
	} else if wait > f.Policy(call.Request).MaxWait {
		return failure(Limit, call.URL, "refused: a redirect that asks for a wait of %s, which is beyond retry.max_wait", wait)
	}
	call.beforeWaiting("")
	return retry.Sleep(call.Waiting, wait)
}

// conclude caches the last response, unless it is one that a retry is meant to replace.
func (f *Fetcher) conclude(call *Call, key cache.Key, response *Response, verdict error) (*Response, error) {
	var failed *Error
	unwanted := errors.Is(verdict, ErrLoggedOut) || (errors.As(verdict, &failed) && (failed.Kind != HTTP || failed.Retryable)) ||
		(call.SaveTo != "" && (verdict != nil || response.Status/100 != 2))
	if response != nil && isKept(response.Status) && !unwanted {
		if err := f.keep(call, key, response.Entry); err != nil {
			return nil, err
		}
	}
	if verdict != nil {
		return nil, verdict
	}
	return response, nil
}

// halt caches redirects that end in a refusal, so that the next run need not ask in order to refuse again.
func (f *Fetcher) halt(call *Call, key cache.Key, entry *cache.Entry, refusal error) error {
	if call.LeadsToLogin != nil && call.LeadsToLogin(weburl.FromSerialized(entry.FinalURL())) {
		return ErrLoggedOut
	}
	entry.Halted, entry.Body = true, nil
	return cmp.Or(f.keep(call, key, entry), refusal)
}

// takeHop makes one request and fills entry with its answer. It returns the next hop, or the last response and
// the verdict on it.
func (f *Fetcher) takeHop(
	ctx context.Context, call *Call, h *hop, crawlDelay time.Duration, entry, stale *cache.Entry,
) (response *Response, next *hop, err error) {
	permit, err := f.acquire(call, h.url, crawlDelay, false)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		outcome := outcomeOf(err)
		// A site that sends every page on to a failing one is not well.
		if next != nil && next.url.Host == h.url.Host {
			outcome = polite.Inconclusive
		}
		f.release(permit, h.url.Host, call.URL, outcome, err)
	}()

	f.aim(h) // there may have been a login during the wait
	entry.Withheld = f.withholds(h.url)
	sent, conditional := askIfChanged(h, stale)
	if h.download != nil {
		if sent, err = h.download.prepare(sent); err != nil {
			return nil, nil, err
		}
	}
	got, err := f.send(ctx, sent, permit)
	if err != nil {
		return nil, nil, f.limitRepeats(call, err)
	}
	confirmed := conditional && got.status == http.StatusNotModified
	noteCookies(&entry.Cookies, call.Request, h, got)
	if confirmed {
		got.confirm(stale)
		entry.Cookies.InLinks = stale.Cookies.InLinks
	}
	entry.Stamp = cache.Stamp{FetchedAt: time.Now(), Run: f.Run}
	entry.Status, entry.Header, entry.Body, entry.Public = got.status, got.header, got.body, got.public
	noteChange(entry, stale)
	response = NewResponse(call.Request, entry, false)
	if got.streamed {
		return response, nil, h.download.finish(entry, true)
	} else if confirmed && h.download != nil {
		return response, nil, nil
	}
	target, refusal := redirectTarget(got, response)
	switch {
	case refusal != nil:
		return nil, nil, refusal
	case target != nil && call.isOneHop && got.status/100 == 3:
		return response, nil, nil
	case target != nil && !call.isOneHop:
		return nil, h.follow(got, target), nil
	case got.truncated && got.status < 400:
		return nil, nil, failure(Limit, h.url, "body larger than %s (max_body)", sizeText(h.maxBody))
	}
	err = f.limitRepeats(call, f.judge(call, response))
	if got.truncated { // the status is the failure, and the body is not to be used
		return nil, nil, cmp.Or[error](err, failure(Limit, h.url, "%s with a cut or oversized body", statusText(got.status)))
	}
	if h.download != nil && err == nil && got.status/100 == 2 && h.download.wants(got.header) {
		err = h.download.finish(entry, false)
	}
	return response, nil, err
}

func sizeText(size int64) string {
	if size%(1<<20) == 0 {
		return strconv.FormatInt(size>>20, 10) + " MB"
	}
	return strconv.FormatInt(size, 10) + " bytes"
}

// acquire waits at a host's gate.
func (f *Fetcher) acquire(call *Call, url *weburl.URL, crawlDelay time.Duration, free bool) (*polite.Permit, error) {
	delay := retry.Span{Min: max(f.Delay.Min, crawlDelay), Max: max(f.Delay.Max, crawlDelay)}
	call.beforeWaiting(url.Host)
	f.Use(url.Host)
	gate := f.Gates.For(url.Host)
	permit, err := gate.Acquire(call.Waiting, polite.Ticket{
		Delay: delay, FromRobots: crawlDelay > f.Delay.Min, Adapts: f.Delay.Max > 0,
		Concurrency: f.Concurrency, Breaker: f.Breaker, Free: free, Patience: call.Patience, Since: f.Opened, Timetable: f.Timetable,
	})
	if deferral, ok := errors.AsType[*polite.Deferral](err); ok {
		deferral.Host = url.Host
	}
	if errors.Is(err, polite.ErrOpen) {
		if probes := gate.Breaker.State().FailedProbes; f.Breaker.Wait {
			return nil, failure(Breaker, call.URL, "gave up on %s after %d failed probes", url.Host, max(probes, f.Breaker.GiveUp))
		}
		return nil, failure(Breaker, call.URL, "the breaker of %s is open", url.Host)
	}
	if err == nil && !free && delay.Min > 0 {
		if err = f.saveTiming(url.Host, gate); err != nil {
			permit.Release(polite.Inconclusive, "")
		}
	}
	return permit, err
}

// send makes the exchange, and pauses the host if its answer asks for that.
func (f *Fetcher) send(ctx context.Context, h *hop, permit *polite.Permit) (*answer, error) {
	if f.Network.Slots != nil {
		if err := f.Network.takeSlot(ctx, permit); err != nil {
			return nil, err
		}
		defer func() { <-f.Network.Slots }()
	}
	if err := f.jar.refresh(h.url); err != nil {
		return nil, err
	}
	start := time.Now()
	got, err := f.exchangeByAnyRoute(ctx, h, permit)
	if err != nil {
		return nil, err
	}
	permit.Latency = got.latency
	permit.Overloaded = got.status == http.StatusTooManyRequests || got.status == http.StatusServiceUnavailable
	if f.Log.Enabled(ctx, slog.LevelDebug) {
		f.Log.Debug("fetched", "method", h.method, "url", h.url.String(), "status", got.status, "bytes", len(got.body),
			"took", time.Since(start).Round(time.Millisecond))
	}
	if pause := retryAfter(got.header); pause > 0 && got.status >= 400 {
		permit.Pause(time.Now().Add(pause), got.status)
		f.Log.Warn("pausing the host, as its Retry-After asks", "host", h.url.Host, "status", got.status, "wait", pause)
		return got, f.saveTiming(h.url.Host, f.Gates.For(h.url.Host))
	}
	return got, nil
}

// longestPause keeps an absurd Retry-After from shutting a host out for good.
const longestPause = 7 * 24 * time.Hour

func retryAfter(header http.Header) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if value == "" {
		return 0
	}
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longestPause.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The server's own clock is the one that the date refers to.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(until.Sub(now), longestPause)
}

// judge returns the failure that a last response amounts to, if any.
func (f *Fetcher) judge(call *Call, response *Response) error {
	status := response.Status
	if call.LoggedOut != nil && status < 500 && status != http.StatusTooManyRequests {
		if loggedOut, err := call.LoggedOut(response); loggedOut || err != nil {
			return cmp.Or(err, ErrLoggedOut)
		}
	}
	policy := f.Policy(call.Request)
	isRefused := status >= 300 && !slices.Contains(call.Allow, status) && (status >= 400 || policy.RetriesStatus(status))
	if isRefused || (status/100 == 2 && slices.Contains(policy.Statuses, status)) {
		failed := f.statusFailure(call, response.Final, status)
		failed.Response = response
		return failed
	}
	if status/100 != 2 || call.Blocked == nil {
		return nil
	}
	blocked, err := call.Blocked(response)
	if err != nil || !blocked {
		return err
	}
	failed := failure(Blocked, response.Final, "a block page")
	failed.Status, failed.Retryable, failed.Down, failed.unhealthy = status, true, true, true
	failed.Response = response
	return failed
}

func (f *Fetcher) statusFailure(call *Call, url *weburl.URL, status int) *Error {
	failed := failure(HTTP, url, "%s", statusText(status))
	failed.Status, failed.Retryable = status, f.Policy(call.Request).RetriesStatus(status)
	failed.unhealthy = failed.Retryable || status == http.StatusForbidden
	failed.Down = status == http.StatusTooManyRequests || (status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout)
	return failed
}

// limitRepeats withdraws the retry of a request that may have had its effect.
func (f *Fetcher) limitRepeats(call *Call, err error) error {
	if failed, ok := errors.AsType[*Error](err); ok && !f.Policy(call.Request).MayRepeat(call.Method, failed.Status) {
		failed.Retryable = false
	}
	return err
}

// outcomeOf says what a hop's error tells of its host's health.
func outcomeOf(err error) polite.Outcome {
	var failed *Error
	switch {
	case err == nil:
		return polite.Success
	case !errors.As(err, &failed):
		return polite.Inconclusive
	case failed.unhealthy:
		return polite.Failure
	case failed.Kind == Connection: // a certificate: the host is up, but has not answered
		return polite.Inconclusive
	}
	return polite.Success
}

// release frees the host's slot, and tells its breaker how the request for page went.
func (f *Fetcher) release(permit *polite.Permit, host string, page *weburl.URL, outcome polite.Outcome, err error) {
	var failed *Error
	if errors.As(err, &failed) {
		failed.Probe, permit.Cause = permit.Probe && outcome == polite.Failure, failed.Cause
	}
	switch opened := permit.Release(outcome, page.String()); {
	case opened:
		f.Log.Warn("the host keeps failing; its breaker is open", "host", host, "error", failed.Cause, "wait", f.Breaker.Reset)
	case permit.Probe && outcome == polite.Failure:
		f.Log.Warn("the probe failed; the breaker stays open", "host", host, "error", failed.Cause, "wait", f.Breaker.Reset)
	case permit.Probe && outcome == polite.Success:
		f.Log.Info("the host answers again; its breaker is closed", "host", host)
	}
}
