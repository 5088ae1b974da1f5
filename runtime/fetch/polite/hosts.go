package polite

import (
	"maps"
	"time"
)

// HostState is a host's gate at one moment.
type HostState struct {
	Host string `json:"host"`
	// Breaker is closed, open or half_open.
	Breaker     string    `json:"breaker"`
	LastFailure string    `json:"last_failure,omitempty"`
	Active      int       `json:"active"`
	LastRequest time.Time `json:"last_request,omitzero"`
	// Until and Reason are set while the host is not ready.
	Until  time.Time `json:"waiting_until,omitzero"`
	Reason string    `json:"waiting_for,omitempty"`
}

func (g *Gates) all() map[string]*Gate {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.hosts)
}

// States describes every host, in no order.
func (g *Gates) States() (states []HostState) {
	now, gates := time.Now(), g.all()
	if g.SharedGates != nil {
		postings, _ := g.SharedGates.Recent() // without them there is nothing to show
		gates = map[string]*Gate{}
		for host, posting := range postings {
			gates[host] = &Gate{}
			gates[host].adopt(posting)
		}
	}
	for host, gate := range gates {
		state := HostState{Host: host, Breaker: "closed"}
		if wait := gate.wait(now); wait.Until.After(now) {
			state.Until, state.Reason = wait.Until, wait.Reason
		}
		if breaker := gate.Breaker.State(); breaker.Probing {
			state.Breaker = "half_open"
		} else if breaker.Open {
			state.Breaker = "open"
		}
		gate.mu.Lock()
		state.Active, state.LastRequest, state.LastFailure = gate.active+len(gate.others), gate.timing.LastStart, gate.lastFailure
		gate.mu.Unlock()
		if host != "" {
			states = append(states, state)
		}
	}
	return states
}

// Forget drops the hosts that have been ready and unasked for some time. No run may be under way.
func (g *Gates) Forget(idle time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(g.hosts, func(_ string, gate *Gate) bool { return now.Sub(gate.wait(now).Until) > idle })
}
