package task

import (
	"errors"
	"slices"
	"sync"

	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// traced is the Source that notes another's answers in a Trace.
type traced struct {
	Source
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
	complete := t.Source.Fetch(call)
	return func() (*fetch.Response, error) {
		response, err := complete()
		end(response, err)
		return response, err
	}
}

func (t *traced) Allowed(call *Call) (bool, error) {
	exchange, end := t.begin(robotsMethod, call.Request)
	allowed, err := t.Source.Allowed(call)
	exchange.IsDisallowed = !allowed
	end(nil, err)
	return allowed, err
}

func (t *traced) Cached(request *fetch.Request) (*fetch.Response, error) {
	_, end := t.begin(lookUpMethod, request)
	response, err := t.Source.Cached(request)
	end(response, err)
	return response, err
}

func (t *traced) State(key string) ([]byte, error) {
	value, err := t.Source.State(key)
	if value != nil {
		t.trace.State[key] = value
	}
	return value, err
}
