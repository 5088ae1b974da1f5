package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"scrape/cache"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// A login made in a tab lasts, so calls that log in find no form when they are made again, as after an edit or a kill.
// The calls that have led to a password are therefore noted. When one of them misses its element, the session is ended
// and the tab begins anew.

// tabLogin is a Tab's part in that.
type tabLogin struct {
	// noted is nil until it has been read.
	noted *loginCalls
	// hasEnded says that this tab has ended a session, which it does only once.
	hasEnded bool
}

// loginCalls is what is noted for a tab's first URL.
type loginCalls struct {
	// Calls are as Action.String gives them, and so hold no text.
	Calls []string `json:"calls"`
	// Domain is the CookieDomain of the page that took the password.
	Domain string `json:"domain"`
}

var errLoggedIn = errors.New("the tab is logged in already")

func (t *Tab) loginPlace(call *Call) (kind, name string) {
	return tabLoginMeta + weburl.Escape(t.host.jarName), call.URL.Host + call.URL.Path + call.URL.Fragment
}

func nameOfCall(action browser.Action) string {
	return strings.Join(action.Frames, " ") + action.String()
}

// actUnlessLoggedIn does an action, or returns errLoggedIn.
func (t *Tab) actUnlessLoggedIn(ctx context.Context, call *Call, key cache.Key, action browser.Action) (*browser.Outcome, error) {
	if action.Verb == browser.Download {
		return t.download(ctx, call, key, action)
	}
	if t.login.noted == nil && !action.Loads() {
		record, err := t.host.Meta.Meta(t.loginPlace(call))
		if err != nil {
			return nil, err
		}
		t.login.noted = &loginCalls{}
		_ = json.Unmarshal(record, t.login.noted) // there may be none
	}
	mayLogIn := !action.Loads() && !t.login.hasEnded && slices.Contains(t.login.noted.Calls, nameOfCall(action))
	if mayLogIn && action.Verb == browser.Fill && len(action.Frames) == 0 { // this spares the usual case its time-out
		if isThere, err := t.page.Has(ctx, action); !isThere || err != nil {
			return &browser.Outcome{}, cmp.Or(err, errLoggedIn)
		}
	}
	outcome, err := t.act(ctx, action)
	if inPage, ok := errors.AsType[*browser.PageError](err); ok && inPage.TimedOut && mayLogIn {
		return nil, errLoggedIn
	} else if err != nil || !outcome.IsSecret {
		return outcome, err
	}
	t.login.hasEnded = true
	noted := loginCalls{Domain: CookieDomain(t.host.latestDocument().Final.Host)}
	for _, earlier := range append(slices.Clip(t.done), action) {
		noted.Calls = append(noted.Calls, nameOfCall(earlier))
	}
	record, _ := json.Marshal(noted) // strings cannot fail
	kind, name := t.loginPlace(call)
	return outcome, t.host.Meta.PutMeta(kind, name, record)
}

// logOut forgets the session of the tab's site and of its login page, but not the choices that are in force.
func (t *Tab) logOut(call *Call) error {
	t.login.hasEnded = true
	f := t.host.Fetcher
	f.Log.Info("the page shows no login form, so the earlier session is ended and the tab begins again", "url", call.URL.String())
	var chosen []string
	if call.Chosen != nil {
		chosen = call.Chosen()
	}
	isWithin := func(domain string) bool {
		return domain == t.login.noted.Domain || domain == CookieDomain(call.URL.Host)
	}
	return cmp.Or(f.forgetStorage(isWithin, chosen), f.dropCookies(func(c Cookie) bool {
		return isWithin(CookieDomain(c.Domain)) && !slices.Contains(chosen, c.Name) && !f.isImported(c)
	}))
}
