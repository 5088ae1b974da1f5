package crawl

import (
	"sync"
	"time"
)

// busyAfter is how long a handler may hold up its lane and its processor before it steps aside.
const busyAfter = 250 * time.Millisecond

// turn is a page's hold on a processor and on its place in the lane. Cached pages are handled side by side but commit
// in turn, so that their items keep one order. It implements task.Turn.
type turn struct {
	processors chan struct{}
	// report tells the scheduler that the page is done, or with nil that it has stepped aside.
	report func(*result)
	// previous closes when the page before has had its turn, and own when this one has. Both are nil in a network lane.
	previous, own chan struct{}

	// mu guards own and the rest against the timer.
	mu                    sync.Mutex
	hasProcessor, isAside bool
	busy                  *time.Timer
}

// takeProcessor waits for a free one, unless the page has had one before.
func (t *turn) takeProcessor() {
	if t.busy != nil {
		return
	}
	t.processors <- struct{}{}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hasProcessor, t.busy = true, time.AfterFunc(busyAfter, t.StepAside)
}

// release frees the processor, and with passesTurn lets the next page commit. It is called under the lock.
func (t *turn) release(passesTurn bool) {
	if t.hasProcessor {
		t.hasProcessor = false
		<-t.processors
	}
	if passesTurn && t.own != nil {
		close(t.own)
		t.own = nil
	}
}

// StepAside lets the lane go on without this page, which is about to wait or has taken long.
func (t *turn) StepAside() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release(true)
	if !t.isAside {
		t.isAside = true
		t.report(nil)
	}
}

// Await waits until the lane's earlier pages have submitted their commits or stepped aside.
func (t *turn) Await() {
	t.mu.Lock()
	t.release(false)
	t.mu.Unlock()
	if t.previous != nil {
		<-t.previous
	}
}

// pass is for when the page's commit has been submitted.
func (t *turn) pass() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release(true)
}

// end hands the page's result to the scheduler.
func (t *turn) end(done *result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.isAside = true
	if t.busy != nil {
		t.busy.Stop()
	}
	t.release(true)
	t.report(done)
}
