package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"scrape/runtime/store"
)

const (
	// LeaseLife is how long a silent process keeps its work, its locks and its places at gates.
	LeaseLife  = 15 * time.Second
	renewEvery = 2 * time.Second
	// leaseMargin is how much earlier a process takes its own lease to have lapsed.
	leaseMargin = 2 * time.Second
)

// term is one unbroken lease.
type term struct {
	member int64
	begun  time.Time
	// lasts counts from begun, on the monotonic clock.
	lasts atomic.Int64
	ctx   context.Context
	end   context.CancelCauseFunc
}

func (t *term) isOver() bool { return time.Since(t.begun) > time.Duration(t.lasts.Load()) }

// Join takes a lease, which is renewed until Close, and taken anew whenever it has lapsed.
func (db *DB) Join() error {
	db.joining.Lock()
	defer db.joining.Unlock()
	if db.term.Load() != nil {
		return nil
	}
	if err := db.beginTerm(); err != nil {
		return err
	}
	db.patient.Store(true)
	db.workers.Go(func() {
		for db.sleep(renewEvery) {
			if t := db.term.Load(); !db.renew(t) {
				db.log.Warn("this process's lease has lapsed; its work goes to others, and it joins anew")
				t.lasts.Store(0)
				t.end(store.ErrFenced)
				db.sleep(time.Second) // what was about to be sent meets the lapse
				_ = db.beginTerm()    // or the next round tries again
			}
		}
	})
	return nil
}

func (db *DB) beginTerm() error {
	t := &term{}
	err := db.Do(func(ctx context.Context) error {
		t.begun = time.Now()
		return db.Pool.QueryRow(ctx, "INSERT INTO members VALUES (nextval('numbers'), clock_timestamp() + $1) RETURNING id", LeaseLife).Scan(&t.member)
	})
	if err == nil {
		t.lasts.Store(int64(LeaseLife - leaseMargin))
		t.ctx, t.end = context.WithCancelCause(context.Background())
		db.term.Store(t)
	}
	return err
}

// renew reports whether the term goes on. River rescues a job by the age of its attempt and knows no heartbeat, so
// the attempts of the jobs in hand are renewed too.
func (db *DB) renew(t *term) bool {
	var jobs []int64
	for job := range db.renewing.Range {
		jobs = append(jobs, job.(int64))
	}
	if t.isOver() {
		return false
	}
	ctx, cancel := context.WithTimeout(db.ctx, 2*renewEvery)
	defer cancel()
	asked := time.Since(t.begun)
	tag, err := db.Pool.Exec(ctx, `
		WITH jobs AS (
			UPDATE river_job SET attempted_at = now()
			WHERE id IN (SELECT id FROM river_job WHERE id = ANY ($3) AND state = 'running' FOR UPDATE SKIP LOCKED)
		) UPDATE members SET expires = clock_timestamp() + $2 WHERE id = $1 AND expires > clock_timestamp()`, t.member, LeaseLife, jobs)
	if err == nil && tag.RowsAffected() == 1 && !t.isOver() {
		t.lasts.Store(int64(asked + LeaseLife - leaseMargin))
		return true
	}
	return err != nil && !t.isOver()
}

// Renewing keeps a job of River's from being rescued until done is called.
func (db *DB) Renewing(job int64) (done func()) {
	db.renewing.Store(job, nil)
	return func() { db.renewing.Delete(job) }
}

// Member implements polite.SharedGates.
func (db *DB) Member() int64 {
	if t := db.term.Load(); t != nil && !t.isOver() {
		return t.member
	}
	return 0
}

// awaitTerm returns the present term once there is one.
func (db *DB) awaitTerm() (*term, error) {
	for db.Member() == 0 {
		if !db.sleep(50 * time.Millisecond) {
			return nil, ErrGivenUp
		}
	}
	return db.term.Load(), nil
}
