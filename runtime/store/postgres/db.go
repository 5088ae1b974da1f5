// Package postgres keeps sites' checkpoints, caches and host gates in PostgreSQL, for many processes at once.
//
// Whatever workers contend for is done in one statement, so that a paused process holds no lock; only a very large commit
// takes a transaction. Every statement may
// be repeated, and is while the server is away.
package postgres

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"scrape/runtime/fetch/retry"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Schema holds all the tables, River's too.
const Schema = "scrape"

// DB is a database. It is safe for concurrent use.
type DB struct {
	Pool *pgxpool.Pool
	// OnTickets is told of the lanes that need a job. It may miss some, which Upkeep finds.
	OnTickets func([]Ticket)

	log      *slog.Logger
	ctx      context.Context
	giveUp   context.CancelFunc
	patient  atomic.Bool
	isAway   atomic.Bool
	workers  sync.WaitGroup
	joining  sync.Mutex
	term     atomic.Pointer[term]
	renewing sync.Map // the jobs in hand, as keys
	postings batcher[gatePost, int64]
}

// sessionSettings are statements, since a pooler refuses them as parameters of the connection. A plan is kept from when a
// table was empty, so it must use the index that the table will need.
const sessionSettings = `
	SET search_path = ` + Schema + `; SET enable_seqscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
	SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '10s';
	SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// ParseURL reads a database's. No error holds the password.
func ParseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || (!strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://")) || strings.Count(url, "@") > 1 {
		return nil, errors.New("want a URL such as postgres://user:password@host:5432/database, with any @, / or # in the password percent-encoded")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 6
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	config.ConnConfig.RuntimeParams["application_name"], config.ConnConfig.RuntimeParams["client_encoding"] = "scrape", "UTF8"
	return config, nil
}

// Connect opens a database, and brings its schema up to date. No error holds the password.
func Connect(url string, log *slog.Logger) (*DB, error) {
	config, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, sessionSettings).Close()
	}
	db := &DB{log: log}
	db.ctx, db.giveUp = context.WithCancel(context.Background())
	if db.Pool, err = pgxpool.NewWithConfig(db.ctx, config); err != nil {
		return nil, err
	}
	if err := db.migrate(); err != nil {
		db.Close()
		c := config.ConnConfig
		return nil, fmt.Errorf("cannot use the database %s at %s:%d: %s", c.Database, c.Host, c.Port, Explain(err))
	}
	return db, nil
}

// Explain returns an error's text without the driver's list of attempts.
func Explain(err error) string {
	var refusal *pgconn.PgError
	var inNetwork *net.OpError
	switch {
	case errors.As(err, &refusal):
		return refusal.Message
	case errors.As(err, &inNetwork):
		return inNetwork.Err.Error()
	}
	return err.Error()
}

// GiveUp makes every call fail that is waiting for the server, and all later ones.
func (db *DB) GiveUp() { db.giveUp() }

// IsAway reports whether the last statement has failed to reach the server.
func (db *DB) IsAway() bool { return db.isAway.Load() }

// Close ends the process's lease.
func (db *DB) Close() {
	db.giveUp()
	db.workers.Wait()
	if t := db.term.Load(); t != nil && !db.IsAway() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = db.Pool.Exec(ctx, "DELETE FROM members WHERE id = $1", t.member) // it lapses anyway
	}
	db.Pool.Close()
}

// IsPassing reports whether an error says that the server is away or busy.
func IsPassing(err error) bool {
	var refusal *pgconn.PgError
	var inNetwork net.Error
	var inConnecting *pgconn.ConnectError
	if errors.As(err, &refusal) { // connections, deadlocks, too many clients, shutdowns, and a standby that is not promoted yet
		code := refusal.Code
		return code[:2] == "08" || code[:2] == "40" || code[:2] == "57" || code == "53300" || code == "25P03" || code == "25006"
	}
	return errors.As(err, &inNetwork) || errors.As(err, &inConnecting) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
}

// ErrGivenUp is the failure of every call after GiveUp.
var ErrGivenUp = errors.New("the database is away")

// Do calls attempt until it has reached the server. Only a process that has joined waits for one that is away.
func (db *DB) Do(attempt func(ctx context.Context) error) error {
	const longestAttempt, triesIfImpatient = 5 * time.Minute, 5
	for pause, tries := 10*time.Millisecond, 1; ; pause, tries = min(2*pause, time.Second), tries+1 {
		ctx, cancel := context.WithTimeout(db.ctx, longestAttempt)
		err := attempt(ctx)
		cancel()
		switch {
		case db.ctx.Err() != nil && err != nil:
			return ErrGivenUp
		case err == nil || !IsPassing(err):
			if db.isAway.Load() && db.isAway.Swap(false) {
				db.log.Info("the database answers again")
			}
			return err
		case tries == triesIfImpatient && !db.patient.Load():
			return err
		case tries > 2 && !db.isAway.Swap(true):
			db.log.Warn("the database does not answer; waiting for it", "error", Explain(err))
		}
		db.sleep(pause)
	}
}

// sleep reports whether the database is still wanted.
func (db *DB) sleep(duration time.Duration) bool { return retry.Sleep(db.ctx, duration) == nil }

// values are a statement's arguments, or the variables for a row.
type values = []any

func (db *DB) exec(sql string, args ...any) (changed int64, err error) {
	err = db.Do(func(ctx context.Context) error {
		tag, err := db.Pool.Exec(ctx, sql, args...)
		changed = tag.RowsAffected()
		return err
	})
	return changed, err
}

// row leaves the variables as they are if there is none.
func (db *DB) row(sql string, args, into values) error {
	err := db.Do(func(ctx context.Context) error { return db.Pool.QueryRow(ctx, sql, args...).Scan(into...) })
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	return err
}

// all returns the rows as structs with a field for each column.
func all[T any](db *DB, sql string, args ...any) (found []T, err error) {
	err = db.Do(func(ctx context.Context) error {
		rows, _ := db.Pool.Query(ctx, sql, args...) // the rows have its error
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
	return found, err
}

// inPages visits a long result in parts, so that no connection is held meanwhile. The statement's first argument is
// the cursor, which visit moves.
func inPages[T, C any](db *DB, sql string, cursor C, args values, visit func(row T) (C, error)) error {
	for {
		rows, err := all[T](db, sql, append(values{cursor}, args...)...)
		if len(rows) == 0 || err != nil {
			return err
		}
		for _, row := range rows {
			if cursor, err = visit(row); err != nil {
				return err
			}
		}
	}
}

// lazily, as a statement's FROM, commits it without waiting for the disk. It is for what a crash may lose.
const lazily = "set_config('synchronous_commit', 'off', true)"

// asciiJSON escapes all other characters of a JSON text, so that a database in any encoding can hold it.
func asciiJSON(text []byte) string {
	var ascii []byte
	for _, unit := range utf16.Encode([]rune(string(text))) {
		if unit < utf8.RuneSelf {
			ascii = append(ascii, byte(unit))
		} else {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return string(ascii)
}

func hashOf(name string) []byte {
	sum := sha256.Sum256([]byte(name))
	return sum[:]
}

// hostKey keeps what is no real host's name within an index's limit.
func hostKey(host string) string { return host[:min(len(host), 300)] }
