package fetch

import (
	"fmt"
	"time"
)

// Decision is what is to follow a failed attempt.
type Decision int

// The decisions.
const (
	// Fail is for a failure that another attempt would not mend.
	Fail Decision = iota
	// AwaitBreaker is for a failed probe. It spends no attempt, and the request is to wait for its host's breaker.
	AwaitBreaker
	// Continue is for a download that has got further. It spends no attempt, and is to go on at once.
	Continue
	// RetryLater is to follow the policy's delay.
	RetryLater
	// Exhausted says that the last attempt is spent.
	Exhausted
)

// Decide is the one rule for retries, of queued pages and of a script's own requests alike. The attempt that has
// failed had a number, from 1 up to attempts.
func (f *Fetcher) Decide(failed *Error, number, attempts int) Decision {
	switch {
	case failed.spendsNoAttempt() && f.Gates.For(failed.Host).Breaker.State().Waits(f.Breaker):
		return AwaitBreaker
	case !failed.Retryable || (failed.Probe && f.Breaker.Wait): // the breaker has given up
		return Fail
	case failed.Advanced && attempts > 1:
		return Continue
	case number < attempts:
		return RetryLater
	}
	return Exhausted
}

// FailedAttempt is one that is to be followed by another.
type FailedAttempt struct {
	Err        error
	Number, Of int
}

// Describe returns the line for the log.
func (a FailedAttempt) Describe(wait time.Duration) string {
	return fmt.Sprintf("%v; attempt %d of %d failed, retrying in %s", a.Err, a.Number, a.Of, wait.Round(time.Millisecond))
}
