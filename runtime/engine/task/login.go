package task

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// Login is what the script's login has given.
type Login struct {
	// Header goes to the script's own hosts from now on.
	Header http.Header
	// Inputs are the files and variables that it read, each with its hash.
	Inputs map[string]string
}

// Logins is a process's record of the site's logins. It has one run however many requests wait for it.
type Logins struct {
	// saveInputs is told what each login has read.
	saveInputs func(map[string]string) error

	// turn holds a token while the script logs in, and guards the fields down to secrets.
	turn chan struct{}
	// count numbers the logins, and isValid says that no page has shown the latest to have ended.
	count   int
	isValid bool
	// fruitless counts the latest logins, after none of which a page was logged in.
	fruitless int
	// secrets are the values of the headers that the latest logins have supplied.
	secrets []string

	// hasWorked is set once a page has been logged in.
	hasWorked atomic.Bool
	// pages holds the host and path of each page that the login has fetched. A redirect to one means "logged out".
	pages sync.Map
}

const (
	mostFruitlessLogins = 4
	// A page fails if it is logged out after so many logins of its own, or so many tries.
	mostOwnLogins, mostLoginTries = 2, 20
	mostSecrets                   = 1000
)

// NewLogins returns the record of a process that has not logged in.
func NewLogins(saveInputs func(map[string]string) error) *Logins {
	return &Logins{saveInputs: saveInputs, turn: make(chan struct{}, 1)}
}

// Secrets returns the values that logins have added to requests. No task may be running.
func (l *Logins) Secrets() []string { return l.secrets }

func (l *Logins) lock(ctx context.Context) error {
	select {
	case l.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *Logins) unlock() { <-l.turn }

// noteWorking takes a page's word that it is logged in.
func (l *Logins) noteWorking(ctx context.Context) {
	if l.lock(ctx) == nil { // else the run is ending, and the page is good all the same
		l.fruitless = 0
		l.hasWorked.Store(true)
		l.unlock()
	}
}

// end takes the word that a login's session is over, unless there has been another since.
func (l *Logins) end(ctx context.Context, number int) error {
	if err := l.lock(ctx); err != nil {
		return err
	}
	defer l.unlock()
	l.isValid = l.isValid && number != l.count
	return nil
}

// loginUse is one call's use of the login. It implements choice.Login.
type loginUse struct {
	factory *Factory
	waiting context.Context
	// number is that of the login that it has used last, or 0, and own counts those that it has had to run.
	number, own int
}

func (u *loginUse) Ensure() (int, error) {
	if u.factory.Hooks.Login == nil {
		return 0, nil
	}
	number, hasRun, err := u.factory.logIn(u.waiting)
	u.number = number
	if hasRun {
		u.own++
	}
	return number, err
}

func (u *loginUse) End(number int) error { return u.factory.Logins.end(u.waiting, number) }

// Attempt is Fetcher.Attempt within the site's session. Before it uses the network it logs in, and sends what the
// request depends on; and it does so again if the page is logged out.
func (f *Factory) Attempt(ctx context.Context, call *fetch.Call, prelude choice.Prelude) (*fetch.Response, error) {
	logins, use := f.Logins, &loginUse{factory: f, waiting: call.Waiting}
	if f.Hooks.Login == nil {
		response, err := f.Domains.Attempt(ctx, call, prelude, use)
		if errors.Is(err, fetch.ErrLoggedOut) {
			err = &Stop{Reason: "logged_out is true for " + weburl.Redact(call.URL.String()) + ", and the script has no login; renew its cookies, and add --resume"}
		}
		return response, err
	}
	call.LeadsToLogin = func(target *weburl.URL) bool {
		_, isLoginPage := logins.pages.Load(target.Host + target.Path)
		return isLoginPage && f.Hooks.LoggedOut != nil
	}
	call.DoubtsMissing = func() bool { return !logins.hasWorked.Load() } // sites hide their private pages so
	for tries := 1; ; tries++ {
		response, err := f.Domains.Attempt(ctx, call, prelude, use)
		if !errors.Is(err, fetch.ErrLoggedOut) {
			if use.number > 0 && err == nil && response.Status < 400 {
				logins.noteWorking(call.Waiting)
			}
			return response, err
		}
		if err := use.End(use.number); err != nil {
			return nil, err
		}
		if use.own >= mostOwnLogins || tries == mostLoginTries {
			// Until the login is known to work, the page is not at fault, and makes way for others that may tell.
			return nil, &fetch.Error{
				Kind: fetch.Blocked, URL: call.URL.String(), Host: call.URL.Host, Cause: "still logged out after logging in",
				Retryable: !logins.hasWorked.Load(),
			}
		}
	}
}

// logIn returns the number of a valid login, and whether this call had to run it.
func (f *Factory) logIn(waiting context.Context) (number int, hasRun bool, err error) {
	l := f.Logins
	if err := l.lock(waiting); err != nil {
		return 0, false, err
	}
	defer l.unlock()
	if l.isValid || f.Shutdown.IsStopping() {
		return l.count, false, f.Shutdown.Cause()
	}
	latest, unlock, err := f.Coordinator.LockLogin(waiting)
	if err != nil {
		return 0, false, err
	}
	defer func() { unlock(max(latest, l.count)) }()
	if latest > l.count { // another worker has logged in, and the jar is shared
		l.count, l.isValid = latest, true
		return l.count, false, f.Fetcher.JoinLogin()
	}
	l.fruitless++
	if l.fruitless > mostFruitlessLogins {
		return 0, false, f.stopFor(fmt.Sprintf("pages are still logged out after %d logins in a row; check login and its password", mostFruitlessLogins))
	}
	if err := f.runLogin(); err != nil {
		return 0, false, err
	}
	l.count++
	l.isValid = true
	return l.count, true, nil
}

// runLogin calls the hook. A login that fails stops the run, so that no page is given up for it and the account is
// not tried again and again.
func (f *Factory) runLogin() error {
	f.Log.Info("logging in")
	t := f.newTask(Spec{}, choice.NoHistory())
	defer t.Close()
	t.inLogin, t.source = true, &live{factory: f, ctx: t.ctx, turn: t.turn, inLogin: true, asker: "login"}
	end, err := f.Fetcher.BeginLogin()
	if err != nil {
		return err
	}
	login, raised := f.Hooks.Login(t)
	switch {
	case t.ctx.Err() != nil:
		return context.Cause(t.ctx)
	case isScriptsFault(raised):
		f.Problems.Report(raised, "login")
		return f.stopFor("login has failed: " + CauseOf(raised))
	case raised != nil:
		return raised
	}
	if err := end(login.Header); err != nil {
		return err
	}
	l, values := f.Logins, slices.Concat(slices.Collect(maps.Values(login.Header))...)
	l.secrets = append(l.secrets[max(0, len(l.secrets)-mostSecrets):], weburl.HeaderSecrets(http.Header{"Authorization": values})...)
	return l.saveInputs(login.Inputs)
}

func (f *Factory) stopFor(reason string) error {
	f.Shutdown.Stop(&Stop{Reason: reason})
	return f.Shutdown.Cause()
}

// attemptInLogin makes one attempt at a request of the login's own, which is never cached or judged.
func (f *Factory) attemptInLogin(ctx context.Context, call *fetch.Call) (*fetch.Response, error) {
	call.NoCache, call.Blocked, call.LoggedOut = true, nil, nil
	f.Logins.pages.Store(call.URL.Host+call.URL.Path, true)
	response, err := f.Fetcher.Attempt(ctx, call)
	if err == nil && call.Method == http.MethodGet { // a login page that redirects to another host's
		f.Logins.pages.Store(response.Final.Host+response.Final.Path, true)
	}
	return response, err
}
