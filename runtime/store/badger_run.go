package store

import (
	"bytes"
	"errors"
	"maps"
	"sync"
	"time"

	"scrape/cache/codec"
	"scrape/cache/kv"
)

// progress is the record that every commit rewrites.
type progress struct {
	Totals
	// Sequence is the last number given to an entry or a failure.
	Sequence int64 `json:"sequence"`
}

type badgerRun struct {
	store   *badgerStore
	db      *kv.DB
	variant string

	submitted chan submission
	stopped   chan struct{}
	// recentlySeen spares a look-up for the links that are on every page. Only the writer changes it.
	recentlySeen map[Fingerprint]struct{}
	seenMu       sync.RWMutex
	stored       *kv.Filter // nil in a resumed run

	frontier frontier

	mu       sync.Mutex
	record   RunRecord
	progress progress
	claims   map[Fingerprint]struct{}
}

func (s *badgerStore) newRun(variant string, record RunRecord) *badgerRun {
	return &badgerRun{
		store: s, db: s.db, variant: variant, record: record,
		submitted: make(chan submission, maxGroup), stopped: make(chan struct{}),
		recentlySeen: map[Fingerprint]struct{}{}, claims: map[Fingerprint]struct{}{},
		frontier: frontier{db: s.db, area: record.Area, lanes: map[Lane]*laneQueues{}},
	}
}

func (r *badgerRun) start() { go r.write() }

func (r *badgerRun) Close() {
	close(r.submitted)
	<-r.stopped
}

func (r *badgerRun) current() RunRecord {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record
}

func (r *badgerRun) Info() Info { return r.current().Info }

func (r *badgerRun) Totals() Totals {
	r.mu.Lock()
	defer r.mu.Unlock()
	totals := r.progress.Totals
	totals.Skipped = maps.Clone(totals.Skipped)
	return totals
}

func (r *badgerRun) Lanes() ([]Lane, error) { return r.frontier.list() }

func (r *badgerRun) Take(lane Lane, now time.Time) (*Entry, time.Time, error) {
	return r.frontier.take(lane, now)
}

func (r *badgerRun) Rerank(rank func(*Entry) int32) error { return r.frontier.rerank(rank) }

// HasSeen may know of a visit whose group is still being written. Any commit that relies on that comes later, so
// it is stored only if that group is.
func (r *badgerRun) HasSeen(id Fingerprint) bool {
	r.seenMu.RLock()
	defer r.seenMu.RUnlock()
	_, seen := r.recentlySeen[id]
	return seen
}

func (r *badgerRun) Claim(page Fingerprint) (bool, error) {
	r.mu.Lock()
	_, held := r.claims[page]
	r.claims[page] = struct{}{}
	r.mu.Unlock()
	if held {
		return false, nil
	}
	committed, err := r.isStored(claimSection, page)
	if committed || err != nil {
		r.Unclaim(page)
	}
	return !committed && err == nil, err
}

func (r *badgerRun) isStored(section byte, id Fingerprint) (bool, error) {
	if r.stored.Lacks(section, id) {
		return false, nil
	}
	return r.db.Has(r.frontier.area.key(section, id[:]...))
}

func (r *badgerRun) Unclaim(page Fingerprint) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.claims, page)
}

func (r *badgerRun) State(key string) ([]byte, error) {
	return r.store.state(r.variant, r.current().Layers, key)
}

func factsOf(run Area, kind string) []byte { return append(run.key(factSection, []byte(kind)...), 0) }

func (r *badgerRun) Facts(kind string, visit func(name, value string)) error {
	return scanNamed(r.db, factsOf(r.frontier.area, kind), func(name string, value []byte) { visit(name, string(value)) })
}

func (r *badgerRun) Journal(key []byte) ([]byte, error) {
	value, _, err := r.db.Get(r.current().Journal.key(journalSection, key...))
	return value, err
}

func (r *badgerRun) Items(from int64, visit func(item []byte) error) error {
	run, next, end := r.frontier.area, from, r.Totals().Items
	if next >= end {
		return nil
	}
	err := r.db.Scan(run.key(itemSection), run.numbered(itemSection, from), func(key, item []byte) error {
		if !bytes.Equal(key, run.numbered(itemSection, next)) {
			return kv.ErrStopScan
		}
		if err := visit(item); err != nil {
			return err
		}
		if next++; next == end {
			return kv.ErrStopScan
		}
		return nil
	})
	if err == nil && next < end {
		return r.db.Damaged("an item is missing")
	}
	return err
}

func encodeFailure(failure *Failure) []byte {
	var record codec.Encoder
	record.Text(failure.URL)
	record.Text(failure.Cause)
	encodeEntry(&record, &failure.Retry)
	return record
}

func (r *badgerRun) scanFailures(visit func(key []byte, failure Failure)) error {
	return r.db.Scan(r.frontier.area.key(failureSection), nil, func(key, record []byte) error {
		in := codec.NewDecoder(record)
		visit(key, Failure{URL: in.Text(), Cause: in.Text(), Retry: *decodeEntry(in)})
		return nil
	})
}

func (r *badgerRun) Failures(visit func(Failure)) error {
	return r.scanFailures(func(_ []byte, failure Failure) { visit(failure) })
}

// amend changes the run's record. No commit may be under way.
func (r *badgerRun) amend(change func(record *RunRecord, l *Lineage, c *catalog, batch *kv.Batch) error) error {
	record := r.current()
	err := r.store.amend(r.variant, func(l *Lineage, c *catalog, batch *kv.Batch) error {
		stored := l.Find(record.Area)
		defer func() { record = *stored }()
		return change(stored, l, c, batch)
	})
	if err == nil {
		r.mu.Lock()
		r.record = record
		r.mu.Unlock()
	}
	return err
}

func (r *badgerRun) Finish(verdict Verdict) error {
	return r.amend(func(record *RunRecord, l *Lineage, _ *catalog, _ *kv.Batch) error {
		l.Finish(record, verdict)
		return nil
	})
}

func (r *badgerRun) Reopen() error {
	if len(r.frontier.lanes) > 0 {
		return errors.New("a run cannot be reopened while it is worked on")
	}
	var reopened progress
	err := r.amend(func(record *RunRecord, _ *Lineage, c *catalog, batch *kv.Batch) error {
		record.Reopen(c.newArea)
		g := r.newGroup(batch)
		err := r.scanFailures(func(key []byte, failure Failure) {
			batch.Delete(bytes.Clone(key))
			g.enqueue(failure.Retry)
			g.progress.Failed--
			if failure.URL != "" {
				g.progress.Pages--
			}
		})
		reopened = g.seal()
		return err
	})
	if err == nil {
		r.mu.Lock()
		r.progress = reopened
		r.mu.Unlock()
	}
	return err
}
