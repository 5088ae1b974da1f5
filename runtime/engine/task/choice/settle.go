package choice

import (
	"net/http"
	"slices"

	"scrape/runtime/fetch"
)

// Use is what a script has done with a page so far.
type Use struct {
	// IsTouched says that it has looked at the page at all, and IsRead at its body.
	IsTouched, IsRead bool
}

// unsettledStep is a request whose purpose is not known yet.
type unsettledStep struct {
	*step
	response *fetch.Response
	use      *Use
	// isQueued marks the page that the task is the handler of.
	isQueued bool
}

// Follow takes the response to a request. use may change until the next Settle. isReplayed says that the response is
// a journal's.
func (h *History) Follow(prelude Prelude, response *fetch.Response, use *Use, isReplayed bool) error {
	return h.follow(unsettledStep{step: prelude.step, response: response, use: use}, isReplayed)
}

// FollowTab is Follow for all the calls of a tab so far, as one request. The prelude is that of the last of them.
func (h *History) FollowTab(prelude Prelude, response *fetch.Response, use *Use, isReplayed bool) error {
	if prelude.step == nil {
		return nil
	}
	s := newStep(response.Request)
	s.turn, s.position = prelude.step.turn, prelude.step.position
	return h.follow(unsettledStep{step: s, response: response, use: use}, isReplayed)
}

// KeepTabsCookies takes the response to a tab's call. What that has set is never undone, unless it echoes a call: a
// login that is made in the browser lasts.
func (h *History) KeepTabsCookies(response *fetch.Response) error {
	echoed := (&step{cookies: response.Cookies}).echoedNames()
	names := slices.DeleteFunc(slices.Clone(response.Cookies.Set), func(name string) bool { return slices.Contains(echoed, name) })
	if h.role.IsIgnored || len(names) == 0 {
		return nil
	}
	return h.domains.keepCookies(fetch.CookieDomain(response.Request.URL.Host), names)
}

// FollowQueued is Follow for the page that the task is the handler of.
func (h *History) FollowQueued(prelude Prelude, response *fetch.Response, use *Use) error {
	return h.follow(unsettledStep{step: prelude.step, response: response, use: use, isQueued: true}, false)
}

func (h *History) follow(u unsettledStep, isReplayed bool) error {
	s := u.step
	if s == nil || s.request.SaveTo != "" || s.request.Method == http.MethodHead {
		return nil
	}
	s.cookies = u.response.Cookies
	if u.response.FromCache {
		s.origin = fromCache
	} else if isReplayed {
		s.origin = fromJournal
	}
	h.unsettled = append(h.unsettled, u)
	if s.origin == fromNetwork && !s.request.Repeats() && len(s.cookies.Set) > 0 {
		return h.domains.keepCookies(fetch.CookieDomain(s.request.URL.Host), s.cookies.Set)
	}
	return nil
}

// Drop takes a request that has failed, and so has no effect that later ones could count on.
func (h *History) Drop(prelude Prelude) {
	if s := prelude.step; s != nil && h.lastAlike[s.key] == s {
		h.lastAlike[s.key] = s.alike
	}
}

// Settle decides what the last fetch was for. It must come before the task's next request or visit, by which time the
// script has shown whether it reads the pages.
func (h *History) Settle() error {
	steps := h.unsettled
	h.unsettled = nil
	var use Use // of pages that were fetched together, what holds for one holds for all
	for _, u := range steps {
		use = Use{IsTouched: use.IsTouched || u.use.IsTouched, IsRead: use.IsRead || u.use.IsRead}
	}
	for _, u := range steps {
		if err := h.settle(u, use, len(steps) == 1); err != nil {
			return err
		}
	}
	return nil
}

func (h *History) settle(u unsettledStep, use Use, isAlone bool) error {
	s, domain := u.step, fetch.CookieDomain(u.request.URL.Host)
	if !use.IsRead {
		s.cookies = u.response.CookieUse()
	}
	d := h.on(domain)
	before, echoes := d.choices.id(), len(s.cookies.Echoed) > 0
	switch {
	case h.role.isChoice(u, use, isAlone):
		d.choices, d.last = d.choices.with(s), nil
	case h.role.IsOpening && echoes:
		d.choices, d.last = d.choices.withEcho(s), s
	default:
		d = d.withOrdinary(s, !u.isQueued && (echoes || (!s.isGet() && s.cookies.Any())))
		if err := h.domains.noteEntrance(domain, s); err != nil {
			return err
		}
	}
	h.set(domain, d)
	if d.choices.id() == before {
		return nil
	}
	h.passedOn = nil
	if s.origin == fromNetwork {
		return h.domains.noteChoice(domain, s, d.choices)
	}
	s.origin = fromNetwork // from now on the domain's state says whether it has to be sent
	return nil
}

// isChoice reports whether a request was made for its effect. docs/fetching.md gives the rules in words.
func (r Role) isChoice(u unsettledStep, use Use, isAlone bool) bool {
	s := u.step
	sets, echoes := len(s.cookies.Set) > 0, len(s.cookies.Echoed) > 0
	switch {
	case u.isQueued && r.IsFollowed: // the site chose the link, not the script
		return false
	case !r.IsOpening && !s.isGet() && !s.request.Repeats():
		return false
	case s.logsIn(), sets && u.response.IsReceipt():
		return true
	case u.isQueued && !r.IsOpening:
		return echoes && !use.IsRead
	case sets && !use.IsRead, r.IsOpening && !s.isGet() && echoes:
		return true
	}
	// The server alone may have noted it. In a later handler, a look at the status is more likely a check of a link.
	return s.cookies.WereSent && !use.IsRead && !u.isQueued && isAlone && (r.IsOpening || (s.isGet() && !use.IsTouched))
}

// withOrdinary adds a step that is no choice. counts says whether it may have changed the session all the same.
func (d domainHistory) withOrdinary(s *step, counts bool) domainHistory {
	d.last = s
	if s.origin == fromNetwork {
		d.owed = nil
	}
	if !counts {
		return d
	}
	if d.supersedes(s) {
		d.posts[0].isSuperseded = true
	} else if len(d.posts) == 2 {
		d.folded = fetch.Derive(d.folded, string(d.posts[0].mark[:]))
	}
	d.posts = append(slices.Clone(d.posts[max(0, len(d.posts)-1):]), s)
	if s.origin == fromCache {
		d.owed = append(d.owed, s)
	}
	return d
}
