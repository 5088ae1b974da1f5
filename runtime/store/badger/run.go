package badger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"sync"
	"time"

	"scrape/cache/codec"
	"scrape/cache/kv"
	"scrape/runtime/store"
)

// progress is the record that every commit rewrites.
type progress struct {
	store.Totals
	// Sequence is the last number given to an entry or a failure.
	Sequence int64 `json:"sequence"`
}

type checkpoint struct {
	store   *checkpoints
	db      *kv.DB
	variant string

	submitted chan submission
	stopped   chan struct{}
	// recentlySeen spares a look-up for the links that are on every page. Only the writer changes it.
	recentlySeen map[store.Fingerprint]struct{}
	seenMu       sync.RWMutex
	stored       *kv.Filter // nil in a resumed run

	frontier frontier

	mu       sync.Mutex
	record   store.RunRecord
	progress progress
	claims   map[store.Fingerprint]struct{}
}

func (s *checkpoints) newRun(variant string, record store.RunRecord) *checkpoint {
	return &checkpoint{
		store: s, db: s.db, variant: variant, record: record,
		submitted: make(chan submission, maxGroup), stopped: make(chan struct{}),
		recentlySeen: map[store.Fingerprint]struct{}{}, claims: map[store.Fingerprint]struct{}{},
		frontier: frontier{db: s.db, namespace: record.Namespace, lanes: map[store.Lane]*laneQueues{}},
	}
}

func (r *checkpoint) start() { go r.write() }

func (r *checkpoint) Close() {
	close(r.submitted)
	<-r.stopped
}

func (r *checkpoint) current() store.RunRecord {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record
}

func (r *checkpoint) Info() store.Info { return r.current().Info }

func (r *checkpoint) Totals() store.Totals {
	r.mu.Lock()
	defer r.mu.Unlock()
	totals := r.progress.Totals
	totals.Skipped = maps.Clone(totals.Skipped)
	return totals
}

func (r *checkpoint) Lanes() ([]store.Lane, error) { return r.frontier.list() }

func (r *checkpoint) Take(lane store.Lane, now time.Time) (*store.Entry, time.Time, error) {
	return r.frontier.take(lane, now)
}

func (r *checkpoint) Rerank(rank func(*store.Entry) int32) error { return r.frontier.rerank(rank) }

// HasSeen may know of a visit whose group is still being written. Any commit that relies on that comes later, so
// it is stored only if that group is.
func (r *checkpoint) HasSeen(id store.Fingerprint) bool {
	r.seenMu.RLock()
	defer r.seenMu.RUnlock()
	_, seen := r.recentlySeen[id]
	return seen
}

func (r *checkpoint) Claim(page store.Fingerprint) (bool, error) {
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

func (r *checkpoint) isStored(section byte, id store.Fingerprint) (bool, error) {
	if r.stored.Lacks(section, id) {
		return false, nil
	}
	return r.db.Has(keyIn(r.frontier.namespace, section, id[:]...))
}

func (r *checkpoint) Unclaim(page store.Fingerprint) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.claims, page)
}

func (r *checkpoint) State(key string) ([]byte, error) {
	return r.store.state(r.variant, r.current().Layers, key)
}

func runMetaOf(run store.Namespace, kind string) []byte {
	return append(keyIn(run, metaSection, []byte(kind)...), 0)
}

func (r *checkpoint) EachMeta(kind string, visit func(name, value string)) error {
	return scanNamed(r.db, runMetaOf(r.frontier.namespace, kind), func(name string, value []byte) { visit(name, string(value)) })
}

func (r *checkpoint) Journal(key []byte) ([]byte, error) {
	value, _, err := r.db.Get(keyIn(r.current().Journal, journalSection, key...))
	return value, err
}

func (r *checkpoint) EachRecord(kind byte, visit func(key, value []byte) error) error {
	prefix := keyIn(r.current().Journal, journalSection, kind)
	return r.db.Scan(prefix, nil, func(key, value []byte) error { return visit(key[len(prefix)-1:], value) })
}

func (r *checkpoint) Items(from int64, visit func(item []byte) error) error {
	run, next, end := r.frontier.namespace, from, r.Totals().Items
	if r.db.Damage() != nil { // the totals may be lost, or earlier ones
		end = math.MaxInt64
	} else if next >= end {
		return nil
	}
	missing := func() error { return r.db.Tolerate(r.db.Damaged("an item is missing")) }
	prefix := keyIn(run, itemSection)
	err := r.db.Scan(prefix, numberedIn(run, itemSection, from), func(key, item []byte) error {
		position := int64(binary.BigEndian.Uint64(key[len(prefix):]))
		if position != next {
			if err := missing(); err != nil {
				return err
			}
		}
		if err := visit(item); err != nil {
			return err
		}
		next = position + 1
		if next >= end {
			return kv.ErrStopScan
		}
		return nil
	})
	if err == nil && next < end {
		return missing()
	}
	return err
}

func encodeFailure(failure *store.Failure) []byte {
	var record codec.Encoder
	record.Text(failure.URL)
	record.Text(failure.Cause)
	encodeEntry(&record, &failure.Retry)
	return record
}

func (r *checkpoint) scanFailures(visit func(key []byte, failure store.Failure)) error {
	return r.db.Scan(keyIn(r.frontier.namespace, failureSection), nil, func(key, record []byte) error {
		in := codec.NewDecoder(record)
		visit(key, store.Failure{URL: in.Text(), Cause: in.Text(), Retry: *decodeEntry(in)})
		return nil
	})
}

func (r *checkpoint) Failures(visit func(store.Failure)) error {
	return r.scanFailures(func(_ []byte, failure store.Failure) { visit(failure) })
}

// amend changes the run's record. No commit may be under way.
func (r *checkpoint) amend(change func(record *store.RunRecord, l *store.RunHistory, c *catalog, batch *kv.Batch) error) error {
	record := r.current()
	err := r.store.amend(r.variant, func(l *store.RunHistory, c *catalog, batch *kv.Batch) error {
		stored := l.Find(record.Namespace)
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

func (r *checkpoint) Finish(verdict store.Verdict) error {
	return r.amend(func(record *store.RunRecord, l *store.RunHistory, _ *catalog, _ *kv.Batch) error {
		l.Finish(record, verdict)
		return nil
	})
}

func (r *checkpoint) Reopen() error {
	if len(r.frontier.lanes) > 0 {
		return errors.New("a run cannot be reopened while it is worked on")
	}
	var reopened progress
	err := r.amend(func(record *store.RunRecord, _ *store.RunHistory, c *catalog, batch *kv.Batch) error {
		record.Reopen(c.newNamespace)
		g := r.newGroup(batch)
		err := r.scanFailures(func(key []byte, failure store.Failure) {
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
