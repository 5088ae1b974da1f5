package fetch

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"scrape/cache"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// Cookies implements browser.Host.
func (h *pageHost) Cookies(address string) (cookies []browser.Cookie, err error) {
	url, err := weburl.ParseHTTP(nil, address)
	if err != nil {
		return nil, nil //nolint:nilerr // it has none
	}
	if err := h.jar.refresh(url); err != nil {
		return nil, err
	}
	for _, c := range h.jar.ofHost(url) {
		if !c.HTTPOnly {
			cookies = append(cookies, browser.Cookie(c))
		}
	}
	return cookies, nil
}

// SetCookie implements browser.Host. A script cannot replace a cookie that only servers may see.
func (h *pageHost) SetCookie(set browser.Cookie) error {
	cookie, url := Cookie(set), weburl.FromSerialized("http://"+set.Domain+"/")
	if err := h.jar.refresh(url); err != nil || slices.ContainsFunc(h.jar.ofHost(url), func(c Cookie) bool { return c.HTTPOnly && c.place() == cookie.place() }) {
		return err
	}
	h.effects.note(cookie.Name, cookie.Value)
	return h.jar.set(cookie)
}

// effectList follows what a tab's actions have done to the session, in the terms in which a request's entry tells it.
type effectList struct {
	mu  sync.Mutex
	use cache.Cookies
	// words are those of the latest action, as a request with the body that echoes looks into. It is nil for a page that
	// is only rendered.
	words *Request
	// hasInput says that the script has acted on the page, and hasEffect that a cookie has been set since.
	hasInput, hasEffect, hasLoggedIn bool
	// isLoggingIn holds from a password until the script reads the page that it has led to, and isSubmitted from the
	// next input on.
	isLoggingIn, isSubmitted bool
	// isExplicit says that the latest action is an eval that names the storage.
	isExplicit bool
}

// otherStorage stands, among the cookies that were set, for all the stored items that echo nothing.
const otherStorage = "local:"

func (l *effectList) begin(page *weburl.URL, action browser.Action) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if action.IsReading() {
		l.isLoggingIn = l.isLoggingIn && !l.isSubmitted
		return
	}
	l.isSubmitted = l.isSubmitted || action.Verb == browser.Click || action.Verb == browser.Press || action.Verb == browser.Eval
	l.isExplicit = action.Verb == browser.Eval && strings.Contains(action.Text, "Storage")
	words := strings.FieldsFunc(action.CSS+" "+action.Text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if action.Verb == browser.Fill || action.Verb == browser.Select {
		words = append(words, weburl.EscapeForm(action.Text))
	}
	if l.words != nil && !action.Loads() { // what was typed may be stored only by the next click
		words = append(words, string(l.words.Body[:min(len(l.words.Body), 1<<10)]))
	}
	l.words = &Request{URL: weburl.FromSerialized(page.Origin() + "/"), Body: []byte(strings.Join(words, "&"))}
	l.hasInput = l.hasInput || (!action.Loads() && action.Verb != browser.WaitFor)
}

func (l *effectList) noteResponse(response *Response) {
	for _, line := range response.Header["Set-Cookie"] {
		if cookie, isValid := ParseSetCookie(line, response.Final, response.FetchedAt); isValid {
			l.note(cookie.Name, cookie.Value)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.use.WereSent = l.use.WereSent || response.Cookies.WereSent
}

// note takes a cookie or a stored item that has been set.
func (l *effectList) note(name, value string) {
	const mostNames = 100
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.words == nil || !isPersonal(name) || len(l.use.Set) >= mostNames {
		return
	}
	l.use.Echoed = slices.DeleteFunc(l.use.Echoed, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	if !l.hasLoggedIn && len(value) < maxCookieSize && !strings.Contains(name, "=") && echoes(Cookie{Name: name, Value: value}, l.words) {
		l.use.Echoed = append(l.use.Echoed, name+"="+value)
	} else if isStorageKey(name) {
		name = otherStorage
	}
	l.hasEffect = l.hasEffect || (l.hasInput && name != otherStorage)
	if !slices.Contains(l.use.Set, name) {
		l.use.Set = append(l.use.Set, name)
	}
}

func (l *effectList) noteLogin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hasLoggedIn, l.isLoggingIn, l.isSubmitted = true, true, false
}

// isBrowsing reports whether what the page stores now comes from the script's use of it, other than to log in.
func (l *effectList) isBrowsing() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hasInput && !l.isLoggingIn && !l.isExplicit
}

// isEchoed reports whether a name holds a word that the script has typed or picked.
func (l *effectList) isEchoed(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.use.Echoed, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// describe fills in an entry and its rendering.
func (l *effectList) describe(entry *cache.Entry, rendering *Rendering) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry.Cookies = cache.Cookies{WereSent: l.use.WereSent, Set: slices.Sorted(slices.Values(l.use.Set)), Echoed: slices.Sorted(slices.Values(l.use.Echoed))}
	rendering.HasEffect, rendering.HasLoggedIn = l.hasEffect, l.hasLoggedIn
}
