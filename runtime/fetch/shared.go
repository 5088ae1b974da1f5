package fetch

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// Shared is a cache behind the site's own, which other people use too. It deals with its own faults.
type Shared interface {
	// Get returns an entry that was fetched after a time, with the end of its run, or nil.
	Get(ctx context.Context, key cache.Key, after time.Time) (*cache.Entry, time.Time)
	// Claim is like Get, but waits a while for another's claim. After nil, the caller is to Put or Release.
	Claim(ctx context.Context, key cache.Key, after time.Time) (*cache.Entry, time.Time)
	Put(ctx context.Context, key cache.Key, entry *cache.Entry)
	Release(ctx context.Context, key cache.Key)
}

// Sharing is the setting cache.share.
type Sharing int

// By default a page that involves cookies is not shared, since any may stand for a person or a choice.
const (
	WithoutCookies Sharing = iota
	DespiteCookies
	Never
)

// isAnonymous goes by a list of headers that say nothing of who asks, since any other may be a key.
func isAnonymous(url *weburl.URL, header http.Header) bool {
	for name, lines := range header {
		if text := strings.Join(lines, " "); secret.Mask(text) != text {
			return false
		}
		if !strings.HasPrefix(name, "Accept") && !strings.HasPrefix(name, "Sec-") && !slices.Contains(anonymousHeaders, name) {
			return false
		}
	}
	return url.Userinfo == "" && secret.Mask(url.Target()) == url.Target()
}

var anonymousHeaders = []string{
	"User-Agent", "Referer", "Origin", "From", "X-Requested-With", "Cache-Control", "Pragma", "Dnt", "Priority", "Connection", "Content-Type",
	"Upgrade-Insecure-Requests",
}

// holdsPersonal reports whether the jar has a personal cookie for a host, or with "" for any.
func (j *jar) holdsPersonal(host string) bool {
	host, _ = weburl.SplitHost(host)
	isPersonal := func(c Cookie) bool { return isPersonal(c.Name) }
	j.mu.Lock()
	defer j.mu.Unlock()
	if host == "" {
		return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(j.domains))...), isPersonal)
	}
	for domain, more := host, true; more; _, domain, more = strings.Cut(domain, ".") {
		if slices.ContainsFunc(j.domains[domain], isPersonal) {
			return true
		}
	}
	return false
}

// shares reports whether a request is one that anybody could have made.
func (f *Fetcher) shares(request *Request) bool {
	if f.Shared == nil || f.Sharing == Never || !f.caches(request) || request.Method != http.MethodGet || len(request.Body) > 0 || request.SaveTo != "" ||
		request.After != (cache.Key{}) {
		return false
	}
	host := request.URL.Host
	if request.Render != nil { // its scripts may ask any host
		host = ""
	}
	switch {
	case f.LogsIn || f.Session != "" || len(f.Cookies) > 0 || !isAnonymous(&weburl.URL{}, f.Header):
		f.saidUnshared.Do(func() {
			f.Log.Info("this site's pages stay out of the team cache, since it has a login, a session or a header that may be a key")
		})
		return false
	case f.Sharing == WithoutCookies && (f.jar.holdsPersonal(host) || (request.Render != nil && f.storage.holdsAny())):
		f.saidUnshared.Do(func() {
			f.Log.Info("pages stay out of the team cache, since the site has set cookies; if they are the same for all, add cache = { share = true }")
		})
		return false
	}
	return isAnonymous(request.URL, request.Header)
}

// sharedKey adds what an anonymous site may have for an identity, in a form that is the same for everybody.
func (f *Fetcher) sharedKey(request *Request) cache.Key {
	var identity codec.Encoder
	identity.Header(f.Header)
	if agent := f.ownUserAgent(); agent != "" {
		identity.Text(agent)
	}
	if proxies := f.proxyNames(); proxies != nil {
		identity.Texts(proxies)
	}
	return Derive(request.Key(), string(identity))
}

// borrow copies the shared cache's entry into the site's own if it is newer than known, which may be nil. It returns
// that entry, or nil.
func (f *Fetcher) borrow(call *Call, key cache.Key, known *cache.Entry) (*cache.Entry, error) {
	var after time.Time
	if known != nil {
		after = known.FetchedAt
	}
	ask := f.Shared.Claim
	if f.Offline {
		ask = f.Shared.Get
	}
	entry, runEnd := ask(call.Waiting, f.sharedKey(call.Request), after)
	if entry == nil || !entry.FetchedAt.After(after) {
		return nil, nil
	}
	if f.Refresh && !entry.FetchedAt.Before(f.Started) && !isAhead(entry.FetchedAt) { // it is as new as one of this run's own
		entry.Run = f.Run
	} else if runEnd.After(f.Cache.RunEnd(entry.Stamp)) {
		if err := f.Cache.ExtendRun(entry.Run, runEnd); err != nil {
			return nil, err
		}
	}
	return entry, f.keep(call, key, entry)
}

// throughShared answers from the shared cache where it can, and else from the site, for everybody.
func (f *Fetcher) throughShared(ctx context.Context, call *Call, key cache.Key, stale *cache.Entry) (*Response, error) {
	for known := stale; !call.Bypass || f.Offline; {
		borrowed, err := f.borrow(call, key, known)
		if err != nil {
			return nil, err
		} else if borrowed == nil {
			break
		}
		var response *Response
		if response, stale, err = f.fromCache(ctx, call, key); response != nil || err != nil {
			return response, err
		}
		known = borrowed
	}
	if f.Offline {
		return nil, f.notCached(call)
	}
	begun := time.Now()
	response, err := f.fromSite(ctx, call, key, stale)
	if entry := f.lookUp(call.Request, key); entry != nil && !entry.FetchedAt.Before(begun.Truncate(time.Microsecond)) && f.isForAnybody(call.Request, entry) {
		delete(entry.Header, "Set-Cookie")
		entry.Cookies.InLinks = nil
		f.Shared.Put(ctx, f.sharedKey(call.Request), entry)
	} else {
		f.Shared.Release(ctx, f.sharedKey(call.Request))
	}
	return response, err
}

func (f *Fetcher) isForAnybody(request *Request, entry *cache.Entry) bool {
	return !entry.IsPrivate() && f.shares(request) && !slices.ContainsFunc(entry.Redirects, func(url string) bool { return !f.shares(request.At(weburl.FromSerialized(url))) })
}
