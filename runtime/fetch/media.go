package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"scrape/cache"
)

// ErrMedia ends a call with a MediaKind whose URL is no page.
var ErrMedia = errors.New("not a page")

// KindMethod marks the entries that say whether a URL, or a kind of them, is a page.
const KindMethod = "KIND"

// kindVerdict is stored as such an entry's status.
type kindVerdict int

const (
	untried kindVerdict = 0
	isPage  kindVerdict = http.StatusOK
	isMedia kindVerdict = http.StatusUnsupportedMediaType
)

func isHTML(header http.Header) bool {
	return strings.Contains(strings.ToLower(header.Get("Content-Type")), "html")
}

func (f *Fetcher) kindKey(name string) cache.Key { return Derive(cache.Key{}, KindMethod+name+f.salt) }

func (f *Fetcher) verdictOn(call *Call, name string) kindVerdict {
	if known, isKnown := f.verdicts.Load(name); isKnown {
		return known.(kindVerdict)
	}
	if entry := f.lookUp(call.Request, f.kindKey(name)); entry != nil && !f.NoCache && f.isFresh(call.Request, entry.Stamp) {
		return kindVerdict(entry.Status)
	}
	return untried
}

func (f *Fetcher) saveVerdict(call *Call, name string, verdict kindVerdict) error {
	f.verdicts.Store(name, verdict)
	if f.NoCache || f.Offline {
		return nil
	}
	stamp := cache.Stamp{FetchedAt: time.Now(), Run: f.Run}
	return f.put(f.kindKey(name), &cache.Entry{Stamp: stamp, Method: KindMethod, URL: call.URL.String(), Status: int(verdict)})
}

// attemptIfPage tries one URL of a kind, reading no body but a page's, and goes by that for the others.
func (f *Fetcher) attemptIfPage(ctx context.Context, call *Call) (*Response, error) {
	verdict := f.verdictOn(call, call.MediaKind)
	if verdict == untried && !call.CacheOnly {
		unlock, err := f.inFlight.lock(call.Waiting, f.kindKey(call.MediaKind), func() {})
		if err != nil {
			return nil, err
		}
		defer unlock()
		verdict = f.verdictOn(call, call.MediaKind)
	}
	if verdict == isMedia || f.verdictOn(call, call.URL.String()) == isMedia {
		return nil, ErrMedia
	}
	response, err := f.attempt(ctx, call)
	var failed *Error
	switch {
	case err == nil && isHTML(response.Header) && verdict == untried:
		return response, f.saveVerdict(call, call.MediaKind, isPage)
	case err == nil && isHTML(response.Header):
		return response, nil
	case verdict == isPage && (err == nil || errors.Is(err, ErrMedia)):
		return nil, cmp.Or(f.saveVerdict(call, call.URL.String(), isMedia), ErrMedia)
	case err == nil, errors.Is(err, ErrMedia):
	case verdict == isPage || !errors.As(err, &failed) || failed.Retryable || failed.Kind == Robots || failed.Kind == Breaker:
		return nil, err
	case failed.Hopeless(): // a dead link says nothing of its kind
		return nil, ErrMedia
	}
	return nil, cmp.Or(f.saveVerdict(call, call.MediaKind, isMedia), ErrMedia)
}
