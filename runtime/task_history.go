package runtime

import (
	"maps"
	"net/http"
	"slices"
	"sync"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// history is what a task has done on one domain that the answer to its next request may depend on. It is a value.
type history struct {
	choices chain
	// posts are the latest requests that may have changed the session though their pages were read, and folded stands
	// for those before them. Unlike choices they hold only within the task.
	posts  []*step
	folded cache.Key
	// owed are those of them that have come from the cache.
	owed []*step
	last *step
}

// talk is a task's histories.
type talk struct {
	// inherited is the job's, and domains holds those that the task has added to.
	inherited choices
	domains   map[string]history
	// lastAlike holds the latest of each POST.
	lastAlike map[cache.Key]*step
	steps     int
	// unsettled are the steps of the last fetch, until it is known whether the script reads their pages.
	unsettled []unsettledStep
	// bequest identifies the present choices, for visits; it is nil until one needs it.
	bequest *cache.Key
	// undo takes back what an open loop's attempts have added.
	undo []func()
	// owing is held while fetches that go side by side look at what is owed.
	owing sync.Mutex
}

type unsettledStep struct {
	*step
	page *Page
}

func (t *Task) keepsHistory() bool {
	return t.recorded == nil && !t.inLogin && (t.engine.Sample == nil || !t.engine.Sample.IsPiecemeal)
}

func (t *Task) historyOn(domain string) history {
	if h, isKnown := t.talk.domains[domain]; isKnown {
		return h
	}
	return history{choices: t.talk.inherited[domain]}
}

func (t *Task) setHistory(domain string, h history) {
	if t.talk.domains == nil {
		t.talk.domains, t.talk.lastAlike = map[string]history{}, map[cache.Key]*step{}
	}
	if before := t.historyOn(domain); len(t.attempts) > 0 {
		before.choices.made, before.owed = slices.Clip(before.choices.made), slices.Clip(before.owed)
		t.talk.undo = append(t.talk.undo, func() { t.talk.domains[domain], t.talk.bequest = before, nil })
	}
	t.talk.domains[domain] = h
}

// supersedes reports whether a step is the third in a row to one endpoint, and no repeat. The first of them then no
// longer counts, so that a loop of queries can be edited without every later one being sent again.
func (h history) supersedes(s *step) bool {
	return len(h.posts) == 2 && s.alike == nil && h.posts[0].endpoint() == s.endpoint() && h.posts[1].endpoint() == s.endpoint()
}

// place gives a request its After, and returns its step and its domain's history. It changes nothing else.
func (t *Task) place(request *fetch.Request) (*step, history) {
	s, h := newStep(request), t.historyOn(fetch.CookieDomain(request.URL.Host))
	isPost := !s.isGet() && request.Method != http.MethodHead
	if s.alike = t.talk.lastAlike[s.key]; s.alike != nil {
		s.repeats = s.alike.repeats + 1
	}
	posts := h.posts
	if h.supersedes(s) {
		posts = posts[1:]
	}
	var after codec.Encoder
	if h.folded != (cache.Key{}) {
		after.Bytes(h.folded[:])
	}
	for _, post := range posts {
		after.Bytes(post.mark[:])
	}
	if isPost {
		if len(h.posts) > 0 {
			s.before = h.posts[len(h.posts)-1]
		}
		s.joinCursor()
		if s.opener = h.last; s.opener != nil && s.opener.isGet() && s.opener.cookies.Any() {
			s.mark = fetch.Derive(s.key, string(s.opener.key[:]))
			after.Bytes(s.opener.key[:])
		}
	}
	if s.repeats > 0 {
		after.Int(int64(s.repeats))
	}
	if request.After = h.choices.id(); len(after) > 0 {
		request.After = fetch.Derive(request.After, string(after))
	}
	return s, h
}

// preludeFor places a request that the task is about to make.
func (t *Task) preludeFor(request *fetch.Request, isPoll bool) prelude {
	domain := fetch.CookieDomain(request.URL.Host)
	if !t.keepsHistory() {
		return prelude{domain: domain}
	}
	if t.refetching { // it keeps its place, and is owed no more
		h := t.historyOn(domain)
		for _, s := range append([]*step{h.last}, h.posts...) {
			if s != nil && s.request == request {
				s.source = fromNetwork
			}
		}
		return prelude{domain: domain, choices: h.choices, owed: func() []*step { return t.owedBefore(&step{request: request}, h, true) }}
	}
	s, h := t.place(request)
	t.talk.steps++
	if s.position = t.talk.steps; !s.isGet() && request.Method != http.MethodHead {
		t.setHistory(domain, h)
		t.talk.lastAlike[s.key] = s
		if len(t.attempts) > 0 {
			t.talk.undo = append(t.talk.undo, func() { t.talk.lastAlike[s.key] = s.alike })
		}
	}
	return prelude{domain, h.choices, s, func() []*step { return t.owedBefore(s, h, isPoll) }}
}

// owedBefore returns the steps that the server has to have seen before s, and has not: those from the cache, and
// after a resume, a cursor's from its beginning, since the request that was under way may have moved it.
func (t *Task) owedBefore(s *step, h history, isPoll bool) (owed []*step) {
	t.talk.owing.Lock()
	defer t.talk.owing.Unlock()
	for _, post := range h.owed {
		if post.source == fromCache && !post.isSuperseded {
			owed = append(owed, post)
		}
	}
	first := s
	for ; first.previous != nil && first.previous.source != fromNetwork; first = first.previous {
		if first.previous.source == fromJournal && (isPoll || !first.previous.cookies.Any()) {
			break
		}
		owed = append(owed, first.previous)
	}
	if first.previous == nil && s.request.Repeats() {
		// An opener that is a GET goes along with its step, unless that is s itself.
		if o := first.opener; o != nil && o.source != fromNetwork && o.cookies.Any() && first == s && o.isGet() {
			owed = append(owed, o)
		}
		if first.starter != nil && (first.starter.source != fromNetwork || first != s) && !first.starter.isSuperseded {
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

// follow takes the outcome of a fetch. A request that failed has no effect that later ones could count on.
func (t *Task) follow(f *inlineFetch, page *Page) {
	s := f.needs.own
	switch {
	case s == nil:
	case page == nil && t.talk.lastAlike[s.key] == s:
		t.talk.lastAlike[s.key] = s.alike
	case page != nil && s.request.SaveTo == "" && s.request.Method != http.MethodHead:
		if s.cookies = page.Cookies; page.FromCache {
			s.source = fromCache
		} else if f.isReplayed {
			s.source = fromJournal
		}
		t.talk.unsettled = append(t.talk.unsettled, unsettledStep{s, page})
		if s.source == fromNetwork && !s.request.Repeats() && len(s.cookies.Set) > 0 {
			if err := t.engine.keepCookies(fetch.CookieDomain(s.request.URL.Host), s.cookies.Set); err != nil {
				t.cancel(err)
			}
		}
	}
}

// opens reports whether the task sets the scene for a run: a plain script, start, or a start page's handler.
func (t *Task) opens() bool { return t.from == nil || t.from.Request == nil || t.from.isStart }

// settle decides, now that the script goes on to another request, what its last fetch was for.
func (t *Task) settle() error {
	steps := t.talk.unsettled
	t.talk.unsettled = nil
	isRead := slices.ContainsFunc(steps, func(u unsettledStep) bool { return u.page.isRead })
	isTouched := slices.ContainsFunc(steps, func(u unsettledStep) bool { return u.page.isTouched })
	for _, u := range steps {
		s, domain := u.step, fetch.CookieDomain(u.request.URL.Host)
		if !isRead {
			s.cookies = u.page.CookieUse()
		}
		h := t.historyOn(domain)
		before, echoes := h.choices.id(), len(s.cookies.Echoed) > 0
		switch {
		case t.isChoice(u, isRead, isTouched, len(steps) == 1):
			h.choices, h.last = h.choices.with(s), nil
		case t.opens() && echoes:
			h.choices, h.last = h.choices.withEcho(s), s
		default:
			h = h.withPost(s, u.page != t.page && (echoes || (!s.isGet() && s.cookies.Any())))
			if err := t.engine.noteEntrance(domain, s); err != nil {
				return t.interrupt(err)
			}
		}
		t.setHistory(domain, h)
		if h.choices.id() == before {
			continue
		}
		if t.talk.bequest = nil; s.source == fromNetwork {
			if err := t.engine.noteChoice(domain, s, h.choices); err != nil {
				return t.interrupt(err)
			}
		}
		s.source = fromNetwork // from now on the domain's state says whether it has to be sent
	}
	return nil
}

// isChoice reports whether a request was made for its effect. isRead and isTouched are true if they are for any page
// that was fetched with it.
func (t *Task) isChoice(u unsettledStep, isRead, isTouched, isAlone bool) bool {
	s, isOwnPage := u.step, u.page == t.page
	sets, echoes := len(s.cookies.Set) > 0, len(s.cookies.Echoed) > 0
	logsIn := sets && !s.isGet() && sentCredentials().Match(s.request.Body)
	switch {
	case isOwnPage && t.from.Followed: // the site chose the link, not the script
		return false
	case !t.opens() && !s.isGet() && !s.request.Repeats():
		return false
	case logsIn, sets && u.page.IsReceipt():
		return true
	case isOwnPage && !t.opens():
		return echoes && !isRead
	case sets && !isRead, t.opens() && !s.isGet() && echoes:
		return true
	}
	// The server alone may have noted it. In a later handler, a look at the status is more likely a check of a link.
	return s.cookies.WereSent && !isRead && !isOwnPage && isAlone && (t.opens() || (s.isGet() && !isTouched))
}

// withPost adds a step that is no choice; counts says whether it may have changed the session.
func (h history) withPost(s *step, counts bool) history {
	if h.last = s; s.source == fromNetwork {
		h.owed = nil
	}
	if !counts {
		return h
	}
	if h.supersedes(s) {
		h.posts[0].isSuperseded = true
	} else if len(h.posts) == 2 {
		h.folded = fetch.Derive(h.folded, string(h.posts[0].mark[:]))
	}
	h.posts = append(slices.Clone(h.posts[max(0, len(h.posts)-1):]), s)
	if s.source == fromCache {
		h.owed = append(h.owed, s)
	}
	return h
}

// bequeath gives a job the task's present choices.
func (t *Task) bequeath(j *job) {
	if len(t.talk.domains)+len(t.talk.inherited) == 0 {
		return
	}
	if t.talk.bequest == nil {
		all := choices{}
		maps.Copy(all, t.talk.inherited)
		for domain, h := range t.talk.domains {
			if h.choices.id() != (cache.Key{}) {
				all[domain] = h.choices
			}
		}
		if t.talk.bequest = new(all.id()); *t.talk.bequest != t.from.choices {
			t.pending.Journal = append(t.pending.Journal, store.Record{Key: choicesKey(*t.talk.bequest), Value: all.encode()})
		}
	}
	if j.choices, j.After = *t.talk.bequest, (cache.Key{}); j.choices != (cache.Key{}) {
		j.After = t.historyOn(fetch.CookieDomain(j.URL.Host)).choices.id()
	}
}

// bequeathLate gives a task's visits the choices that it made only after the last of them, as they are fetched later
// still.
func (t *Task) bequeathLate() error {
	if len(t.pending.Visits) == 0 {
		return nil
	}
	if err := t.settle(); err != nil || t.talk.bequest != nil || len(t.talk.domains) == 0 {
		return err
	}
	e := t.engine
	for i, visit := range t.pending.Visits {
		if j := decodeJob(visit.Entry.Payload); visit.Skip == "" && j.choices == t.from.choices {
			t.bequeath(j)
			t.pending.Visits[i].Entry = j.entry(e.lease == nil && e.fetcher.LooksCached(j.Request, j.Key()), e.settings.Order)
		}
	}
	return nil
}
