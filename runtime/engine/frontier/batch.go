package frontier

import (
	"cmp"
	"net/http"
	"slices"

	"scrape/cache"
	"scrape/runtime/engine/frontier/guide"
	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/settings"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// Batch is the visits of one task. It is for use by one goroutine.
type Batch struct {
	frontier *Frontier
	// from is the task's queued page, and page its response, which is nil for start, a sitemap and the failed hook.
	from *QueuedPage
	page *fetch.Response

	// firstVisits holds what the task's first visit of each page had, for keepApart.
	firstVisits map[store.Fingerprint]string
	sessions    sessionEvidence
	// digest is that of the page's text, once a link has needed it.
	digest *uint64
	links  []uint64
}

// Choices are those that a visit is made under. The zero value is none.
type Choices struct {
	// ID identifies them on all domains, and After on the visit's, where it joins the request's cache key.
	ID, After cache.Key
	// Latest identifies the last one on the visit's domain.
	Latest string
}

// NewBatch returns the batch of a task.
func (f *Frontier) NewBatch(from *QueuedPage, page *fetch.Response) *Batch {
	return &Batch{frontier: f, from: from, page: page}
}

// Links identifies all the pages that the task has asked for, where their importance counts.
func (b *Batch) Links() []uint64 { return b.links }

// Add puts a visit into c, to be queued or counted as skipped, unless it is known to be a repeat.
func (b *Batch) Add(v Visit, choices Choices, c *store.Commit) error {
	f, p := b.frontier, b.newPage(v, choices)
	if p.IsStart {
		b.NoteStart(p.URL, c)
	}
	key := f.ignoringTracking(p.Request, p.sessions).Key()
	if err := b.tellRepeats(p, key, choices, c); err != nil {
		return err
	}
	visit := store.Visit{ID: p.idAt(key)}
	if f.Settings.Order == settings.Importance && (!p.Followed || f.Scope.Contains(p.URL)) {
		b.links = append(b.links, linkID(visit.ID))
	}
	if f.hasSeen(visit.ID, p.Depth) {
		return nil
	}
	switch f.Settings.Order {
	case settings.Yield:
		p.link = guide.Link{ID: linkID(visit.ID), Clues: guide.Clues(p.URL, p.Handler, v.Anchor.Raw()), Referrer: b.from.link.Clues}
	case settings.Importance:
		p.link.ID = linkID(visit.ID)
	}
	p.MayBeMedia = p.Followed && !p.All && trap.IsMedia(p.URL)
	p.trail, visit.Skip = b.check(p)
	if visit.Skip == "" {
		visit.ID, visit.Entry = f.atDepth(visit.ID, p.Depth), f.entryOf(p, key)
		c.Events = b.event(p, pagelog.Linked, "").Append(c.Events)
	} else { // counted once, and still free to be queued from elsewhere
		visit.ID = store.NewFingerprint(key, "\x00"+visit.Skip)
		if f.Run.HasSeen(visit.ID) {
			return nil
		}
		f.NoteSkip(b.event(p, pagelog.Dropped, visit.Skip), c)
	}
	c.Visits = append(c.Visits, visit)
	return nil
}

// event returns one about the task's link to a page.
func (b *Batch) event(p *QueuedPage, kind pagelog.Kind, reason string) pagelog.Event {
	e := p.Event(kind, reason)
	e.From = b.from.Link()
	return e
}

// NoteStart makes a URL's host one of the crawl's, if it is start that has asked for the page.
func (b *Batch) NoteStart(url *weburl.URL, c *store.Commit) {
	if !b.isFromStart() {
		return
	}
	if host := b.frontier.Scope.Extend(url); len(c.Meta) == 0 || c.Meta[len(c.Meta)-1] != host {
		c.Meta = append(c.Meta, host)
	}
}

func (b *Batch) isFromStart() bool { return b.from.Request == nil }

func (b *Batch) newPage(v Visit, choices Choices) *QueuedPage {
	p, from := &QueuedPage{Visit: v, ChoicesID: choices.ID}, b.from
	if isScriptsOwn := b.isFromStart() && !v.Followed; !isScriptsOwn || p.Render == nil {
		p.URL = p.Address()
	}
	if p.Sitemap != nil {
		p.Request = sitemapRequest(p.Request)
	}
	switch {
	case b.isFromStart() && !v.Followed:
		p.IsStart = true
	case b.page == nil: // a sitemap's pages, and the failed hook's stand-in for a page, are as deep as that is
		p.Depth, p.IsStart = from.Depth, from.IsStart && !v.Followed && (from.Sitemap == nil || v.Sitemap != nil)
	default:
		p.Depth = from.Depth + 1
	}
	p.After, p.sessions = choices.After, b.sessionsOf(p.URL, v.Anchor)
	return p
}

// RobotsPath is where a site names its sitemaps.
const RobotsPath = "/robots.txt"

// sitemapRequest takes a site's front page to mean its robots.txt, which may be missing.
func sitemapRequest(request *fetch.Request) *fetch.Request {
	if request.URL.Target() != "/" && request.URL.Target() != RobotsPath {
		return request
	}
	robots, _ := weburl.Resolve(request.URL, RobotsPath, nil) // a plain path cannot fail
	request = request.At(robots)
	request.Allow = []int{http.StatusNotFound, http.StatusGone, http.StatusForbidden, http.StatusUnauthorized}
	return request
}

// check returns the reason to skip a page, or "", and the trail by which the trap rules will judge its own links.
func (b *Batch) check(p *QueuedPage) (trail trap.Trail, reason string) {
	site := b.frontier.Settings
	switch {
	case p.Followed && !b.frontier.Scope.Contains(p.URL):
		return trail, SkipOffSite
	case site.MaxDepth >= 0 && p.Depth > site.MaxDepth:
		return trail, skipTooDeep
	case !p.Followed || site.IgnoreTraps || b.page == nil:
		return trail, ""
	}
	here := cmp.Or(trap.WithoutTracking(b.page.Final, slices.Concat(b.from.sessions, site.IgnoredParameters)), b.page.Final)
	return trap.Check(here, b.from.trail, cmp.Or(p.KeyURL, p.URL), b.pageDigest)
}

func (b *Batch) pageDigest() uint64 {
	if b.digest == nil {
		text := b.page.Text()
		if document, err := b.page.Document(); err == nil {
			text = document.Root().Text()
		}
		b.digest = new(trap.Digest(b.page.Final, text))
	}
	return *b.digest
}

// Forget takes visits that a failed attempt has added, and that are undone.
func (b *Batch) Forget(visits []store.Visit) {
	for _, visit := range visits {
		delete(b.firstVisits, visit.ID)
	}
}

// Inherit gives new choices to those of the task's visits that were made before it had any of its own.
func (b *Batch) Inherit(visits []store.Visit, choicesOn func(host string) Choices) {
	for i, visit := range visits {
		if p := Decode(visit.Entry.Payload); visit.Skip == "" && p.ChoicesID == b.from.ChoicesID {
			choices := choicesOn(p.URL.Host)
			p.ChoicesID, p.After = choices.ID, choices.After
			visits[i].Entry = b.frontier.entryOf(p, p.Key())
		}
	}
}
