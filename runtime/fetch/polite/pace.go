package polite

import (
	"cmp"
	"time"
)

// pace is what a host's answers say about how often it can be asked.
type pace struct {
	// latency is a moving average. penalty doubles at each complaint, and loses a quarter at each other answer.
	latency, penalty time.Duration
}

const (
	// LongestSlowdown bounds an adapted delay.
	LongestSlowdown = time.Minute
	// mostPenalty is a multiple of the delay that is set.
	mostPenalty = 16
)

func (p *pace) learn(permit *Permit) {
	if permit.Latency == 0 {
		return
	}
	p.latency = (2*cmp.Or(p.latency, permit.Latency) + permit.Latency) / 3
	if base := min(permit.ticket.Delay.Max, LongestSlowdown); permit.Overloaded {
		p.penalty = min(2*max(p.penalty, base), mostPenalty*base, LongestSlowdown)
	} else {
		p.penalty -= p.penalty / 4
	}
}

// delay leaves each of the host's connections idle half of the time, or is the penalty if that is longer.
func (p *pace) delay(concurrency int) (delay time.Duration, reason string) {
	if byLatency := min(2*p.latency/time.Duration(max(concurrency, 1)), LongestSlowdown); byLatency > p.penalty {
		return byLatency, "a longer delay for slow answers"
	}
	return p.penalty, "a longer delay after 429 or 503"
}
