package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"scrape/runtime/store"
)

const (
	// maxGroup and maxGroupSize bound the commits that are written together. A larger commit is written in parts, since
	// the server takes no JSON above 256 MB.
	maxGroup, maxGroupSize = 256, 8 << 20
	maxSeen                = 1 << 17
	lockRun                = "SELECT lock_run($1)"
	applyCommits           = "SELECT * FROM apply_commits($1, $2, $3, $4, $5)"
	// applyUnderLock gives a fence that no lane has to those whose holder has lost the state's lock.
	applyUnderLock = `
		SELECT * FROM apply_commits($1, $2, $3, $4, (
			SELECT jsonb_agg(CASE WHEN NOT c ? 'holder' OR EXISTS (
				SELECT FROM locks WHERE area = $1 AND name = '` + store.StateLock + `' AND member = (c->'holder')::bigint
			) THEN c ELSE c || '{"fence": 0}' END ORDER BY place)
			FROM jsonb_array_elements($5) WITH ORDINALITY AS given(c, place)
		))`
)

type submission struct {
	*store.Commit
	from    *Run
	encoded *commit
	receipt chan store.Receipt
}

// Commit implements store.Run.
func (r *Run) Commit(c *store.Commit) <-chan store.Receipt {
	s := &submission{c, r, encodeCommit(c), make(chan store.Receipt, 1)}
	if r.lease != nil && len(c.State) > 0 {
		if _, isLocked := r.lease.locks.Load(store.StateLock); isLocked {
			s.encoded.Holder = r.lease.term.member
		}
	}
	r.pending.Add(1)
	r.submitted <- s
	return s.receipt
}

// write is the process's one writer for a run. It takes what all its leases have submitted meanwhile as one group.
func (r *shared) write() {
	defer close(r.stopped)
	for next := range r.submitted {
		var group []*submission
		for size := 0; ; next = <-r.submitted {
			isLarge := next.encoded.size > maxGroupSize
			if isLarge { // it goes alone
				r.writeGroup(group)
				group = nil
			}
			if next.from.broken != nil {
				r.settle(next, "", nil)
			} else {
				group, size = append(group, next), size+next.encoded.size
			}
			if len(r.submitted) == 0 || len(group) == maxGroup || isLarge || size > maxGroupSize {
				break
			}
		}
		r.writeGroup(group)
	}
}

func (r *shared) writeGroup(group []*submission) {
	if len(group) == 0 {
		return
	}
	commits := make([]*commit, len(group))
	for i, s := range group {
		s.from.serial++
		commits[i], s.encoded.Serial, s.encoded.Epoch = s.encoded, s.from.serial, r.epoch
		if s.from.lease != nil {
			s.encoded.Host, s.encoded.Fence = &s.from.lease.host, s.from.lease.fence
		}
	}
	var result applied
	var err error
	if commits[0].size > maxGroupSize {
		parts := commits[0].split(maxGroupSize)
		group[0].from.serial += int64(len(parts) - 1)
		result, err = r.applyInParts(parts)
	} else {
		err = r.db.Do(func(ctx context.Context) (err error) {
			result, err = r.apply(ctx, r.db.Pool.QueryRow, commits, false)
			if isLockedOut(err) {
				result, err = r.apply(ctx, r.db.Pool.QueryRow, commits, true)
			}
			return err
		})
	}
	for i, s := range group {
		if err != nil {
			r.settle(s, "", err)
		} else {
			r.settle(s, result.verdicts[i], nil)
		}
	}
	if err == nil {
		r.db.announce(result.tickets)
	}
}

// applied is what apply_commits returns.
type applied struct {
	verdicts []string
	tickets  []Ticket
}

// isLockedOut reports whether a group has given up waiting for another, as when two bring the same new links in different orders.
func isLockedOut(err error) bool {
	refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
	return isRefusal && refusal.Code == "55P03"
}

// apply with isAlone holds up the run's other commits meanwhile.
func (r *shared) apply(ctx context.Context, query func(context.Context, string, ...any) pgx.Row, commits []*commit, isAlone bool) (result applied, err error) {
	statement, run := applyCommits, r.current()
	if slices.ContainsFunc(commits, func(c *commit) bool { return c.Holder != 0 }) {
		statement = applyUnderLock
	}
	if isAlone {
		statement = strings.Replace(statement, "apply_commits($1", "apply_commits(lock_run($1)", 1)
	}
	var hosts []string
	var numbers []int64
	err = query(ctx, statement, run.Namespace, run.Journal, run.Keyed, run.Layers[len(run.Layers)-1], commits).Scan(&result.verdicts, &hosts, &numbers)
	for i := 0; i < len(hosts) && err == nil; i++ {
		result.tickets = append(result.tickets, Ticket{r.namespace, hosts[i], numbers[i]})
	}
	return result, err
}

// applyInParts applies the parts of one commit in a transaction, and gives the verdict on the first.
func (r *shared) applyInParts(parts []*commit) (result applied, err error) {
	err = r.db.Do(func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, r.db.Pool, func(tx pgx.Tx) (err error) {
			if result, err = r.apply(ctx, tx.QueryRow, parts[:1], true); err != nil || result.verdicts[0] != "applied" {
				return err
			}
			for i := 1; i < len(parts); i++ {
				further, err := r.apply(ctx, tx.QueryRow, parts[i:i+1], true)
				if err != nil {
					return err
				} else if further.verdicts[0] != "applied" {
					return store.ErrFenced
				}
				result.tickets = append(result.tickets, further.tickets...)
			}
			return nil
		})
	})
	return result, err
}

func (r *shared) settle(s *submission, verdict string, err error) {
	defer s.from.pending.Done()
	if verdict == "fenced" {
		err = store.ErrFenced
	}
	if s.from.broken == nil {
		s.from.broken = err
	}
	if s.Claim != nil {
		s.from.Unclaim(*s.Claim)
	}
	r.mu.Lock()
	if len(r.seen) > maxSeen {
		clear(r.seen)
	}
	for i := 0; verdict == "applied" && i < len(s.Visits); i++ {
		r.seen[s.Visits[i].ID] = true
	}
	r.mu.Unlock()
	if s.from.broken != nil {
		s.receipt <- store.Receipt{Err: s.from.broken}
	} else {
		s.receipt <- store.Receipt{Lanes: s.from.notice(s.encoded)}
	}
}
