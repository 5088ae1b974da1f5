package crawl

import (
	"cmp"
	"slices"
	"time"

	"scrape/runtime/store"
)

// HostTurn is a while of work on one host's pages, as a cluster hands it out.
type HostTurn struct {
	Host   string
	Record HostRecord
	// Length is when to start no more pages, unless a handler is waiting: its host must not stand still for it.
	Length time.Duration
	// Linger returns the longest wait for the host that is worth keeping it for.
	Linger func() time.Duration
}

// CrawlHost works on one host with the scheduler that a single machine uses for all. It returns when the host is to
// be leased again, and the cause if the work was stopped.
func (c *Crawler) CrawlHost(turn HostTurn) (end store.LeaseEnd, err error) {
	s, err := c.newScheduler(turn.Host, cachedWindow+3*max(minWaiting, c.Tasks.Settings.Concurrency))
	if err != nil {
		return end, err
	}
	own := s.host(turn.Host)
	if err := own.gate.Refresh(); err != nil {
		return end, err
	}
	own.HostRecord, s.closesAt = turn.Record, time.Now().Add(turn.Length)
	s.fillBoth(turn.Host)
	ticks := time.NewTicker(time.Second) // other workers add pages, and close breakers
	defer ticks.Stop()
	stopped := s.loop(ticks.C, func() (bool, error) {
		end = store.LeaseEnd{}
		if len(s.timers) > 0 {
			end.Wait, end.IsTooLong = time.Until(s.timers[0].wakeAt), s.waitsTooLong(s.timers[0])
		}
		isIdle := len(s.timers) == 0 || end.IsTooLong || end.Wait > turn.Linger()
		return s.shutdown.IsStopping() || (isIdle && !s.isUndecided()), s.shutdown.Cause()
	})
	end.IsFull = s.isFull(turn.Host, own)
	returnErr, saveErr := s.returnParked(), s.ranking.Save(c.Tasks.Writer)
	return end, cmp.Or(stopped, returnErr, saveErr)
}

// isUndecided reports whether a page is held about which only this scheduler can decide.
func (s *Scheduler) isUndecided() bool {
	for l := range s.allLanes {
		if slices.ContainsFunc(l.held, func(held *heldPage) bool { return !held.isParked }) {
			return true
		}
	}
	return false
}

// isClosing reports whether a turn at a host is to start no more pages.
func (s *Scheduler) isClosing() bool {
	if s.closesAt.IsZero() || !time.Now().After(s.closesAt) {
		return false
	}
	return !s.isUndecided() && !slices.ContainsFunc(slices.Collect(s.allLanes), func(l *lane) bool { return l.waiting > 0 })
}

// returnParked puts the parked pages at the back of their lane, so that the next turn's probe is another page.
func (s *Scheduler) returnParked() error {
	for l := range s.allLanes {
		for _, held := range l.held {
			if !held.isParked {
				continue
			}
			if err := store.Write(s.crawler.Tasks.Writer, &store.Commit{Done: held.entry, Requeue: new(held.page.Entry(false, s.settings.Order))}); err != nil {
				return err
			}
		}
	}
	return nil
}
