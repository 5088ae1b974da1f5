package runtime

import (
	"sync"
	"time"

	"scrape/runtime/store"
)

// busyAfter is how long a handler may hold up its lane and its processor before it steps aside.
const busyAfter = 250 * time.Millisecond

// worker takes one frontier entry to its commit, on a goroutine of its own.
type worker struct {
	*scheduler
	lane          *lane
	entry         *store.Entry
	job           *job
	knownToAnswer bool

	// Cached pages are handled side by side, but commit in turn, so that their items keep one order.
	previousTurn, turn chan struct{}

	mu           sync.Mutex
	hasProcessor bool
	aside        bool
	busy         *time.Timer

	// inheritance is the job's choices, and step its own request as its handler's history has it.
	inheritance choices
	step        *step
	// reached holds the pages that it has locked. linksOnly says that its page has been handled at a greater depth, and
	// hasLinks that the page's links are queued.
	reached             []reached
	linksOnly, hasLinks bool

	// The outcome, which the scheduler reads once the worker is done.
	held         *heldPage
	lanesAdded   []store.Lane
	countsAsPage bool
	answered     bool

	// links are those of the task that is committed.
	links []uint64
	// hasFailed is set once the page has failed for good.
	hasFailed bool
	// trace goes to a sample's observer with the commit.
	trace *Trace

	// countedAsWaiting belongs to the scheduler.
	countedAsWaiting bool
}

func (w *worker) work(verdict error) {
	goesOn, err := w.prepareJob()
	switch {
	case err != nil:
		w.stop(err)
	case !goesOn:
		w.commit(&store.Commit{})
	case verdict != nil:
		w.fail(verdict, store.Counts{})
	case w.job.Request == nil:
		w.runStart()
	default:
		w.fetchAndHandle()
	}
	for _, r := range w.reached {
		w.reaching.unlock(r.page)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.aside = true
	if w.busy != nil {
		w.busy.Stop()
	}
	w.freeProcessor()
	w.endTurn()
	w.events <- event{worker: w}
}

func (w *worker) prepareJob() (goesOn bool, err error) {
	if w.inheritance, err = w.choicesOf(w.job); err != nil || w.job.Request == nil || !w.byDepth {
		return true, err
	}
	return w.reach(w.job.id())
}

// takeProcessor waits for a free processor, which keeps the parsed pages in memory few.
func (w *worker) takeProcessor() {
	if w.busy != nil {
		return
	}
	w.computing <- struct{}{}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hasProcessor, w.busy = true, time.AfterFunc(busyAfter, w.stepAside)
}

// freeProcessor and endTurn are called under the lock.
func (w *worker) freeProcessor() {
	if w.hasProcessor {
		w.hasProcessor = false
		<-w.computing
	}
}

func (w *worker) endTurn() {
	if w.turn != nil {
		close(w.turn)
		w.turn = nil
	}
}

// stepAside lets the lane go on without this page, which is about to wait or has taken long.
func (w *worker) stepAside() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.freeProcessor()
	if !w.aside {
		w.aside = true
		w.endTurn()
		w.events <- event{worker: w, steppedAside: true}
	}
}

// awaitTurn waits until the lane's earlier pages have submitted their commits or stepped aside.
func (w *worker) awaitTurn() {
	w.mu.Lock()
	w.freeProcessor()
	w.mu.Unlock()
	if w.previousTurn != nil {
		<-w.previousTurn
	}
}

// commit ends the worker's entry with the effects in c.
func (w *worker) commit(c *store.Commit) {
	if c.Done = w.entry; c.Requeue == nil {
		w.noteDepth(c, w.hasLinks)
	}
	if w.answered && !w.knownToAnswer {
		c.Meta = append(c.Meta, store.RunMeta{Kind: answeredFacts, Name: w.lane.Host})
	}
	w.awaitTurn()
	w.learn(c, w.links)
	w.observe(w.trace)
	pending := w.submit(c)
	w.mu.Lock()
	w.endTurn()
	w.mu.Unlock()
	receipt := <-pending
	if receipt.Err != nil {
		w.stop(receipt.Err)
		return
	}
	w.lanesAdded, w.countsAsPage = append(w.lanesAdded, receipt.Lanes...), c.Counts.Pages > 0
	if len(c.Items) > 0 {
		w.stream.notify()
	}
}

// requeue puts the job back, in the lane for the network or for cached pages.
func (w *worker) requeue(cached bool, notBefore time.Time, counts store.Counts) {
	entry := w.job.entry(cached, w.settings.Order)
	entry.NotBefore = notBefore
	w.commit(&store.Commit{Requeue: &entry, Counts: counts})
}
