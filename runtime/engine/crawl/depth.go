package crawl

import (
	"slices"
	"sync"

	"scrape/cache/codec"
	"scrape/runtime/store"
)

// depths is a pageRun's part in max_depth. What a page's links reach must not depend on which path to it was quickest.
// So a page is queued again whenever a shorter one is found, and its handler then runs once more, for its visits alone.
type depths struct {
	// reached holds the pages that it has locked: the one asked for, and the one that its redirects have led to.
	reached []reached
	// isLinksOnly says that the page has been handled at a greater depth, and hasQueuedLinks that this run of it has
	// queued its links.
	isLinksOnly, hasQueuedLinks bool
}

// reached is a page that a pageRun holds, with what the run knows of it.
type reached struct {
	page store.Fingerprint
	// isKnown says that it has been done, at depth; and hasLinks that its handler ran then.
	isKnown, hasLinks bool
	depth             int
}

func (p reached) key() []byte { return append([]byte{store.DepthRecord}, p.page[:]...) }

// pageLocks lets one pageRun at a time have a page.
type pageLocks struct {
	held sync.Map // store.Fingerprint: a channel that closes on release
}

func (l *pageLocks) lock(page store.Fingerprint, beforeWaiting func()) {
	for {
		released, isHeld := l.held.LoadOrStore(page, make(chan struct{}))
		if !isHeld {
			return
		}
		beforeWaiting()
		<-released.(chan struct{})
	}
}

func (r *pageRun) unlockPages() {
	for _, p := range r.depths.reached {
		released, _ := r.crawler.Limits.pages.held.LoadAndDelete(p.page)
		close(released.(chan struct{}))
	}
}

// reach takes a page until the pageRun is done, and reports whether there is anything to do for it.
func (r *pageRun) reach(page store.Fingerprint) (goesOn bool, err error) {
	d := &r.depths
	if !r.tasks.Frontier.ByDepth || slices.ContainsFunc(d.reached, func(p reached) bool { return p.page == page }) {
		return true, nil
	}
	r.crawler.Limits.pages.lock(page, r.turn.StepAside)
	p := reached{page: page}
	record, err := r.tasks.Records.Journal(p.key())
	in := codec.NewDecoder(record)
	p.isKnown, p.depth, p.hasLinks = len(record) > 0, int(in.Int()), in.Bool()
	d.reached = append(d.reached, p)
	switch {
	case !p.isKnown:
		return true, err
	case r.page.IsRetried && !p.hasLinks:
		r.page.Depth = min(r.page.Depth, p.depth)
		return true, nil
	}
	d.isLinksOnly = d.isLinksOnly || (p.hasLinks && r.page.Depth < p.depth)
	return d.isLinksOnly, nil
}

// noteDepth adds the reached pages to the commit that ends the entry.
func (r *pageRun) noteDepth(c *store.Commit) {
	for _, p := range r.depths.reached {
		if p.isKnown && p.hasLinks && !r.depths.hasQueuedLinks {
			continue // a shorter path that failed is still to be followed
		}
		if !p.isKnown || r.page.Depth < p.depth {
			p.depth = r.page.Depth
		}
		var record codec.Encoder
		record.Int(int64(p.depth))
		record.Bool(r.depths.hasQueuedLinks)
		c.Journal = append(c.Journal, store.Record{Key: p.key(), Value: record})
	}
}
