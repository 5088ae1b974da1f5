package task

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"scrape/cache/codec"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/web/weburl"
)

// recorded is the Source that gives the answers of an earlier Trace. It needs no store and no network, and never waits.
type recorded struct {
	trace *Trace
	// unused are the exchanges that have not been given yet.
	unused      []*Exchange
	coordinator Coordinator
}

// Replay calls one of the script's functions with the inputs of a recorded trace, and returns the new trace. The
// factory needs only its Settings, Own, Selectors, Coordinator and Shutdown. page is nil for a plain script.
func (f *Factory) Replay(inputs *Trace, call func(t *Task, page *Page) error) *Trace {
	var spec Spec
	if inputs.Page != nil {
		request := &fetch.Request{Method: inputs.Page.Method, URL: weburl.FromSerialized(inputs.URL), Charset: inputs.Charset}
		spec.From = &frontier.QueuedPage{Visit: frontier.Visit{Request: request, Handler: inputs.Handler, Depth: inputs.Depth}}
		spec.Page = &Page{Response: fetch.NewResponse(request, inputs.Page, true), Depth: inputs.Depth, Data: inputs.Data}
	}
	t := f.newTask(spec, choice.NoHistory())
	defer t.Close()
	t.trace = &Trace{Handler: inputs.Handler, URL: inputs.URL}
	t.source = &recorded{trace: inputs, unused: slices.Clone(inputs.Exchanges), coordinator: f.Coordinator}
	err := call(t, spec.Page)
	t.TakePending()
	return t.trace.End(cmp.Or(context.Cause(t.ctx), err))
}

func bodyHash(request *fetch.Request) string {
	if request.Method == http.MethodGet {
		return ""
	}
	return codec.Hash(request.Body)
}

// find returns the position among the unused of the first exchange that fits a request, or -1.
func (r *recorded) find(method string, request *fetch.Request) int {
	url, hash := weburl.Redact(request.URL.String()), bodyHash(request)
	return slices.IndexFunc(r.unused, func(x *Exchange) bool {
		// The recorded URL is redacted again, since an earlier release hid fewer parameters.
		return x.Method == method && weburl.Redact(x.URL) == url && (x.BodyHash == hash || x.BodyHash == "")
	})
}

// take uses up the first exchange that fits a request, and returns it with its outcome.
func (r *recorded) take(method string, request *fetch.Request) (*Exchange, *fetch.Response, error) {
	i := r.find(method, request)
	if i < 0 {
		return nil, nil, r.missing(request)
	}
	exchange := r.unused[i]
	exchange.BodyHash, r.unused = bodyHash(request), slices.Delete(r.unused, i, i+1)
	var response *fetch.Response
	if exchange.Response != nil {
		response = fetch.NewResponse(request, exchange.Response, true)
	}
	if exchange.Failure != nil {
		failure := *exchange.Failure
		failure.Response = response
		return exchange, nil, &failure
	}
	return exchange, response, nil
}

// missing returns the error for a request that was not recorded.
func (r *recorded) missing(request *fetch.Request) error {
	if r.trace.Limited && !slices.ContainsFunc(r.unused, (*Exchange).isRequest) {
		return ErrPageLimit
	}
	return &fetch.Error{Kind: fetch.Offline, URL: weburl.Redact(request.URL.String()), Cause: "not among the recorded requests"}
}

func (r *recorded) Fetch(call *Call) Completion {
	_, response, err := r.take(call.Method, call.Request)
	return Completed(response, err)
}

func (r *recorded) NeedsNetwork(call *Call) (bool, error) {
	return r.find(call.Method, call.Request) < 0, nil
}

// Allowed allows everything where no such question was recorded, as in the recordings of an earlier release.
func (r *recorded) Allowed(call *Call) (bool, error) {
	if !slices.ContainsFunc(r.trace.Exchanges, func(x *Exchange) bool { return x.Method == robotsMethod }) {
		return true, nil
	}
	exchange, _, err := r.take(robotsMethod, call.Request)
	return err == nil && !exchange.IsDisallowed, err
}

func (r *recorded) Cached(request *fetch.Request) (*fetch.Response, error) {
	_, response, _ := r.take(lookUpMethod, request) // what was not recorded is not cached
	return response, nil
}

func (r *recorded) Evict(*fetch.Request) error { return nil }

func (r *recorded) State(key string) ([]byte, error) { return r.trace.State[key], nil }

func (r *recorded) Pause(pause Pause) error {
	r.coordinator.AdvanceClock(pause.Length)
	return nil
}

func (r *recorded) Breaker(name string) (polite.Circuit, error) {
	return r.coordinator.Breaker(name), nil
}

func (r *recorded) BeforeEffect(bool) error { return nil }
