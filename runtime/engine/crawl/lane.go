package crawl

import (
	"container/heap"
	"time"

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
	id   store.Lane
	host *host
	// active pages are being fetched or handled. Waiting ones have stepped aside, and no longer hold up the next.
	active, waiting int
	// lastTurn closes when the page started last has submitted its commit or stepped aside.
	lastTurn chan struct{}
	held     []*heldPage

	wakeAt time.Time
	// heapIndex is -1 while the lane has no time to wake at.
	heapIndex int
	// isStalled says that the lane waits for a page of any other lane to make each kind of room.
	isStalled [kindsOfRoom]bool
	// isDrained says that the lane had no entry, due or not, when it was last asked.
	isDrained bool
}

// host is what a host's two lanes share.
type host struct {
	HostRecord
	gate *polite.Gate
	// unsettled counts its pages that are in flight or held.
	unsettled int
	// lanes are the one for the network and the one for cached pages. Either may be nil.
	lanes [2]*lane
}

// room is something that all lanes share.
type room int

const (
	// The page limit has room for a cached page, or for one that needs the network. Cached pages have the first call on it,
	// so that a second run takes the pages that the first did.
	roomForCached room = iota
	roomForNetwork
	// The process can take another page in flight.
	roomInFlight
	kindsOfRoom = iota
)

func (s *Scheduler) has(kind room) bool {
	if kind == roomInFlight {
		return s.working < s.maxWorking
	}
	return !s.budget.isTaken() && (kind == roomForCached || s.cachedWorking == 0)
}

// hasOrStalls reports whether there is room, and otherwise has the lane looked at again once there is.
func (s *Scheduler) hasOrStalls(l *lane, kind room) bool {
	if s.has(kind) {
		return true
	} else if !l.isStalled[kind] {
		l.isStalled[kind], s.stalled[kind] = true, append(s.stalled[kind], l)
	}
	return false
}

// budget keeps a run within its page limit.
type budget struct {
	// pages are done, and unsettled ones are in flight or held. limit is 0 for none.
	pages, unsettled, limit int
}

func (b budget) isSpent() bool { return b.limit > 0 && b.pages >= b.limit }

// isTaken reports whether the unsettled pages may spend all that is left.
func (b budget) isTaken() bool { return b.limit > 0 && b.pages+b.unsettled >= b.limit }

func (s *Scheduler) host(name string) *host {
	h := s.hosts[name]
	if h == nil {
		h = &host{gate: s.crawler.Tasks.Fetcher.Gates.For(name)}
		s.hosts[name] = h
	}
	return h
}

func (s *Scheduler) lane(id store.Lane) *lane {
	h := s.host(id.Host)
	slot := &h.lanes[0]
	if id.Cached {
		slot = &h.lanes[1]
	}
	if *slot == nil {
		*slot = &lane{id: id, host: h, heapIndex: -1}
	}
	return *slot
}

// allLanes yields those that exist, in no order.
func (s *Scheduler) allLanes(yield func(*lane) bool) {
	for _, h := range s.hosts {
		for _, l := range h.lanes {
			if l != nil && !yield(l) {
				return
			}
		}
	}
}

// laneHeap orders lanes by the time at which they are next ready.
type laneHeap []*lane

// set gives a lane its time to wake at, or with the zero time, none.
func (h *laneHeap) set(l *lane, wakeAt time.Time) {
	l.wakeAt = wakeAt
	switch queued := l.heapIndex >= 0; {
	case queued && wakeAt.IsZero():
		heap.Remove(h, l.heapIndex)
	case queued:
		heap.Fix(h, l.heapIndex)
	case !wakeAt.IsZero():
		heap.Push(h, l)
	}
}

func (h *laneHeap) Len() int { return len(*h) }

func (h *laneHeap) Less(i, j int) bool { return (*h)[i].wakeAt.Before((*h)[j].wakeAt) }

func (h *laneHeap) Swap(i, j int) {
	lanes := *h
	lanes[i], lanes[j] = lanes[j], lanes[i]
	lanes[i].heapIndex, lanes[j].heapIndex = i, j
}

func (h *laneHeap) Push(x any) {
	l := x.(*lane)
	l.heapIndex, *h = len(*h), append(*h, l)
}

func (h *laneHeap) Pop() any {
	l := (*h)[len(*h)-1]
	l.heapIndex, *h = -1, (*h)[:len(*h)-1]
	return l
}
