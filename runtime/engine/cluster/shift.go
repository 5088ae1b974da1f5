package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"scrape/runtime"
	"scrape/runtime/store"
	"scrape/runtime/store/postgres"
	"scrape/runtime/web/secret"
)

// shift is this process's work on one order.
type shift struct {
	order postgres.RequestID
	run   *postgres.Run
	hand  *runtime.Hand
	ctx   context.Context
	// slices counts those under way.
	slices atomic.Int64
}

// work takes jobs from the run's queue until the shift's context ends, and then waits for its slices to stop.
func (c *Cluster) work(s *shift) error {
	c.mu.Lock()
	c.shifts[s.order.Run] = s
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.shifts, s.order.Run)
	}()
	queue := queueOf(s.order.Run)
	if err := c.db.Do(func(context.Context) error {
		return c.river.Queues().Add(queue, river.QueueConfig{MaxWorkers: cap(c.slots)})
	}); err != nil {
		return err
	}
	<-s.ctx.Done()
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

// Work works on one slice. Snoozes count as no attempts, so a later attempt is a rescued one.
func (w *laneWorker) Work(_ context.Context, job *river.Job[laneJob]) error {
	c := w.cluster
	defer c.db.Renewing(job.ID)()
	if job.Attempt > 1 {
		return c.db.Reissue(job.Args.Ticket)
	}
	c.mu.Lock()
	s := c.shifts[job.Args.Run]
	c.mu.Unlock()
	if s == nil || s.ctx.Err() != nil {
		return river.JobSnooze(0)
	}
	lease, err := s.run.Lease(job.Args.Ticket)
	if lease == nil {
		return err
	}
	end := c.workSlice(s, lease, time.Since(job.CreatedAt))
	wait, goesOn, err := lease.End(end)
	if goesOn {
		return river.JobSnooze(wait)
	}
	return err
}

// Slices vary in length, so that hosts come free at different times and spread over the workers; a new host's are
// short, so that they do so soon.
const shortestSlice, usualSlice = time.Second, 5 * time.Second

func (c *Cluster) workSlice(s *shift, lease *postgres.Lease, age time.Duration) store.LeaseEnd {
	s.slices.Add(1)
	defer s.slices.Add(-1)
	ctx, stop := context.WithCancelCause(s.ctx)
	defer stop(nil)
	defer context.AfterFunc(lease.Context(), func() { stop(store.ErrFenced) })()
	length := min(max(age, shortestSlice), usualSlice)
	end, err := s.hand.Work(ctx, runtime.Slice{Lease: lease, Length: length/2 + rand.N(length), Linger: func() time.Duration {
		if s.slices.Load() >= int64(cap(c.slots)) { // another host may be ready
			return 250 * time.Millisecond
		}
		return usualSlice
	}})
	if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrFenced) {
		c.halt(s.order, err)
		end.Wait = time.Second
	}
	return end
}

// halt stops a run everywhere for a fault that no page is to blame for, such as a failed login.
func (c *Cluster) halt(order postgres.RequestID, cause error) {
	machine, _ := os.Hostname() // it only helps to find the log
	if err := c.db.Withdraw(order, secret.Mask(cause.Error())+" (on "+machine+")"); err != nil {
		c.log.Error(cause.Error())
	}
}
