package runtime

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"scrape/cache"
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
	Page      *cache.Entry
	Exchanges []Exchange
	// State holds the values that were read.
	State map[string][]byte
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
	Response    *cache.Entry
	Failure     *fetch.Error
}

// lookUpMethod marks a look into the cache.
const lookUpMethod = "CACHED"

// Link is a page that a script asked to have queued.
type Link struct{ Handler, URL string }

// newTrace returns nil unless someone observes the run. visit and page may be nil.
func (e *engine) newTrace(visit *Visit, page *Page) *Trace {
	if e.Sample == nil || e.Sample.Observe == nil {
		return nil
	}
	trace := &Trace{State: map[string][]byte{}}
	if visit != nil && visit.Request != nil {
		trace.Handler, trace.URL, trace.Depth, trace.Data = visit.Handler, weburl.Redact(visit.URL.String()), visit.Depth, visit.Data
		trace.Charset, trace.Headers = visit.Charset, []http.Header{visit.Header}
	}
	if page != nil {
		trace.Page = page.Entry
	}
	return trace
}

func (e *engine) observe(trace *Trace) {
	if trace != nil {
		e.Sample.Observe(trace)
	}
}

func (t *Task) traceExchange(method string, request *fetch.Request, response *fetch.Response, err error) {
	if t.trace == nil {
		return
	}
	exchange := Exchange{Method: method, URL: weburl.Redact(request.URL.String())}
	if errors.As(err, &exchange.Failure) {
		response = exchange.Failure.Response
	} else if err != nil {
		return
	}
	if response != nil {
		exchange.Response = response.Entry
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trace.Exchanges, t.trace.Headers = append(t.trace.Exchanges, exchange), append(t.trace.Headers, request.Header)
}

// secrets returns the values that the site's own settings, its login and its cookies add to requests.
func (e *engine) secrets() []string {
	return append(e.fetcher.CookieValues(), slices.Concat(weburl.HeaderSecrets(e.fetcher.OwnHeader()), e.login.secrets)...)
}

// Replay calls a script once for each recorded trace, with that trace's inputs and with no store and no network,
// and returns the new traces. A plain script takes only one.
func Replay(ctx context.Context, script Script, log *slog.Logger, recorded []*Trace) ([]*Trace, Selectors, error) {
	e := newEngine(script, &Options{Offline: true, Log: log, Sample: &Sample{Observe: func(*Trace) {}}})
	e.stopping, e.aborting, e.selectors.known = ctx, ctx, Selectors{}
	var traces []*Trace
	for _, inputs := range recorded {
		trace, err := e.replay(inputs)
		if err != nil {
			return nil, nil, err
		}
		traces = append(traces, trace)
	}
	return traces, e.selectors.all(), nil
}

func (e *engine) replay(inputs *Trace) (*Trace, error) {
	t := e.newTask(nil, nil)
	defer t.close()
	unused := *inputs
	unused.Exchanges = slices.Clone(inputs.Exchanges)
	t.recorded, t.trace.Handler, t.trace.URL = &unused, inputs.Handler, inputs.URL
	switch {
	case e.script.Plain() != (inputs.Page == nil):
		t.trace.Err = errors.New("the script has gained or lost all its handlers since this was recorded")
	case inputs.Page == nil:
		t.trace.Err = e.script.Start(t)
	default:
		request := &fetch.Request{Method: inputs.Page.Method, URL: weburl.FromSerialized(inputs.URL), Charset: inputs.Charset}
		t.from = &job{Visit: Visit{Request: request, Handler: inputs.Handler, Depth: inputs.Depth}}
		t.page = &Page{Response: fetch.NewResponse(request, inputs.Page, true), Depth: inputs.Depth, Data: inputs.Data}
		t.trace.Err = e.script.Handle(t, inputs.Handler, t.page)
	}
	if errors.Is(context.Cause(t.ctx), errPageLimit) {
		t.trace.Err = nil
	}
	t.takePending()
	return t.trace, context.Cause(e.aborting)
}

func (t *Task) nextRecorded(method string, request *fetch.Request) int {
	url := weburl.Redact(request.URL.String())
	// An earlier release hid fewer parameters.
	return slices.IndexFunc(t.recorded.Exchanges, func(x Exchange) bool { return x.Method == method && weburl.Redact(x.URL) == url })
}

// replayed returns the first unused outcome that was recorded for a method and URL.
func (t *Task) replayed(method string, request *fetch.Request) (*fetch.Response, error) {
	url, unused := weburl.Redact(request.URL.String()), t.recorded.Exchanges
	i := t.nextRecorded(method, request)
	switch {
	case i < 0 && t.recorded.Limited && !slices.ContainsFunc(unused, func(x Exchange) bool { return x.Method != lookUpMethod }):
		return nil, errPageLimit
	case i < 0:
		return nil, &fetch.Error{Kind: fetch.Offline, URL: url, Cause: "not among the recorded requests"}
	}
	exchange := unused[i]
	t.recorded.Exchanges = slices.Delete(unused, i, i+1)
	var response *fetch.Response
	if exchange.Response != nil {
		response = fetch.NewResponse(request, exchange.Response, true)
	}
	if exchange.Failure != nil {
		failure := *exchange.Failure
		failure.Response = response
		return nil, &failure
	}
	return response, nil
}
