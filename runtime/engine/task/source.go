package task

import (
	"time"

	"scrape/cache"
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// Source is all that a script learns from outside. There are four:
//
//   - live asks the network, the cache and the stores;
//   - a Journal's wraps it for a plain script, and gives a replay the answers that the script first got;
//   - traced wraps any other, and notes its answers in a Trace;
//   - recorded stands in for live, with the answers of an earlier Trace.
//
// A new way for a script to learn something belongs here, so that it cannot be left out of resumes and recordings.
// An error other than a *fetch.Error or a *ScriptError interrupts the task.
type Source interface {
	// Fetch takes a request, in the order in which the script makes them, and returns the function that completes it.
	// Those of several requests may run side by side.
	Fetch(call *Call) Completion
	// NeedsNetwork reports whether a request would not be answered by the cache.
	NeedsNetwork(call *Call) (bool, error)
	// Allowed reports whether robots.txt allows a request.
	Allowed(call *Call) (bool, error)
	// Cached returns the stored response to a request whatever its age, or nil. Evict removes it.
	Cached(request *fetch.Request) (*fetch.Response, error)
	Evict(request *fetch.Request) error
	// State returns the committed value of a key, or nil.
	State(key string) ([]byte, error)
	Pause(pause Pause) error
	Breaker(name string) (polite.Circuit, error)
	// BeforeEffect stores what must be safe before the script changes something outside; see Task.BeforeEffect.
	BeforeEffect(isFirstWrite bool) error
}

// Completion waits for the outcome of a request.
type Completion func() (*fetch.Response, error)

// Completed returns the Completion of a request whose outcome is known.
func Completed(response *fetch.Response, err error) Completion {
	return func() (*fetch.Response, error) { return response, err }
}

// Call is a request that a script waits for.
type Call struct {
	*fetch.Call
	// RequestKey and Nth identify it within its task: Nth counts the identical requests from 1.
	RequestKey cache.Key
	Nth        int
	// InLoop says that it is made within a retry loop.
	InLoop bool
	// IsWithinPage marks a tab's call that loads no page of its own, and so does not count as one.
	IsWithinPage bool

	// A Source sets these. Counts are added to the run's, IsReplayed says that the outcome is a journal's, and
	// IsBeyondLimit that a page limit has refused the request, which is no failure of the site's.
	Counts                    store.Counts
	IsReplayed, IsBeyondLimit bool

	attempts int
	prelude  choice.Prelude
}

// Pause is a wait that a script has asked for.
type Pause struct {
	Length time.Duration
	// Reason is what the progress line shows meanwhile.
	Reason string
	// Retry is set for the wait between two attempts of a loop, which is logged.
	Retry *fetch.FailedAttempt
}
