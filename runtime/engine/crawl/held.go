package crawl

import (
	"slices"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// heldPage is a page kept back while it is unclear whether it or its host is at fault. It stays in the frontier.
//
// A page that has run out of attempts is held until its host next succeeds, which fails the page, or its breaker
// opens, which parks it. A failed probe is parked too. Parked pages go first once the breaker closes, and serve as
// probes only where the lane has no other page.
type heldPage struct {
	entry    *store.Entry
	page     *frontier.QueuedPage
	failure  *fetch.Error
	isParked bool
	// successes is the host's count when the page was held.
	successes int64
}

// maxExtraRounds keeps a few broken pages from opening their host's breaker again and again.
const maxExtraRounds = 2

// release starts the held page at position i: to record a failure, or with nil for another attempt.
func (s *Scheduler) release(l *lane, i int, failure *fetch.Error) {
	held := l.held[i]
	l.held = slices.Delete(l.held, i, i+1)
	s.budget.unsettled--
	l.host.unsettled--
	s.start(l, held.entry, held.page, failure)
}

// reviewHeld decides about exhausted pages by what their host has done since.
func (s *Scheduler) reviewHeld(l *lane) {
	if len(l.held) == 0 {
		return
	}
	breaker := l.host.gate.Breaker.State()
	for i := 0; i < len(l.held); i++ {
		switch held := l.held[i]; {
		case held.isParked:
		case breaker.Waits(s.settings.Breaker):
			held.isParked = true
			held.page.ExtraRounds++
		case breaker.Open || breaker.Successes > held.successes:
			s.release(l, i, held.failure)
			i--
		}
	}
}

// startParked starts the page that has been parked longest, and reports whether there was one.
func (s *Scheduler) startParked(l *lane) bool {
	i := slices.IndexFunc(l.held, func(held *heldPage) bool { return held.isParked })
	if i >= 0 {
		s.release(l, i, nil)
	}
	return i >= 0
}

// resolveHeld decides about exhausted pages where no other page is left to tell. A host that has answered and is
// now down has an outage, which its breaker waits out. It reports whether anything changed.
func (s *Scheduler) resolveHeld(l *lane) bool {
	if len(l.held) == 0 || !l.isDrained || l.active > 0 {
		return false
	}
	i := slices.IndexFunc(l.held, func(held *heldPage) bool { return held.failure.Down })
	if i >= 0 && (l.host.hasAnswered || l.host.gate.Breaker.State().Successes > 0) {
		l.host.gate.Trip(s.settings.Breaker)
		s.crawler.Tasks.Log.Warn("the host has gone down; its breaker is open", "host", l.id.Host, "error", l.held[i].failure.Cause,
			"wait", s.settings.Breaker.Reset)
		return true
	}
	for len(l.held) > 0 {
		s.release(l, 0, l.held[0].failure)
	}
	return true
}
