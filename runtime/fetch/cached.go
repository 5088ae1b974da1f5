package fetch

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"scrape/cache"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// DefaultMaxAge counts from the end of the run that fetched a page, so that a long crawl can be re-parsed whole.
const DefaultMaxAge = 12 * time.Hour

// Freshness says which cached responses a run accepts.
type Freshness struct {
	// Run stamps what is fetched. A run that starts over on another's responses has that one's.
	Run int64
	// Started is when the run began, and Opened when this process took it up.
	Started, Opened time.Time
	// AsOf is Started, or for a run that starts over on another's responses, when the first of them began.
	AsOf time.Time
	// StaleBefore, where no max_age is set, refuses what was fetched earlier.
	StaleBefore time.Time
	// Offline accepts any age, and Refresh only what this run fetched.
	Offline, Refresh bool
	// AnyAge accepts what Offline does, and fetches the rest.
	AnyAge bool
}

// Repeats reports whether a request may be sent again for its effect: the script has not said that it has others.
func (r *Request) Repeats() bool {
	return !r.NoCache && (r.Method == http.MethodGet || r.Method == http.MethodPost || r.Method == BrowseMethod)
}

func (f *Fetcher) caches(request *Request) bool {
	return !f.NoCache && request.Repeats()
}

// Evict removes a request's response from the cache.
func (f *Fetcher) Evict(request *Request) error { return f.Cache.Delete(f.keyOf(request)) }

// noteChange records in a new entry how long its contents have been as they are, going by the one that it replaces.
func noteChange(entry, stale *cache.Entry) {
	switch {
	case stale == nil:
		entry.Since = entry.FetchedAt
	case stale.Status == entry.Status && bytes.Equal(stale.Body, entry.Body):
		entry.Since, entry.Lasted = stale.Since, stale.Lasted
	default:
		entry.Since, entry.Lasted = entry.FetchedAt, entry.FetchedAt.Sub(stale.Since)
	}
}

// LongestAutoAge bounds what AutoAge comes to.
const LongestAutoAge = 30 * 24 * time.Hour

// autoAge is how long a page has been seen not to change, or a quarter of how long it lasted the time before.
func autoAge(stamp cache.Stamp) time.Duration {
	return min(max(stamp.FetchedAt.Sub(stamp.Since), stamp.Lasted/4), LongestAutoAge)
}

func (f *Fetcher) isFresh(request *Request, stamp cache.Stamp) bool {
	maxAge := f.MaxAge
	if request.MaxAge != nil {
		maxAge = request.MaxAge
	}
	isOwn := stamp.Run == f.Run
	switch {
	case f.Offline:
		return true
	case f.Refresh && !isOwn:
		return false
	case f.AnyAge:
		return true
	case !isOwn && isAhead(stamp.FetchedAt): // its age is unknown
		return false
	case maxAge == nil:
		return isOwn || (!stamp.FetchedAt.Before(f.StaleBefore) && f.AsOf.Sub(f.runEnd(stamp)) < DefaultMaxAge)
	case *maxAge == AutoAge:
		return isOwn || f.AsOf.Sub(stamp.FetchedAt) < autoAge(stamp)
	case stamp.FetchedAt.Before(f.Started) && f.AsOf.Before(f.Started):
		return f.AsOf.Sub(stamp.FetchedAt) < *maxAge
	}
	return time.Since(stamp.FetchedAt).Abs() < *maxAge
}

// isAhead reports whether a time was noted before the clock was set back. Machines that share a cache differ a little.
func isAhead(noted time.Time) bool { return time.Until(noted) > 5*time.Second }

func (f *Fetcher) runEnd(stamp cache.Stamp) time.Time {
	if end := f.Cache.RunEnd(stamp); !isAhead(end) {
		return end
	}
	return stamp.FetchedAt
}

// LooksCached predicts, cheaply, whether a request will need no network.
func (f *Fetcher) LooksCached(request *Request, key cache.Key) bool {
	if f.Offline || !f.caches(request) {
		return f.Offline
	}
	stamp, found := f.Cache.Stamp(salted(key, request.After, f.salt))
	return found && f.isFresh(request, stamp)
}

// WhichLookCached is LooksCached for many requests at once.
func (f *Fetcher) WhichLookCached(requests []*Request) []bool {
	keys, cached := make([]cache.Key, len(requests)), make([]bool, len(requests))
	for i, request := range requests {
		keys[i] = f.keyOf(request)
	}
	for i, stamp := range f.Cache.Stamps(keys...) {
		cached[i] = f.Offline || (f.caches(requests[i]) && !stamp.FetchedAt.IsZero() && f.isFresh(requests[i], stamp))
	}
	return cached
}

// Stored returns the cached response to a request whatever its age, or nil.
func (f *Fetcher) Stored(request *Request) *Response {
	if entry := f.lookUp(request, f.keyOf(request)); entry != nil && !entry.Halted {
		return NewResponse(request, entry, true)
	}
	return nil
}

// HasStored reports whether the cache holds that very response.
func (f *Fetcher) HasStored(response *Response) bool {
	stamp, found := f.Cache.Stamp(f.keyOf(response.Request))
	return found && stamp.FetchedAt.UnixMicro() == response.FetchedAt.UnixMicro() && isKept(response.Status)
}

func (f *Fetcher) lookUp(request *Request, key cache.Key) *cache.Entry {
	entry, direct, err := f.Cache.Get(key)
	if err != nil {
		f.Log.Warn("ignoring a damaged cache record", "url", request.URL.String())
		return nil
	}
	if entry != nil && !direct {
		if entry.Halted || weburl.FromSerialized(entry.FinalURL()).Canonical() != request.URL.Canonical() {
			return nil
		}
		entry.URL, entry.Redirects = request.URL.String(), nil
	}
	return entry
}

// fromCache returns the outcome if the cache decides it, and otherwise any entry that can be revalidated.
func (f *Fetcher) fromCache(ctx context.Context, call *Call, key cache.Key) (response *Response, stale *cache.Entry, err error) {
	if !f.caches(call.Request) || (call.Bypass && !f.Offline) {
		return nil, nil, nil
	}
	entry := f.lookUp(call.Request, key)
	if call.SaveTo != "" && entry != nil && !entry.Halted {
		call = call.withoutHooks()
		if !f.isOnDisk(entry, key) {
			entry = nil
		}
	}
	switch {
	case entry == nil && f.Offline:
		return nil, nil, f.refusalOffline(ctx, call, call.URL)
	case entry == nil, call.RefetchErrors && !f.Offline && entry.Status >= 400 && entry.FetchedAt.Before(f.Opened):
		return nil, nil, nil
	case !entry.Public && !entry.Halted && f.mustBePublic(call, entry): // the network path refuses it, unless the host has moved
		return nil, nil, nil
	case entry.Withheld && !f.Offline && f.IsOwn(weburl.FromSerialized(entry.FinalURL())):
		return nil, nil, nil
	case !f.isFresh(call.Request, entry.Stamp):
		return nil, entry, nil
	}
	for _, redirect := range entry.Redirects {
		if call.InScope != nil && !call.InScope(weburl.FromSerialized(redirect)) {
			return nil, nil, outOfScope(redirect)
		}
	}
	if entry.Halted {
		return nil, nil, f.refusalOffline(ctx, call, weburl.FromSerialized(entry.FinalURL()))
	}
	response = NewResponse(call.Request, entry, true)
	var failed *Error
	if err = f.judge(call, response); errors.Is(err, ErrLoggedOut) && f.Offline {
		return nil, nil, failure(Offline, call.URL, "the cached page is logged out, and the run is offline")
	} else if errors.Is(err, ErrLoggedOut) || (errors.As(err, &failed) && failed.Kind == Blocked && !f.Offline) {
		return nil, nil, f.Cache.Delete(key)
	} else if errors.As(err, &failed) && failed.Retryable && !f.Offline { // the site's retry.statuses names it
		return nil, nil, nil
	} else if err != nil {
		if failed != nil {
			failed.Retryable = false
		}
		return nil, nil, err
	}
	return response, nil, nil
}

func (f *Fetcher) mustBePublic(call *Call, entry *cache.Entry) bool {
	if !call.PublicOnly && f.Network.MayBePrivate == nil {
		return false
	}
	url := weburl.FromSerialized(entry.FinalURL())
	return f.Network.confines(url.Host) || (call.PublicOnly && !f.IsOwn(url))
}

// refusalOffline returns robots.txt's refusal of url if that is known without the network.
func (f *Fetcher) refusalOffline(ctx context.Context, call *Call, url *weburl.URL) error {
	cacheOnly := *call
	cacheOnly.CacheOnly = true
	if _, err := f.checkRobots(ctx, &cacheOnly, url, false); !errors.Is(err, ErrMiss) {
		return err
	}
	return nil
}

func isKept(status int) bool {
	return status/100 == 2 || status == http.StatusNotFound || status == http.StatusGone
}

// keep stores a call's outcome.
func (f *Fetcher) keep(call *Call, key cache.Key, entry *cache.Entry) error {
	if !f.caches(call.Request) || f.ReadOnlyCache {
		return nil
	}
	if entry.Status >= 400 && call.DoubtsMissing != nil && call.DoubtsMissing() {
		return f.Cache.Delete(key)
	}
	var aliases []cache.Key
	if call.Alias && call.Method == http.MethodGet && len(entry.Redirects) > 0 && !entry.Halted {
		aliases = append(aliases, f.keyOf(call.At(weburl.FromSerialized(entry.FinalURL()))))
	}
	return f.put(key, entry, aliases...)
}

func (f *Fetcher) put(key cache.Key, entry *cache.Entry, aliases ...cache.Key) error {
	if len(entry.Body) > cache.MaxBody {
		f.Log.Warn("too large for the cache", "url", entry.URL)
		return nil
	}
	// A killed run cannot note its end, so it is noted as the run goes.
	if now := time.Now(); f.runExtended.Swap(now.Unix()) != now.Unix() {
		if err := f.Cache.ExtendRun(f.Run, now); err != nil {
			return err
		}
	}
	if err := f.noteSecrets(entry); err != nil {
		return err
	} else if err := f.Cache.Put(key, entry, aliases...); err != nil {
		return err
	}
	return f.trim()
}

// noteSecrets records those that an entry's URLs hold anyway, for the commands that show the cache without running the script.
func (f *Fetcher) noteSecrets(entry *cache.Entry) error {
	for _, value := range secret.Within(entry.URL + strings.Join(entry.Redirects, " ")) {
		if _, isNoted := f.notedSecrets.LoadOrStore(value, nil); isNoted {
			continue
		} else if err := f.Meta.PutMeta(secretMeta, value, nil); err != nil {
			return err
		}
	}
	return nil
}

// MaskCachedSecrets has the secrets in a site's cached URLs masked in this process too.
func MaskCachedSecrets(meta SiteMeta) error {
	return meta.EachMeta(secretMeta, func(value string, _ []byte) { secret.Add(value) })
}

func (f *Fetcher) trim() error {
	if f.MaxCacheSize == 0 {
		return nil
	}
	return f.Cache.Trim(f.MaxCacheSize)
}

// askIfChanged makes h conditional on the stale entry, if that is an earlier answer to the same hop.
func askIfChanged(h *hop, stale *cache.Entry) (*hop, bool) {
	if stale == nil || stale.Status/100 != 2 || h.method != http.MethodGet || stale.FinalURL() != h.url.String() ||
		h.header["If-None-Match"] != nil || h.header["If-Modified-Since"] != nil {
		return h, false
	}
	conditional := *h
	conditional.header = h.header.Clone()
	if tag := stale.Header.Get("Etag"); tag != "" {
		conditional.header.Set("If-None-Match", tag)
	}
	if modified := stale.Header.Get("Last-Modified"); modified != "" {
		conditional.header.Set("If-Modified-Since", modified)
	}
	return &conditional, len(conditional.header) > len(h.header)
}

// ofStoredMessage are the headers that a 304 does not update: they describe the stored body, or one connection.
var ofStoredMessage = []string{"Content-Length", "Content-Encoding", "Content-Type", "Content-Range", "Connection", "Keep-Alive"}

// confirm turns a 304 into the answer that it confirms.
func (a *answer) confirm(stale *cache.Entry) {
	header := stale.Header.Clone()
	for name, values := range a.header {
		if !slices.Contains(ofStoredMessage, name) {
			header[name] = values
		}
	}
	a.status, a.header, a.body = stale.Status, header, stale.Body
}
