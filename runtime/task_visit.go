package runtime

import (
	"cmp"

	"scrape/runtime/fetch"
	"scrape/runtime/guide"
	"scrape/runtime/store"
	"scrape/runtime/trap"
	"scrape/runtime/weburl"
)

// Visit queues a page, unless the run has seen it.
func (t *Task) Visit(v Visit) {
	if t.hasQueued = true; t.trace != nil {
		t.trace.Links = append(t.trace.Links, Link{v.Handler, weburl.Redact(v.URL.WithoutFragment().String())})
	}
	if t.recorded != nil {
		return
	}
	e, from := t.engine, t.from
	j := job{Visit: v, isStart: from.Request == nil && !v.Followed}
	j.URL = j.URL.WithoutFragment()
	if j.Sitemap != nil {
		j.Request = sitemapRequest(j.Request)
	}
	switch {
	case j.isStart:
		if fact := e.scope.extend(j.URL); len(t.pending.Facts) == 0 || t.pending.Facts[len(t.pending.Facts)-1] != fact {
			t.pending.Facts = append(t.pending.Facts, fact)
		}
	case t.page == nil: // a sitemap's pages, and the failed hook's stand-in for a page, are as deep as that is
		j.Depth, j.isStart = from.Depth, from.isStart && !v.Followed && (from.Sitemap == nil || v.Sitemap != nil)
	default:
		j.Depth = from.Depth + 1
	}
	key := e.ignoringTracking(j.Request).Key()
	visit := store.Visit{ID: fingerprint(key, j.purpose())}
	if e.settings.Order == Importance && (!j.Followed || e.scope.contains(j.URL)) {
		t.links = append(t.links, linkID(visit.ID))
	}
	if e.run.HasSeen(visit.ID) {
		return
	}
	switch e.settings.Order {
	case Yield:
		j.link = guide.Link{ID: linkID(visit.ID), Clues: guide.Clues(j.URL, j.Handler, v.Anchor.Raw()), Referrer: from.link.Clues}
	case Importance:
		j.link.ID = linkID(visit.ID)
	}
	if visit.Skip = t.reasonToSkip(&j); visit.Skip == "" {
		visit.Entry = j.entry(e.lease == nil && e.fetcher.LooksCached(j.Request, key), e.settings.Order)
	} else { // counted once, and still free to be queued from elsewhere
		visit.ID = fingerprint(key, "\x00"+visit.Skip)
	}
	t.pending.Visits = append(t.pending.Visits, visit)
}

// ignoringTracking makes a request's key the same whatever its tracking parameters, and returns it.
func (e *engine) ignoringTracking(request *fetch.Request) *fetch.Request {
	if !e.settings.IgnoreTraps && request.SaveTo == "" {
		request.KeyURL = trap.WithoutTracking(request.URL, e.settings.IgnoredParameters)
	}
	return request
}

// reasonToSkip also gives the job its trail.
func (t *Task) reasonToSkip(j *job) (reason string) {
	settings := t.engine.settings
	switch {
	case j.Followed && !t.engine.scope.contains(j.URL):
		return skipOffSite
	case settings.MaxDepth >= 0 && j.Depth > settings.MaxDepth:
		return skipTooDeep
	case j.Followed && !j.All && trap.IsMedia(j.URL):
		return trap.Media
	case j.Followed && !settings.IgnoreTraps && t.page != nil:
		page := cmp.Or(trap.WithoutTracking(t.page.Final, settings.IgnoredParameters), t.page.Final)
		j.trail, reason = trap.Check(page, t.from.trail, cmp.Or(j.KeyURL, j.URL))
	}
	return reason
}
