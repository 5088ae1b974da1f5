package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"scrape/runtime"
	"scrape/runtime/store"
	"scrape/runtime/store/postgres"
)

// Spread implements runtime.Remote. This process works on no run but its own.
func (c *Cluster) Spread(ctx context.Context, work runtime.Work) (requests int64, err error) {
	run := work.Run.(*postgres.Run) // Open has made it
	body, err := json.Marshal(work.Order)
	if err = cmp.Or(err, c.start()); err != nil {
		return 0, err
	}
	order, err := run.Request(body, work.PageLimit)
	if err != nil {
		return 0, err
	}
	watching, stop := context.WithCancelCause(ctx)
	worked := make(chan error, 1)
	go func() {
		err := c.work(&shift{order: order, run: run, hand: work.Hand, ctx: watching})
		stop(err)
		worked <- err
	}()
	stopped := c.watch(watching, order, work)
	stop(stopped)
	stopped = cmp.Or(stopped, c.db.Withdraw(order, ""), <-worked)

	// The other workers notice within a moment, and then have their own grace; the summary is to count what they did.
	for deadline := time.Now().Add(3 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if standing, err := c.db.Standing(order, 0); !standing.IsBusy || err != nil || time.Now().After(deadline) {
			return standing.Requests, stopped
		}
	}
}

// watch returns nil once the run has no more to do.
func (c *Cluster) watch(ctx context.Context, order postgres.RequestID, work runtime.Work) error {
	for {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		standing, err := c.db.Standing(order, work.MaxWait)
		switch work.OnProgress(); {
		case errors.Is(err, postgres.ErrGivenUp):
			return cmp.Or(context.Cause(ctx), err)
		case err != nil:
			return err
		case !standing.IsOwn:
			return store.ErrFenced
		case standing.IsDone:
			return nil
		case standing.Halt != nil:
			return &runtime.Stop{Reason: string(standing.Halt)}
		case standing.IsStuck:
			return &runtime.Stop{Reason: "every host's pages must wait beyond retry.max_wait"}
		}
	}
}
