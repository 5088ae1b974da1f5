package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"scrape/runtime/engine/crawl"
	"scrape/runtime/store"
	"scrape/runtime/store/postgres"
	"scrape/runtime/web/secret"
)

// assignment is this process's work on one request.
type assignment struct {
	request     postgres.RequestID
	run         *postgres.Run
	participant *Participant
	ctx         context.Context
	// turns counts those under way.
	turns atomic.Int64
}

// work takes jobs from the run's queue until the assignment's context ends, and then waits for its turns to stop.
func (c *Cluster) work(a *assignment) error {
	c.mu.Lock()
	c.assignments[a.request.Run] = a
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.assignments, a.request.Run)
	}()
	queue := queueOf(a.request.Run)
	if err := c.db.Do(func(context.Context) error {
		return c.river.Queues().Add(queue, river.QueueConfig{MaxWorkers: cap(c.slots)})
	}); err != nil {
		return err
	}
	<-a.ctx.Done()
	return c.db.Do(func(ctx context.Context) error { return c.river.Queues().Remove(ctx, queue) })
}

type laneJob struct{ postgres.Ticket }

func (laneJob) Kind() string { return "lane" }

type laneWorker struct {
	river.WorkerDefaults[laneJob]
	cluster *Cluster
}

// NextRetry has a rescued job handed on at once.
func (*laneWorker) NextRetry(*river.Job[laneJob]) time.Time { return time.Now() }

// Work works on one turn. Snoozes count as no attempts, so a later attempt is a rescued one.
func (w *laneWorker) Work(_ context.Context, job *river.Job[laneJob]) error {
	c := w.cluster
	defer c.db.Renewing(job.ID)()
	if job.Attempt > 1 {
		return c.db.Reissue(job.Args.Ticket)
	}
	c.mu.Lock()
	a := c.assignments[job.Args.Run]
	c.mu.Unlock()
	if a == nil || a.ctx.Err() != nil {
		return river.JobSnooze(0)
	}
	lease, err := a.run.Lease(job.Args.Ticket)
	if lease == nil {
		return err
	}
	end := c.takeTurn(a, lease, time.Since(job.CreatedAt))
	wait, goesOn, err := lease.End(end)
	if goesOn {
		return river.JobSnooze(wait)
	}
	return err
}

// Turns vary in length, so that hosts come free at different times and spread over the workers; a new host's are
// short, so that they do so soon.
const shortestTurn, usualTurn = time.Second, 5 * time.Second

func (c *Cluster) takeTurn(a *assignment, lease *postgres.Lease, age time.Duration) store.LeaseEnd {
	a.turns.Add(1)
	defer a.turns.Add(-1)
	ctx, stop := context.WithCancelCause(a.ctx)
	defer stop(nil)
	defer context.AfterFunc(lease.Context(), func() { stop(store.ErrFenced) })()
	length := min(max(age, shortestTurn), usualTurn)
	end, err := a.participant.work(ctx, lease, crawl.HostTurn{Length: length/2 + rand.N(length), Linger: func() time.Duration {
		if a.turns.Load() >= int64(cap(c.slots)) { // another host may be ready
			return 250 * time.Millisecond
		}
		return usualTurn
	}})
	if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrFenced) {
		c.halt(a.request, err)
		end.Wait = time.Second
	}
	return end
}

// halt stops a run everywhere for a fault that no page is to blame for, such as a failed login.
func (c *Cluster) halt(request postgres.RequestID, cause error) {
	machine, _ := os.Hostname() // it only helps to find the log
	if err := c.db.Withdraw(request, secret.Mask(cause.Error())+" (on "+machine+")"); err != nil {
		c.log.Error(cause.Error())
	}
}
