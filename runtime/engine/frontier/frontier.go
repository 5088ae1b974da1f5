package frontier

import (
	"context"
	"encoding/binary"
	"log/slog"
	"slices"

	"scrape/cache"
	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/settings"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// Reasons for which a link is skipped, besides those of the package trap.
const (
	SkipRobots    = "disallowed by robots.txt"
	SkipOffSite   = "outside hosts"
	SkipDuplicate = "redirected to a page already handled"
	skipTooDeep   = "beyond max_depth"
	skipOtherData = "visited before with other data or choices (the option key keeps them apart)"
)

// exampleMeta is the kind of RunMeta that holds a URL for each reason to skip.
const exampleMeta = "example"

// Frontier holds the rules of one run's crawl. It is safe for concurrent use.
type Frontier struct {
	Settings *settings.Settings
	Scope    *Scope
	// Run tells what has been seen.
	Run interface {
		HasSeen(id store.Fingerprint) bool
		store.Records
	}
	// Pending takes what is to be recorded whatever becomes of the task that learnt it.
	Pending *store.MetaQueue
	// LooksCached chooses a page's lane. It is nil where the lanes are chosen when the page is committed.
	LooksCached func(request *fetch.Request, key cache.Key) bool
	// ByDepth says that a page is queued again whenever a shorter path leads to it, so that under max_depth the pages
	// reached do not depend on which path was quickest.
	ByDepth bool
	Log     *slog.Logger

	firstData firstData
}

// NoteSkip logs why a link or a page is skipped, adds that to c, and keeps one URL of each reason for the summary.
func (f *Frontier) NoteSkip(e pagelog.Event, c *store.Commit) {
	if f.Log.Enabled(context.Background(), slog.LevelDebug) {
		details := []any{"url", e.URL, "reason", e.Reason}
		if e.From != "" {
			details = append(details, "from", e.From)
		}
		f.Log.Debug("skipped", details...)
	}
	c.Events = e.Append(c.Events)
	f.Pending.AddOnce(exampleMeta, e.Reason, func() string { return secret.Mask(e.URL) })
}

// SkipExamples returns the URLs that NoteSkip has kept, by their reasons.
func SkipExamples(run store.View) (map[string]string, error) { return store.ReadMeta(run, exampleMeta) }

// atDepth returns the id by which a visit is seen.
func (f *Frontier) atDepth(id store.Fingerprint, depth int) store.Fingerprint {
	if f.ByDepth {
		binary.BigEndian.PutUint32(id[12:], binary.BigEndian.Uint32(id[12:])^uint32(depth))
	}
	return id
}

// hasSeen reports whether a page is known to have been queued, at a depth or any less.
func (f *Frontier) hasSeen(id store.Fingerprint, depth int) bool {
	for ; f.ByDepth && depth > 0; depth-- {
		if f.Run.HasSeen(f.atDepth(id, depth)) {
			return true
		}
	}
	return f.Run.HasSeen(id)
}

// ignoringTracking makes a request's key the same whatever its tracking parameters, and returns it.
func (f *Frontier) ignoringTracking(request *fetch.Request, sessions []string) *fetch.Request {
	if !f.Settings.IgnoreTraps && request.SaveTo == "" {
		request.KeyURL = trap.WithoutTracking(request.URL, append(slices.Clip(sessions), f.Settings.IgnoredParameters...))
	}
	return request
}

// entryOf puts a page that may be media into the lane for cached pages, since the verdict on its kind may be known.
func (f *Frontier) entryOf(p *QueuedPage, key cache.Key) store.Entry {
	return p.Entry(f.LooksCached != nil && (p.MayBeMedia || f.LooksCached(p.Request, key)), f.Settings.Order)
}

// ClaimIDs returns the ids under which a page may be claimed, so that of the links that redirect to one final URL only
// the first is handled. It is to be handled under the first id that is free. A start page with data has an id for that
// data, since start's visits are each handled. What is added to c is to be committed with the page.
func (f *Frontier) ClaimIDs(p *QueuedPage, final *weburl.URL, c *store.Commit) ([]store.Fingerprint, error) {
	id := p.idAt(f.ignoringTracking(p.At(final), p.sessions).Key())
	if !p.IsStart || p.Data == nil {
		return []store.Fingerprint{id}, nil
	}
	withData := store.NewFingerprint(id, string(p.Data))
	switch isOther, isFirst, err := f.hasOtherData(id, p.Data, c); {
	case isOther:
		return []store.Fingerprint{withData}, err
	case isFirst:
		return []store.Fingerprint{id, withData}, err
	default:
		return []store.Fingerprint{id}, err
	}
}
