package runtime

import (
	"slices"

	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// heldPage is a page kept back while it is unclear whether it or its host is at fault. It stays in the frontier.
//
// A page that has run out of attempts is held until its host next succeeds, which fails the page, or its breaker
// opens, which benches it. A failed probe is benched too. Benched pages go first once the breaker closes, and
// serve as probes only where the lane has no other page.
type heldPage struct {
	entry   *store.Entry
	job     *job
	err     *fetch.Error
	benched bool
	// successes is the host's count when the page was held.
	successes int64
}

// maxReprieves keeps a few broken pages from opening their host's breaker again and again.
const maxReprieves = 2

// release hands the held page at position i to a worker.
func (s *scheduler) release(l *lane, i int, verdict error) {
	page := l.held[i]
	l.held = slices.Delete(l.held, i, i+1)
	s.unsettled--
	l.host.unsettled--
	s.start(l, page.entry, page.job, verdict)
}

// reviewHeld decides the fate of exhausted pages by what their host has done since.
func (s *scheduler) reviewHeld(l *lane) {
	if len(l.held) == 0 {
		return
	}
	breaker := l.host.gate.Breaker.State()
	for i := 0; i < len(l.held); i++ {
		switch page := l.held[i]; {
		case page.benched:
		case breaker.Waits(s.settings.Breaker):
			page.benched = true
			page.job.reprieves++
		case breaker.Open || breaker.Successes > page.successes:
			s.release(l, i, page.err)
			i--
		}
	}
}

// startBenched starts the page that has been benched longest.
func (s *scheduler) startBenched(l *lane) bool {
	i := slices.IndexFunc(l.held, func(page *heldPage) bool { return page.benched })
	if i >= 0 {
		s.release(l, i, nil)
	}
	return i >= 0
}

// resolveHeld decides about exhausted pages where no other page is left to tell. A host that has answered and is
// now down has an outage, which its breaker waits out. It reports whether anything changed.
func (s *scheduler) resolveHeld(l *lane) bool {
	if len(l.held) == 0 || !l.drained || l.active > 0 {
		return false
	}
	i := slices.IndexFunc(l.held, func(page *heldPage) bool { return page.err.Down })
	if i >= 0 && (l.host.answered || l.host.gate.Breaker.State().Successes > 0) {
		l.host.gate.Trip(s.settings.Breaker)
		s.Log.Warn("the host has gone down; its breaker is open", "host", l.Host, "error", l.held[i].err.Cause,
			"wait", s.settings.Breaker.Reset)
		return true
	}
	for len(l.held) > 0 {
		s.release(l, 0, l.held[0].err)
	}
	return true
}
