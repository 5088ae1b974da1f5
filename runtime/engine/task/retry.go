package task

import (
	"slices"
	"time"

	"scrape/runtime/fetch"
)

// attemptMark is where the task's effects stood when an attempt began. The number is 0 for a Tab's.
type attemptMark struct{ number, items, visits, events, changes, tabs int }

// BeginAttempt opens an attempt of a retry loop, counted from 1. Attempts nest.
func (t *Task) BeginAttempt(number int) {
	if number == 1 {
		t.beginStep()
	}
	_ = t.settle() // a fault has ended the task
	t.openAttempt(number)
}

func (t *Task) openAttempt(number int) {
	t.attempts = append(t.attempts, attemptMark{number, len(t.pending.Items), len(t.pending.Visits), len(t.pending.Events), len(t.state.log), len(t.tabs.begun)})
	t.history.BeginAttempt()
}

// EndAttempt closes the innermost attempt, and undoes its items, visits and changes to state if it failed.
func (t *Task) EndAttempt(succeeded bool) {
	mark := t.attempts[len(t.attempts)-1]
	t.attempts = t.attempts[:len(t.attempts)-1]
	t.history.EndAttempt(succeeded)
	if succeeded {
		t.beginStep()
	} else {
		if undone := t.pending.Visits[mark.visits:]; len(undone) > 0 {
			t.batch.Forget(undone)
		}
		t.pending.Items, t.pending.Visits, t.pending.Events = t.pending.Items[:mark.items], t.pending.Visits[:mark.visits], t.pending.Events[:mark.events]
		t.state.undoAfter(mark.changes)
		t.tabs.undoAfter(mark.tabs)
	}
	t.journal.Flush(t)
}

// AwaitRetry logs and counts a loop's failed attempt, and waits for the next.
func (t *Task) AwaitRetry(failure error, attempt, attempts int, wait time.Duration) error {
	t.pending.Counts.Retries++
	return t.interruptIf(t.source.Pause(Pause{
		Length: wait, Reason: "retry after " + CauseOf(failure), Retry: &fetch.FailedAttempt{Err: failure, Number: attempt, Of: attempts},
	}))
}

// MayUndo reports whether an attempt is open, whose effects may yet be undone.
func (t *Task) MayUndo() bool { return len(t.attempts) > 0 }

func (t *Task) inLoop() bool {
	return slices.ContainsFunc(t.attempts, func(mark attemptMark) bool { return mark.number > 0 })
}

// isRetrying reports whether any open loop is past its first attempt.
func (t *Task) isRetrying() bool {
	return slices.ContainsFunc(t.attempts, func(mark attemptMark) bool { return mark.number > 1 })
}

func (t *Task) beginStep() {
	if !t.inLoop() {
		t.journal.BeginStep()
	}
}
