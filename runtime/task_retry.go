package runtime

import (
	"slices"
	"time"
)

// attemptMark is where the task's effects stood when an attempt of a for-catch loop began.
type attemptMark struct {
	number                        int
	items, visits, changes, steps int
}

// BeginAttempt opens an attempt of a for-catch loop, counted from 1. Attempts nest.
func (t *Task) BeginAttempt(number int) {
	if number == 1 {
		t.beginStep()
	}
	_ = t.settle() // a fault has ended the task
	t.attempts = append(t.attempts, attemptMark{number, len(t.pending.Items), len(t.pending.Visits), len(t.changes), len(t.talk.undo)})
}

// EndAttempt closes the innermost attempt, and undoes its items, visits and changes to state if it failed.
func (t *Task) EndAttempt(succeeded bool) {
	mark := t.attempts[len(t.attempts)-1]
	t.attempts = t.attempts[:len(t.attempts)-1]
	if succeeded {
		t.beginStep()
	} else {
		for _, visit := range t.pending.Visits[mark.visits:] {
			delete(t.firstVisits, visit.ID)
		}
		t.pending.Items, t.pending.Visits = t.pending.Items[:mark.items], t.pending.Visits[:mark.visits]
		t.undoState(mark.changes)
		// The next attempt's responses replace this one's in the cache.
		for _, undo := range slices.Backward(t.talk.undo[mark.steps:]) {
			undo()
		}
		t.talk.undo, t.talk.unsettled = t.talk.undo[:mark.steps], nil
	}
	if len(t.attempts) == 0 {
		t.talk.undo = nil
	}
	t.commitIfPlain()
}

// AwaitRetry logs and counts a loop's failed attempt, and waits for the next.
func (t *Task) AwaitRetry(failure error, attempt, attempts int, wait time.Duration) error {
	t.pending.Counts.Retries++
	if t.skipsWaits() {
		wait = 0
	}
	if t.plain == nil || !t.plain.hasPaused() {
		t.engine.logRetry(failure, attempt, attempts, wait)
	}
	return t.pause(wait, "retry after "+causeOf(failure))
}

// isRetrying reports whether any open loop is past its first attempt.
func (t *Task) isRetrying() bool {
	return slices.ContainsFunc(t.attempts, func(mark attemptMark) bool { return mark.number > 1 })
}
