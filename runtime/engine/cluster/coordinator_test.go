package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"scrape/runtime/engine"
	"scrape/runtime/engine/task"
	"scrape/runtime/store"
	. "scrape/runtime/testenv"
)

// lockingLease has only a lock, which another process may hold.
type lockingLease struct {
	store.Lease
	held chan struct{}
}

func (l lockingLease) Lock(done <-chan struct{}, _ string) (int, func(int), error) {
	select {
	case l.held <- struct{}{}:
		return 0, func(int) { <-l.held }, nil
	case <-done:
		return 0, nil, errors.New("the wait has ended")
	}
}

func TestStateIsLockedAcrossProcesses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease, begun := lockingLease{held: make(chan struct{}, 1)}, time.Now()
		process := func() coordinator { return coordinator{newParticipant(&engine.Parts{Local: task.NewLocal()}), lease} }
		first, second := process(), process()
		unlock, err := first.LockState(t.Context())
		Must(t, err)
		time.AfterFunc(time.Minute, unlock)

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = second.LockState(impatient)
		Equal(t, "why a wait has ended", err, context.DeadlineExceeded)
		_, err = second.LockState(t.Context()) // the wait that was given up has left the process's own lock free
		Must(t, err)
		Equal(t, "when the second has it", time.Since(begun), time.Minute)
	})
}

// The request is part of the database's schema.
func TestRunRequestOfFormat1(t *testing.T) {
	var request RunRequest
	Must(t, json.Unmarshal([]byte(`{"site":"shop","script":{"main":"shop.lua","sources":{"shop.lua":"ZW1pdCB7fQ=="},"overrides":["delay=0"]},
"args":{"city":"Oslo"},"offline":false,"refresh":true,"retry_failed":true,"limit":3}`), &request))
	var opts engine.Options
	request.apply(&opts)
	Equal(t, "the script", fmt.Sprint(request.Site, " ", string(request.Script.Sources[request.Script.Main]), request.Script.Overrides), "shop emit {}[delay=0]")
	Equal(t, "the options", fmt.Sprint(opts.Args, opts.Offline, opts.Refresh, opts.RetryFailed, opts.Limit), "map[city:Oslo] false true true 3")
}
