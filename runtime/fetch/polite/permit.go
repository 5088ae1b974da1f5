package polite

import (
	"context"
	"time"
)

// Permit is one request's hold on a gate.
type Permit struct {
	Pass
	// Cause is for the holder to set, before it releases a failure.
	Cause string
	// Latency is the time to the answer's headers, and Overloaded says that it was a 429 or 503.
	Latency    time.Duration
	Overloaded bool
	gate       *Gate
	ticket     Ticket
	member     int64
	// gap is the one that has been kept before this request.
	gap time.Duration
}

// awaitOthers keeps the delay after other processes' requests. It reports false if one of them has paused the host.
func (p *Permit) awaitOthers(ctx context.Context) (mayStart bool, err error) {
	g, timetable := p.gate, p.ticket.Timetable
	pause := timetable.pauseOf(g.host)
	if p.gap > 0 && !pause.PausedUntil.After(time.Now()) {
		pause, err = timetable.await(ctx, g.host, p.gap, p.ticket.Free)
	}
	if pause.PausedUntil.After(time.Now()) {
		g.Advance(pause)
		return false, nil
	} else if !p.ticket.Free {
		g.Advance(Timing{LastStart: time.Now()})
	}
	return err == nil, err
}

// Pause holds up the host's requests, as the Retry-After of an answer with a status asks.
func (p *Permit) Pause(until time.Time, status int) {
	p.gate.Advance(Timing{PausedUntil: until, PausedBy: status})
	if timetable := p.ticket.Timetable; timetable != nil {
		timetable.update(p.gate.host, func(s *slot, _ int64) {
			if until.UnixMicro() > s.pausedUntil {
				s.pausedUntil, s.pausedBy = until.UnixMicro(), int64(status)
			}
		})
	}
}

// HasLapsed reports whether other processes may have taken the holder for dead, so that it must send nothing.
func (p *Permit) HasLapsed() bool {
	return p.gate.remote != nil && (p.member == 0 || p.gate.remote.Member() != p.member)
}

func (p *Permit) startDelay() {
	g := p.gate
	g.timing.LastStart, g.gap, g.gapReason = time.Now(), p.ticket.Delay.Draw(), "delay"
	if p.ticket.FromRobots {
		g.gapReason = "Crawl-delay"
	}
	p.slowDown()
}

func (p *Permit) slowDown() {
	if delay, reason := p.gate.pace.delay(p.ticket.Concurrency); p.ticket.Adapts && delay > p.gate.gap {
		p.gate.gap, p.gate.gapReason = delay, reason
	}
}

// Sent counts the delay from now: connecting takes time, and the host sees a request only once it is written.
func (p *Permit) Sent() {
	if p.ticket.Free {
		return
	}
	sent := time.Now()
	p.gate.Advance(Timing{LastStart: sent})
	if timetable := p.ticket.Timetable; timetable != nil && p.gap > 0 {
		timetable.update(p.gate.host, func(s *slot, now int64) { s.sent = max(s.sent, min(now, sent.UnixMicro()+1)) })
	}
}

// Resend takes the gate's next start for a repeat of this request, and returns how long to wait for it.
func (p *Permit) Resend() time.Duration {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	_ = p.gate.update(func() bool { // if the shared gates fail, the permit lapses
		p.gate.timing.LastStart = latest(time.Now(), p.gate.timing.LastStart.Add(max(p.gate.gap, p.ticket.Delay.Min)))
		return true
	})
	return time.Until(p.gate.timing.LastStart)
}

// Release frees the host's slot and reports whether the outcome opened its breaker. A free request that failed
// starts a delay after all, or its repeats would come back to back.
func (p *Permit) Release(outcome Outcome, url string) (opened bool) {
	g := p.gate
	g.mu.Lock()
	_ = g.update(func() bool { // if the shared gates fail, the slot is freed with the process's lease
		opened = p.settle(outcome, url)
		return true
	})
	g.mu.Unlock()
	select {
	case g.changed <- struct{}{}:
	default:
	}
	return opened
}

func (p *Permit) settle(outcome Outcome, url string) (opened bool) {
	g := p.gate
	g.active--
	if p.ticket.Free && outcome == Failure {
		p.startDelay()
	}
	if p.ticket.Adapts && !p.ticket.Free {
		g.pace.learn(p)
		p.slowDown()
	}
	if outcome == Failure {
		g.lastFailure = p.Cause
	}
	return g.Breaker.Record(p.Pass, outcome, url, p.ticket.Breaker)
}
