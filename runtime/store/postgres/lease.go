package postgres

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"scrape/runtime/store"
)

// Ticket entitles a job to work on a host's lanes, until a later one is issued.
type Ticket struct {
	Run    store.Namespace `json:"run"`
	Host   string          `json:"host"`
	Number int64           `json:"ticket"`
}

func (db *DB) announce(tickets []Ticket) {
	if len(tickets) > 0 && db.OnTickets != nil {
		db.OnTickets(tickets)
	}
}

// reissue is the part of an UPDATE that fences a lane's turn and voids its job.
const reissue = "ticket = nextval('numbers'), issued = now(), wake_at = now(), fence = NULL, member = NULL, reserved = 0"

func (db *DB) issue(sql string, args ...any) error {
	tickets, err := all[Ticket](db, sql+" RETURNING area, host, ticket", args...)
	db.announce(tickets)
	return err
}

// Reissue replaces a ticket whose job has been rescued, so that nothing its first worker does can touch the next.
func (db *DB) Reissue(t Ticket) error {
	return db.issue("UPDATE lanes SET "+reissue+" WHERE area = (SELECT lock_run($1)) AND host = $2 AND ticket = $3", t.Run, t.Host, t.Number)
}

// Lease implements store.Lease.
type Lease struct {
	*Run
	host      string
	fence     int64
	term      *term
	isLimited bool
	// locks has the names of those that it holds as its keys.
	locks sync.Map
}

// Lease takes a host's lanes. It returns nil if the ticket is void.
func (r *Run) Lease(t Ticket) (*Lease, error) {
	term, err := r.db.awaitTerm()
	if err != nil {
		return nil, err
	}
	l := &Lease{host: t.Host, term: term}
	l.Run = &Run{shared: r.shared, lease: l}
	err = r.db.row(`
		UPDATE lanes SET fence = nextval('numbers'), member = $4, serial = 0, stirred = false, reserved = 0, wake_at = now()
		FROM (SELECT page_limit FROM runs WHERE area = $1) AS run, `+lazily+`
		WHERE area = $1 AND host = $2 AND ticket = $3 RETURNING fence, page_limit > 0`,
		values{r.namespace, t.Host, t.Number, term.member}, values{&l.fence, &l.isLimited})
	if err != nil || l.fence == 0 {
		return nil, err
	}
	return l, nil
}

// Context ends with store.ErrFenced when the process's own lease has lapsed.
func (l *Lease) Context() context.Context { return l.term.ctx }

// Host implements store.Lease.
func (l *Lease) Host() string { return l.host }

// End gives the lanes up once the lease's commits are written, and says when its job is to run again, if at all.
func (l *Lease) End(end store.LeaseEnd) (next time.Duration, goesOn bool, err error) {
	l.Close()
	var seconds *float64
	err = l.db.row("SELECT end_slice($1, $2, $3, $4, $5, $6, $7) FROM "+lazily, values{l.namespace, l.host, l.fence, end.Wait.Seconds(), end.IsTooLong, end.IsFull, end.Requests}, values{&seconds})
	if seconds == nil {
		return 0, false, err
	}
	return time.Duration(*seconds * float64(time.Second)), true, err
}

func (l *Lease) reservePage() (hasRoom bool, askAgain time.Time, err error) {
	answer := "yes"
	if l.isLimited && l.host != "" {
		err = l.db.row("SELECT reserve_page($1, $2, $3)", values{l.namespace, l.host, l.fence}, values{&answer})
	}
	if answer == "later" {
		askAgain = time.Now().Add(200 * time.Millisecond)
	}
	return answer == "yes" && err == nil, askAgain, err
}

// News implements store.Lease. It may repeat what it has said. Calls must not overlap.
func (l *Lease) News(visit func(store.RunMeta)) error {
	var kinds, names, texts [][]byte
	// Each transaction that this statement cannot see yet has an id of at least xmin.
	err := l.db.row(`SELECT txid_snapshot_xmin(txid_current_snapshot()), array_agg(kind), array_agg(name), array_agg(value)
		FROM facts WHERE area = $1 AND changed >= $2`, values{l.namespace, l.metaKnown}, values{&l.metaKnown, &kinds, &names, &texts})
	for i := 0; i < len(kinds) && err == nil; i++ {
		visit(store.RunMeta{Kind: string(kinds[i]), Name: string(names[i]), Value: string(texts[i])})
	}
	return err
}

// Lock implements store.Lease. Taking and freeing wait for the disk: if a crash lost either, two would hold the lock, or
// nobody could take it.
func (l *Lease) Lock(done <-chan struct{}, name string) (int, func(int), error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		var count *int
		if err := l.db.row("SELECT take_lock($1, $2, $3)", values{l.namespace, name, l.term.member}, values{&count}); err != nil {
			return 0, nil, err
		} else if count != nil {
			l.locks.Store(name, nil)
			return *count, func(count int) { // if that fails, the lock ends with the process's lease
				l.locks.Delete(name)
				_, _ = l.db.exec("UPDATE locks SET member = NULL, count = $4 WHERE area = $1 AND name = $2 AND member = $3", l.namespace, name, l.term.member, count)
			}, nil
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-done:
			return 0, nil, errors.New("the wait for the lock has ended")
		}
	}
}
