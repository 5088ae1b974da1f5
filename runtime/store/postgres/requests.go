package postgres

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"scrape/runtime/store"
)

// RequestID names one holder's call for workers on a run.
type RequestID struct {
	Run   store.Namespace
	Epoch int64
}

// Request asks for workers, and issues tickets for the lanes that no live one has.
func (r *Run) Request(body []byte, pageLimit int) (RequestID, error) {
	t, err := r.db.awaitTerm()
	if err != nil {
		return RequestID{}, err
	}
	err = r.db.Do(func(ctx context.Context) error {
		batch := &pgx.Batch{}
		batch.Queue(lockRun, r.namespace)
		batch.Queue("UPDATE runs SET page_limit = $2 WHERE area = $1", r.namespace, pageLimit)
		batch.Queue(`INSERT INTO orders VALUES ($1, $2, $3, true, NULL, $4)
			ON CONFLICT (area) DO UPDATE SET epoch = $2, member = $3, active = true, halt = NULL, body = $4, requests = 0`, r.namespace, r.epoch, t.member, body)
		batch.Queue("UPDATE facts SET changed = 1 WHERE area = $1 AND changed > txid_snapshot_xmax(txid_current_snapshot())", r.namespace) // restored from another server
		batch.Queue("UPDATE locks SET count = 0 WHERE area = $1", r.namespace)
		batch.Queue("INSERT INTO lanes (area, host) SELECT DISTINCT area, host FROM entries WHERE area = $1 ON CONFLICT DO NOTHING", r.namespace)
		batch.Queue("UPDATE lanes SET stirred = true WHERE area = $1 AND fence IS NOT NULL", r.namespace)
		return r.db.Pool.SendBatch(ctx, batch).Close()
	})
	if err == nil {
		err = r.db.issue("UPDATE lanes SET "+reissue+" WHERE area = (SELECT lock_run($1)) AND NOT is_alive(member)", r.namespace)
	}
	return RequestID{r.namespace, r.epoch}, err
}

// Withdraw has the workers stop. With a reason, that is for the run's holder to report.
func (db *DB) Withdraw(id RequestID, reason string) error {
	_, err := db.exec("UPDATE orders SET active = false, halt = nullif($3, ''::bytea) WHERE area = $1 AND epoch = $2 AND active", id.Run, id.Epoch, []byte(reason))
	return err
}

// Requests lists those that stand. It fails if a newer program has migrated the schema.
func (db *DB) Requests() ([]RequestID, error) {
	var version int
	var runs []store.Namespace
	var epochs []int64
	err := db.row("SELECT (SELECT version FROM version), array_agg(area), array_agg(epoch) FROM orders WHERE active", nil, values{&version, &runs, &epochs})
	requests := make([]RequestID, len(runs))
	for i, run := range runs {
		requests[i] = RequestID{run, epochs[i]}
	}
	return requests, cmp.Or(err, checkVersion(version))
}

// RequestBody returns nil for a request that no longer stands.
func (db *DB) RequestBody(id RequestID) (body []byte, err error) {
	err = db.row("SELECT body FROM orders WHERE area = $1 AND epoch = $2 AND active", values{id.Run, id.Epoch}, values{&body})
	return body, err
}

// Standing is how far a request has got.
type Standing struct {
	// IsOwn is false once another process has taken the run over.
	IsOwn, IsDone bool
	// IsBusy says that a turn is under way, and IsStuck that none is due within the wait that was asked about.
	IsBusy, IsStuck bool
	Halt            []byte
	Requests        int64
}

// Standing looks at a request.
func (db *DB) Standing(id RequestID, within time.Duration) (s Standing, err error) {
	err = db.row(`
		SELECT true, queued = 0 OR (page_limit > 0 AND pages >= page_limit) OR NOT EXISTS (SELECT FROM lanes WHERE area = $1 AND wake_at < 'infinity'),
			EXISTS (SELECT FROM lanes WHERE area = $1 AND fence IS NOT NULL AND is_alive(member)),
			NOT EXISTS (SELECT FROM lanes WHERE area = $1 AND wake_at < CASE WHEN too_long THEN clock_timestamp() + $3 ELSE 'infinity' END), halt, requests
		FROM runs JOIN orders USING (area) JOIN totals USING (area) WHERE area = $1 AND epoch = $2`,
		values{id.Run, id.Epoch, within}, values{&s.IsOwn, &s.IsDone, &s.IsBusy, &s.IsStuck, &s.Halt, &s.Requests})
	return s, err
}

// Upkeep issues tickets for the lanes whose jobs were never inserted or have lapsed, and deletes what is of no more use.
// River rescues lapsed jobs too, but looks only every 30 seconds.
func (db *DB) Upkeep(jobKind string) error {
	const liveJobs = `SELECT (args->'ticket')::bigint FROM river_job
		WHERE kind = $1 AND finalized_at IS NULL AND (state <> 'running' OR attempted_at > now() - $2::interval)`
	err := db.issue(`
		UPDATE lanes SET `+reissue+` WHERE (area, host) IN (
			SELECT area, host FROM lanes WHERE ticket = ANY (ARRAY(
				WITH lapsed AS MATERIALIZED (SELECT area, ticket FROM lanes WHERE ticket = ANY (ARRAY(
					SELECT ticket FROM lanes JOIN orders USING (area) WHERE active AND wake_at < 'infinity' AND issued < now() - interval '5 seconds'
					EXCEPT `+liveJobs+`
				)) ORDER BY area) SELECT ticket FROM lapsed WHERE lock_run(area) = area
			)) FOR UPDATE SKIP LOCKED
		)`, jobKind, LeaseLife)
	if err != nil {
		return err
	}
	// Without a holder nobody reads the items, and numbering months of them at once would take too long.
	if _, err := db.exec("SELECT number_items(area) FROM orders WHERE active ORDER BY area"); err != nil {
		return err
	}
	_, err = db.exec(`
		WITH members AS (DELETE FROM members WHERE expires < now() - interval '1 hour'),
		gates AS (DELETE FROM gates WHERE posted < now() - interval '8 days')
		DELETE FROM river_job WHERE kind = $1 AND state <> 'running' AND (args->'ticket')::bigint NOT IN (SELECT ticket FROM lanes)`, jobKind)
	return err
}
