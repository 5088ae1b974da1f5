package runtime

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

const (
	// cachedWindow is how many of a host's cached pages are in flight, from look-up to commit.
	cachedWindow = 32
	// minWaiting is how many of a host's handlers may be waiting, if its concurrency is no higher.
	minWaiting = 16
)

// lane is the scheduler's view of one of the frontier's queues.
type lane struct {
	store.Lane
	host *host
	// active pages are being fetched or handled. Waiting ones have stepped aside, and no longer hold up the next.
	active, waiting int
	// lastTurn closes when the page started last has submitted its commit or stepped aside.
	lastTurn chan struct{}
	held     []*heldPage

	wakeAt time.Time
	// heapIndex is -1 while the lane has no time to wake at.
	heapIndex int
	// stalled lanes wait for a page of any other lane to finish.
	stalled bool
	// drained says that the lane had no entry, due or not, when it was last asked.
	drained bool
}

// host is what a host's two lanes share.
type host struct {
	gate *polite.Gate
	// pages are done, and unsettled ones are in flight or held.
	pages, unsettled int
	answered         bool
	lanes            [2]*lane
}

// event is a worker's news for the scheduler.
type event struct {
	worker *worker
	// steppedAside comes at most once, before the worker is done.
	steppedAside bool
}

// scheduler starts pages when their hosts are ready. It runs on one goroutine, and never blocks on a host.
type scheduler struct {
	*engine
	hosts   map[string]*host
	timers  laneHeap
	stalled []*lane
	events  chan event
	crew    crew
	guidance
	// until is when a slice is to end, or zero.
	until time.Time

	// maxWorking bounds the pages in flight over all hosts, and with them sockets and memory.
	working, cachedWorking, maxWorking int
	// pages are done, and unsettled ones are in flight or held; together they must stay within maxPages.
	pages, unsettled, maxPages int
}

// crawl works through the frontier. It returns nil when the run is finished, or else what stopped it.
func (e *engine) crawl() error {
	s := e.newScheduler(max(1, fetch.MaxSockets()/(1+e.Beside)))
	s.pages, s.maxPages = int(e.run.Totals().Pages), e.pageLimit()
	if err := cmp.Or(s.loadGuide(""), s.restore()); err != nil {
		s.crew.dismiss()
		return err
	}
	return cmp.Or(s.loop(nil, s.isOver), s.saveGuide())
}

func (e *engine) newScheduler(maxWorking int) *scheduler {
	return &scheduler{engine: e, hosts: map[string]*host{}, events: make(chan event, 2*maxWorking), maxWorking: maxWorking, crew: make(crew)}
}

// loop starts pages until isOver, which it asks when none is in flight. At each tick it looks at every lane anew.
func (s *scheduler) loop(ticks <-chan time.Time, isOver func() (bool, error)) error {
	defer s.crew.dismiss()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for stopping := s.stopping.Done(); ; {
		if s.stopping.Err() == nil {
			s.wakeDue()
		}
		if s.working == 0 {
			if over, err := isOver(); over {
				return err
			}
		}
		var due <-chan time.Time
		if len(s.timers) > 0 && stopping != nil {
			timer.Reset(time.Until(s.timers[0].wakeAt))
			due = timer.C
		}
		select {
		case news := <-s.events:
			s.take(news)
			for len(s.events) > 0 {
				s.take(<-s.events)
			}
		case <-due:
		case <-ticks:
			for name := range s.hosts {
				s.fillBoth(name)
			}
		case <-stopping:
			stopping = nil
		}
	}
}

// pageLimit returns the lower of max_pages and --limit, or 0.
func (e *engine) pageLimit() int {
	if e.Limit > 0 && e.settings.MaxPages > 0 {
		return min(e.Limit, e.settings.MaxPages)
	}
	return max(e.Limit, e.settings.MaxPages)
}

func (s *scheduler) restore() error {
	if err := s.run.EachMeta(answeredFacts, func(name, _ string) { s.host(name).answered = true }); err != nil {
		return err
	}
	if err := s.run.EachMeta(hostPageFacts, func(name, pages string) { s.host(name).pages, _ = strconv.Atoi(pages) }); err != nil {
		return err
	}
	lanes, err := s.run.Lanes()
	for _, id := range lanes {
		s.fill(s.lane(id))
	}
	return err
}

// isOver decides, when no page is in flight, whether anything is left to wait for.
func (s *scheduler) isOver() (bool, error) {
	switch {
	case s.stopping.Err() != nil && s.run.Totals().Queued > 0:
		return true, context.Cause(s.stopping)
	case len(s.timers) == 0 || s.run.Totals().Queued == 0 || (s.maxPages > 0 && s.pages >= s.maxPages):
		return true, nil
	}
	if next := s.timers[0]; s.waitsTooLong(next) {
		return true, beyondMaxWait(fmt.Sprintf("the pages of %s must wait until %s", next.Host, next.wakeAt.Format(time.DateTime)))
	}
	return false, nil
}

func (s *scheduler) waitsTooLong(l *lane) bool {
	return time.Until(l.wakeAt) > max(s.settings.Retry.MaxWait, s.settings.Delay.Max, min(l.host.gate.Gap(), polite.LongestSlowdown))
}

func beyondMaxWait(wait string) *Stop {
	return &Stop{Reason: wait + ", which is beyond retry.max_wait"}
}

func (s *scheduler) host(name string) *host {
	h := s.hosts[name]
	if h == nil {
		h = &host{gate: s.Gates.For(name)}
		s.hosts[name] = h
	}
	return h
}

func (s *scheduler) lane(id store.Lane) *lane {
	h := s.host(id.Host)
	slot := &h.lanes[0]
	if id.Cached {
		slot = &h.lanes[1]
	}
	if *slot == nil {
		*slot = &lane{Lane: id, host: h, heapIndex: -1}
	}
	return *slot
}

func (s *scheduler) fillBoth(host string) {
	s.fill(s.lane(store.Lane{Host: host, Cached: true}))
	s.fill(s.lane(store.Lane{Host: host}))
}

func (s *scheduler) wakeDue() {
	for now := time.Now(); len(s.timers) > 0 && !s.timers[0].wakeAt.After(now); {
		s.fill(s.timers[0])
	}
}

// take updates the counts with a worker's news, and starts whatever that makes room for.
func (s *scheduler) take(news event) {
	w := news.worker
	l := w.lane
	switch {
	case news.steppedAside:
		w.countedAsWaiting = true
		l.active--
		l.waiting++
	case w.countedAsWaiting:
		l.waiting--
	default:
		l.active--
	}
	if l.Cached && (news.steppedAside || !w.countedAsWaiting) {
		s.cachedWorking--
	}
	if !news.steppedAside {
		s.settle(w)
	}
	for _, each := range l.host.lanes {
		if each != nil && (each == l || s.settings.MaxPagesPerHost > 0) {
			s.fill(each)
		}
	}
	// Lanes that stall again go to the back, so that each gets its turn.
	for range len(s.stalled) {
		if s.working >= s.maxWorking {
			break
		}
		next := s.stalled[0]
		s.stalled, next.stalled = s.stalled[1:], false
		s.fill(next)
	}
}

// settle accounts for a worker that is done.
func (s *scheduler) settle(w *worker) {
	s.working--
	s.rankAnew()
	h := w.lane.host
	h.answered = h.answered || w.answered
	if w.held != nil {
		w.lane.held = append(w.lane.held, w.held)
	} else if w.job.Request != nil {
		s.unsettled--
		h.unsettled--
	}
	if w.countsAsPage {
		s.pages++
		h.pages++
		if s.settings.MaxPagesPerHost > 0 {
			s.submit(&store.Commit{Meta: []store.RunMeta{{Kind: hostPageFacts, Name: w.lane.Host, Value: strconv.Itoa(h.pages)}}})
		}
	}
	// Cached lanes go first: under a page limit they have the first call on it.
	for _, cached := range []bool{true, false} {
		for _, id := range w.lanesAdded {
			if id.Cached == cached {
				s.fill(s.lane(id))
			}
		}
	}
}

// fill starts as many of a lane's pages as may start now, and notes when to look at it again.
func (s *scheduler) fill(l *lane) {
	var wakeAt time.Time
	for s.stopping.Err() == nil {
		s.reviewHeld(l)
		var started bool
		if wakeAt = (time.Time{}); s.isClosing() {
			break
		}
		if started, wakeAt = s.startNext(l); !started {
			break
		}
	}
	if s.stopping.Err() != nil {
		wakeAt = time.Time{}
	}
	s.timers.set(l, wakeAt)
}

// startNext starts a page, or returns when one can start; the zero time means after some other event.
func (s *scheduler) startNext(l *lane) (started bool, wakeAt time.Time) {
	width := s.settings.Concurrency
	if l.Cached {
		width = cachedWindow
	}
	if l.active >= width || l.waiting >= max(minWaiting, s.settings.Concurrency) {
		return false, time.Time{}
	}
	if limit := s.settings.MaxPagesPerHost; limit > 0 && l.host.pages >= limit && l.Host != "" {
		return false, time.Time{}
	}
	if s.working >= s.maxWorking {
		s.stall(l)
		return false, time.Time{}
	}
	now := time.Now()
	var breaker polite.BreakerState
	if !l.Cached {
		if breaker = l.host.gate.Breaker.State(); breaker.Waits(s.settings.Breaker) && l.active > 0 {
			return false, time.Time{} // one probe at a time
		}
		if ready := l.host.gate.ReadyAt(s.settings.Breaker); ready.After(now) {
			return false, ready
		}
	}
	if !breaker.Waits(s.settings.Breaker) && s.startBenched(l) {
		return true, time.Time{}
	}
	var due time.Time
	if l.drained = true; s.withinLimits(l) {
		entry, nextDue, err := s.run.Take(l.Lane, now)
		if err != nil {
			s.stop(err)
			return false, time.Time{}
		}
		if due, l.drained = nextDue, entry == nil && nextDue.IsZero(); entry != nil {
			s.start(l, entry, decodeJob(entry.Payload), nil)
			return true, time.Time{}
		}
	}
	return s.startBenched(l) || s.resolveHeld(l), due
}

func (s *scheduler) stall(l *lane) {
	if !l.stalled {
		l.stalled, s.stalled = true, append(s.stalled, l)
	}
}

// withinLimits reports whether the page limits leave room for another of the lane's pages.
func (s *scheduler) withinLimits(l *lane) bool {
	perHost := s.settings.MaxPagesPerHost
	if l.Host == "" || (s.pageLimit() == 0 && perHost == 0) {
		return true
	}
	// Cached pages have the first call on a limit, so that a second run takes the pages that the first did.
	if (s.maxPages > 0 && s.pages+s.unsettled >= s.maxPages) || (!l.Cached && s.cachedWorking > 0) {
		s.stall(l)
		return false
	}
	return perHost == 0 || l.host.pages+l.host.unsettled < perHost
}

// start sets a worker on an entry. With a verdict, the worker only records that failure.
func (s *scheduler) start(l *lane, entry *store.Entry, j *job, verdict error) {
	w := &worker{scheduler: s, lane: l, entry: entry, job: j, knownToAnswer: l.host.answered}
	s.working++
	l.active++
	if j.Request != nil {
		s.unsettled++
		l.host.unsettled++
	}
	if l.Cached {
		s.cachedWorking++
		w.previousTurn, w.turn = l.lastTurn, make(chan struct{})
		l.lastTurn = w.turn
	}
	s.crew.run(func() { w.work(verdict) })
}
