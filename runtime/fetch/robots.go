package fetch

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"scrape/cache"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/weburl"
)

const (
	robotsMaxAge = 24 * time.Hour
	// robotsMaxRedirects is RFC 9309's count, after which the file is taken to be absent.
	robotsMaxRedirects = 5
	// RobotsMethod keeps the stored file apart from a script's own request for it.
	RobotsMethod = "ROBOTS"
)

type robotsRecord struct {
	rules     *polite.Robots
	fetchedAt time.Time
}

// checkRobots returns the Crawl-delay for url, or the refusal to fetch it.
func (f *Fetcher) checkRobots(ctx context.Context, call *Call, url *weburl.URL, afterPublic bool) (time.Duration, error) {
	if !f.Robots {
		return 0, nil
	}
	rules, err := f.robotsFor(ctx, call, url, afterPublic)
	if err != nil {
		return 0, err
	}
	if line := rules.Refusal(url.Target()); line != "" {
		refusal := failure(Robots, url, "disallowed by robots.txt")
		refusal.Rule = url.Origin() + "/robots.txt, " + line
		return 0, refusal
	}
	return rules.CrawlDelay, nil
}

// Allowed reports whether robots.txt allows the call's URL, whether or not the site obeys it.
func (f *Fetcher) Allowed(ctx context.Context, call *Call) (bool, error) {
	rules, err := f.robotsFor(ctx, call, call.URL, call.PublicOnly)
	if errors.Is(err, ErrMiss) {
		return false, failure(Offline, call.URL, "robots.txt is not in the cache, and the run is offline")
	} else if err != nil {
		return false, err
	}
	return rules.Allows(call.URL.Target()), nil
}

func (f *Fetcher) knownRobots(origin string) *polite.Robots {
	if known, found := f.robots.Load(origin); found {
		if record := known.(*robotsRecord); f.Offline || time.Since(record.fetchedAt) < robotsMaxAge {
			return record.rules
		}
	}
	return nil
}

func (f *Fetcher) robotsFor(ctx context.Context, call *Call, url *weburl.URL, afterPublic bool) (*polite.Robots, error) {
	origin := url.Origin()
	if rules := f.knownRobots(origin); rules != nil {
		return rules, nil
	}
	request := &Request{Method: RobotsMethod, URL: weburl.FromSerialized(origin + "/robots.txt")}
	key := request.Key()
	var crawlDelay time.Duration // the old file's holds until the new one is read
	if !f.NoCache {
		entry := f.lookUp(request, key)
		if entry != nil && (f.Offline ||
			time.Since(entry.FetchedAt) < robotsMaxAge && !isAhead(entry.FetchedAt) && (!f.Refresh || entry.Run == f.Run)) {
			return f.learnRobots(origin, entry), nil
		} else if entry != nil {
			crawlDelay = f.parseRobots(entry).CrawlDelay
		}
	}
	if f.Offline || call.CacheOnly {
		return nil, ErrMiss
	}
	unlock, err := f.inFlight.lock(call.Waiting, key, func() { call.beforeWaiting(url.Host) })
	if err != nil {
		return nil, err
	}
	defer unlock()
	if rules := f.knownRobots(origin); rules != nil {
		return rules, nil
	}
	entry, err := f.downloadRobots(ctx, call, request.URL, afterPublic, crawlDelay)
	if failed, ok := errors.AsType[*Error](err); ok && failed.Kind != Breaker {
		failed.URL, failed.Cause = url.String(), failed.Cause+" (robots.txt)"
	}
	if err == nil && !f.NoCache {
		err = f.put(key, entry)
	}
	if err != nil {
		return nil, err
	}
	return f.learnRobots(origin, entry), nil
}

func (f *Fetcher) parseRobots(entry *cache.Entry) *polite.Robots {
	text := entry.Body
	if unicode, found := charset.Unicode(text); found {
		text = []byte(unicode.Decode(text))
	}
	return polite.ParseRobots(text, polite.AgentToken(f.userAgent()))
}

func (f *Fetcher) learnRobots(origin string, entry *cache.Entry) *polite.Robots {
	rules := f.parseRobots(entry)
	f.robots.Store(origin, &robotsRecord{rules, entry.FetchedAt})
	if rules.CrawlDelay > f.Delay.Min && !f.Offline {
		f.Log.Info("robots.txt asks for a longer delay", "origin", origin, "delay", rules.CrawlDelay)
	}
	return rules
}

// downloadRobots returns an entry whose body is the rules; an absent file gives an empty one.
func (f *Fetcher) downloadRobots(ctx context.Context, call *Call, url *weburl.URL, afterPublic bool, crawlDelay time.Duration) (*cache.Entry, error) {
	h := &hop{method: http.MethodGet, url: url, afterPublic: afterPublic, timeout: f.Timeout, maxBody: f.MaxRobots}
	if call.Timeout > 0 {
		h.timeout = call.Timeout
	}
	entry := &cache.Entry{Method: RobotsMethod, URL: url.String()}
	for range 1 + robotsMaxRedirects {
		got, err := f.askForRobots(ctx, call, f.aim(h), crawlDelay)
		if err != nil {
			return nil, err
		}
		entry.Stamp, entry.Status = cache.Stamp{FetchedAt: time.Now(), Run: f.Run}, got.status
		if got.status/100 == 2 {
			entry.Body = got.body
			if got.truncated { // half a rule would say something else
				entry.Body = got.body[:bytes.LastIndexAny(got.body, "\r\n")+1]
			}
		}
		location, redirects := got.location()
		target, _ := weburl.ParseHTTP(h.url, location) // a redirect to nowhere is an absent file
		if !redirects || target == nil {
			break
		}
		h = h.follow(got, target)
	}
	return entry, nil
}

func (f *Fetcher) askForRobots(ctx context.Context, call *Call, h *hop, crawlDelay time.Duration) (*answer, error) {
	permit, err := f.acquire(call, h.url, crawlDelay, true)
	if err != nil {
		return nil, err
	}
	got, err := f.send(ctx, h, permit)
	if err == nil && (got.status == http.StatusTooManyRequests || got.status >= 500) {
		err = f.statusFailure(call, h.url, got.status)
	}
	// That robots.txt answers says little of the pages.
	outcome := polite.Inconclusive
	if outcomeOf(err) == polite.Failure {
		outcome = polite.Failure
	}
	f.release(permit, h.url.Host, call.URL, outcome, err)
	if errors.Is(err, errLapsed) {
		return f.askForRobots(ctx, call, h, crawlDelay)
	}
	return got, err
}
