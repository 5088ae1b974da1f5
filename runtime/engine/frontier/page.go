// Package frontier decides what a crawl queues, and in which order: it applies the scope, the depth limit and the trap
// rules to a task's visits, drops repeats, and records what became of each page. The queues themselves are the store's.
package frontier

import (
	"time"

	"scrape/cache"
	"scrape/runtime/engine/frontier/guide"
	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/settings"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/dom"
)

// Visit is a page that a script asks to have queued.
type Visit struct {
	*fetch.Request
	Handler string
	// Data goes to the handler, in the script's own encoding.
	Data []byte
	// Label keeps apart visits of one request for one handler. It is the option key.
	Label    string
	Priority float64
	// Followed visits keep within the site's hosts and out of traps, and pass over what is no page unless All is set.
	Followed, All bool
	// Sitemap is set where the URL is a list of the pages to queue.
	Sitemap *SitemapFilter
	// Anchor is the link's element, if it has one. It is not kept.
	Anchor dom.Node
	// Depth is set by the frontier.
	Depth int
}

// SitemapFilter chooses a sitemap's pages.
type SitemapFilter struct {
	// Pattern is a regular expression that a page's URL must match, or "".
	Pattern string
	// Since leaves out what was last modified before; an entry with no date stays.
	Since time.Time
	// Nesting counts the sitemap indexes above this one.
	Nesting int
}

// QueuedPage is the payload of a store.Entry. The one with no Request stands for the script's start.
type QueuedPage struct {
	Visit
	// IsStart marks a start URL: robots.txt's refusal fails it, and its redirects extend the scope.
	IsStart bool
	// MayBeMedia says that its URL looks like a file's.
	MayBeMedia bool
	// ChoicesID identifies the choices that it has inherited, or is zero.
	ChoicesID cache.Key

	// Attempts have been spent, and ExtraRounds granted after they ran out, because its host was down.
	Attempts, ExtraRounds int
	// IsRetried is set for --retry-failed. HasRaised says that its handler has failed it, and HookHasRun that the
	// script's failed hook has seen it.
	IsRetried, HasRaised, HookHasRun bool
	// IsMissing says that it has failed with a 404 or 410, and IsGone that this is final.
	IsMissing, IsGone bool
	// IsSuspect says that its handler has raised again on cached responses, which are now to be fetched anew.
	IsSuspect bool

	trail trap.Trail
	// link is set where the order is learnt.
	link guide.Link
	// sessions names the parameters of its URL that are known to be a session's.
	sessions []string
}

// Entry returns the page's entry, in its host's lane for cached pages or for the network.
func (p *QueuedPage) Entry(isCached bool, order settings.Order) store.Entry {
	entry := store.Entry{Lane: store.Lane{Cached: isCached}, Priority: p.Priority, Rank: int32(p.Depth)}
	if order == settings.Depth {
		entry.Rank = -entry.Rank
	}
	if p.Request != nil {
		entry.Lane.Host, entry.Payload = p.URL.Host, p.encode()
	}
	return entry
}

// Link returns the page's URL, or "" for the script's start and for nil.
func (p *QueuedPage) Link() string {
	if p == nil || p.Request == nil {
		return ""
	}
	return p.Address().String()
}

// Event returns one about the page, which has no From.
func (p *QueuedPage) Event(kind pagelog.Kind, reason string) pagelog.Event {
	e := pagelog.Event{Kind: kind, URL: p.Link(), Handler: "on." + p.Handler, Reason: reason}
	if p.Sitemap != nil {
		e.Handler = "sitemap"
	}
	return e
}

// StartEntry returns the entry that runs the script's start.
func StartEntry() store.Entry { return (&QueuedPage{}).Entry(true, settings.Breadth) }

// ID identifies the page that a visit is for.
func (v *Visit) ID() store.Fingerprint { return v.idAt(v.Key()) }

// idAt is ID for the request with another key.
func (v *Visit) idAt(key cache.Key) store.Fingerprint {
	if v.Label == "" {
		return store.NewFingerprint(key, v.Purpose())
	}
	return store.NewFingerprint(key, v.Purpose()+"\x00key "+v.Label)
}

// Purpose tells apart the visits of one request: its handler, and whether it is read as a sitemap.
func (v *Visit) Purpose() string {
	if v.Sitemap == nil {
		return v.Handler
	}
	return v.Handler + "\x00sitemap " + v.Sitemap.Pattern
}
