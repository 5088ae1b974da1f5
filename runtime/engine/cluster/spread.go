package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"scrape/runtime/engine"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/store"
	"scrape/runtime/store/postgres"
)

// Spread implements engine.Cluster. This process works on no run but its own.
func (c *Cluster) Spread(ctx context.Context, held store.Run, parts *engine.Parts, onProgress func()) (requests int64, err error) {
	run := held.(*postgres.Run) // Open has made it
	body, err := requestFor(parts)
	if err != nil {
		return 0, err
	}
	if err := c.start(); err != nil {
		return 0, err
	}
	request, err := run.Request(body, parts.Plan.PageLimit)
	if err != nil {
		return 0, err
	}
	watching, stop := context.WithCancelCause(ctx)
	worked := make(chan error, 1)
	go func() {
		err := c.work(&assignment{request: request, run: run, participant: newParticipant(parts), ctx: watching})
		stop(err)
		worked <- err
	}()
	stopped := c.watch(watching, request, parts.Plan.Settings.Retry.MaxWait, onProgress)
	stop(stopped)
	withdrawErr := c.db.Withdraw(request, "")
	workErr := <-worked
	stopped = cmp.Or(stopped, withdrawErr, workErr)

	// The other workers notice within a moment, and then have their own grace; the summary is to count what they did.
	for deadline := time.Now().Add(3 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if standing, err := c.db.Standing(request, 0); !standing.IsBusy || err != nil || time.Now().After(deadline) {
			return standing.Requests, stopped
		}
	}
}

// watch returns nil once the run has no more to do. maxWait is how long all its hosts may be waiting.
func (c *Cluster) watch(ctx context.Context, request postgres.RequestID, maxWait time.Duration, onProgress func()) error {
	for {
		if err := retry.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
		standing, err := c.db.Standing(request, maxWait)
		onProgress()
		switch {
		case errors.Is(err, postgres.ErrGivenUp):
			return cmp.Or(context.Cause(ctx), err)
		case err != nil:
			return err
		case !standing.IsOwn:
			return store.ErrFenced
		case standing.IsDone:
			return nil
		case standing.Halt != nil:
			return &task.Stop{Reason: string(standing.Halt)}
		case standing.IsStuck:
			return &task.Stop{Reason: "every host's pages must wait beyond retry.max_wait"}
		}
	}
}
