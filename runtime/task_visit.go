package runtime

import (
	"cmp"
	"slices"

	"scrape/runtime/engine/frontier/guide"
	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// Visit queues a page, unless the run has seen it.
func (t *Task) Visit(v Visit) {
	if t.hasQueued = true; t.trace != nil {
		t.trace.Links = append(t.trace.Links, Link{v.Handler, weburl.Redact(v.URL.WithoutFragment().String())})
	}
	if t.recorded != nil {
		return
	}
	if t.settle() != nil {
		return
	}
	e, from := t.engine, t.from
	t.vouchFor(v.Request)
	j := job{Visit: v, isStart: from.Request == nil && !v.Followed}
	j.URL = j.URL.WithoutFragment()
	if j.Sitemap != nil {
		j.Request = sitemapRequest(j.Request)
	}
	switch {
	case j.isStart:
		if fact := e.scope.extend(j.URL); len(t.pending.Meta) == 0 || t.pending.Meta[len(t.pending.Meta)-1] != fact {
			t.pending.Meta = append(t.pending.Meta, fact)
		}
	case t.page == nil: // a sitemap's pages, and the failed hook's stand-in for a page, are as deep as that is
		j.Depth, j.isStart = from.Depth, from.isStart && !v.Followed && (from.Sitemap == nil || v.Sitemap != nil)
	default:
		j.Depth = from.Depth + 1
	}
	t.bequeath(&j)
	j.sessions = t.sessionsOf(j.URL, v.Anchor)
	key := e.ignoringTracking(j.Request, j.sessions).Key()
	if from.Request == nil || j.choices != from.choices {
		t.keepApart(&j, key)
	}
	if from.Request != nil && t.countOtherData(&j, key) != nil {
		return
	}
	visit := store.Visit{ID: j.idAt(key)}
	if e.settings.Order == Importance && (!j.Followed || e.scope.contains(j.URL)) {
		t.links = append(t.links, linkID(visit.ID))
	}
	if e.hasSeen(visit.ID, j.Depth) {
		return
	}
	switch e.settings.Order {
	case Yield:
		j.link = guide.Link{ID: linkID(visit.ID), Clues: guide.Clues(j.URL, j.Handler, v.Anchor.Raw()), Referrer: from.link.Clues}
	case Importance:
		j.link.ID = linkID(visit.ID)
	}
	if visit.Skip = t.reasonToSkip(&j); visit.Skip == "" {
		visit.ID = e.atDepth(visit.ID, j.Depth)
		visit.Entry = j.entry(e.lease == nil && (j.mayBeMedia || e.fetcher.LooksCached(j.Request, key)), e.settings.Order)
	} else { // counted once, and still free to be queued from elsewhere
		visit.ID = fingerprint(key, "\x00"+visit.Skip)
		e.noteSkip(visit.Skip, j.URL.String())
	}
	t.pending.Visits = append(t.pending.Visits, visit)
}

// ignoringTracking makes a request's key the same whatever its tracking parameters, and returns it.
func (e *engine) ignoringTracking(request *fetch.Request, sessions []string) *fetch.Request {
	if !e.settings.IgnoreTraps && request.SaveTo == "" {
		request.KeyURL = trap.WithoutTracking(request.URL, append(sessions[:len(sessions):len(sessions)], e.settings.IgnoredParameters...))
	}
	return request
}

// reasonToSkip also gives the job its trail, and notes if it may be media.
func (t *Task) reasonToSkip(j *job) (reason string) {
	settings := t.engine.settings
	j.mayBeMedia = j.Followed && !j.All && trap.IsMedia(j.URL)
	switch {
	case j.Followed && !t.engine.scope.contains(j.URL):
		return skipOffSite
	case settings.MaxDepth >= 0 && j.Depth > settings.MaxDepth:
		return skipTooDeep
	case j.Followed && !settings.IgnoreTraps && t.page != nil:
		page := cmp.Or(trap.WithoutTracking(t.page.Final, slices.Concat(t.from.sessions, settings.IgnoredParameters)), t.page.Final)
		j.trail, reason = trap.Check(page, t.from.trail, cmp.Or(j.KeyURL, j.URL), t.pageDigest)
	}
	return reason
}

func (t *Task) pageDigest() uint64 {
	if t.digest == nil {
		text := t.page.Text()
		if document, err := t.page.Document(); err == nil {
			text = document.Root().Text()
		}
		t.digest = new(trap.Digest(t.page.Final, text))
	}
	return *t.digest
}

// sessionEvidence is what a task has seen that tells a session's id in a URL from a real one.
type sessionEvidence struct {
	// cookies are values that its pages had both in a cookie and in a link.
	cookies []string
	// inLinks is what the links of document show.
	document *dom.Document
	inLinks  map[trap.Parameter]bool
}

const mostSessionCookies = 16

// sessionsOf names the parameters of a link that there is reason to take for a session's.
func (t *Task) sessionsOf(link *weburl.URL, anchor dom.Node) (names []string) {
	for _, p := range trap.MaybeSessions(link) {
		isPagesOwn := t.page != nil && slices.Contains(trap.MaybeSessions(t.page.Final), p)
		if slices.Contains(t.sessions.cookies, p.Value) || (isPagesOwn && slices.Contains(t.from.sessions, p.Name)) ||
			(!isPagesOwn && t.sessionsInLinks(anchor.Document())[p]) {
			names = append(names, p.Name)
		}
	}
	return names
}

// sessionsInLinks takes nil for the document of the task's page.
func (t *Task) sessionsInLinks(document *dom.Document) map[trap.Parameter]bool {
	if document == nil && t.page != nil {
		document, _ = t.page.Document() // what does not parse has no links
	}
	if document == nil {
		return nil
	}
	if document != t.sessions.document {
		links, _ := dom.Compile("a[href]") // it is valid
		t.sessions.document, t.sessions.inLinks = document, trap.SessionsAmong(func(yield func(*weburl.URL) bool) {
			for anchor := range document.Root().Select(links) {
				if link, isLink := anchor.Link(); isLink && !yield(link) {
					return
				}
			}
		})
	}
	return t.sessions.inLinks
}
