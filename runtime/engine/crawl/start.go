package crawl

import (
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

func (s *Scheduler) fillBoth(host string) {
	s.fill(s.lane(store.Lane{Host: host, Cached: true}))
	s.fill(s.lane(store.Lane{Host: host}))
}

// fill starts as many of a lane's pages as may start now, and notes when to look at it again.
func (s *Scheduler) fill(l *lane) {
	for !s.shutdown.IsStopping() {
		s.reviewHeld(l)
		if s.isClosing() {
			break
		}
		if started, wakeAt := s.startNext(l); !started && !s.shutdown.IsStopping() {
			s.timers.set(l, wakeAt)
			return
		}
	}
	s.timers.set(l, time.Time{})
}

// startNext starts a page, or returns when one can start; the zero time means after some other event.
func (s *Scheduler) startNext(l *lane) (started bool, wakeAt time.Time) {
	if !s.hasRoom(l) {
		return false, time.Time{}
	}
	now, isProbing := time.Now(), false
	if !l.id.Cached {
		isProbing = l.host.gate.Breaker.State().Waits(s.settings.Breaker)
		if isProbing && l.active > 0 {
			return false, time.Time{} // one probe at a time
		}
		if ready := l.host.gate.ReadyAt(s.settings.Breaker); ready.After(now) {
			s.crawler.Tasks.Fetcher.Use(l.id.Host) // another site may be the cause, and this one is to say so
			return false, ready
		}
	}
	if !isProbing && s.startParked(l) {
		return true, time.Time{}
	}
	l.isDrained = true
	if s.withinLimits(l) {
		entry, due, err := s.crawler.Queue.Take(l.id, now)
		if err != nil {
			s.shutdown.Stop(err)
			return false, time.Time{}
		}
		wakeAt, l.isDrained = due, entry == nil && due.IsZero()
		if entry != nil {
			s.start(l, entry, frontier.Decode(entry.Payload), nil)
			return true, time.Time{}
		}
	}
	return s.startParked(l) || s.resolveHeld(l), wakeAt
}

// hasRoom reports whether the lane, its host and the process can take one more page in flight.
func (s *Scheduler) hasRoom(l *lane) bool {
	width := s.settings.Concurrency
	if l.id.Cached {
		width = cachedWindow
	}
	if l.active >= width || l.waiting >= max(minWaiting, s.settings.Concurrency) || s.isFull(l.id.Host, l.host) {
		return false
	}
	return s.hasOrStalls(l, roomInFlight)
}

// isFull reports whether a host has had its max_pages_per_host. The host "" is the script's start.
func (s *Scheduler) isFull(name string, h *host) bool {
	return s.settings.MaxPagesPerHost > 0 && h.pages >= s.settings.MaxPagesPerHost && name != ""
}

// withinLimits reports whether the page limits leave room for another of the lane's pages.
func (s *Scheduler) withinLimits(l *lane) bool {
	perHost := s.settings.MaxPagesPerHost
	if l.id.Host == "" || (s.crawler.PageLimit == 0 && perHost == 0) {
		return true
	}
	kind := roomForNetwork
	if l.id.Cached {
		kind = roomForCached
	}
	return s.hasOrStalls(l, kind) && (perHost == 0 || l.host.pages+l.host.unsettled < perHost)
}

// start gives an entry to a pageRun. With a failure, that only records it.
func (s *Scheduler) start(l *lane, entry *store.Entry, page *frontier.QueuedPage, failure *fetch.Error) {
	f := &flight{lane: l, isPage: page.Request != nil}
	s.working++
	l.active++
	if f.isPage {
		s.budget.unsettled++
		l.host.unsettled++
	}
	events := s.events
	turn := &turn{processors: s.crawler.Limits.processors, report: func(done *result) { events <- event{f, done} }}
	if l.id.Cached {
		s.cachedWorking++
		turn.previous, turn.own = l.lastTurn, make(chan struct{})
		l.lastTurn = turn.own
	}
	run := &pageRun{
		crawler: s.crawler, tasks: s.crawler.Tasks, ranking: s.ranking, turn: turn,
		lane: l.id, entry: entry, page: page, isKnownToAnswer: l.host.hasAnswered,
	}
	s.pool.run(func() { run.work(failure) })
}
