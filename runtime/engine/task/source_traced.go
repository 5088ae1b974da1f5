package task

import (
	"errors"
	"slices"
	"sync"

	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/web/weburl"
)

// traced is the Source that notes another's answers in a Trace.
type traced struct {
	// inner is not embedded, so that a new method of Source does not compile until it is dealt with here.
	inner Source
	trace *Trace
	// mu guards the trace's Exchanges, which requests that run side by side may shorten.
	mu sync.Mutex
}

// begin takes an exchange's place in the trace, and returns it with the function that fills in its outcome. One that
// was interrupted has none, and is taken out again.
func (t *traced) begin(method string, request *fetch.Request) (*Exchange, func(*fetch.Response, error)) {
	exchange := &Exchange{Method: method, URL: weburl.Redact(request.URL.String())}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trace.Exchanges, t.trace.Headers = append(t.trace.Exchanges, exchange), append(t.trace.Headers, request.Header)
	return exchange, func(response *fetch.Response, err error) {
		if errors.As(err, &exchange.Failure) {
			response = exchange.Failure.Response
		} else if err != nil {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.trace.Exchanges = slices.DeleteFunc(t.trace.Exchanges, func(other *Exchange) bool { return other == exchange })
		}
		if response != nil {
			exchange.Response = response.Entry
		}
	}
}

func (t *traced) Fetch(call *Call) Completion {
	_, end := t.begin(call.Method, call.Request)
	complete := t.inner.Fetch(call)
	return func() (*fetch.Response, error) {
		response, err := complete()
		end(response, err)
		return response, err
	}
}

func (t *traced) Allowed(call *Call) (bool, error) {
	exchange, end := t.begin(robotsMethod, call.Request)
	allowed, err := t.inner.Allowed(call)
	exchange.IsDisallowed = !allowed
	end(nil, err)
	return allowed, err
}

func (t *traced) Cached(request *fetch.Request) (*fetch.Response, error) {
	_, end := t.begin(lookUpMethod, request)
	response, err := t.inner.Cached(request)
	end(response, err)
	return response, err
}

func (t *traced) State(key string) ([]byte, error) {
	value, err := t.inner.State(key)
	if value != nil {
		t.trace.State[key] = value
	}
	return value, err
}

// A replay needs no record of the rest.

func (t *traced) NeedsNetwork(call *Call) (bool, error)       { return t.inner.NeedsNetwork(call) }
func (t *traced) Evict(request *fetch.Request) error          { return t.inner.Evict(request) }
func (t *traced) Pause(pause Pause) error                     { return t.inner.Pause(pause) }
func (t *traced) Breaker(name string) (polite.Circuit, error) { return t.inner.Breaker(name) }
func (t *traced) BeforeEffect(isFirstWrite bool) error        { return t.inner.BeforeEffect(isFirstWrite) }
