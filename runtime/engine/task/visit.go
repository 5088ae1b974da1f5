package task

import "scrape/runtime/engine/frontier"

// Visit queues a page under the task's present choices, unless the run has seen it.
func (t *Task) Visit(v frontier.Visit) {
	t.report.HasQueued = true
	t.trace.addLink(v)
	if t.batch == nil || t.settle() != nil {
		return
	}
	t.vouchFor(v.Request)
	_ = t.interruptIf(t.batch.Add(v, t.history.PassOn(v.URL.Host, &t.pending), &t.pending)) // the task's context tells
}

// PassOnLateChoices gives the task's visits the choices that it made only after the last of them, since they are
// fetched later still. It is for when the script's function has returned; a fault interrupts the task.
func (t *Task) PassOnLateChoices() {
	if len(t.pending.Visits) > 0 && t.settle() == nil && t.history.HasMoreToPassOn() {
		t.batch.Inherit(t.pending.Visits, func(host string) frontier.Choices { return t.history.PassOn(host, &t.pending) })
	}
}
