package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed schema_1.sql
var schema1 string

//go:embed schema_2.sql
var schema2 string

//go:embed schema_3.sql
var schema3 string

// migrations lead from each version to the next, and their count is the schema's version. A released one never
// changes; a new release of River that brings its own needs one here too, if only an empty one.
var migrations = []string{schema1, schema2, schema3}

// The first halves of the advisory locks' keys. The schema's functions use the next two.
const migrationLock, siteLocks = 0x73637200, 0x73637201

func checkVersion(version int) error {
	if version > len(migrations) {
		return fmt.Errorf("its schema has version %d, and this scrape knows up to %d; upgrade scrape", version, len(migrations))
	}
	return nil
}

func (db *DB) version() (version int, err error) {
	err = db.Pool.QueryRow(db.ctx, "SELECT version FROM "+Schema+".version").Scan(&version)
	const undefinedTable = "42P01"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undefinedTable {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return version, checkVersion(version)
}

// migrate lets one process at a time do what is left to do. A step that is cut short leaves nothing.
func (db *DB) migrate() error {
	if version, err := db.version(); version == len(migrations) || err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(db.ctx, db.Pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.Background()) // which frees the lock
	if _, err := conn.Exec(db.ctx, "SELECT pg_advisory_lock($1, 0)", migrationLock); err != nil {
		return err
	}
	version, err := db.version()
	if version == len(migrations) || err != nil {
		return err
	}
	// Asking first spares a role that was given the schema the right to create one.
	if _, err := conn.Exec(db.ctx, "DO $$ BEGIN IF to_regnamespace('"+Schema+"') IS NULL THEN CREATE SCHEMA "+Schema+"; END IF; END $$"); err != nil {
		return err
	}
	river, err := rivermigrate.New(riverpgxv5.New(db.Pool), &rivermigrate.Config{Schema: Schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := river.Migrate(db.ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	for ; version < len(migrations) && err == nil; version++ {
		_, err = conn.Exec(db.ctx, migrations[version]+fmt.Sprintf(`
			CREATE TABLE IF NOT EXISTS version (version integer NOT NULL); DELETE FROM version; INSERT INTO version VALUES (%d)`, version+1))
	}
	return err
}
