package cluster

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"scrape/cache/codec"
	"scrape/runtime/engine"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// coordinator is the task.Coordinator of one lease. It adds the database's locks and breakers to the process's own.
type coordinator struct {
	participant *Participant
	lease       store.Lease
}

func (c coordinator) lock(ctx context.Context, name string) (count int, unlock func(count int), err error) {
	if count, unlock, err = c.lease.Lock(ctx.Done(), name); err != nil {
		return 0, nil, cmp.Or(context.Cause(ctx), err)
	}
	return count, unlock, nil
}

func (c coordinator) LockState(ctx context.Context) (func(), error) {
	unlockHere, err := c.participant.parts.Local.LockState(ctx)
	if err != nil {
		return nil, err
	}
	_, unlockEverywhere, err := c.lock(ctx, store.StateLock)
	if err != nil {
		unlockHere()
		return nil, err
	}
	return func() {
		unlockEverywhere(0)
		unlockHere()
	}, nil
}

func (c coordinator) LockLogin(ctx context.Context) (int, func(int), error) {
	return c.lock(ctx, "login")
}

// Breaker keeps an offline run's to each process, whose clock for them is its own.
func (c coordinator) Breaker(name string) polite.Circuit {
	parts := c.participant.parts
	if parts.Plan.Waits == engine.NeverWait {
		return parts.Local.Breaker(name)
	}
	shared, _ := c.participant.breakers.LoadOrStore(name, parts.Options.Gates.SharedCircuit(fmt.Sprintf("breaker %d %s", parts.Fetcher.Run, codec.Hash([]byte(name)))))
	return shared.(polite.Circuit)
}

func (c coordinator) AdvanceClock(by time.Duration) { c.participant.parts.Local.AdvanceClock(by) }
