package fetch

import (
	"context"
	"crypto/sha256"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/cache"
	"scrape/cache/kv"
	"scrape/runtime/weburl"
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

// signInNotes has a note once the site's cookies may stand for a person.
const signInNotes = "signed-in"

// isAnonymous goes by a list of headers that say nothing of who asks, since any other may be a key.
func isAnonymous(url *weburl.URL, header http.Header) bool {
	for name := range header {
		if !strings.HasPrefix(name, "Accept") && !strings.HasPrefix(name, "Sec-") && !slices.Contains(anonymousHeaders, name) {
			return false
		}
	}
	return url.Userinfo == "" && weburl.Redact(url.Query) == url.Query
}

var anonymousHeaders = []string{
	"User-Agent", "Referer", "Origin", "From", "X-Requested-With", "Cache-Control", "Pragma", "Dnt", "Priority", "Connection", "Content-Type",
	"Upgrade-Insecure-Requests",
}

var signInPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^a-z])(log.?[io]n|sign.?in|o?auth(enticate|orize)?|sessions?|sso|token|magic|callback)([^a-z]|$)`)
})

// noteSignIn remembers an exchange by which a script may have logged in without the hook for it. The note outlasts the
// run, as the cookies do. A link that was merely followed logs nobody in.
func (f *Fetcher) noteSignIn(call *Call, h *hop, got *answer) error {
	if f.signedIn.Load() {
		return nil
	}
	isChosen := call.InScope == nil
	if (h.method == http.MethodGet || h.method == http.MethodHead) && (!isChosen || isAnonymous(h.url, h.header)) &&
		(!isChosen || got.header["Set-Cookie"] == nil || !signInPath().MatchString(h.url.Path)) {
		return nil
	}
	f.signedIn.Store(true)
	return f.Notes.PutNote(signInNotes, "", []byte{1})
}

// shares reports whether a request is one that anybody could have made.
func (f *Fetcher) shares(request *Request) bool {
	if f.Shared == nil || f.NoSharing || !f.caches(request) || request.Method != http.MethodGet || len(request.Body) > 0 || request.SaveTo != "" {
		return false
	}
	if f.HasLogin || f.Session != "" || len(f.Cookies) > 0 || !isAnonymous(&weburl.URL{}, f.Header) ||
		(f.signedIn.Load() && f.jar.wasUsed()) {
		f.saidUnshared.Do(func() {
			f.Log.Info("this site's pages stay out of the team cache, since it has credentials or may have logged in")
		})
		return false
	}
	return isAnonymous(request.URL, request.Header)
}

func (j *jar) wasUsed() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.domains) > 0
}

// sharedKey adds the site's own headers, which its own cache can take for granted.
func (f *Fetcher) sharedKey(key cache.Key) cache.Key {
	identity := kv.Encoder(key[:])
	if identity.Header(f.Header); !strings.HasPrefix(f.UserAgent, "scrape/") {
		identity.Text(f.UserAgent)
	}
	sum := sha256.Sum256(identity)
	return cache.Key(sum[:len(key)])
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
	entry, runEnd := ask(call.Waiting, f.sharedKey(key), after)
	if entry == nil || !entry.FetchedAt.After(after) {
		return nil, nil
	}
	if runEnd.After(f.Cache.RunEnd(entry.Stamp)) {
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
		return nil, notCached(call)
	}
	begun := time.Now()
	response, err := f.fromSite(ctx, call, key, stale)
	if entry := f.lookUp(call.Request, key); entry != nil && !entry.FetchedAt.Before(begun.Truncate(time.Microsecond)) && f.shares(call.Request) && f.isForAnybody(entry) {
		delete(entry.Header, "Set-Cookie")
		f.Shared.Put(ctx, f.sharedKey(key), entry)
	} else {
		f.Shared.Release(ctx, f.sharedKey(key))
	}
	return response, err
}

func (f *Fetcher) isForAnybody(entry *cache.Entry) bool {
	isPrivate := strings.Contains(strings.ToLower(strings.Join(entry.Header["Cache-Control"], ",")), "private")
	return (!isPrivate || !f.jar.wasUsed()) && !slices.ContainsFunc(entry.Redirects, func(url string) bool { return weburl.Redact(url) != url })
}
