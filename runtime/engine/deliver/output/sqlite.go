package output

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	_ "modernc.org/sqlite" // the driver, in pure Go
)

const sqliteTable = "items"

func openSQLite(path, options string) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: options}
	return sql.Open("sqlite", location.String())
}

// checkSQLite refuses to replace a database that holds more than an earlier output, or that is in use.
func checkSQLite(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return nil
	}
	for _, suffix := range []string{"-wal", "-journal"} {
		if info, err := os.Stat(path + suffix); err == nil && info.Size() > 0 {
			return errors.New("another program has it open; close that first")
		}
	}
	db, err := openSQLite(path, "immutable=1")
	if err != nil {
		return err
	}
	defer db.Close()
	var other string
	err = db.QueryRow(`SELECT name FROM sqlite_master WHERE type = 'table' AND name <> ? AND name NOT LIKE 'sqlite%'`, sqliteTable).Scan(&other)
	if err == nil {
		return fmt.Errorf("the whole file would be replaced, and it holds the table %s; name another file", other)
	}
	return nil
}

// writeSQLite writes the table "items". A column of mixed kinds has no declared type, so each value keeps its own.
func writeSQLite(d *Destination, items Items) error {
	t, err := tabulate(items)
	if err != nil {
		return err
	}
	t.needOneColumn()
	db, err := openSQLite(d.file.Name(), "_pragma=journal_mode(off)&_pragma=synchronous(off)")
	if err != nil {
		return err
	}
	defer db.Close()
	declared := map[valueKind]string{hasText: "TEXT", hasNested: "TEXT", hasInteger: "INTEGER", hasBoolean: "INTEGER", hasFraction: "REAL", hasNumber: "REAL"}
	var columns []string
	taken := map[string]bool{}
	for i, field := range t.columns {
		name := strings.ReplaceAll(field, "\x00", "")
		for n := 2; taken[strings.ToLower(name)]; n++ { // SQLite ignores letter case in names
			name = field + "_" + strconv.Itoa(n)
		}
		taken[strings.ToLower(name)] = true
		columns = append(columns, `"`+strings.ReplaceAll(name, `"`, `""`)+`" `+declared[t.kinds[i]])
	}
	transaction, err := db.Begin()
	if err != nil {
		return err
	}
	if _, err := transaction.Exec("CREATE TABLE " + sqliteTable + " (" + strings.Join(columns, ", ") + ")"); err != nil {
		return errors.Join(err, transaction.Commit())
	}
	insert, err := transaction.Prepare("INSERT INTO " + sqliteTable + " VALUES (?" + strings.Repeat(", ?", len(columns)-1) + ")")
	if err == nil {
		values := make([]any, len(columns))
		err = t.eachRow(func(row []string) error {
			for i, value := range row {
				values[i] = typedCell(value)
			}
			_, err := insert.Exec(values...)
			return err
		})
	}
	return errors.Join(err, transaction.Commit())
}
