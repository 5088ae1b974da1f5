package polite

import (
	"sync"
	"time"
)

// BreakerPolicy says when a breaker opens and how it probes.
type BreakerPolicy struct {
	// Failures in a row open the breaker.
	Failures int
	// Reset is the time from opening, or from a failed probe, to the next probe.
	Reset time.Duration
	// GiveUp is the number of failed probes after which nobody waits for the breaker.
	GiveUp int
	// Wait makes requests wait for an open breaker; otherwise they fail at once.
	Wait bool
}

// DefaultBreaker is the policy of a script that sets nothing.
func DefaultBreaker() BreakerPolicy {
	return BreakerPolicy{Failures: 5, Reset: time.Minute, GiveUp: 10, Wait: true}
}

// Outcome is what a call says about the health of what it called.
type Outcome int

// The outcomes of a call.
const (
	// Inconclusive changes nothing; if the call was the probe, another may take its place.
	Inconclusive Outcome = iota
	Success
	Failure
)

// Breaker is a circuit breaker with a single probe. The zero value is closed and safe for concurrent use.
type Breaker struct {
	mu      sync.Mutex
	state   BreakerState
	streak  int
	failing map[string]bool
	// epoch rises at each opening and closing, which makes the outcomes of calls admitted before it stale.
	epoch int
}

// BreakerState is a breaker's state at one moment.
type BreakerState struct {
	Open bool
	// ProbeAt is when an open breaker admits its next probe.
	ProbeAt      time.Time
	Probing      bool
	FailedProbes int
	// Successes counts all the calls that have succeeded.
	Successes int64
}

// Waits reports whether requests are to wait for the breaker, rather than go ahead or fail.
func (s BreakerState) Waits(policy BreakerPolicy) bool {
	return s.Open && policy.Wait && s.FailedProbes < policy.GiveUp
}

// Pass admits one call. Its outcome must be recorded.
type Pass struct {
	Probe bool
	epoch int
}

// State returns the present state.
func (b *Breaker) State() BreakerState {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state
}

// Admit lets a call through if the breaker is closed, or as the one probe that is due.
func (b *Breaker) Admit() (Pass, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.state.Open && (b.state.Probing || time.Now().Before(b.state.ProbeAt)) {
		return Pass{}, false
	}
	b.state.Probing = b.state.Open
	return Pass{Probe: b.state.Open, epoch: b.epoch}, true
}

// Record takes a call's outcome, and reports whether it opened the breaker. Within a streak, failures of one
// subject count once; those with no subject all count.
func (b *Breaker) Record(pass Pass, outcome Outcome, subject string, policy BreakerPolicy) (opened bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if pass.epoch != b.epoch {
		return false
	}
	b.state.Probing = false
	switch {
	case outcome == Success:
		if pass.Probe {
			b.epoch++
		}
		b.state = BreakerState{Successes: b.state.Successes + 1}
		b.streak, b.failing = 0, nil
	case outcome == Failure && pass.Probe:
		b.state.FailedProbes++
		b.state.ProbeAt = time.Now().Add(policy.Reset)
	case outcome == Failure && !b.failing[subject]:
		if subject != "" {
			if b.failing == nil {
				b.failing = map[string]bool{}
			}
			b.failing[subject] = true
		}
		b.streak++
		if b.streak >= policy.Failures {
			b.open(policy)
			return true
		}
	}
	return false
}

// AdvanceClock brings an open breaker's probe forward, for callers that skip waits.
func (b *Breaker) AdvanceClock(by time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.state.Open {
		b.state.ProbeAt = b.state.ProbeAt.Add(-by)
	}
}

// forgive closes a breaker that nobody waits for, if it has not failed since a time.
func (b *Breaker) forgive(policy BreakerPolicy, since time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.state.Open && !b.state.Probing && !b.state.Waits(policy) && b.state.ProbeAt.Add(-policy.Reset).Before(since) {
		b.epoch++
		b.state, b.streak, b.failing = BreakerState{Successes: b.state.Successes}, 0, nil
	}
}

func (b *Breaker) trip(policy BreakerPolicy) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.state.Open {
		b.open(policy)
	}
}

func (b *Breaker) open(policy BreakerPolicy) {
	b.epoch++
	b.state.Open, b.state.ProbeAt = true, time.Now().Add(policy.Reset)
}
