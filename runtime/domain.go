package runtime

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"scrape/cache"
	"scrape/runtime/fetch"
)

// prelude is what must have happened before a request goes to the network.
type prelude struct {
	domain  string
	choices chain
	// own is the request's step, or nil for a page that is no choice.
	own *step
	// owed returns the earlier steps to send first. It is nil for a queued page.
	owed func() []*step
}

// unknownChoices is in force where requests with different effects have overlapped.
var unknownChoices = cache.Key{1}

// domainState lets only requests with the same choices be under way at once, since they share one jar.
type domainState struct {
	mu sync.Mutex
	inForce
	isRead bool
	// login numbers the one under which the choices were made.
	login int
	// entered names the cookies whose entrances need no further look.
	entered []string

	users, waiting int
	isSwitching    bool
	// changed closes when those who wait may try again.
	changed chan struct{}
	// turns counts the inline requests and the switches, and inline those requests that are under way.
	turns, inline int
}

func (e *engine) domainState(domain string) *domainState {
	state, isKnown := e.domains.Load(domain)
	if !isKnown {
		state, _ = e.domains.LoadOrStore(domain, &domainState{changed: make(chan struct{})})
	}
	return state.(*domainState)
}

// rereadDomain is for when another process may have worked on it.
func (e *engine) rereadDomain(domain string) {
	d := e.domainState(domain)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.isRead = d.isRead && (d.users > 0 || d.isSwitching)
}

// attemptAfter makes an attempt that, if it needs the network, is preceded by the login and by the prelude.
func (e *engine) attemptAfter(ctx context.Context, call *fetch.Call, needs prelude, logIn func() (int, error)) (*fetch.Response, error) {
	var entered *domainState
	call.BeforeNetwork = func() error {
		d := e.domainState(needs.domain)
		if err := e.enter(ctx, call, d, needs, logIn); err != nil {
			return err
		}
		if entered = d; needs.owed == nil {
			return nil
		}
		return e.sendOwed(ctx, call, needs.owed())
	}
	response, err := e.fetcher.Attempt(ctx, call)
	if entered != nil {
		entered.leave(needs.own != nil)
	}
	return response, err
}

// enter waits until the prelude's choices are in force, and puts them in force if nobody else is using the domain.
func (e *engine) enter(ctx context.Context, call *fetch.Call, d *domainState, needs prelude, logIn func() (int, error)) error {
	login, err := logIn()
	if err != nil {
		return err
	}
	wanted := needs.choices.id()
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := e.read(d, needs.domain); err != nil {
		return err
	}
	for hasWaited := false; ; hasWaited = true {
		missed, err := e.missedEntrances(d)
		if err != nil {
			return err
		}
		holds := len(missed) == 0 && d.ID == wanted && (d.login >= login || wanted == cache.Key{})
		if holds && !d.isSwitching && (hasWaited || d.waiting == 0) {
			break
		}
		if d.users == 0 && !d.isSwitching {
			if !holds {
				if err := e.switchTo(ctx, call, d, needs, login, logIn); err != nil {
					return err
				}
			}
			break
		}
		if err := d.wait(call); err != nil {
			return err
		}
	}
	if needs.owed != nil && call.Repeats() && !d.IsOpen {
		d.IsOpen = true
		if err := e.save(d, needs.domain); err != nil {
			return err
		}
	}
	d.users++
	if needs.own != nil {
		d.turns++
		if needs.own.turn = d.turns; d.inline > 0 {
			needs.own.turn = 0
		}
		d.inline++
		d.login = max(d.login, login)
	}
	return nil
}

// wait and wake are called under the lock.
func (d *domainState) wait(call *fetch.Call) error {
	changed := d.changed
	d.waiting++
	d.mu.Unlock()
	call.BeforeWaiting("")
	select {
	case <-changed:
	case <-call.Waiting.Done():
	}
	d.mu.Lock()
	d.waiting--
	return context.Cause(call.Waiting)
}

func (d *domainState) wake() {
	if d.waiting > 0 {
		close(d.changed)
		d.changed = make(chan struct{})
	}
}

func (d *domainState) leave(wasInline bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if wasInline {
		d.inline--
	}
	if d.users--; d.users == 0 {
		d.wake()
	}
}

// switchTo is called under the lock, which it lets go of while it sends.
func (e *engine) switchTo(ctx context.Context, call *fetch.Call, d *domainState, needs prelude, login int, logIn func() (int, error)) error {
	from := d.ID
	if d.login < login {
		from = unknownChoices
	}
	steps, continues := needs.choices.since(from)
	// A choice that no later one replaces can be undone only with the session, and so with the login.
	startsOver := !continues && !needs.choices.isCut && slices.ContainsFunc(d.Subjects, func(subject string) bool {
		return !slices.ContainsFunc(steps, func(s *step) bool { return s.subject() == subject })
	})
	var err error
	if startsOver {
		err, d.entered = d.undo(e.fetcher, needs.domain), nil
	} else if !continues {
		err = e.fetcher.ForgetCookies(needs.domain, d.Echoed, nil)
	}
	if err := cmp.Or(err, e.record(d, needs.domain, unknownChoices, steps...)); err != nil {
		return err
	}
	d.isSwitching = true
	d.turns++
	d.mu.Unlock()
	if startsOver && login > 0 {
		if err = e.noteSession(call.Waiting, login, true); err == nil {
			login, err = logIn()
		}
	}
	if err == nil {
		err = e.reenter(ctx, call, d)
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		opener := steps[i].opener
		err = e.resend(ctx, call, steps[i], opener != nil && opener.isGet())
	}
	d.mu.Lock()
	d.isSwitching = false
	if d.wake(); err != nil {
		return err
	}
	d.login = login
	return e.record(d, needs.domain, needs.choices.id())
}

// noteChoice takes a request that has been sent, and has since turned out to be a choice.
func (e *engine) noteChoice(domain string, s *step, now chain) error {
	d := e.domainState(domain)
	d.mu.Lock()
	defer d.mu.Unlock()
	if s.turn == d.turns {
		return e.record(d, domain, now.id(), s)
	}
	return e.record(d, domain, unknownChoices, s)
}

func (e *engine) sendOwed(ctx context.Context, call *fetch.Call, steps []*step) error {
	for _, s := range steps {
		// The page before a form is sent along with it, for its tokens.
		withOpener := s.opener != nil && s.opener.isGet() && s.opener.source != fromNetwork
		if err := e.resend(ctx, call, s, withOpener); err != nil {
			return err
		}
		if s.source = fromNetwork; withOpener {
			s.opener.source = fromNetwork
		}
	}
	return nil
}

// resend sends a step for its effect alone. Its response stays out of the cache, where the script's own is.
func (e *engine) resend(ctx context.Context, call *fetch.Call, s *step, withOpener bool) error {
	send := func(request *fetch.Request) (*fetch.Response, error) {
		uncached := *request
		uncached.NoCache = true
		e.Log.Debug("sending again, for its effect", "url", request.URL.String())
		return e.fetcher.Attempt(ctx, &fetch.Call{Request: &uncached, Waiting: call.Waiting, Patience: call.Patience, BeforeWaiting: call.BeforeWaiting})
	}
	request := s.request
	if !request.Repeats() {
		return nil
	}
	if withOpener && s.opener.request.Repeats() {
		opener, err := send(s.opener.request)
		if err != nil {
			return asPreludeFailure(err)
		}
		request = s.renewed(opener)
	}
	_, err := send(request)
	return asPreludeFailure(err)
}

// asPreludeFailure keeps an earlier request's refusal from being taken for the page's own.
func asPreludeFailure(err error) error {
	var failed *fetch.Error
	if errors.As(err, &failed) {
		failed.Response, failed.Cause = nil, failed.Cause+" (an earlier request, sent again for its effect)"
		if failed.Kind == fetch.Robots {
			failed.Kind = fetch.Limit
		}
	}
	return err
}
