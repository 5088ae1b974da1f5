package choice

import (
	"context"
	"errors"
	"slices"

	"scrape/runtime/fetch"
)

// switchTo puts the prelude's choices in force, by undoing others and sending its own. It is called under the lock,
// which it lets go of while it sends. number is that of the present login.
func (d *Domains) switchTo(ctx context.Context, call *fetch.Call, state *domainState, prelude Prelude, login Login, number int) error {
	from := state.ID
	if state.login < number {
		from = unknownChoices
	}
	steps, continues := prelude.choices.since(from)
	// A choice that no later one replaces can be undone only with the session, and so with the login.
	startsOver := !continues && !prelude.choices.isCut && slices.ContainsFunc(state.Subjects, func(subject string) bool {
		return !slices.ContainsFunc(steps, func(s *step) bool { return s.subject() == subject })
	})
	var err error
	if startsOver {
		err, state.entered = state.undo(d.Fetcher, prelude.domain), nil
	} else if !continues {
		err = d.Fetcher.ForgetCookies(prelude.domain, state.Echoed, nil)
	}
	if err != nil {
		return err
	}
	if err := d.record(state, prelude.domain, unknownChoices, steps...); err != nil {
		return err
	}
	state.isSwitching = true
	state.turns++
	state.mu.Unlock()

	if startsOver && number > 0 {
		if err = login.End(number); err == nil {
			number, err = login.Ensure()
		}
	}
	if err == nil {
		err = d.reenter(ctx, call, state)
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		opener := steps[i].opener
		err = d.resend(ctx, call, steps[i], opener != nil && opener.isGet())
	}

	state.mu.Lock()
	state.isSwitching = false
	state.wake()
	if err != nil {
		return err
	}
	state.login = number
	return d.record(state, prelude.domain, prelude.choices.id())
}

// sendOwed sends the steps that the cache has answered, and that a request of the same task depends on.
func (d *Domains) sendOwed(ctx context.Context, call *fetch.Call, steps []*step) error {
	for _, s := range steps {
		// The page before a form is sent along with it, for its tokens.
		withOpener := s.opener != nil && s.opener.isGet() && s.opener.origin != fromNetwork
		if err := d.resend(ctx, call, s, withOpener); err != nil {
			return err
		}
		s.origin = fromNetwork
		if withOpener {
			s.opener.origin = fromNetwork
		}
	}
	return nil
}

// resend sends a step for its effect alone. Its response stays out of the cache, where the script's own is.
func (d *Domains) resend(ctx context.Context, call *fetch.Call, s *step, withOpener bool) error {
	send := func(request *fetch.Request) (*fetch.Response, error) {
		uncached := *request
		uncached.NoCache = true
		d.Log.Debug("sending again, for its effect", "url", request.URL.String())
		return d.Fetcher.Attempt(ctx, &fetch.Call{
			Request: &uncached, Waiting: call.Waiting, Patience: call.Patience, BeforeWaiting: call.BeforeWaiting, Chosen: call.Chosen,
		})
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
	if failed, ok := errors.AsType[*fetch.Error](err); ok {
		failed.Response, failed.Cause = nil, failed.Cause+" (an earlier request, sent again for its effect)"
		if failed.Kind == fetch.Robots {
			failed.Kind = fetch.Limit
		}
	}
	return err
}
