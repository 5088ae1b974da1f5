package runtime

import (
	"encoding/binary"
	"slices"
	"sync"

	"scrape/cache/codec"
	"scrape/runtime/store"
)

// With max_depth, what a page's links reach must not depend on which path to it was quickest. So a page is queued
// again whenever a shorter one is found, and its handler then runs once more, for its visits alone.

// atDepth returns the id by which a visit is seen.
func (e *engine) atDepth(id store.Fingerprint, depth int) store.Fingerprint {
	if e.byDepth {
		binary.BigEndian.PutUint32(id[12:], binary.BigEndian.Uint32(id[12:])^uint32(depth))
	}
	return id
}

// hasSeen is store.Run.HasSeen, at a depth or any less.
func (e *engine) hasSeen(id store.Fingerprint, depth int) bool {
	for ; e.byDepth && depth > 0; depth-- {
		if e.run.HasSeen(e.atDepth(id, depth)) {
			return true
		}
	}
	return e.run.HasSeen(id)
}

// pageLocks lets one worker at a time have a page.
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

func (l *pageLocks) unlock(page store.Fingerprint) {
	released, _ := l.held.LoadAndDelete(page)
	close(released.(chan struct{}))
}

// reached is a page that a worker holds, with what the run knows of it.
type reached struct {
	page store.Fingerprint
	// isKnown says that it has been done, at a depth; and hasLinks that its handler ran then.
	isKnown, hasLinks bool
	depth             int
}

func (r reached) key() []byte { return append([]byte{depthRecord}, r.page[:]...) }

// reach takes a page until the worker is done, and reports whether there is anything to do for it.
func (w *worker) reach(page store.Fingerprint) (goesOn bool, err error) {
	if !w.byDepth || slices.ContainsFunc(w.reached, func(r reached) bool { return r.page == page }) {
		return true, nil
	}
	w.reaching.lock(page, w.stepAside)
	r := reached{page: page}
	record, err := w.run.Journal(r.key())
	in := codec.NewDecoder(record)
	r.isKnown, r.depth, r.hasLinks = len(record) > 0, int(in.Int()), in.Bool()
	w.reached = append(w.reached, r)
	switch {
	case !r.isKnown:
		return true, err
	case w.job.retried && !r.hasLinks:
		w.job.Depth = min(w.job.Depth, r.depth)
		return true, nil
	}
	w.linksOnly = w.linksOnly || (r.hasLinks && w.job.Depth < r.depth)
	return w.linksOnly, nil
}

// noteDepth adds the worker's pages to the commit that ends its job. hasLinks says that their links have been queued.
func (w *worker) noteDepth(c *store.Commit, hasLinks bool) {
	for _, r := range w.reached {
		if r.isKnown && r.hasLinks && !hasLinks {
			continue // a shorter path that failed is still to be followed
		}
		var record codec.Encoder
		if !r.isKnown || w.job.Depth < r.depth {
			r.depth = w.job.Depth
		}
		record.Int(int64(r.depth))
		record.Bool(hasLinks)
		c.Journal = append(c.Journal, store.Record{Key: r.key(), Value: record})
	}
}
