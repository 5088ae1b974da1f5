package runtime

import (
	"bytes"
	"context"
)

// stateChange is what undoes one change to state.
type stateChange struct {
	key      string
	previous []byte
	// wasSet says whether the task had changed the key before.
	wasSet bool
}

// LockState makes the task the only one that uses state, until its commit is written. Handlers that use state
// thus act as if they ran one at a time, and none has to be run again. It must come before State and SetState.
func (t *Task) LockState() error {
	if t.holdsLock {
		return nil
	}
	if t.worker != nil {
		t.worker.awaitTurn()
	}
	select {
	case t.engine.stateLock <- struct{}{}:
		t.holdsLock = true
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	}
	var err error
	if _, t.unlockCluster, err = t.engine.lockCluster(t.ctx, "state"); err != nil {
		return t.interrupt(err)
	}
	return nil
}

// HoldsState reports whether LockState has returned.
func (t *Task) HoldsState() bool { return t.holdsLock }

// State returns the value of a key, or nil.
func (t *Task) State(key string) ([]byte, error) {
	if value, changed := t.state[key]; changed {
		return value, nil
	}
	if t.recorded != nil {
		return t.recorded.State[key], nil
	}
	value, err := t.engine.run.State(key)
	if err != nil {
		return nil, t.interrupt(err)
	}
	t.hasRead = t.hasRead || bytes.Contains(value, []byte("://")) // an earlier run's page may have named it
	if t.trace != nil && value != nil {
		t.trace.State[key] = value
	}
	return value, nil
}

// SetState sets a key to a value that is not empty, or with nil deletes it.
func (t *Task) SetState(key string, value []byte) {
	if t.state == nil {
		t.state = map[string][]byte{}
	}
	previous, wasSet := t.state[key]
	t.state[key], t.changes = value, append(t.changes, stateChange{key, previous, wasSet})
	t.commitIfPlain()
}

// undoState takes back the changes after the first count.
func (t *Task) undoState(count int) {
	for len(t.changes) > count {
		change := t.changes[len(t.changes)-1]
		if t.changes = t.changes[:len(t.changes)-1]; change.wasSet {
			t.state[change.key] = change.previous
		} else {
			delete(t.state, change.key)
		}
	}
}
