package polite

import (
	"maps"
	"strconv"
	"sync"
	"time"
)

// Wait says why nothing is being asked of a host.
type Wait struct {
	// Host is "" where a script itself waits.
	Host   string    `json:"host,omitempty"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
	// Routine waits are the delay between two requests.
	Routine bool `json:"-"`
}

// Waits returns the waits of all the hosts that are not ready.
func (g *Gates) Waits() (waits []Wait) {
	now := time.Now()
	for host, gate := range g.all() {
		if wait := gate.wait(now); wait.Until.After(now) {
			wait.Host = host
			waits = append(waits, wait)
		}
	}
	return waits
}

func (g *Gate) wait(now time.Time) Wait {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.waitLocked(now)
}

func (g *Gate) waitLocked(now time.Time) Wait {
	breaker := g.Breaker.State()
	delayEnd := g.timing.LastStart.Add(g.gap)
	switch {
	case g.timing.PausedUntil.After(latest(now, breaker.ProbeAt)):
		return Wait{Until: g.timing.PausedUntil, Reason: strconv.Itoa(g.timing.PausedBy)}
	case breaker.ProbeAt.After(now):
		return Wait{Until: breaker.ProbeAt, Reason: "breaker open after " + g.lastFailure}
	case breaker.Probing:
		return Wait{Until: now.Add(time.Second), Reason: "breaker probing after " + g.lastFailure}
	}
	return Wait{Until: delayEnd, Reason: g.gapReason, Routine: true}
}

// WaitLog holds the waits that no gate knows of: each host's latest for a retry, and the script's own. It is safe for
// concurrent use.
type WaitLog struct {
	mu     sync.Mutex
	byHost map[string]Wait
}

// Note replaces the wait of a host.
func (l *WaitLog) Note(wait Wait) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byHost == nil {
		l.byHost = map[string]Wait{}
	}
	l.byHost[wait.Host] = wait
}

// Current returns a copy of those that are not over, by host.
func (l *WaitLog) Current() map[string]Wait {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.byHost, func(_ string, wait Wait) bool { return !wait.Until.After(time.Now()) })
	waits := map[string]Wait{}
	maps.Copy(waits, l.byHost)
	return waits
}
