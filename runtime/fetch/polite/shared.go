package polite

import (
	"time"

	"scrape/cache/codec"
)

// SharedGates is where processes on many machines keep their gates. A gate works on its own copy and posts each change,
// which succeeds only if nobody has posted meanwhile. Times are posted relative to the posting and aged by the shared store's
// clock, so the machines' clocks do not matter, and latency only ever lengthens a wait.
type SharedGates interface {
	// Member identifies this process while its lease lasts, and is 0 while that has lapsed.
	Member() int64
	Read(host string) (Posting, error)
	// Post replaces the posting of that Version, adding so many of this process's requests to Others. It returns the
	// new version, or 0 if the version was no longer current.
	Post(host string, posting Posting, own int, held Wait) (int64, error)
	// Recent returns the latest postings, by host.
	Recent() (map[string]Posting, error)
}

// Posting is a gate as SharedGates keep it. The zero value is one that nobody has used.
type Posting struct {
	Version int64
	State   []byte
	Age     time.Duration
	// Others has a member for each request that another live process has under way; Orphaned says that a dead one had some.
	Others   []int64
	Orphaned bool
}

// sharing is what a gate has only with shared gates.
type sharing struct {
	remote  SharedGates
	host    string
	version int64
	others  []int64
	// promisedTo is a waiting member that goes next, if it comes by promisedUntil. Otherwise the process that asked
	// last would always be first.
	promisedTo    int64
	promisedUntil time.Time
	// contended says that another process has posted since this one's last request.
	contended bool
}

// remotePoll is how often a gate looks whether another process has made way.
const remotePoll, promiseSlack = 20 * time.Millisecond, 300 * time.Millisecond

// update applies a change to the gate's current state, perhaps several times. change reports whether it has changed
// anything. The gate must be locked.
func (g *Gate) update(change func() bool) error {
	for isCurrent := false; ; isCurrent = true {
		active, timing := g.active, g.timing
		changed := change()
		if g.remote == nil || (!changed && isCurrent) {
			return nil
		}
		if changed {
			if isPosted, err := g.post(); isPosted || err != nil {
				return err
			}
		}
		g.active, g.timing = active, timing
		if err := g.read(); err != nil {
			return err
		}
	}
}

// Refresh brings a shared gate up to date.
func (g *Gate) Refresh() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.update(func() bool { return false })
}

func (g *Gate) post() (bool, error) {
	now := time.Now()
	version, err := g.remote.Post(g.host, Posting{Version: g.version, State: g.encode(now), Others: g.others}, g.active, g.waitLocked(now))
	if version != 0 {
		g.version = version
	}
	return version != 0, err
}

func (g *Gate) read() error {
	posting, err := g.remote.Read(g.host)
	if err != nil {
		return err
	}
	g.contended = g.contended || posting.Version != g.version
	g.adopt(posting)
	if posting.Orphaned { // its last request may have gone out at any time
		g.timing.LastStart = time.Now()
		_, err = g.post()
	}
	return err
}

func (g *Gate) isPromisedToAnother(now time.Time) bool {
	return g.remote != nil && g.promisedUntil.After(now) && g.promisedTo != g.remote.Member()
}

// askForTurn reports whether it has taken the promise for a request that must wait so long.
func (g *Gate) askForTurn(wait time.Duration) bool {
	due := time.Now().Add(wait)
	if !g.contended || g.isPromisedToAnother(time.Now()) || g.promisedUntil.Sub(due) > promiseSlack/2 {
		return false
	}
	g.promisedTo, g.promisedUntil = g.remote.Member(), due.Add(promiseSlack)
	return true
}

// encode and adopt are the stored form of a gate, which is part of the database's schema.
func (g *Gate) encode(now time.Time) (out codec.Encoder) {
	b := &g.Breaker
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range []time.Time{g.timing.LastStart, g.timing.PausedUntil, g.promisedUntil, b.state.ProbeAt} {
		out.Bool(!t.IsZero())
		if !t.IsZero() {
			out.Int(int64(t.Sub(now)))
		}
	}
	for _, n := range []int64{
		int64(g.timing.PausedBy), int64(g.gap), int64(g.pace.latency), int64(g.pace.penalty), g.promisedTo,
		int64(b.state.FailedProbes), b.state.Successes, int64(b.streak), int64(b.epoch),
	} {
		out.Int(n)
	}
	out.Bool(b.state.Open)
	out.Bool(b.state.Probing)
	out.Text(g.gapReason)
	out.Text(g.lastFailure)
	for subject := range b.failing {
		out.Text(subject)
	}
	return out
}

func (g *Gate) adopt(posting Posting) {
	in, posted, b := codec.NewDecoder(posting.State), time.Now().Add(-posting.Age), &g.Breaker
	moment := func() time.Time {
		if !in.Bool() {
			return time.Time{}
		}
		return posted.Add(time.Duration(in.Int()))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	timing := Timing{LastStart: moment(), PausedUntil: moment()}
	g.promisedUntil, b.state.ProbeAt, timing.PausedBy = moment(), moment(), int(in.Int())
	g.advance(timing)
	g.gap, g.pace.latency, g.pace.penalty, g.promisedTo = time.Duration(in.Int()), time.Duration(in.Int()), time.Duration(in.Int()), in.Int()
	b.state.FailedProbes, b.state.Successes, b.streak, b.epoch = int(in.Int()), in.Int(), int(in.Int()), int(in.Int())
	b.state.Open, b.state.Probing = in.Bool(), in.Bool() && g.active+len(posting.Others) > 0
	g.gapReason, g.lastFailure, b.failing = in.Text(), in.Text(), map[string]bool{}
	for in.More() {
		b.failing[in.Text()] = true
	}
	g.version, g.others = posting.Version, posting.Others
}

// Circuit is a breaker that a script uses.
type Circuit interface {
	State() BreakerState
	Admit() (Pass, bool)
	Record(pass Pass, outcome Outcome, subject string, policy BreakerPolicy) (opened bool)
}

// SharedCircuit returns a breaker that the SharedGates keep; name must be no host's. While the shared store fails, it goes by
// what this process knows.
func (g *Gates) SharedCircuit(name string) Circuit { return sharedCircuit{g.newGate(name)} }

type sharedCircuit struct{ *Gate }

func (c sharedCircuit) State() BreakerState {
	_ = c.Refresh()
	return c.Breaker.State()
}

func (c sharedCircuit) Admit() (pass Pass, admitted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.update(func() bool {
		pass, admitted = c.Breaker.Admit()
		if pass.Probe { // so that its process's death is noticed
			c.active++
		}
		return pass.Probe
	})
	return pass, admitted
}

func (c sharedCircuit) Record(pass Pass, outcome Outcome, subject string, policy BreakerPolicy) (opened bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.update(func() bool {
		opened = c.Breaker.Record(pass, outcome, subject, policy)
		if pass.Probe {
			c.active--
		}
		return true
	})
	return opened
}
