// Package choice keeps the cache from changing the answer where a site remembers what it was asked.
//
// A choice is a request that is made for its effect, such as /set/USD. A task's History tells choices from ordinary
// requests, and adds them to the cache keys of the requests that follow. Since a choice that the cache answers has no
// effect on the site, Domains sends it after all before the next request that needs the network.
package choice

import (
	"slices"
	"sync"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/fetch"
)

// History is what one task has asked that the answers to its next requests may depend on. It is for use by the
// task's goroutine.
type History struct {
	domains   *Domains
	role      Role
	inherited Inheritance
	// own holds the domains that the task has added to, by their fetch.CookieDomain.
	own map[string]domainHistory
	// lastAlike holds the latest of each POST, and steps counts all the requests.
	lastAlike map[cache.Key]*step
	steps     int
	// unsettled are the steps of the last fetch, until it is known whether the script reads their pages.
	unsettled []unsettledStep
	// passedOn identifies the present choices, for visits. It is nil until one needs it, and after each new choice.
	passedOn *cache.Key
	// undo takes back what the open attempts of loops have added, and marks holds its length when each began.
	undo  []func()
	marks []int
	// owing is held while fetches that go side by side look at what is owed.
	owing sync.Mutex
}

// Role is what a task is for, which bears on whether its requests are choices.
type Role struct {
	// IsIgnored keeps no history.
	IsIgnored bool
	// IsOpening holds for a plain script, for start and for a start page's handler. That is where scripts make their
	// choices, so fewer signs are needed there to take a request for one.
	IsOpening bool
	// IsFollowed says that the task's page was queued by follow.
	IsFollowed bool
}

// NewHistory returns that of a task which begins under inherited choices.
func (d *Domains) NewHistory(inherited Inheritance, role Role) *History {
	return &History{domains: d, inherited: inherited, role: role}
}

// NoHistory returns one under which no request depends on another.
func NoHistory() *History { return &History{role: Role{IsIgnored: true}} }

// domainHistory is a History's part for one domain. It is a value: a change leaves copies as they were.
type domainHistory struct {
	choices chain
	// posts are the latest requests that may have changed the session though their pages were read, and folded stands
	// for those before them. Unlike choices they hold only within the task.
	posts  []*step
	folded cache.Key
	// owed are those of them that have come from the cache, and so have not had their effect.
	owed []*step
	// last is the latest request, unless that was a choice.
	last *step
}

func (h *History) on(domain string) domainHistory {
	if own, isKnown := h.own[domain]; isKnown {
		return own
	}
	return domainHistory{choices: h.inherited.chains[domain]}
}

func (h *History) set(domain string, changed domainHistory) {
	if h.own == nil {
		h.own, h.lastAlike = map[string]domainHistory{}, map[cache.Key]*step{}
	}
	if len(h.marks) > 0 {
		before := h.on(domain)
		before.choices.made, before.owed = slices.Clip(before.choices.made), slices.Clip(before.owed)
		h.undo = append(h.undo, func() { h.own[domain], h.passedOn = before, nil })
	}
	h.own[domain] = changed
}

// BeginAttempt opens an attempt of a retry loop. The history must be settled.
func (h *History) BeginAttempt() { h.marks = append(h.marks, len(h.undo)) }

// EndAttempt closes the innermost attempt, and forgets its requests if it failed: the next attempt's then get the same
// keys, and replace them in the cache.
func (h *History) EndAttempt(succeeded bool) {
	mark := h.marks[len(h.marks)-1]
	h.marks = h.marks[:len(h.marks)-1]
	if !succeeded {
		for _, undo := range slices.Backward(h.undo[mark:]) {
			undo()
		}
		h.undo, h.unsettled = h.undo[:mark], nil
	}
	if len(h.marks) == 0 {
		h.undo = nil
	}
}

// supersedes reports whether a step is the third in a row to one endpoint, and no repeat. The first of them then no
// longer counts, so that a loop of queries can be edited without every later one being sent again.
func (d domainHistory) supersedes(s *step) bool {
	return len(d.posts) == 2 && s.alike == nil && d.posts[0].endpoint() == s.endpoint() && d.posts[1].endpoint() == s.endpoint()
}

// Place sets a request's After, the part of its cache key that stands for what came before. It changes nothing else.
func (h *History) Place(request *fetch.Request) { h.place(request) }

func (h *History) place(request *fetch.Request) (*step, domainHistory) {
	s, d := newStep(request), h.on(fetch.CookieDomain(request.URL.Host))
	s.alike = h.lastAlike[s.key]
	if s.alike != nil {
		s.repeats = s.alike.repeats + 1
	}
	posts := d.posts
	if d.supersedes(s) {
		posts = posts[1:]
	}
	var after codec.Encoder
	if d.folded != (cache.Key{}) {
		after.Bytes(d.folded[:])
	}
	for _, post := range posts {
		after.Bytes(post.mark[:])
	}
	if s.isPost() {
		if len(d.posts) > 0 {
			s.before = d.posts[len(d.posts)-1]
		}
		s.joinCursor()
		s.opener = d.last
		if s.opener != nil && s.opener.isGet() && s.opener.cookies.Any() {
			s.mark = fetch.Derive(s.key, string(s.opener.key[:]))
			after.Bytes(s.opener.key[:])
		}
	}
	if s.repeats > 0 {
		after.Int(int64(s.repeats))
	}
	request.After = d.choices.id()
	if len(after) > 0 {
		request.After = fetch.Derive(request.After, string(after))
	}
	return s, d
}

// Add places a request that the task is about to make. Follow or Drop must be told its outcome. A poll is a request
// that is repeated after a sleep.
func (h *History) Add(request *fetch.Request, isPoll bool) Prelude {
	domain := fetch.CookieDomain(request.URL.Host)
	if h.role.IsIgnored {
		return Prelude{domain: domain}
	}
	s, d := h.place(request)
	h.steps++
	s.position = h.steps
	if s.isPost() {
		h.set(domain, d)
		h.lastAlike[s.key] = s
		if len(h.marks) > 0 {
			h.undo = append(h.undo, func() { h.lastAlike[s.key] = s.alike })
		}
	}
	return Prelude{domain: domain, choices: d.choices, step: s, mayChoose: true, owed: func() []*step { return h.owedBefore(s, d, isPoll) }}
}

// Repeat is Add for a request that the cache has answered, and that is now to go to the network. It keeps its place,
// and is owed no more. Replace must be told its response.
func (h *History) Repeat(request *fetch.Request) Prelude {
	domain := fetch.CookieDomain(request.URL.Host)
	if h.role.IsIgnored {
		return Prelude{domain: domain}
	}
	d := h.on(domain)
	for _, s := range append([]*step{d.last}, d.posts...) {
		if s != nil && s.request == request {
			s.origin = fromNetwork
		}
	}
	return Prelude{domain: domain, choices: d.choices, owed: func() []*step { return h.owedBefore(&step{request: request}, d, true) }}
}

// Replace takes the response to a repeated request. A later run finds that one in the cache, and must come to the
// same keys.
func (h *History) Replace(request *fetch.Request, response *fetch.Response) {
	if last := h.on(fetch.CookieDomain(request.URL.Host)).last; last != nil && last.request == request {
		last.cookies = response.Cookies
	}
}

// owedBefore returns the steps that the server has to have seen before s, and has not: those from the cache, and
// after a resume, a cursor's from its beginning, since the request that was under way may have moved it.
func (h *History) owedBefore(s *step, d domainHistory, isPoll bool) (owed []*step) {
	h.owing.Lock()
	defer h.owing.Unlock()
	for _, post := range d.owed {
		if post.origin == fromCache && !post.isSuperseded {
			owed = append(owed, post)
		}
	}
	first := s
	for ; first.previous != nil && first.previous.origin != fromNetwork; first = first.previous {
		if first.previous.origin == fromJournal && (isPoll || !first.previous.cookies.Any()) {
			break
		}
		owed = append(owed, first.previous)
	}
	if first.previous == nil && s.request.Repeats() {
		// An opener that is a GET goes along with its step, unless that is s itself.
		if o := first.opener; o != nil && o.origin != fromNetwork && o.cookies.Any() && first == s && o.isGet() {
			owed = append(owed, o)
		}
		if first.starter != nil && (first.starter.origin != fromNetwork || first != s) && !first.starter.isSuperseded {
			for post := s.before; post != nil && post.position >= first.starter.position; post = post.before {
				if !post.isSuperseded {
					owed = append(owed, post)
				}
			}
		}
	}
	slices.SortFunc(owed, func(a, b *step) int { return a.position - b.position })
	return slices.Compact(owed)
}
