package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"scrape/cache/codec"
	"scrape/runtime/engine/deliver/output"
)

// sqlite is a transaction on a file that it has opened.
type sqlite struct {
	ctx  context.Context
	db   *sql.DB
	conn *sql.Conn
}

func beginSQLite(ctx context.Context, target output.Target, writes bool) (*sqlite, error) {
	s := &sqlite{ctx: ctx}
	location, err := sqliteLocation(target, writes)
	if err != nil {
		return s, err
	}
	if s.db, err = sql.Open("sqlite", location); err != nil {
		return s, err
	}
	if s.conn, err = s.db.Conn(ctx); err == nil {
		err = s.exec(map[bool]string{true: "BEGIN IMMEDIATE", false: "BEGIN"}[writes])
	}
	if err != nil {
		s.close()
	}
	return s, err
}

// sqliteLocation makes no file for a transaction that only looks.
func sqliteLocation(target output.Target, writes bool) (string, error) {
	if _, err := os.Stat(target.To); !writes && errors.Is(err, fs.ErrNotExist) {
		return ":memory:", nil
	}
	absolute, err := filepath.Abs(target.To)
	location := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&_pragma=cache_size(-8192)", patience(writes).Milliseconds()),
	}
	return location.String(), cmp.Or(err, target.MakeFolder())
}

func (s *sqlite) exec(sql string, args ...any) error {
	_, err := s.conn.ExecContext(s.ctx, sql, args...)
	return err
}

func (s *sqlite) query(sql string, args ...any) (all [][]string, err error) {
	rows, err := s.conn.QueryContext(s.ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		values, into := make([]string, len(names)), make([]any, len(names))
		for i := range values {
			into[i] = &values[i]
		}
		all, err = append(all, values), rows.Scan(into...)
	}
	return all, cmp.Or(err, rows.Err())
}

func (s *sqlite) commit() error { return s.exec("COMMIT") }

// close leaves it to SQLite to undo an open transaction.
func (s *sqlite) close() {
	if s.conn != nil {
		_ = s.conn.Close()
	}
	_ = s.db.Close()
}

func (s *sqlite) isPassing(err error) bool {
	fault, isOwn := errors.AsType[*driver.Error](err)
	return isOwn && slices.Contains([]int{codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_FULL}, fault.Code()&0xff)
}

// isOfFormat1 reports whether the file is an output of the first release, which wrote one table and no records.
func (s *sqlite) isOfFormat1() (bool, error) {
	tables, err := s.query("SELECT sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
	const column = `"([^"]|"")*" ?(TEXT|INTEGER|REAL)?`
	return len(tables) == 1 && regexp.MustCompile(`^CREATE TABLE items \(`+column+`(, `+column+`)*\)$`).MatchString(tables[0][0]), err
}

func (s *sqlite) qualified(table string) string { return quoted(table) }

func (s *sqlite) columns(table string) (columns []column, exists bool, err error) {
	rows, err := s.query("SELECT name, type FROM pragma_table_info($1)", table)
	for _, row := range rows {
		columns = append(columns, sqliteColumn(row[0], row[1]))
	}
	return columns, len(rows) > 0, err
}

// sqliteColumn follows SQLite's rules of affinity. A column for numbers would turn "007" into 7, and so takes no text.
func sqliteColumn(name, sqlType string) column {
	c := column{name: name, sqlType: sqlType, takes: output.AnyKind}
	holds := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToUpper(sqlType), part) })
	}
	switch {
	case holds("INT"):
		c.takes = output.Number | output.Boolean
	case holds("CHAR", "CLOB", "TEXT"):
		c.form = asText
	case holds("JSON"):
		c.form = asJSON
	case holds("REAL", "FLOAT", "DOUBLE", "NUM", "DEC", "BOOL"):
		c.takes = output.Number | output.Boolean
	case sqlType != "" && !holds("BLOB"): // such as DATE or UUID, which keep any text but a number's
		c.wouldAlter = func(text string) bool {
			_, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			return err == nil
		}
	}
	return c
}

// newColumn declares no type for mixed kinds, so that each value keeps its own.
func (s *sqlite) newColumn(name string, kinds output.Kind) column {
	return sqliteColumn(name, map[output.Kind]string{
		output.Text: "TEXT", output.Nested: "TEXT", output.Integer: "INTEGER", output.Boolean: "INTEGER", output.Fraction: "REAL", output.Number: "REAL",
	}[kinds])
}

func (s *sqlite) stampType() string { return "TEXT" }

// isSameName ignores the case of ASCII letters alone, as SQLite does.
func (s *sqlite) isSameName(a, b string) bool {
	return strings.EqualFold(a, b) && strings.EqualFold(strconv.QuoteToASCII(a), strconv.QuoteToASCII(b))
}

func (s *sqlite) checkName(name string) error {
	if strings.Contains(name, "\x00") {
		return fmt.Errorf("%.80q cannot be a name in SQLite", name)
	}
	return nil
}

func (s *sqlite) isReserved(string) bool { return false }

// retype makes the column anew, since SQLite cannot change one. Its columns for whole numbers need no widening.
func (s *sqlite) retype(table string, to column, _ bool) error {
	const old = recordsTable + "_old"
	alter := "ALTER TABLE " + quoted(table)
	return s.exec(alter + " RENAME COLUMN " + quoted(to.name) + " TO " + old + "; " + alter + " ADD COLUMN " + to.definition() + "; " + alter + " DROP COLUMN " + old)
}

// dependant finds none, since this connection does not enforce foreign keys.
func (s *sqlite) dependant(string) (string, error) { return "", nil }

func (s *sqlite) stagedTable() string { return "temp." + recordsTable + "_rows" }

// prepareMerge makes an index for the key, or each row would search the whole table.
func (s *sqlite) prepareMerge(rows *load) error {
	columns := rows.joined(rows.key, ", ", func(name string) string { return name })
	name := fmt.Sprintf("%s_key_%.8s", recordsTable, codec.Hash([]byte(rows.table+columns)))
	return s.exec("CREATE INDEX IF NOT EXISTS " + name + " ON " + quoted(rows.table) + " (" + columns + ")")
}

func (s *sqlite) differs(kept, given string) string { return "(" + kept + ") IS NOT (" + given + ")" }

// insert gives each statement many rows, and runs it while the next ones are read.
func (s *sqlite) insert(table string, rows *load) error {
	const valuesAtOnce = 240
	width := len(rows.columns)
	full := max(1, valuesAtOnce/width) * width
	statementFor := func(values int) string {
		row := "(?" + strings.Repeat(",?", width-1) + ")"
		return "INSERT INTO " + table + " (" + rows.names("") + ") VALUES " + row + strings.Repeat(","+row, values/width-1)
	}
	statement, err := s.conn.PrepareContext(s.ctx, statementFor(full))
	if err != nil {
		return err
	}
	defer statement.Close()
	group, ctx := errgroup.WithContext(s.ctx)
	batches := make(chan []any, 8)
	group.Go(func() error {
		defer close(batches)
		return sendValues(ctx, rows, full, batches)
	})
	group.Go(func() (err error) {
		for values := range batches {
			if len(values) == full {
				_, err = statement.Exec(values...) // a context costs a goroutine for each call
			} else {
				err = s.exec(statementFor(len(values)), values...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// sendValues sends those of whole rows, so many at a time.
func sendValues(ctx context.Context, rows *load, count int, batches chan<- []any) error {
	values := make([]any, 0, count)
	send := func() error {
		select {
		case batches <- values:
			values = make([]any, 0, count)
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	err := rows.each(func(row []string) error {
		for i, value := range row {
			switch form := rows.columns[i].form; {
			case value == "" || form == asTyped:
				values = append(values, output.TypedCell(value))
			case form == asText:
				values = append(values, output.CellText(value))
			default:
				values = append(values, value)
			}
		}
		if len(values) < count {
			return nil
		}
		return send()
	})
	if err != nil || len(values) == 0 {
		return err
	}
	return send()
}
