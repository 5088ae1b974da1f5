package frontier

import (
	"encoding/binary"
	"sync/atomic"

	"scrape/runtime/engine/frontier/guide"
	"scrape/runtime/engine/settings"
	"scrape/runtime/store"
)

// Ranking is a scheduler's part in an order that is learnt. What is learnt changes the ranks of pages that are queued
// already, so those are ranked anew from time to time, and what has been learnt is saved then too. For the other
// orders its methods do nothing.
type Ranking struct {
	// guide is nil for the other orders, and key is its record in the run's journal.
	guide guide.Guide
	key   []byte
	// lessons counts the pages since the last ranking, and queued the entries that that found.
	lessons atomic.Int64
	queued  int64
}

// LoadRanking takes the host of a turn in a cluster, where each host learns by itself, or "".
func LoadRanking(order settings.Order, host string, records store.Records) (*Ranking, error) {
	r := &Ranking{}
	switch order {
	case settings.Yield:
		r.guide = &guide.Yield{}
	case settings.Importance:
		r.guide = &guide.Importance{}
	default:
		return r, nil
	}
	id := store.NewFingerprint([16]byte{}, string(order)+" "+host)
	r.key = append([]byte{store.GuideRecord}, id[:]...)
	saved, err := records.Journal(r.key)
	if err != nil {
		return nil, err
	}
	r.guide.Load(saved)
	return r, nil
}

// Save commits what has been learnt, if that is anything new.
func (r *Ranking) Save(writer store.Writer) error {
	if r.lessons.Swap(0) == 0 {
		return nil
	}
	return store.Write(writer, &store.Commit{Journal: []store.Record{{Key: r.key, Value: r.guide.Save()}}})
}

func linkID(id store.Fingerprint) uint64 { return binary.BigEndian.Uint64(id[:]) }

// Learn takes a page's commit before it is submitted, and ranks the pages that it queues. links are the Batch's. It
// may be called from any goroutine.
func (r *Ranking) Learn(p *QueuedPage, c *store.Commit, links []uint64) {
	if r.guide == nil {
		return
	}
	if p.Request != nil && c.Counts.Pages > 0 {
		r.guide.Learn(p.link, len(c.Items) > 0, links)
		r.lessons.Add(1)
	}
	for i := range c.Visits {
		if entry := &c.Visits[i].Entry; c.Visits[i].Skip == "" {
			entry.Rank = r.guide.Rank(Decode(entry.Payload).link)
		}
	}
	if c.Requeue != nil && p.Request != nil {
		c.Requeue.Rank = r.guide.Rank(p.link)
	}
}

// Renew ranks the queued pages anew if enough has been learnt, which keeps its cost to that of reading some fifty
// entries for each page.
func (r *Ranking) Renew(queue store.Queue, writer store.Writer) error {
	const entriesPerPage, leastPages = 50, 2
	if r.lessons.Load() < max(leastPages, r.queued/entriesPerPage) {
		return nil
	}
	r.queued = 0
	err := queue.Rerank(func(entry *store.Entry) int32 {
		r.queued++
		if p := Decode(entry.Payload); p.Request != nil {
			return r.guide.Rank(p.link)
		}
		return entry.Rank
	})
	if err != nil {
		return err
	}
	return r.Save(writer)
}
