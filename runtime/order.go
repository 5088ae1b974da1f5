package runtime

import (
	"encoding/binary"
	"sync/atomic"

	"scrape/runtime/engine/frontier/guide"
	"scrape/runtime/store"
)

// CrawlOrder is the setting order.
type CrawlOrder string

// The orders.
const (
	Breadth    CrawlOrder = "breadth"
	Depth      CrawlOrder = "depth"
	Yield      CrawlOrder = "yield"
	Importance CrawlOrder = "importance"
)

// guidance is a scheduler's part in an order that is learnt. What is learnt changes the ranks of pages that are queued
// already, so those are ranked anew from time to time, and what has been learnt is saved then too.
type guidance struct {
	// guide is nil for the other orders.
	guide guide.Guide
	// key is its record in the run's journal.
	key []byte
	// lessons counts the pages since the last ranking, and queued the entries that that found.
	lessons atomic.Int64
	queued  int64
}

// loadGuide takes the host of a slice, which learns by itself, or "".
func (s *scheduler) loadGuide(host string) error {
	switch s.settings.Order {
	case Yield:
		s.guide = &guide.Yield{}
	case Importance:
		s.guide = &guide.Importance{}
	default:
		return nil
	}
	key := fingerprint([16]byte{}, string(s.settings.Order)+" "+host)
	s.key = append([]byte{guideRecord}, key[:]...)
	saved, err := s.run.Journal(s.key)
	s.guide.Load(saved)
	return err
}

func (s *scheduler) saveGuide() error {
	if s.guide == nil || s.lessons.Swap(0) == 0 {
		return nil
	}
	return (<-s.submit(&store.Commit{Journal: []store.Record{{Key: s.key, Value: s.guide.Save()}}})).Err
}

func linkID(id store.Fingerprint) uint64 { return binary.BigEndian.Uint64(id[:]) }

// learn takes a page's outcome before its commit, and ranks the pages that it queues.
func (w *worker) learn(c *store.Commit, links []uint64) {
	if w.guide == nil {
		return
	}
	if w.job.Request != nil && c.Counts.Pages > 0 {
		w.guide.Learn(w.job.link, len(c.Items) > 0, links)
		w.lessons.Add(1)
	}
	for i := range c.Visits {
		if entry := &c.Visits[i].Entry; c.Visits[i].Skip == "" {
			entry.Rank = w.guide.Rank(decodeJob(entry.Payload).link)
		}
	}
	if c.Requeue != nil && w.job.Request != nil {
		c.Requeue.Rank = w.guide.Rank(w.job.link)
	}
}

// rankAnew keeps its cost to that of reading some fifty entries for each page.
func (s *scheduler) rankAnew() {
	const entriesPerPage, leastPages = 50, 2
	if s.guide == nil || s.lessons.Load() < max(leastPages, s.queued/entriesPerPage) {
		return
	}
	s.queued = 0
	err := s.run.Rerank(func(entry *store.Entry) int32 {
		s.queued++
		if j := decodeJob(entry.Payload); j.Request != nil {
			return s.guide.Rank(j.link)
		}
		return entry.Rank
	})
	if err == nil {
		err = s.saveGuide()
	}
	if err != nil {
		s.stop(err)
	}
}
