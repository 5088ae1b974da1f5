package postgres

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// Site is one site's checkpoints. It implements store.Store.
type Site struct {
	db *DB
	id int32
	// epoch is 0 unless this process holds the site.
	epoch     int64
	release   func()
	metaReads batcher[metaKey, metaRow]
}

// The failures of opening a site.
var (
	ErrHeld   = errors.New("another scrape holds it in the database")
	ErrNoSite = errors.New("the database has no such site")
)

// Share opens a site beside its holder. Only through a Lease can it be committed to.
func (db *DB) Share(name string) (*Site, error) {
	s := &Site{db: db, release: func() {}}
	if err := db.row("SELECT id FROM sites WHERE name = $1", values{[]byte(name)}, values{&s.id}); err != nil {
		return nil, err
	} else if s.id == 0 {
		return nil, ErrNoSite
	}
	return s, nil
}

// Hold opens or creates a site as its one holder. The lock ends with its connection, so a killed holder can be
// followed at once; one that has lost it unawares is fenced by the epoch.
func (db *DB) Hold(name string) (*Site, error) {
	_, err := db.exec("INSERT INTO sites (name, epoch) SELECT $1, 0 WHERE NOT EXISTS (SELECT FROM sites WHERE name = $1) ON CONFLICT DO NOTHING", []byte(name))
	if err != nil {
		return nil, err
	}
	s, err := db.Share(name)
	if err != nil {
		return nil, err
	}
	var conn *pgx.Conn
	if err := db.Do(func(ctx context.Context) (err error) { conn, err = s.lock(ctx); return err }); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(db.ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() { s.keepLock(ctx, conn) })
	s.release = func() {
		cancel()
		keeping.Wait()
	}
	// An earlier holder that never let go has died, so what it held need not wait for its lease to lapse.
	err = db.row(`
		WITH deposed AS (DELETE FROM members WHERE id <> $2 AND id = (SELECT member FROM sites WHERE id = $1))
		UPDATE sites SET epoch = nextval('numbers'), live = NULL, member = $2 WHERE id = $1 RETURNING epoch`, values{s.id, db.Member()}, values{&s.epoch})
	if err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

func (s *Site) lock(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, s.db.Pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	const patience = time.Second // for the server to notice that a holder has gone
	for begun := time.Now(); err == nil; time.Sleep(20 * time.Millisecond) {
		isLocked := false
		err = conn.QueryRow(ctx, "SELECT pg_try_advisory_lock($1, $2)", siteLocks, s.id).Scan(&isLocked)
		if isLocked {
			return conn, nil
		} else if err == nil && time.Since(begun) > patience {
			err = ErrHeld
		}
	}
	_ = conn.Close(ctx)
	return nil, err
}

// keepLock takes the lock again after the server has restarted.
func (s *Site) keepLock(ctx context.Context, conn *pgx.Conn) {
	for ctx.Err() == nil {
		if conn != nil {
			_, _ = conn.WaitForNotification(ctx) // none comes; it returns when the connection or ctx ends
			closing, cancel := context.WithTimeout(context.Background(), time.Second)
			_ = conn.Close(closing)
			cancel()
		} else {
			time.Sleep(200 * time.Millisecond)
		}
		conn, _ = s.lock(ctx)
	}
	if conn != nil {
		_ = conn.Close(context.Background())
	}
}

// Close implements store.Store.
func (s *Site) Close() error {
	if s.epoch != 0 {
		_, _ = s.db.exec("UPDATE sites SET member = NULL WHERE id = $1 AND epoch = $2", s.id, s.epoch) // or the next holder ends this process's lease
	}
	s.release()
	return nil
}

type namedRow struct{ Name, Value []byte }

func (s *Site) visitNamed(visit func(string, []byte), sql string, args ...any) error {
	rows, err := all[namedRow](s.db, sql, args...)
	for _, row := range rows {
		visit(string(row.Name), row.Value)
	}
	return err
}

// EachMeta implements store.Store.
func (s *Site) EachMeta(kind string, visit func(name string, value []byte)) error {
	return s.visitNamed(visit, "SELECT name, value FROM notes WHERE site = $1 AND kind = $2", s.id, hashOf(kind))
}

// MetaAmong implements fetch.SharedSiteMeta.
func (s *Site) MetaAmong(kind string, names []string, visit func(name string, value []byte)) error {
	wanted := make([]metaKey, len(names))
	for i, name := range names {
		wanted[i] = metaKey{hashOf(kind), hashOf(name)}
	}
	found, err := s.metaReads.do(s.lookUpMeta, wanted...)
	for i, row := range found {
		if row.IsThere {
			visit(names[i], row.Value)
		}
	}
	return err
}

// metaKey has the hashes of a kind and a name.
type metaKey struct{ kind, name []byte }

type metaRow struct {
	IsThere bool
	Value   []byte
}

func (s *Site) lookUpMeta(keys []metaKey) ([]metaRow, error) {
	var kinds, names [][]byte
	for _, key := range keys {
		kinds, names = append(kinds, key.kind), append(names, key.name)
	}
	return all[metaRow](s.db, `
		SELECT is_there IS TRUE, value FROM unnest($2::bytea[], $3::bytea[]) WITH ORDINALITY AS wanted(k, h, place)
		LEFT JOIN LATERAL (SELECT true, value FROM notes WHERE site = $1 AND kind = k AND hash = h LIMIT 1) AS found(is_there, value) ON true
		ORDER BY place`, s.id, kinds, names)
}

// Meta implements store.Store.
func (s *Site) Meta(kind, name string) (value []byte, err error) {
	err = s.MetaAmong(kind, []string{name}, func(_ string, found []byte) { value = found })
	return value, err
}

// PutMeta implements store.Store.
func (s *Site) PutMeta(kind, name string, value []byte) error {
	_, err := s.db.exec("INSERT INTO notes VALUES ($1, $2, $3, $4, $5) ON CONFLICT (site, kind, hash) DO UPDATE SET value = $5",
		s.id, hashOf(kind), hashOf(name), []byte(name), value)
	return err
}

// DropMeta implements store.Store.
func (s *Site) DropMeta(kind, name string) error {
	_, err := s.db.exec("DELETE FROM notes WHERE site = $1 AND kind = $2 AND hash = $3", s.id, hashOf(kind), hashOf(name))
	return err
}
