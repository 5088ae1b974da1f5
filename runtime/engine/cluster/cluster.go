// Package cluster spreads runs over processes that share a PostgreSQL database.
//
// Each host with queued pages has one job in River, which works on that host for a turn of a few seconds and then
// snoozes. River hands the jobs out, rescues those of dead workers and elects the leader. It rescues by age alone,
// so a live process keeps renewing the attempts that it has in hand.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"scrape/cache"
	"scrape/runtime/engine"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/site"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/store/postgres"
)

// Cluster is one process's connection to the others. It implements site.Remote and engine.Cluster.
type Cluster struct {
	db    *postgres.DB
	log   *slog.Logger
	river *river.Client[pgx.Tx]
	// slots bounds the process's requests, and its capacity the hosts that it works on for each run.
	slots chan struct{}

	mu          sync.Mutex
	isStarted   bool
	assignments map[store.Namespace]*assignment
}

// Connect opens the database, and does no work yet. Close must follow.
func Connect(url string, connections int, log *slog.Logger) (*Cluster, error) {
	db, err := postgres.Connect(url, log)
	if err != nil {
		return nil, err
	}
	c := &Cluster{db: db, log: log, slots: make(chan struct{}, connections), assignments: map[store.Namespace]*assignment{}}
	workers := river.NewWorkers()
	river.AddWorker(workers, &laneWorker{cluster: c})
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[upkeepJob]) error { return db.Upkeep(laneJob{}.Kind()) }))
	c.river, err = river.NewClient(riverpgxv5.New(db.Pool), &river.Config{
		Schema: postgres.Schema, Workers: workers, Logger: slog.New(debugOnly{log.Handler()}),
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1, FetchPollInterval: 5 * time.Second}},
		// Turns ignore the timeout; River would never rescue a job that had none.
		JobTimeout: postgres.LeaseLife, RescueStuckJobsAfter: postgres.LeaseLife, JobStuckThreshold: 365 * 24 * time.Hour,
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Minute, DiscardedJobRetentionPeriod: time.Hour,
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(10*time.Second),
			func() (river.JobArgs, *river.InsertOpts) { return upkeepJob{}, &river.InsertOpts{MaxAttempts: 1} }, nil)},
	})
	if err != nil {
		db.Close()
		return nil, err
	}
	db.OnTickets = c.insertJobs
	return c, nil
}

type upkeepJob struct{}

func (upkeepJob) Kind() string { return "upkeep" }

// debugOnly demotes River's complaints, which repeat what this package says once, and drops the rest.
type debugOnly struct{ slog.Handler }

func (h debugOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, slog.LevelDebug)
}

func (h debugOnly) Handle(ctx context.Context, record slog.Record) error {
	record.Level = slog.LevelDebug
	return h.Handler.Handle(ctx, record)
}

func (h debugOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return debugOnly{h.Handler.WithAttrs(attrs)}
}

// Configure has runs with these options spread over the cluster, and polite across it.
func (c *Cluster) Configure(opts *engine.Options) {
	opts.Cluster, opts.Gates = c, &polite.Gates{SharedGates: c.db}
	opts.Network.Slots, opts.Network.MaySend = c.slots, func() bool { return c.db.Member() != 0 }
}

// DefaultConnections suits this machine's limit on open files.
func DefaultConnections() int { return min(256, fetch.MaxSockets()) }

// Open implements site.Remote.
func (c *Cluster) Open(name string, exclusively bool) (store.Store, cache.Store, error) {
	open := c.db.Share
	if exclusively {
		if err := c.db.Join(); err != nil {
			return nil, nil, err
		}
		open = c.db.Hold
	}
	opened, err := open(name)
	switch {
	case errors.Is(err, postgres.ErrNoSite):
		return nil, nil, inspect.ErrNeverRun
	case errors.Is(err, postgres.ErrHeld):
		return nil, nil, fmt.Errorf("%s is %w: %w; wait for it, or stop it", name, site.ErrRunning, err)
	case err != nil:
		return nil, nil, err
	}
	return opened, opened.Cache(), nil
}

func (c *Cluster) start() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isStarted {
		return nil
	}
	if err := c.db.Join(); err != nil {
		return err
	}
	err := c.db.Do(func(context.Context) error { return c.river.Start(context.Background()) })
	c.isStarted = err == nil
	return err
}

// GiveUpIfAway ends the waits for a database that does not answer, so that the process can stop.
func (c *Cluster) GiveUpIfAway() {
	if c.db.IsAway() {
		c.db.GiveUp()
	}
}

// Close leaves the cluster. All runs must have ended.
func (c *Cluster) Close() {
	if c.isStarted {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if c.db.IsAway() || c.river.Stop(ctx) != nil { // what it has not reported is rescued
			c.db.GiveUp()
			return
		}
	}
	c.db.Close()
}

func queueOf(run store.Namespace) string { return fmt.Sprint("run_", run) }

func (c *Cluster) insertJobs(tickets []postgres.Ticket) {
	for part := range slices.Chunk(tickets, 2000) {
		jobs := make([]river.InsertManyParams, len(part))
		for i, ticket := range part {
			jobs[i] = river.InsertManyParams{Args: laneJob{ticket}, InsertOpts: &river.InsertOpts{Queue: queueOf(ticket.Run)}}
		}
		if err := c.db.Do(func(ctx context.Context) error { _, err := c.river.InsertManyFast(ctx, jobs); return err }); err != nil {
			c.log.Debug("jobs are left for the upkeep to insert", "error", err.Error())
		}
	}
}
