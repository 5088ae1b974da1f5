package crawl

import (
	"strconv"
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// Scheduler starts pages when their hosts are ready. It runs on one goroutine, and never blocks on a host.
type Scheduler struct {
	crawler  *Crawler
	settings *settings.Settings
	shutdown *task.Shutdown
	ranking  *frontier.Ranking

	hosts map[string]*host
	// timers holds the lanes that wait for a time, and stalled those that wait for each kind of room, the longest first.
	timers  laneHeap
	stalled [kindsOfRoom][]*lane
	events  chan event
	pool    pool
	// closesAt is when a turn at a host is to end, or zero.
	closesAt time.Time

	// maxWorking bounds the pages in flight over all hosts, and with them sockets and memory.
	working, cachedWorking, maxWorking int
	budget                             budget
}

// flight is the scheduler's own record of a page that it has started.
type flight struct {
	lane *lane
	// isPage is false for the script's start, and hasSteppedAside says that the lane counts it as waiting.
	isPage, hasSteppedAside bool
}

// event is a pageRun's message to the scheduler.
type event struct {
	flight *flight
	// result is nil where the page has only stepped aside, which it does at most once.
	result *result
}

// result is what the scheduler needs to know of a page that is no longer in flight.
type result struct {
	// held is set if the page is still in the frontier, and the scheduler is to decide about it.
	held       *heldPage
	lanesAdded []store.Lane
	// countsAsPage is for the page limits, and hasAnswered says that its host has.
	countsAsPage, hasAnswered bool
}

// newScheduler takes the host whose pages it is to rank, or "" for all.
func (c *Crawler) newScheduler(rankedHost string, maxWorking int) (*Scheduler, error) {
	ranking, err := frontier.LoadRanking(c.Tasks.Settings.Order, rankedHost, c.Tasks.Records)
	return &Scheduler{
		crawler: c, settings: c.Tasks.Settings, shutdown: c.Tasks.Shutdown, ranking: ranking,
		hosts: map[string]*host{}, events: make(chan event, 2*maxWorking), pool: make(pool), maxWorking: maxWorking,
	}, err
}

// loop starts pages until isOver, which it asks when none is in flight. At each tick it looks at every lane anew.
func (s *Scheduler) loop(ticks <-chan time.Time, isOver func() (bool, error)) error {
	defer s.pool.close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for stopping := s.shutdown.Stopping.Done(); ; {
		if !s.shutdown.IsStopping() {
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
		case e := <-s.events:
			s.take(e)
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

// waitsTooLong reports whether a lane must wait beyond retry.max_wait, other than for its host's usual delay.
func (s *Scheduler) waitsTooLong(l *lane) bool {
	return time.Until(l.wakeAt) > max(s.settings.Retry.MaxWait, s.settings.Delay.Max, min(l.host.gate.Gap(), polite.LongestSlowdown))
}

func (s *Scheduler) wakeDue() {
	for now := time.Now(); len(s.timers) > 0 && !s.timers[0].wakeAt.After(now); {
		s.fill(s.timers[0])
	}
}

// take updates the counts with a page's event, and starts whatever that makes room for.
func (s *Scheduler) take(e event) {
	f, l := e.flight, e.flight.lane
	if f.hasSteppedAside {
		l.waiting--
	} else {
		l.active--
		if l.id.Cached {
			s.cachedWorking--
		}
	}
	if e.result == nil {
		f.hasSteppedAside = true
		l.waiting++
	} else {
		s.settle(f, e.result)
	}
	for _, each := range l.host.lanes {
		if each != nil && (each == l || s.settings.MaxPagesPerHost > 0) {
			s.fill(each)
		}
	}
	// Only lanes for which there is room are looked at, so that an event costs nothing for each one that waits.
	for kind := range room(kindsOfRoom) {
		for left := len(s.stalled[kind]); left > 0 && s.has(kind); left-- {
			next := s.stalled[kind][0]
			s.stalled[kind], next.isStalled[kind] = s.stalled[kind][1:], false
			s.fill(next)
		}
	}
}

// settle accounts for a page that is no longer in flight.
func (s *Scheduler) settle(f *flight, done *result) {
	h, writer := f.lane.host, s.crawler.Tasks.Writer
	s.working--
	if err := s.ranking.Renew(s.crawler.Queue, writer); err != nil {
		s.shutdown.Stop(err)
	}
	h.hasAnswered = h.hasAnswered || done.hasAnswered
	if done.held != nil {
		f.lane.held = append(f.lane.held, done.held)
	} else if f.isPage {
		s.budget.unsettled--
		h.unsettled--
	}
	if done.countsAsPage {
		s.budget.pages++
		h.pages++
		if s.settings.MaxPagesPerHost > 0 { // if this commit fails, so does the next, which is waited for
			writer.Commit(&store.Commit{Meta: []store.RunMeta{{Kind: hostPagesMeta, Name: f.lane.id.Host, Value: strconv.Itoa(h.pages)}}})
		}
	}
	// Cached lanes go first: under a page limit they have the first call on it.
	for _, isCached := range []bool{true, false} {
		for _, id := range done.lanesAdded {
			if id.Cached == isCached {
				s.fill(s.lane(id))
			}
		}
	}
}
