package choice

import (
	"context"
	"log/slog"
	"sync"

	"scrape/cache"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Domains puts on each domain the choices in force that a request needs, before that goes to the network. All the
// requests of a run share one cookie jar, so only those with the same choices are under way on a domain at once.
type Domains struct {
	Fetcher *fetch.Fetcher
	// Meta keeps what is in force from one process to the next.
	Meta store.SiteMeta
	Log  *slog.Logger
	// Run identifies the run.
	Run int64

	states    sync.Map // a fetch.CookieDomain: *domainState
	inherited sync.Map // the id of some choices: chains
}

// Prelude is what must have happened before a request goes to the network.
type Prelude struct {
	domain  string
	choices chain
	// step is the request's own, if it is to join a history, and mayChoose says that it may turn out to be a choice.
	step      *step
	mayChoose bool
	// owed returns the earlier steps to send first. It is nil for a queued page.
	owed func() []*step
}

// Login is the site's, as one request uses it. Logins are numbered from 1; a site with none has only 0.
type Login interface {
	// Ensure logs in if the latest login is not valid, and returns its number.
	Ensure() (int, error)
	// End makes a login invalid.
	End(number int) error
}

// unknownChoices is in force where requests with different effects have overlapped.
var unknownChoices = cache.Key{1}

// domainState is a domain's share of Domains. mu guards all its fields.
type domainState struct {
	mu sync.Mutex
	inForce
	// isRead says that inForce has been read from the store.
	isRead bool
	// login numbers the one under which the choices were made.
	login int
	// entered names the cookies that are known to be in the jar, or whose entrance has been fetched again.
	entered []string

	// users counts the requests under way, and waiting those that need other choices.
	users, waiting int
	isSwitching    bool
	// changed closes when those who wait may try again.
	changed chan struct{}
	// turns counts the requests that may be choices, and the switches. choosing counts those requests under way.
	turns, choosing int
}

// lock returns a domain's state, locked.
func (d *Domains) lock(domain string) *domainState {
	known, isKnown := d.states.Load(domain)
	if !isKnown {
		known, _ = d.states.LoadOrStore(domain, &domainState{changed: make(chan struct{})})
	}
	state := known.(*domainState)
	state.mu.Lock()
	return state
}

// Reread is for when another process may have worked on a host.
func (d *Domains) Reread(host string) {
	state := d.lock(fetch.CookieDomain(host))
	defer state.mu.Unlock()
	state.isRead = state.isRead && (state.users > 0 || state.isSwitching)
}

// Attempt makes an attempt that, if it needs the network, is preceded by the login and by the prelude.
func (d *Domains) Attempt(ctx context.Context, call *fetch.Call, prelude Prelude, login Login) (*fetch.Response, error) {
	var entered *domainState
	call.BeforeNetwork = func() (err error) {
		call.Chosen = prelude.choices.cookies
		entered, err = d.enter(ctx, call, prelude, login)
		if err != nil || prelude.owed == nil {
			return err
		}
		return d.sendOwed(ctx, call, prelude.owed())
	}
	response, err := d.Fetcher.Attempt(ctx, call)
	if entered != nil {
		entered.leave(prelude.mayChoose)
	}
	return response, err
}

// enter makes a request one of its domain's users, once its choices are in force. It must then leave.
func (d *Domains) enter(ctx context.Context, call *fetch.Call, prelude Prelude, login Login) (*domainState, error) {
	number, err := login.Ensure()
	if err != nil {
		return nil, err
	}
	state := d.lock(prelude.domain)
	defer state.mu.Unlock()
	if err := d.read(state, prelude.domain); err != nil {
		return nil, err
	}
	if err := d.awaitChoices(ctx, call, state, prelude, login, number); err != nil {
		return nil, err
	}
	if prelude.owed != nil && call.Repeats() && !state.IsOpen {
		state.IsOpen = true
		if err := d.save(state, prelude.domain); err != nil {
			return nil, err
		}
	}
	state.users++
	if prelude.mayChoose {
		state.turns++
		prelude.step.turn = state.turns
		if state.choosing > 0 {
			prelude.step.turn = 0
		}
		state.choosing++
		state.login = max(state.login, number)
	}
	return state, nil
}

// awaitChoices waits until the prelude's choices are in force, and puts them in force itself if nobody is using the
// domain. A newcomer does not pass those who are waiting. It is called under the lock.
func (d *Domains) awaitChoices(ctx context.Context, call *fetch.Call, state *domainState, prelude Prelude, login Login, number int) error {
	wanted := prelude.choices.id()
	for hasWaited := false; ; hasWaited = true {
		missed, err := d.missedEntrances(state)
		if err != nil {
			return err
		}
		holds := len(missed) == 0 && state.ID == wanted && (state.login >= number || wanted == cache.Key{})
		isIdle := state.users == 0 && !state.isSwitching
		switch {
		case holds && !state.isSwitching && (hasWaited || state.waiting == 0 || isIdle):
			return nil
		case isIdle:
			return d.switchTo(ctx, call, state, prelude, login, number)
		}
		if err := state.wait(call); err != nil {
			return err
		}
	}
}

// wait and wake are called under the lock.
func (s *domainState) wait(call *fetch.Call) error {
	changed := s.changed
	s.waiting++
	s.mu.Unlock()
	call.BeforeWaiting("")
	select {
	case <-changed:
	case <-call.Waiting.Done():
	}
	s.mu.Lock()
	s.waiting--
	return context.Cause(call.Waiting)
}

func (s *domainState) wake() {
	if s.waiting > 0 {
		close(s.changed)
		s.changed = make(chan struct{})
	}
}

func (s *domainState) leave(mayChoose bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mayChoose {
		s.choosing--
	}
	s.users--
	if s.users == 0 {
		s.wake()
	}
}

// noteChoice takes a request that has been sent, and has since turned out to be a choice.
func (d *Domains) noteChoice(domain string, s *step, now chain) error {
	state := d.lock(domain)
	defer state.mu.Unlock()
	if s.turn == state.turns {
		return d.record(state, domain, now.id(), s)
	}
	return d.record(state, domain, unknownChoices, s)
}
