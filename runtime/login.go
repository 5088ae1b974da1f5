package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// loginState has one login run however many requests wait for it.
type loginState struct {
	// turn is held while the script logs in, and guards count, valid and fruitless.
	turn chan struct{}
	// count numbers the logins, and valid says that no page has shown the latest to have ended.
	count int
	valid bool
	// fruitless counts the latest logins, after none of which a page was logged in.
	fruitless int
	// hasWorked is set once a page has been logged in.
	hasWorked atomic.Bool
	// pages holds the places that the login has fetched.
	pages sync.Map
	// secrets are the values of the headers that logins have supplied.
	secrets []string
}

const (
	mostFruitlessLogins = 4
	// A page fails if it is logged out after so many logins of its own, or so many tries.
	mostOwnLogins, mostLoginTries = 2, 20
)

func placeOf(url *weburl.URL) string { return url.Host + url.Path }

func (l *loginState) lock(ctx context.Context) error {
	select {
	case l.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *loginState) unlock() { <-l.turn }

// attempt is Fetcher.Attempt within the site's session. Before it uses the network it logs in, and sends what the
// request depends on; and it does so again if the page is logged out.
func (e *engine) attempt(ctx context.Context, call *fetch.Call, needs prelude) (*fetch.Response, error) {
	if !e.settings.HasLogin {
		response, err := e.attemptAfter(ctx, call, needs, func() (int, error) { return 0, nil })
		if errors.Is(err, fetch.ErrLoggedOut) {
			err = &Stop{Reason: "logged_out is true for " + weburl.Redact(call.URL.String()) + ", and the script has no login; renew its cookies, and add --resume"}
		}
		return response, err
	}
	used, own := 0, 0
	call.LeadsToLogin = func(target *weburl.URL) bool {
		_, isLoginPage := e.login.pages.Load(placeOf(target))
		return isLoginPage && e.settings.HasLoggedOut
	}
	call.DoubtsMissing = func() bool { return !e.login.hasWorked.Load() } // sites hide their private pages so
	logIn := func() (int, error) {
		count, ran, err := e.logIn(call)
		if used = count; ran {
			own++
		}
		return count, err
	}
	for tries := 1; ; tries++ {
		response, err := e.attemptAfter(ctx, call, needs, logIn)
		loggedOut := errors.Is(err, fetch.ErrLoggedOut)
		if used > 0 && (loggedOut || (err == nil && response.Status < 400)) {
			if err := e.noteSession(call.Waiting, used, loggedOut); err != nil {
				return nil, err
			}
		}
		if !loggedOut {
			return response, err
		}
		if own >= mostOwnLogins || tries == mostLoginTries {
			// Until the login is known to work, the page is not at fault, and makes way for others that may tell.
			return nil, &fetch.Error{
				Kind: fetch.Blocked, URL: call.URL.String(), Host: call.URL.Host, Cause: "still logged out after logging in",
				Retryable: !e.login.hasWorked.Load(),
			}
		}
	}
}

// logIn returns the number of a valid login, and whether this call had to run it. A login that fails stops the run,
// so that no page is given up for it and the account is not tried again and again.
func (e *engine) logIn(call *fetch.Call) (count int, ran bool, err error) {
	l := &e.login
	if err := l.lock(call.Waiting); err != nil {
		return 0, false, err
	}
	defer l.unlock()
	if l.valid || e.stopping.Err() != nil {
		return l.count, false, context.Cause(e.stopping)
	}
	latest, unlock, err := e.lockCluster(call.Waiting, "login")
	if err != nil {
		return 0, false, err
	}
	defer func() { unlock(max(latest, l.count)) }()
	if latest > l.count { // another worker has logged in, and the jar is shared
		l.count, l.valid = latest, true
		return l.count, false, e.fetcher.JoinLogin()
	}
	if l.fruitless++; l.fruitless > mostFruitlessLogins {
		e.stop(&Stop{Reason: fmt.Sprintf("pages are still logged out after %d logins in a row; check login and its password", mostFruitlessLogins)})
		return 0, false, context.Cause(e.stopping)
	}
	e.Log.Info("logging in")
	t := e.newTask(nil, nil)
	defer t.close()
	t.inLogin, t.trace = true, nil
	end, err := e.fetcher.BeginLogin()
	if err != nil {
		return 0, false, err
	}
	login, raised := e.script.Login(t)
	if t.ctx.Err() != nil {
		return 0, false, context.Cause(t.ctx)
	} else if raised != nil && !isScriptsFault(raised) {
		return 0, false, raised
	} else if raised != nil {
		e.report(raised, "login")
		e.stop(&Stop{Reason: "login has failed: " + causeOf(raised)})
		return 0, false, context.Cause(e.stopping)
	}
	if err := cmp.Or(end(login.Header), e.saveAccount(login.Inputs)); err != nil {
		return 0, false, err
	}
	if e.Sample != nil {
		l.secrets = append(l.secrets, weburl.HeaderSecrets(http.Header{"Authorization": slices.Concat(slices.Collect(maps.Values(login.Header))...)})...)
	}
	l.count++
	l.valid = true
	return l.count, true, nil
}

// noteSession takes a page's word on a login, unless there has been another since.
func (e *engine) noteSession(ctx context.Context, count int, loggedOut bool) error {
	l := &e.login
	if err := l.lock(ctx); err != nil {
		if loggedOut {
			return err
		}
		return nil // the page is good, and the run is ending
	}
	defer l.unlock()
	if !loggedOut {
		l.fruitless = 0
		l.hasWorked.Store(true)
	} else if count == l.count {
		l.valid = false
	}
	return nil
}

// InLogin reports whether the task is the login hook's, which may only fetch.
func (t *Task) InLogin() bool { return t.inLogin }

// attempt makes one attempt at a script's own request. Those of the login are never cached.
func (t *Task) attempt(f *inlineFetch) (*fetch.Response, error) {
	e, call := t.engine, f.Call
	if !t.inLogin {
		return e.attempt(t.ctx, call, f.needs)
	}
	call.NoCache, call.Blocked, call.LoggedOut = true, nil, nil
	e.login.pages.Store(placeOf(call.URL), true)
	response, err := e.fetcher.Attempt(t.ctx, call)
	if err == nil && call.Method == http.MethodGet { // a login page that redirects to another host's
		e.login.pages.Store(placeOf(response.Final), true)
	}
	return response, err
}
