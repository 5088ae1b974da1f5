// Package retry holds the one retry policy that the engine and the scripts' retry loop share.
package retry

import (
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

// Span is a time between Min and Max, drawn anew at each use.
type Span struct{ Min, Max time.Duration }

// Exactly returns the span that is always d.
func Exactly(d time.Duration) Span { return Span{d, d} }

// Draw picks a time within the span.
func (s Span) Draw() time.Duration {
	if s.Max <= s.Min {
		return s.Min
	}
	return s.Min + rand.N(s.Max-s.Min)
}

// Policy says how often to try, and how long to wait in between.
type Policy struct {
	Attempts int
	Backoff  time.Duration
	// Wait, if set, replaces the backoff.
	Wait *Span
	// MaxWait caps the backoff, and is the longest that a run waits with nothing else to do.
	MaxWait time.Duration
	// Statuses are retried besides 408, 429 and 5xx.
	Statuses []int
	// Post lets POST and PATCH be repeated after a failure that may have had its effect.
	Post bool
}

// Default is the policy of a script that sets nothing.
func Default() Policy {
	return Policy{Attempts: 5, Backoff: time.Second, MaxWait: time.Hour}
}

// Delay returns the wait after the given failed attempt, counted from 1.
func (p Policy) Delay(attempt int) time.Duration {
	if p.Wait != nil {
		return p.Wait.Draw()
	}
	doubled := math.Ldexp(float64(p.Backoff), attempt-1)
	jitter := Span{Max: min(time.Second, p.Backoff)}.Draw()
	return time.Duration(min(doubled+float64(jitter), float64(p.MaxWait)))
}

// RetriesStatus reports whether a response with this status is worth asking for again.
func (p Policy) RetriesStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500 ||
		slices.Contains(p.Statuses, status)
}

// MayRepeat reports whether a request may be sent again after it got status (0 for no answer).
func (p Policy) MayRepeat(method string, status int) bool {
	unsafe := method == http.MethodPost || method == http.MethodPatch
	return !unsafe || p.Post || status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// Sleep waits for a time, or returns the cause if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
