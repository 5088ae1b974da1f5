package runtime

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Hand is one process's part in a run that is spread. It works on one host for each lease that it is given, with
// the scheduler that a single machine uses for all.
type Hand struct {
	*process
	mu sync.Mutex
	// known is what the run's facts say of each host.
	known    map[string]host
	reported int64
}

func newHand(e *engine) *Hand { return &Hand{process: e.process, known: map[string]host{}} }

// Join makes a worker's Hand; the site must be shared, and the options those of the order. Leave must follow.
func Join(script Script, opts *Options, run store.Run, order *Order) (*Hand, error) {
	e := newEngine(script, opts)
	e.run, e.identity, e.isWorker = run, order.Identity, true
	return newHand(e), e.prepare(order.Opened)
}

// Leave frees what Join has made.
func (h *Hand) Leave() error {
	h.browser.Close()
	return h.fetcher.Close()
}

// Slice is a turn at one host's pages.
type Slice struct {
	Lease store.Lease
	// Length is when to start no more pages, unless a handler is waiting: its host must not stand still for it.
	Length time.Duration
	// Linger returns the longest wait for the host that is worth keeping it for.
	Linger func() time.Duration
}

// Work works on a slice, and returns the cause if that was stopped.
func (h *Hand) Work(ctx context.Context, slice Slice) (end store.LeaseEnd, err error) {
	e, name := &engine{process: h.process, run: slice.Lease, lease: slice.Lease}, slice.Lease.Host()
	defer e.stopWith(ctx)()
	s := e.newScheduler(cachedWindow + 3*max(minWaiting, e.settings.Concurrency))
	own := s.host(name)
	if err := cmp.Or(h.catchUp(slice.Lease, own), own.gate.Refresh(), s.loadGuide(name)); err != nil {
		return end, err
	}
	e.rereadDomain(fetch.CookieDomain(name))
	s.until = time.Now().Add(slice.Length)
	s.fillBoth(name)
	ticks := time.NewTicker(time.Second) // other workers add pages, and close breakers
	defer ticks.Stop()
	err = s.loop(ticks.C, func() (bool, error) {
		if end = (store.LeaseEnd{}); len(s.timers) > 0 {
			end.Wait, end.IsTooLong = time.Until(s.timers[0].wakeAt), s.waitsTooLong(s.timers[0])
		}
		isIdle := len(s.timers) == 0 || end.IsTooLong || end.Wait > slice.Linger()
		return e.stopping.Err() != nil || (isIdle && !s.isUndecided()), context.Cause(e.stopping)
	})
	limit := e.settings.MaxPagesPerHost
	end.IsFull, end.Requests = limit > 0 && own.pages >= limit && name != "", h.takeRequests()
	return end, cmp.Or(err, s.returnBenched(), s.saveGuide())
}

// catchUp learns what other processes have recorded, and fills in what that says of the lease's host.
func (h *Hand) catchUp(lease store.Lease, own *host) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	err := lease.News(func(fact store.RunMeta) {
		known := h.known[fact.Name]
		switch fact.Kind {
		case scopeFacts:
			h.scope.add(fact.Name)
			return
		case ownFacts:
			h.own.add(fact.Name)
			return
		case publicFacts:
			h.own.hasReadPublic.Store(true)
			return
		case answeredFacts:
			known.answered = true
		case hostPageFacts:
			known.pages, _ = strconv.Atoi(fact.Value)
		default:
			return
		}
		h.known[fact.Name] = known
	})
	own.answered, own.pages = h.known[lease.Host()].answered, h.known[lease.Host()].pages
	return err
}

func (h *Hand) takeRequests() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := h.reported
	h.reported = h.fetcher.Requests()
	return h.reported - before
}

func (s *scheduler) anyLane(test func(*lane) bool) bool {
	for _, h := range s.hosts {
		if slices.ContainsFunc(h.lanes[:], func(l *lane) bool { return l != nil && test(l) }) {
			return true
		}
	}
	return false
}

// isUndecided reports whether a page is held whose fate only this scheduler can tell.
func (s *scheduler) isUndecided() bool {
	return s.anyLane(func(l *lane) bool {
		return slices.ContainsFunc(l.held, func(page *heldPage) bool { return !page.benched })
	})
}

// isClosing reports whether a slice is to start no more pages.
func (s *scheduler) isClosing() bool {
	return !s.until.IsZero() && time.Now().After(s.until) && !s.isUndecided() && !s.anyLane(func(l *lane) bool { return l.waiting > 0 })
}

// returnBenched puts a slice's benched pages at the back of their lane, so that the next probe is another page.
func (s *scheduler) returnBenched() (err error) {
	s.anyLane(func(l *lane) bool {
		for _, page := range l.held {
			if page.benched && err == nil {
				err = (<-s.submit(&store.Commit{Done: page.entry, Requeue: new(page.job.entry(false, s.settings.Order))})).Err
			}
		}
		return false
	})
	return err
}
