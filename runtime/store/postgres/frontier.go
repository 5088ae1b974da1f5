package postgres

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"scrape/runtime/store"
)

// frontier holds the heads of the lanes that a handle takes from.
type frontier struct {
	mu    sync.Mutex
	heads map[store.Lane]*head
}

// head is the first entries of a lane that are not leased, in order. What other processes add is seen when it is next read.
type head struct {
	ready, delayed []*store.Entry
	// moreReady and moreDelayed say that the database had more.
	moreReady, moreDelayed bool
	// readAt is zero where it must be read again.
	readAt time.Time
	leased map[int64]bool
}

const headSize, headLife = 64, 2 * time.Second

func idOf(entry *store.Entry) int64 {
	id, _ := strconv.ParseInt(entry.Ref, 10, 64) // read has written it
	return id
}

// Lanes implements store.Run.
func (r *Run) Lanes() ([]store.Lane, error) {
	return all[store.Lane](r.db, "SELECT DISTINCT host, cached FROM entries WHERE area = $1 ORDER BY cached DESC, host", r.namespace)
}

// Take implements store.Run.
func (r *Run) Take(lane store.Lane, now time.Time) (*store.Entry, time.Time, error) {
	f := &r.frontier
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.heads == nil {
		f.heads = map[store.Lane]*head{}
	}
	h := cmp.Or(f.heads[lane], &head{leased: map[int64]bool{}})
	f.heads[lane] = h
	if time.Since(h.readAt) > headLife || (len(h.ready) == 0 && h.moreReady) || (len(h.delayed) == 0 && h.moreDelayed) {
		if err := r.read(lane, h); err != nil {
			return nil, time.Time{}, err
		}
	}
	var due time.Time
	from := &h.ready
	if len(h.delayed) > 0 {
		due = h.delayed[0].NotBefore
		if !due.After(now) {
			from = &h.delayed
		}
	}
	if len(*from) == 0 {
		return nil, due, nil
	}
	if r.lease != nil {
		if hasRoom, due, err := r.lease.reservePage(); !hasRoom {
			return nil, due, err
		}
	}
	entry := (*from)[0]
	*from, h.leased[idOf(entry)] = (*from)[1:], true
	return entry, time.Time{}, nil
}

func (r *Run) read(lane store.Lane, h *head) error {
	const from = `SELECT id, priority, rank, not_before - clock_timestamp(), payload FROM entries WHERE area = $1 AND host = $2 AND cached = $3 AND id <> ALL ($4)`
	const order = ` ORDER BY not_before, priority DESC, rank, id LIMIT $5)`
	rows, err := all[struct {
		ID       int64
		Priority float64
		Rank     int32
		Wait     *time.Duration
		Payload  []byte
	}](r.db, `(`+from+` AND not_before IS NULL`+order+` UNION ALL (`+from+` AND not_before IS NOT NULL`+order,
		r.namespace, hostKey(lane.Host), lane.Cached, slices.AppendSeq([]int64{}, maps.Keys(h.leased)), headSize)
	h.ready, h.delayed, h.readAt = nil, nil, time.Now()
	for _, row := range rows {
		entry := &store.Entry{Lane: lane, Priority: row.Priority, Rank: row.Rank, Payload: row.Payload, Ref: strconv.FormatInt(row.ID, 10)}
		if row.Wait == nil {
			h.ready = append(h.ready, entry)
		} else {
			entry.NotBefore, h.delayed = h.readAt.Add(*row.Wait), append(h.delayed, entry)
		}
	}
	h.moreReady, h.moreDelayed = len(h.ready) == headSize, len(h.delayed) == headSize
	return err
}

// notice brings the heads up to date with a commit of this handle, and returns the lanes that it may have added to.
func (r *Run) notice(c *commit) (lanes []store.Lane) {
	f := &r.frontier
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, h := range f.heads {
		delete(h.leased, c.Done)
	}
	isNew := firstTimes[store.Lane]()
	for _, e := range c.Entries {
		if e.Skip != "" || (r.lease != nil && e.Host != r.lease.host) {
			continue
		}
		lane := store.Lane{Host: e.Host, Cached: e.Cached}
		if isNew(lane) {
			lanes = append(lanes, lane)
		}
		if h := f.heads[lane]; h != nil && h.isChangedBy(e) {
			h.readAt = time.Time{}
		}
	}
	return lanes
}

// isChangedBy reports whether a new entry may belong within the head; if it does not, the head notes that more follow.
func (h *head) isChangedBy(e entry) bool {
	if e.Wait != nil || len(h.ready) == 0 {
		return true
	}
	h.moreReady = true
	last := h.ready[len(h.ready)-1]
	priority, _ := strconv.ParseFloat(e.Priority, 64) // encodeEntry has written it
	return cmp.Or(cmp.Compare(last.Priority, priority), cmp.Compare(e.Rank, last.Rank)) < 0
}

// Rerank implements store.Run.
func (r *Run) Rerank(rank func(*store.Entry) int32) error {
	type row struct {
		ID      int64
		Rank    int32
		Payload []byte
	}
	sql, args := "SELECT id, rank, payload FROM entries WHERE area = $1 AND not_before IS NULL", values{r.namespace}
	if r.lease != nil {
		sql, args = sql+" AND host = $2", append(args, r.lease.host)
	}
	rows, err := all[row](r.db, sql, args...)
	ids, ranks := []int64{}, []int32{}
	for _, e := range rows {
		if ranked := rank(&store.Entry{Rank: e.Rank, Payload: e.Payload}); ranked != e.Rank {
			ids, ranks = append(ids, e.ID), append(ranks, ranked)
		}
	}
	if len(ids) == 0 || err != nil {
		return err
	}
	_, err = r.db.exec("UPDATE entries SET rank = ranked FROM unnest($2::bigint[], $3::integer[]) AS moved(own, ranked), "+lazily+
		" WHERE area = $1 AND id = own", r.namespace, ids, ranks)
	r.frontier.mu.Lock()
	defer r.frontier.mu.Unlock()
	for _, h := range r.frontier.heads {
		h.readAt = time.Time{}
	}
	return err
}
