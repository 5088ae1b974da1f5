package postgres

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// shared is what a process's handles on one run have in common.
type shared struct {
	*Site
	namespace, base store.Namespace
	variant         []byte

	submitted chan *submission
	stopped   chan struct{}
	claimed   batcher[[]byte, claimRow]

	mu     sync.Mutex
	record store.RunRecord
	// totals are the last that could be read.
	totals store.Totals
	// seen are visits known to be committed.
	seen map[store.Fingerprint]bool
	// metaKnown is how far News has got.
	metaKnown int64
}

// Run implements store.Run, for the site's holder or through a Lease.
type Run struct {
	*shared
	// lease is nil for the holder's own.
	lease *Lease
	// claims has the pages in hand as its keys. Each lease has its own: one that has been fenced may still hold the very
	// page that its successor is to handle.
	claims sync.Map
	// serial and broken belong to the writer.
	serial   int64
	broken   error
	pending  sync.WaitGroup
	frontier frontier
}

func (s *Site) newRun(l history, record *store.RunRecord) *Run {
	return &Run{shared: &shared{Site: s, namespace: record.Namespace, base: l.base, variant: l.variant, record: *record}}
}

func (r *Run) start() {
	r.seen = map[store.Fingerprint]bool{}
	r.submitted, r.stopped = make(chan *submission, maxGroup), make(chan struct{})
	go r.write()
}

// Close implements store.Run.
func (r *Run) Close() {
	r.pending.Wait()
	if r.lease == nil {
		close(r.submitted)
		<-r.stopped
	}
}

func (r *shared) current() store.RunRecord {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record
}

// Info implements store.View.
func (r *Run) Info() store.Info { return r.current().Info }

// Totals implements store.View.
func (r *Run) Totals() store.Totals {
	var t store.Totals
	var oldest *time.Time
	err := r.db.row("SELECT pages, cached, oldest, retries, misses, nullif(skipped, '{}'), items, failed, queued, repeats FROM totals JOIN runs USING (area) WHERE area = $1",
		values{r.namespace}, values{&t.Pages, &t.Cached, &oldest, &t.Retries, &t.Misses, &t.Skipped, &t.Items, &t.Failed, &t.Queued, &t.Repeats})
	r.mu.Lock()
	defer r.mu.Unlock()
	if oldest != nil {
		t.OldestCached = *oldest
	}
	if err == nil { // otherwise the next call that has an error reports it
		r.totals = t
	}
	t = r.totals
	t.Skipped = maps.Clone(r.totals.Skipped)
	return t
}

// EachMeta implements store.View.
func (r *Run) EachMeta(kind string, visit func(name, value string)) error {
	return r.visitNamed(func(name string, value []byte) { visit(name, string(value)) },
		"SELECT name, value FROM facts WHERE area = $1 AND kind = $2 ORDER BY name", r.namespace, []byte(kind))
}

var errDropped = errors.New("the run was replaced by a new one meanwhile")

// Items implements store.View.
func (r *Run) Items(from int64, visit func(item []byte) error) error {
	end := int64(-1)
	if err := r.db.row("SELECT coalesce(number_items($1), -1)", values{r.namespace}, values{&end}); err != nil {
		return err
	} else if end < 0 {
		return errDropped
	}
	for from < end {
		// A part ends with the item that takes it past 16 MB.
		rows, err := all[struct{ Item []byte }](r.db, `
			SELECT item FROM (
				SELECT item, position, sum(octet_length(item)) OVER (ORDER BY position) - octet_length(item) AS before
				FROM items WHERE area = $1 AND position >= $2 AND position < $3
			) AS part WHERE before < 16e6 ORDER BY position`, r.namespace, from, min(end, from+2000))
		if err != nil {
			return err
		} else if len(rows) == 0 {
			return errDropped
		}
		for _, row := range rows {
			if err := visit(row.Item); err != nil {
				return err
			}
		}
		from += int64(len(rows))
	}
	return nil
}

// Failures implements store.View.
func (r *Run) Failures(visit func(store.Failure)) error {
	type row struct {
		ID         int64
		URL, Cause []byte
		Host       string
		Cached     bool
		Priority   float64
		Rank       int32
		Payload    []byte
	}
	return inPages(r.db, "SELECT id, url, cause, host, cached, priority, rank, payload FROM failures WHERE area = $2 AND id > $1 ORDER BY id LIMIT 1000",
		int64(0), values{r.namespace}, func(f row) (int64, error) {
			retry := store.Entry{Lane: store.Lane{Host: f.Host, Cached: f.Cached}, Priority: f.Priority, Rank: f.Rank, Payload: f.Payload}
			visit(store.Failure{URL: string(f.URL), Cause: string(f.Cause), Retry: retry})
			return f.ID, nil
		})
}

// IsRunning implements inspect.RemoteView: its holder is alive, or workers carry on without it.
func (r *Run) IsRunning() (isRunning bool) {
	_ = r.db.row(`
		SELECT EXISTS (
			SELECT FROM sites, pg_locks WHERE id = $1 AND live = $2 AND locktype = 'advisory' AND classid = $3::integer AND objid = id
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		) OR EXISTS (
			SELECT FROM orders, lanes WHERE orders.area = $2 AND active AND lanes.area = $2 AND lanes.member <> orders.member AND is_alive(lanes.member)
		)`, values{r.id, r.namespace, siteLocks}, values{&isRunning}) // the next call that has an error reports it
	return isRunning
}

// Waits implements inspect.RemoteView.
func (r *Run) Waits() (waits []polite.Wait) {
	rows, _ := all[struct {
		Host   string
		Left   time.Duration
		Reason []byte
	}](r.db, `SELECT host, held_until - clock_timestamp(), held_for FROM lanes JOIN gates USING (host)
		WHERE area = $1 AND held_until > clock_timestamp() ORDER BY held_until LIMIT 1000`, r.namespace) // they only explain
	for _, row := range rows {
		waits = append(waits, polite.Wait{Host: row.Host, Until: time.Now().Add(row.Left), Reason: string(row.Reason)})
	}
	return waits
}

// HasSeen implements store.Run.
func (r *Run) HasSeen(id store.Fingerprint) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen[id]
}

// Claim implements store.Run. Against other leases, it holds only from its commit on.
func (r *Run) Claim(page store.Fingerprint) (bool, error) {
	_, isTaken := r.claims.LoadOrStore(page, nil)
	if isTaken {
		return false, nil
	}
	found, err := r.claimed.do(r.lookUpClaims, page[:])
	isTaken = err == nil && found[0].IsClaimed
	if isTaken || err != nil {
		r.Unclaim(page)
	}
	return !isTaken && err == nil, err
}

type claimRow struct{ IsClaimed bool }

func (r *shared) lookUpClaims(pages [][]byte) ([]claimRow, error) {
	return all[claimRow](r.db, `SELECT (SELECT true FROM marks WHERE area = $1 AND kind = 'c' AND id = page) IS NOT NULL
		FROM unnest($2::bytea[]) WITH ORDINALITY AS wanted(page, place) ORDER BY place`, r.namespace, pages)
}

// Unclaim implements store.Run.
func (r *Run) Unclaim(page store.Fingerprint) { r.claims.Delete(page) }

// State implements store.Run.
func (r *Run) State(key string) ([]byte, error) { return r.state(r.base, r.current().Layers, key) }

// Journal implements store.Run.
func (r *Run) Journal(key []byte) (value []byte, err error) {
	err = r.db.row("SELECT value FROM journal WHERE area = $1 AND key = $2", values{r.current().Journal, key}, values{&value})
	return value, err
}

// EachRecord implements store.View.
func (r *Run) EachRecord(kind byte, visit func(key, value []byte) error) error {
	return inPages(r.db, "SELECT key, value FROM journal WHERE area = $2 AND key > $1 AND key < $3 ORDER BY key LIMIT 500",
		[]byte{kind}, values{r.current().Journal, []byte{kind + 1}}, func(row record) ([]byte, error) { return row.Key, visit(row.Key, row.Value) })
}

// HasBaseline implements store.Run.
func (r *Run) HasBaseline() bool { return r.current().Baseline != 0 }

// Previous implements store.Run.
func (r *Run) Previous(key store.Fingerprint) (item []byte, err error) {
	err = r.db.row("SELECT item FROM keyed WHERE area = $1 AND key = $2 ORDER BY held LIMIT 1", values{r.current().Baseline, key[:]}, values{&item})
	return item, err
}

// LastOutcome implements store.Run.
func (r *Run) LastOutcome(page store.Fingerprint) (store.PageOutcome, error) {
	var outcome int16
	err := r.db.row("SELECT fate FROM marks WHERE area = $1 AND kind = 'p' AND id = $2", values{r.current().Before, page[:]}, values{&outcome})
	return store.PageOutcome(outcome), err
}

// Vanished implements store.Run.
func (r *Run) Vanished(visit func(item []byte, page store.PageOutcome) (keep bool, err error)) error {
	type row struct {
		Key, Item []byte
		Outcome   int16
	}
	run, kept := r.current(), [][]byte{}
	err := inPages(r.db, `
		SELECT DISTINCT ON (key) key, item, coalesce((SELECT fate FROM marks WHERE area = $4 AND kind = 'p' AND id = old.page), 0::smallint)
		FROM keyed AS old WHERE area = $2 AND key > $1 AND NOT EXISTS (SELECT FROM keyed WHERE area = $3 AND key = old.key AND NOT held)
		ORDER BY key, held LIMIT 500`, []byte{}, values{run.Baseline, run.Keyed, run.Namespace}, func(old row) ([]byte, error) {
		keep, err := visit(old.Item, store.PageOutcome(old.Outcome))
		if keep {
			kept = append(kept, old.Key)
		}
		return old.Key, err
	})
	if err != nil {
		return err
	}
	_, err = r.db.exec(`
		WITH gone AS (DELETE FROM keyed WHERE area = $2 AND held AND key NOT IN (SELECT unnest($3::bytea[])))
		INSERT INTO keyed SELECT DISTINCT ON (key) $2::bigint, key, true, page, item FROM keyed WHERE area = $1 AND key = ANY ($3) ORDER BY key, held
		ON CONFLICT DO NOTHING`, run.Baseline, run.Keyed, kept)
	return err
}

func (r *Run) amendRecord(change func(l *history, record *store.RunRecord, newNamespace func() store.Namespace, batch *pgx.Batch)) error {
	l, err := r.amend(r.variant, func(l *history, newNamespace func() store.Namespace, batch *pgx.Batch) error {
		if l.Find(r.namespace) == nil {
			return errDropped
		}
		change(l, l.Find(r.namespace), newNamespace, batch)
		return nil
	})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.record = *l.Find(r.namespace)
	}
	return err
}

// Finish implements store.Run. The script is not kept.
func (r *Run) Finish(verdict store.Verdict) error {
	return r.amendRecord(func(l *history, record *store.RunRecord, _ func() store.Namespace, batch *pgx.Batch) {
		l.Finish(record, verdict)
		batch.Queue(lockRun, r.namespace)
		batch.Queue("SELECT number_items($1)", r.namespace)
		batch.Queue("DELETE FROM orders WHERE area = $1", r.namespace)
		batch.Queue("DELETE FROM lanes WHERE area = $1", r.namespace)
	})
}

// Retract implements store.Run.
func (r *Run) Retract(page store.Fingerprint, earlier store.Totals) error {
	return r.db.Do(func(ctx context.Context) error {
		batch := &pgx.Batch{}
		batch.Queue("SELECT number_items(lock_run($1))", r.namespace)
		batch.Queue(`
			WITH later AS (DELETE FROM items WHERE area = $1 AND position >= $2), keys AS (DELETE FROM keyed WHERE area = $4 AND page = $5 AND NOT held),
			renumbered AS (UPDATE runs SET numbered = $2 WHERE area = $1)
			SELECT add_tally((area, 0, 0, NULL, 0, 0, '{}', $2 - items, 0, 0, $3 - repeats)) FROM totals WHERE area = $1`,
			r.namespace, earlier.Items, earlier.Repeats, r.current().Keyed, page[:])
		return r.db.Pool.SendBatch(ctx, batch).Close()
	})
}

// Reopen implements store.Run.
func (r *Run) Reopen() error {
	return r.amendRecord(func(_ *history, record *store.RunRecord, newNamespace func() store.Namespace, batch *pgx.Batch) {
		record.Reopen(newNamespace)
		batch.Queue(lockRun, r.namespace)
		batch.Queue(`
			WITH retried AS (DELETE FROM failures WHERE area = $1 RETURNING *),
			queued AS (
				INSERT INTO entries SELECT area, nextval('numbers'), host, cached, priority, rank, NULL, payload FROM retried ORDER BY id
			)
			SELECT add_tally(($1, -count(*) FILTER (WHERE url <> ''), 0, NULL, 0, 0, '{}', 0, -count(*), count(*), 0)) FROM retried`, r.namespace)
	})
}
