package task

import (
	"errors"
	"net/http"

	"scrape/cache"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/fetch"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/weburl"
)

// Trace is one call of a script: all that it was given, and what it gave. Its URLs have their secrets hidden.
type Trace struct {
	// Handler is "" for a plain script and for a crawl's start.
	Handler string
	URL     string
	Depth   int
	Data    []byte
	Charset charset.Charset
	// Page is nil unless a handler was given one and returned.
	Page *cache.Entry
	// Exchanges are in the order in which the script asked.
	Exchanges []*Exchange
	// State holds the values that were read.
	State map[string][]byte
	// IsFinish marks the call of that hook.
	IsFinish bool
	// Limited says that a page limit ended a plain script.
	Limited bool
	// Headers are those of the requests, which may hold secrets.
	Headers []http.Header

	Items [][]byte
	Links []Link
	Err   error
}

// Exchange is a request that a script made itself, with its response, its failure, or both.
type Exchange struct {
	Method, URL string
	// BodyHash tells requests to one URL apart. A live trace leaves it "", since the body may hold a secret; the first
	// replay, which has only masked ones, fills it in.
	BodyHash string
	Response *cache.Entry
	Failure  *fetch.Error
	// IsDisallowed is the answer to a question about robots.txt.
	IsDisallowed bool
}

// The methods of the exchanges that are no requests.
const (
	lookUpMethod = "CACHED"
	robotsMethod = "ALLOWED"
)

func (x *Exchange) isRequest() bool { return x.Method != lookUpMethod && x.Method != robotsMethod }

// Link is a page that a script asked to have queued.
type Link struct{ Handler, URL string }

// NewTrace returns nil unless someone observes the run. from and page may be nil.
func (f *Factory) NewTrace(from *frontier.QueuedPage, page *Page) *Trace {
	if f.Rules.Observe == nil {
		return nil
	}
	trace := &Trace{State: map[string][]byte{}}
	if from != nil && from.Request != nil {
		trace.Handler, trace.URL, trace.Depth, trace.Data = from.Handler, weburl.Redact(from.URL.String()), from.Depth, from.Data
		trace.Charset, trace.Headers = from.Charset, []http.Header{from.Header}
	}
	if page != nil {
		trace.Page = page.Entry
	}
	return trace
}

// Observe hands a trace, which may be nil, to the run's observer.
func (f *Factory) Observe(trace *Trace) {
	if trace != nil {
		f.Rules.Observe(trace)
	}
}

// End notes how the piece of work has ended, and returns the trace, which may be nil.
func (t *Trace) End(err error) *Trace {
	switch {
	case t == nil:
	case errors.Is(err, ErrPageLimit):
		t.Limited = true
	default:
		t.Err = err
	}
	return t
}

func (t *Trace) addItems(items [][]byte) {
	if t != nil {
		t.Items = append(t.Items, items...)
	}
}

func (t *Trace) addLink(v frontier.Visit) {
	if t != nil {
		t.Links = append(t.Links, Link{v.Handler, weburl.Redact(v.Address().String())})
	}
}

// traceMark is how long a Trace was.
type traceMark struct{ exchanges, links int }

func (t *Trace) mark() traceMark {
	if t == nil {
		return traceMark{}
	}
	return traceMark{len(t.Exchanges), len(t.Links)}
}

func (t *Trace) undoAfter(mark traceMark) {
	if t != nil {
		t.Exchanges, t.Links = t.Exchanges[:mark.exchanges], t.Links[:mark.links]
	}
}

func (t *Trace) wrap(source Source) Source {
	if t == nil {
		return source
	}
	return &traced{inner: source, trace: t}
}
