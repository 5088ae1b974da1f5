package crawl

import (
	"container/heap"
	"time"
)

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
