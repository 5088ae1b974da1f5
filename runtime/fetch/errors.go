package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"scrape/cache/codec"
	"scrape/runtime/web/weburl"
)

// Kind classifies a failure. Scripts see these names.
type Kind string

// The kinds of failure.
const (
	Timeout    Kind = "timeout"
	Connection Kind = "connection"
	HTTP       Kind = "http"
	Robots     Kind = "robots"
	Blocked    Kind = "blocked"
	Breaker    Kind = "breaker"
	Offline    Kind = "offline"
	Limit      Kind = "limit"
	Rejected   Kind = "rejected"
	// Diverged is a call of a Tab that the cache lacks, after those that it had. No script sees it.
	Diverged Kind = "diverged"
)

// Error is a request's failure. Any other error from this package is no fault of the request.
type Error struct {
	Kind   Kind
	Status int
	URL    string
	// Cause says what went wrong without naming the URL, so that like failures can be grouped.
	Cause     string
	Retryable bool
	// Response is the answer that was refused, for its status or as a block page.
	Response *Response
	// Rule is the line of robots.txt that has refused the request, with its place.
	Rule string

	// Host is the host that failed, which after a redirect may not be the request's.
	Host string
	// Down marks the failures that an outage causes.
	Down bool
	// Probe says that the request was an open breaker's probe.
	Probe bool
	// Advanced says that a download has got further, so that the attempt does not count.
	Advanced bool
	// byProxy failures arose before the proxy had turned to the site.
	byProxy bool
	// unhealthy failures count towards opening the breaker.
	unhealthy bool
}

func (e *Error) Error() string {
	if e.URL == "" {
		return e.Cause
	}
	return e.Cause + " for " + weburl.Redact(e.URL)
}

// ErrorPage returns the Response if its own status says that it is a failure, and otherwise nil.
func (e *Error) ErrorPage() *Response {
	if e.Status < http.StatusMultipleChoices {
		return nil
	}
	return e.Response
}

// Hopeless reports whether waiting cannot cure the failure.
func (e *Error) Hopeless() bool {
	gone := e.Status == http.StatusNotFound || e.Status == http.StatusGone
	return (gone && !e.Retryable) || e.Kind == Robots || e.Kind == Limit || e.Kind == Offline
}

// spendsNoAttempt reports whether the request failed only as a probe, and is to wait for the host again.
func (e *Error) spendsNoAttempt() bool {
	return e.Probe && (e.Retryable || e.Status == http.StatusForbidden)
}

// Encode appends what a script can see of the error, apart from its Response.
func (e *Error) Encode(out *codec.Encoder) {
	out.Text(string(e.Kind))
	out.Int(int64(e.Status))
	out.Text(e.URL)
	out.Text(e.Cause)
	out.Bool(e.Retryable)
}

// DecodeError reads what Encode wrote.
func DecodeError(in *codec.Decoder) *Error {
	return &Error{Kind: Kind(in.Text()), Status: int(in.Int()), URL: in.Text(), Cause: in.Text(), Retryable: in.Bool()}
}

// ErrMiss ends a CacheOnly call that would need the network.
var ErrMiss = errors.New("not in the cache")

// ErrLoggedOut ends a call whose response from the network shows that the session has ended.
var ErrLoggedOut = errors.New("logged out")

// Halt is a fault of the machine or the settings, which no request would get past.
type Halt struct{ Err error }

func (h *Halt) Error() string { return h.Err.Error() }

func (h *Halt) Unwrap() error { return h.Err }

// ErrOutOfScope ends a call whose redirect its InScope refused.
var ErrOutOfScope = errors.New("redirected out of scope")

func outOfScope(target string) error { return fmt.Errorf("%w, to %s", ErrOutOfScope, target) }

func failure(kind Kind, url *weburl.URL, format string, args ...any) *Error {
	return &Error{Kind: kind, URL: url.String(), Host: url.Host, Cause: fmt.Sprintf(format, args...)}
}

func statusText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}
