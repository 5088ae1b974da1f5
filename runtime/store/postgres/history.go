package postgres

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"

	"scrape/runtime/store"
)

// history has the namespace of the state that its latest run started from.
type history struct {
	store.RunHistory
	variant []byte
	base    store.Namespace
}

func (s *Site) lineages() (found []history, err error) {
	rows, err := all[struct {
		Variant []byte
		Base    store.Namespace
		Record  string
	}](s.db, "SELECT variant, base, record FROM lineages WHERE site = $1", s.id)
	for _, row := range rows {
		l := history{variant: row.Variant, base: row.Base}
		err = errors.Join(err, json.Unmarshal([]byte(row.Record), &l.RunHistory))
		found = append(found, l)
	}
	return found, err
}

func (s *Site) history(variant string) (l history, err error) {
	l.variant = hashOf(variant)
	record := "{}"
	if err := s.db.row("SELECT base, record FROM lineages WHERE site = $1 AND variant = $2", values{s.id, l.variant}, values{&l.base, &record}); err != nil {
		return l, err
	}
	err = json.Unmarshal([]byte(record), &l.RunHistory)
	return l, err
}

// Last implements store.Store.
func (s *Site) Last(variant string) (store.Run, error) {
	l, err := s.history(variant)
	if err != nil || l.Main == nil {
		return nil, err
	}
	return s.openAsHolder(l, l.Main)
}

func (s *Site) openAsHolder(l history, record *store.RunRecord) (store.Run, error) {
	run := s.newRun(l, record)
	err := s.db.row("WITH marked AS (UPDATE sites SET live = $2 WHERE id = $1 AND epoch = $3) SELECT serial FROM runs WHERE area = $2 FOR UPDATE",
		values{s.id, record.Namespace, s.epoch}, values{&run.serial})
	if err != nil {
		return nil, err
	}
	run.start()
	return run, nil
}

// Joined opens a run for a worker, or returns nil if it has been dropped.
func (s *Site) Joined(namespace store.Namespace) (*Run, error) {
	lineages, err := s.lineages()
	for _, l := range lineages {
		if record := l.Find(namespace); record != nil {
			run := s.newRun(l, record)
			run.start()
			return run, nil
		}
	}
	return nil, err
}

// Views implements store.Store.
func (s *Site) Views() (views []store.View, err error) {
	lineages, err := s.lineages()
	for _, l := range lineages {
		for _, record := range l.Viewed() {
			views = append(views, s.newRun(l, record))
		}
	}
	return views, err
}

// Begin implements store.Store.
func (s *Site) Begin(spec store.RunSpec) (store.Run, error) {
	var record *store.RunRecord
	l, err := s.amend(hashOf(spec.Variant), func(l *history, newNamespace func() store.Namespace, batch *pgx.Batch) error {
		var toFold []store.Namespace
		record, toFold = l.Begin(spec, newNamespace)
		l.fold(toFold, batch)
		first := encodeCommit(spec.First)
		first.Epoch, first.Serial = s.epoch, 1
		batch.Queue("INSERT INTO runs (area, site) VALUES ($1, $2)", record.Namespace, s.id)
		batch.Queue(lockRun, record.Namespace)
		batch.Queue(applyCommits, record.Namespace, record.Journal, record.Keyed, record.Layers[0], []*commit{first})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := s.deleteDropped(); err != nil {
		return nil, err
	}
	return s.openAsHolder(l, record)
}

// fold adds the statements that fold layers into the variant's state.
func (l *history) fold(layers []store.Namespace, batch *pgx.Batch) {
	for _, layer := range layers {
		batch.Queue("INSERT INTO state SELECT $1, hash, value FROM state WHERE area = $2 ON CONFLICT (area, hash) DO UPDATE SET value = excluded.value", l.base, layer)
		batch.Queue("DELETE FROM state WHERE area = $1 AND hash IN (SELECT hash FROM state WHERE area = $2 AND value IS NULL)", l.base, layer)
	}
}

// Drop implements store.Store.
func (s *Site) Drop(variant string) error {
	l, err := s.amend(hashOf(variant), func(l *history, _ func() store.Namespace, batch *pgx.Batch) error {
		l.fold(l.Settled, batch)
		l.RunHistory = store.RunHistory{}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = s.db.exec("DELETE FROM lineages WHERE site = $1 AND variant = $2 AND record = '{}' AND NOT EXISTS (SELECT FROM state WHERE area = base)", s.id, l.variant)
	if err != nil {
		return err
	}
	return s.deleteDropped()
}

// Size implements store.Store.
func (s *Site) Size(variant string) (size int64, err error) {
	l, err := s.history(variant)
	if err != nil {
		return 0, err
	}
	err = s.db.row(`
		SELECT coalesce(sum(size), 0) FROM (
			SELECT octet_length(item) FROM items WHERE area = ANY ($1) UNION ALL SELECT octet_length(item) FROM arrivals WHERE area = ANY ($1) UNION ALL
			SELECT octet_length(value) FROM journal WHERE area = ANY ($1) UNION ALL SELECT 50 FROM marks WHERE area = ANY ($1)
		) AS records(size)`, values{l.Namespaces()}, values{&size})
	return size, err
}

// amend changes a history in one transaction with the statements that change adds, and fences the runs that it drops.
func (s *Site) amend(variant []byte, change func(l *history, newNamespace func() store.Namespace, batch *pgx.Batch) error) (l history, err error) {
	err = s.db.Do(func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, s.db.Pool, func(tx pgx.Tx) error {
			var namespaces []store.Namespace
			var record []byte
			l = history{variant: variant}
			err := tx.QueryRow(ctx, `
				SELECT ARRAY(SELECT nextval('numbers') FROM generate_series(1, 4)), coalesce(base, nextval('numbers')), coalesce(record, '{}')
				FROM sites LEFT JOIN lineages ON site = id AND variant = $2 WHERE id = $1 AND epoch = $3 FOR UPDATE OF sites`,
				s.id, variant, s.epoch).Scan(&namespaces, &l.base, &record)
			if errors.Is(err, pgx.ErrNoRows) {
				return store.ErrFenced
			} else if err != nil {
				return err
			} else if err := json.Unmarshal(record, &l.RunHistory); err != nil {
				return err
			}
			before, batch := l.Namespaces(), &pgx.Batch{}
			if err := change(&l, func() (namespace store.Namespace) {
				namespace, namespaces = namespaces[0], namespaces[1:]
				return namespace
			}, batch); err != nil {
				return err
			}
			record, _ = json.Marshal(l.RunHistory) // it was read from JSON
			dropped := l.Dropped(before)
			batch.Queue("INSERT INTO lineages VALUES ($1, $2, $3, $4) ON CONFLICT (site, variant) DO UPDATE SET record = $4", s.id, variant, l.base, asciiJSON(record))
			batch.Queue("INSERT INTO dropped SELECT $1, unnest($2::bigint[])", s.id, dropped)
			batch.Queue("SELECT lock_run(area) FROM runs WHERE area = ANY ($1)", dropped)
			batch.Queue("DELETE FROM runs WHERE area = ANY ($1)", dropped)
			batch.Queue("DELETE FROM orders WHERE area = ANY ($1)", dropped)
			return tx.SendBatch(ctx, batch).Close()
		})
	})
	return l, err
}

func (s *Site) deleteDropped() error {
	var namespaces []store.Namespace
	if err := s.db.row("SELECT array_agg(area) FROM dropped WHERE site = $1", values{s.id}, values{&namespaces}); err != nil || len(namespaces) == 0 {
		return err
	}
	const perStatement = 100_000
	for _, table := range []string{"lanes", "locks", "entries", "marks", "tallies", "arrivals", "items", "keyed", "failures", "facts", "journal", "state"} {
		for deleted := int64(perStatement); deleted == perStatement; {
			var err error
			deleted, err = s.db.exec("DELETE FROM "+table+" WHERE ctid = ANY (ARRAY(SELECT ctid FROM "+table+", "+lazily+" WHERE area = ANY ($1) LIMIT $2))", namespaces, perStatement)
			if err != nil {
				return err
			}
		}
	}
	_, err := s.db.exec("DELETE FROM dropped WHERE site = $1 AND area = ANY ($2)", s.id, namespaces)
	return err
}

// state reads through a base and its layers, newest first.
func (s *Site) state(base store.Namespace, layers []store.Namespace, key string) (value []byte, err error) {
	err = s.db.row("SELECT value FROM state WHERE area = ANY ($1) AND hash = $2 ORDER BY array_position($1, area) DESC LIMIT 1",
		values{append([]store.Namespace{base}, layers...), hashOf(key)}, values{&value})
	return value, err
}

// NextState implements store.Store.
func (s *Site) NextState(variant, key string, current bool) ([]byte, error) {
	l, err := s.history(variant)
	if err != nil {
		return nil, err
	} else if current {
		l.Settled = nil
	}
	return s.state(l.base, l.Settled, key)
}
