package polite

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"scrape/runtime/fetch/retry"
)

// Gates holds one Gate for each host. The zero value is ready, and may be shared by several sites.
type Gates struct {
	// SharedGates, if set, shares the gates with other processes.
	SharedGates SharedGates

	mu    sync.Mutex
	hosts map[string]*Gate
}

// For returns the gate of a host: its name, and its port unless that is the default.
func (g *Gates) For(host string) *Gate {
	g.mu.Lock()
	defer g.mu.Unlock()
	gate := g.hosts[host]
	if gate == nil {
		if g.hosts == nil {
			g.hosts = map[string]*Gate{}
		}
		gate = g.newGate(host)
		g.hosts[host] = gate
	}
	return gate
}

func (g *Gates) newGate(host string) *Gate {
	return &Gate{turn: make(chan struct{}, 1), changed: make(chan struct{}, 1), sharing: sharing{remote: g.SharedGates, host: host}}
}

// Gate spaces and counts the requests to one host, first come first served.
type Gate struct {
	Breaker Breaker

	turn    chan struct{} // held by the request at the head of the line
	changed chan struct{} // wakes it

	mu     sync.Mutex
	active int
	timing Timing
	gap    time.Duration // drawn for the last request
	pace   pace
	// gapReason and lastFailure serve to say why the host waits.
	gapReason, lastFailure string
	sharing
}

// Timing is the part of a gate that must outlive the process.
type Timing struct {
	LastStart time.Time
	// PausedUntil comes from the Retry-After of an answer with the status PausedBy.
	PausedUntil time.Time
	PausedBy    int
}

// Ticket says how a request wishes to pass.
type Ticket struct {
	// Delay is the time from one start to the next.
	Delay      retry.Span
	FromRobots bool
	// Adapts lets the delay rise with the host's latency and its complaints.
	Adapts      bool
	Concurrency int
	Breaker     BreakerPolicy
	// Free requests keep the delay but start none.
	Free bool
	// Patience is the longest pause or open breaker that the request will wait out.
	Patience time.Duration
	// Since is when its run was taken up. A breaker that was given up on before then is tried afresh.
	Since time.Time
	// Timetable, if set, adds the requests and pauses of this machine's other processes.
	Timetable *Timetable
}

// ErrOpen refuses a request that is not to wait for an open breaker.
var ErrOpen = errors.New("the host's breaker is open")

// Deferral refuses a request whose wait would exceed its patience.
type Deferral struct {
	Until time.Time
	// Host is for the caller to fill in.
	Host string
}

func (d *Deferral) Error() string {
	return fmt.Sprintf("%s is not ready until %s", d.Host, d.Until.Format(time.DateTime))
}

// Timing returns the gate's timing.
func (g *Gate) Timing() Timing {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.timing
}

// Advance moves the timing forward to t, and never back.
func (g *Gate) Advance(t Timing) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.advance(t)
}

func (g *Gate) advance(t Timing) {
	g.timing.LastStart = latest(g.timing.LastStart, t.LastStart)
	if t.PausedUntil.After(g.timing.PausedUntil) {
		g.timing.PausedUntil, g.timing.PausedBy = t.PausedUntil, t.PausedBy
	}
}

// Gap returns the delay that holds after the last request.
func (g *Gate) Gap() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.gap
}

// Trip opens the host's breaker without waiting for more failures.
func (g *Gate) Trip(policy BreakerPolicy) {
	g.mu.Lock()
	defer g.mu.Unlock()
	_ = g.update(func() bool { // a fault of the shared gates shows at the next request
		g.Breaker.trip(policy)
		return true
	})
}

// ReadyAt returns the time before which no request could start.
func (g *Gate) ReadyAt(policy BreakerPolicy) time.Time {
	state := g.Breaker.State()
	if state.Open && !state.Waits(policy) {
		return time.Time{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return latest(latest(g.timing.LastStart.Add(g.gap), g.timing.PausedUntil), state.ProbeAt)
}

// Acquire waits until the request may start. The permit must be released.
func (g *Gate) Acquire(ctx context.Context, ticket Ticket) (*Permit, error) {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for ctx.Err() == nil {
		permit, wait, err := g.try(ticket)
		if permit != nil && ticket.Timetable != nil {
			if mayStart, err := permit.awaitOthers(ctx); !mayStart {
				permit.Release(Inconclusive, "")
				if err != nil {
					return nil, err
				}
				continue
			}
		}
		if permit != nil || err != nil {
			return permit, err
		}
		var due <-chan time.Time
		if wait > 0 {
			due = time.After(wait)
		}
		select {
		case <-due:
		case <-g.changed:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// try returns a permit, a refusal, or the time to wait; 0 means until a permit is released.
func (g *Gate) try(ticket Ticket) (permit *Permit, wait time.Duration, refusal error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	active := g.active
	err := g.update(func() bool {
		permit, wait, refusal = g.decide(ticket)
		if permit == nil && wait == 0 && (len(g.others) > 0 || g.isPromisedToAnother(time.Now())) {
			wait = remotePoll
		}
		return permit != nil || (wait > 0 && g.askForTurn(wait))
	})
	if err != nil {
		g.active = active
		return nil, 0, err
	} else if permit != nil && g.remote != nil {
		permit.member, g.contended = g.remote.Member(), false
	}
	return permit, wait, refusal
}

func (g *Gate) decide(ticket Ticket) (*Permit, time.Duration, error) {
	g.Breaker.forgive(ticket.Breaker, ticket.Since)
	now, state := time.Now(), g.Breaker.State()
	if state.Open && !state.Waits(ticket.Breaker) && (state.Probing || now.Before(state.ProbeAt)) {
		return nil, 0, ErrOpen
	}
	heldUntil := latest(g.timing.PausedUntil, state.ProbeAt)
	if heldUntil.Sub(now) > ticket.Patience {
		return nil, 0, &Deferral{Until: heldUntil}
	}
	if wait := latest(heldUntil, g.timing.LastStart.Add(max(g.gap, ticket.Delay.Min))).Sub(now); wait > 0 {
		return nil, wait, nil
	}
	if g.active+len(g.others) >= ticket.Concurrency || g.isPromisedToAnother(now) {
		return nil, 0, nil
	}
	pass, admitted := g.Breaker.Admit()
	if !admitted {
		return nil, 0, nil
	}
	g.active++
	g.promisedUntil = time.Time{}
	permit := &Permit{Pass: pass, gate: g, ticket: ticket, gap: max(g.gap, ticket.Delay.Min)}
	if !ticket.Free {
		permit.startDelay()
	}
	return permit, 0, nil
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
