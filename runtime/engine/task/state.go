package task

import (
	"bytes"
	"slices"
)

// stateChanges are a task's own changes to state, which it sees before they are committed.
type stateChanges struct {
	// values holds nil for a deletion.
	values map[string][]byte
	// log lists the changes that have not been taken for a commit, each with what undoes it.
	log []stateChange
	// unlock is set once the task holds the state's lock.
	unlock func()
}

type stateChange struct {
	key      string
	previous []byte
	// wasSet says whether the task had changed the key before.
	wasSet bool
}

func (s *stateChanges) set(key string, value []byte) {
	if s.values == nil {
		s.values = map[string][]byte{}
	}
	previous, wasSet := s.values[key]
	s.values[key], s.log = value, append(s.log, stateChange{key, previous, wasSet})
}

// take returns the logged changes for a commit, or nil, and empties the log.
func (s *stateChanges) take() (changed map[string][]byte) {
	if len(s.log) > 0 {
		changed = map[string][]byte{}
	}
	for _, change := range s.log {
		changed[change.key] = s.values[change.key]
	}
	s.log = nil
	return changed
}

// undoAfter takes back the logged changes after the first count.
func (s *stateChanges) undoAfter(count int) {
	for _, change := range slices.Backward(s.log[count:]) {
		if change.wasSet {
			s.values[change.key] = change.previous
		} else {
			delete(s.values, change.key)
		}
	}
	s.log = s.log[:count]
}

// LockState makes the task the only one that uses state, until its commit is written. Handlers that use state
// thus act as if they ran one at a time, and none has to be run again. It must come before State and SetState.
func (t *Task) LockState() (err error) {
	if t.HoldsState() {
		return nil
	}
	t.turn.Await()
	t.state.unlock, err = t.factory.Coordinator.LockState(t.ctx)
	return t.interruptIf(err)
}

// HoldsState reports whether LockState has succeeded.
func (t *Task) HoldsState() bool { return t.state.unlock != nil }

// State returns the value of a key, or nil.
func (t *Task) State(key string) ([]byte, error) {
	if value, isChanged := t.state.values[key]; isChanged {
		return value, nil
	}
	value, err := t.source.State(key)
	t.hasRead = t.hasRead || bytes.Contains(value, []byte("://")) // an earlier run's page may have named it
	return value, t.interruptIf(err)
}

// SetState sets a key to a value that is not empty, or with nil deletes it.
func (t *Task) SetState(key string, value []byte) {
	t.state.set(key, value)
	t.journal.Flush(t)
}
