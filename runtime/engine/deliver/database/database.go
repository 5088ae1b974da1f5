// Package database lands a run's items in the tables of SQLite or PostgreSQL, one for each dataset. A landing is one
// transaction, and can be repeated: the database itself records which runs it has, in the table _scrape.
package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"scrape/runtime/engine/deliver/output"
)

// ErrUnavailable marks a failure that goes away by itself: the database is down, full or locked.
var ErrUnavailable = errors.New("the database is not available")

// transaction is an open one, in either kind of database. Names that it is given are not quoted.
type transaction interface {
	// exec and query take statements whose parameters are $1, $2 and so on. query returns the rows' values as text.
	exec(sql string, args ...any) error
	query(sql string, args ...any) ([][]string, error)
	commit() error
	// close undoes whatever is not committed.
	close()
	// isPassing reports whether one of its errors is as ErrUnavailable.
	isPassing(err error) bool

	// qualified returns a table's name for use in a statement.
	qualified(table string) string
	// columns describes a table, if that exists.
	columns(table string) (columns []column, exists bool, err error)
	// newColumn describes the one that suits some kinds of value.
	newColumn(name string, kinds output.Kind) column
	// stampType is the type of _run_at.
	stampType() string
	// isSameName reports whether the database takes two names for one, and checkName refuses one that it cannot keep.
	isSameName(a, b string) bool
	checkName(name string) error
	// isReserved reports whether every table has a column of that name.
	isReserved(name string) bool
	// retype gives a column another type. It holds no value, unless it is only widened from whole numbers.
	retype(table string, to column, isWidened bool) error
	// dependant returns a table whose rows would be changed by deleting this one's, or "".
	dependant(table string) (string, error)

	// insert adds the rows to a table, whose name is qualified.
	insert(table string, rows *load) error
	// An upsert inserts them into stagedTable, calls prepareMerge, and updates the rows for which differs holds. That
	// gets two lists of columns.
	stagedTable() string
	prepareMerge(rows *load) error
	differs(kept, given string) string
}

// column is one of a table in the database.
type column struct {
	name, sqlType string
	// takes is the kinds of value that it keeps as they are meant.
	takes output.Kind
	form  form
	// wouldAlter, if set, finds the texts that it would read as something else.
	wouldAlter func(text string) bool
}

// form is how values are handed to a column.
type form int

const (
	asTyped form = iota
	asText
	asJSON
)

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func begin(ctx context.Context, target output.Target, writes bool) (transaction, error) {
	if target.FormatName() == output.PostgreSQL {
		return beginPostgres(ctx, target, writes)
	}
	return beginSQLite(ctx, target, writes)
}

// within runs work in a transaction, and explains any failure.
func within(ctx context.Context, target output.Target, writes bool, work func(transaction) error) error {
	tx, err := begin(ctx, target, writes)
	if err == nil {
		defer tx.close()
		err = work(tx)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case tx.isPassing(err):
		return fmt.Errorf("cannot write %s: %w: %s", target, ErrUnavailable, describe(err))
	}
	return fmt.Errorf("cannot write %s: %s", target, describe(err))
}

// openTables opens those of some of a site's datasets.
func openTables(tx transaction, target output.Target, site string, datasets []string) (tables []*table, err error) {
	names, err := target.Tables(datasets)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		if target.FormatName() == output.PostgreSQL {
			name = name[strings.IndexByte(name, '.')+1:]
		}
		if name == "" || strings.HasPrefix(strings.ToLower(name), recordsTable) {
			return nil, fmt.Errorf("%q cannot name a table", name)
		}
		t, err := openTable(tx, name, target.Mode)
		if err != nil {
			return nil, err
		}
		// Whoever names a table means to keep scripts apart.
		if other := t.record.Site; target.Mode == output.Replace && target.Table != "" && names[i] == datasets[i] && t.record.Rows > 0 && other != "" && other != site {
			return nil, fmt.Errorf("the table %s holds the rows of the site %s; put {dataset} into the table's name, as in --table '{site}_{dataset}'", name, other)
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// Check finds, before a site's run, what would keep its datasets from landing. It changes nothing.
func Check(ctx context.Context, target output.Target, site string, datasets []string) error {
	return within(ctx, target, false, func(tx transaction) error {
		_, err := openTables(tx, target, site, datasets)
		return err
	})
}

// Land puts all of a run's tables into the database, or nothing.
func Land(ctx context.Context, target output.Target, run output.Run, tables []*output.Table) error {
	datasets := make([]string, len(tables))
	for i, t := range tables {
		datasets[i] = t.Dataset
	}
	return within(ctx, target, true, func(tx transaction) error {
		opened, err := openTables(tx, target, run.Site, datasets)
		if err != nil {
			return err
		}
		if err := ensureRecords(tx); err != nil {
			return err
		}
		// The default dataset is first, and the others may refer to its rows.
		for _, t := range slices.Backward(opened) {
			if err := t.makeRoom(run); err != nil {
				return err
			}
		}
		for i, t := range opened {
			if err := t.land(run, tables[i]); err != nil {
				return err
			}
		}
		return tx.commit()
	})
}

// patience is how long a transaction waits for a lock. A check before the run only looks.
func patience(writes bool) time.Duration {
	if writes {
		return 5 * time.Second
	}
	return 100 * time.Millisecond
}
