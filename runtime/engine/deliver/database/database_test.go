package database

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"scrape/runtime/engine/deliver/output"
	. "scrape/runtime/testenv"
)

// shop is a database that a test lands runs in.
type shop struct {
	*testing.T
	to string
}

// inBoth runs a test on an empty database of each kind.
func inBoth(t *testing.T, test func(shop)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(shop{t, filepath.Join(t.TempDir(), "my shop?.db")}) })
	t.Run("postgres", func(t *testing.T) { test(shop{t, Postgres(t).URL}) })
}

func (s shop) isPostgres() bool { return strings.HasPrefix(s.to, "postgres:") }

// land takes items as JSON, or as "dataset JSON". Each dataset's key is id.
func (s shop) land(id int64, mode output.Mode, lines ...string) error {
	var shapes output.Shapes
	var items [][]byte
	for _, line := range lines {
		at := strings.IndexByte(line, '{')
		item := []byte(line[at:])
		if at > 0 {
			item = output.InDataset(item, line[:at-1])
		}
		items = append(items, item)
		shapes.Add(item, true)
	}
	run := output.Run{ID: id, Started: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), Datasets: output.Datasets{Keys: map[string][]string{"items": {"id"}}}}
	batch := shapes.Batch(run, func(visit func([]byte) error) (err error) {
		for _, item := range items {
			if err := visit(item); err != nil {
				return err
			}
		}
		return nil
	})
	return Land(s.Context(), output.Target{To: s.to, Mode: mode}, run, batch.Tables)
}

// sql commits a statement, and returns its rows. Each column of a query must be text, and not null.
func (s shop) sql(statement string) (result string) {
	s.Helper()
	Must(s.T, within(s.Context(), output.Target{To: s.to}, true, func(tx transaction) error {
		rows, err := tx.query(statement)
		result = strings.Trim(fmt.Sprint(rows), "[]")
		return errors.Join(err, tx.commit())
	}))
	return strings.ReplaceAll(result, "] [", "; ")
}

func (s shop) rows(table string, columns ...string) string {
	s.Helper()
	for i, column := range columns {
		columns[i] = "coalesce(CAST(" + quoted(column) + " AS text), '-')"
	}
	return s.sql("SELECT " + strings.Join(columns, ", ") + " FROM " + quoted(table) + " ORDER BY 1, " + fmt.Sprint(len(columns)))
}

func (s shop) types(table string) string {
	s.Helper()
	var definitions []string
	Must(s.T, within(s.Context(), output.Target{To: s.to}, false, func(tx transaction) error {
		columns, _, err := tx.columns(table)
		for _, c := range columns {
			definitions = append(definitions, strings.TrimSpace(c.name+" "+strings.ToLower(c.sqlType)))
		}
		return err
	}))
	return strings.Join(definitions, ", ")
}

func (s shop) either(sqlite, postgres string) string {
	if s.isPostgres() {
		return postgres
	}
	return sqlite
}

func TestColumnsHaveRealTypes(t *testing.T) {
	inBoth(t, func(s shop) {
		Must(s.T, s.land(1, output.Replace, `{"name":"=1+1\t\\N","price":5,"n":9007199254740992,"ok":true,"tags":["é"],"mixed":1}`, `{"price":2.5,"Name":"x","mixed":"007","ok":null}`))
		Equal(s.T, "types", s.types("items"), s.either("name text, price real, n integer, ok integer, tags text, mixed, Name_2 text",
			"name text, price double precision, n bigint, ok boolean, tags jsonb, mixed text, Name text"))
		Equal(s.T, "rows", s.rows("items", "mixed", "name", "n", "tags", s.either("Name_2", "Name")), "007 - - - x; 1 =1+1\t\\N 9007199254740992 [\"é\"] -")
	})
}

func TestNamesStayNames(t *testing.T) {
	inBoth(t, func(s shop) {
		s.sql("CREATE TABLE precious (x text)")
		s.sql("INSERT INTO precious VALUES ('kept')")
		const hostile = `x"); DROP TABLE precious; -- $1 ?`
		for run, mode := range []output.Mode{output.Replace, output.Upsert, output.Append} {
			Must(s.T, s.land(int64(run+1), mode, fmt.Sprintf(`{"id":1,%q:"a","select":"b","_run_at":"own"}`, hostile)))
		}
		Equal(s.T, "rows", s.rows("items", hostile, "select", "__run_at"), "a b own; a b own")
		Equal(s.T, "the other table", s.rows("precious", "x"), "kept")
	})
}

func TestEachRunIsAppendedOnce(t *testing.T) {
	inBoth(t, func(s shop) {
		Must(s.T, s.land(1, output.Append, `{"id":1}`, `reviews {"stars":5}`))
		for range 2 {
			Must(s.T, s.land(2, output.Append, `{"id":1,"new":"x"}`, `{"id":2}`, `reviews {"stars":4}`))
		}
		Must(s.T, s.land(1, output.Append, `{"id":1}`, `{"id":3}`, `reviews {"stars":5}`))
		Equal(s.T, "items", s.rows("items", "id", "new"), "1 -; 1 x; 2 -; 3 -")
		Equal(s.T, "reviews", s.rows("reviews", "stars"), "4; 5")
		Equal(s.T, "runs that began in the same instant", s.sql("SELECT CAST(count(DISTINCT _run_at) AS text) FROM items"), "2")
		Holds(s.T, fmt.Sprint(s.land(3, output.Replace, `{"id":9}`)), "holds the history of earlier runs")
	})
}

func TestAReplacedRunIsNotAppendedAgain(t *testing.T) {
	inBoth(t, func(s shop) {
		Must(s.T, errors.Join(s.land(1, output.Replace, `{"id":0}`), s.land(2, output.Replace, `{"id":1}`), s.land(2, output.Append, `{"id":1}`)))
		Equal(s.T, "items", s.rows("items", "id"), "1")
	})
}

func TestUpsertReplacesByKey(t *testing.T) {
	inBoth(t, func(s shop) {
		Must(s.T, s.land(1, output.Upsert, `{"id":1,"price":5,"sale":"yes"}`, `{"id":2,"price":6}`))
		s.sql("ALTER TABLE items ADD COLUMN note text")
		s.sql("UPDATE items SET note = 'mine'")
		for range 2 {
			Must(s.T, s.land(2, output.Upsert, `{"id":1,"price":4.5}`, `{"id":3,"price":7.5}`))
		}
		Equal(s.T, "items", s.rows("items", "id", "price", "sale", "note"), "1 4.5 - mine; 2 6 - mine; 3 7.5 - -")
	})
}

func TestAValueThatDoesNotFitLandsNothing(t *testing.T) {
	inBoth(t, func(s shop) {
		Must(s.T, s.land(1, output.Append, `{"id":1}`, `reviews {"stars":5}`))
		Holds(s.T, fmt.Sprint(s.land(2, output.Append, `{"id":2,"new":1}`, `reviews {"stars":4}`, `reviews {"stars":"007"}`)), `"007", in item 2, does not fit the column stars of the table reviews`)
		Equal(s.T, "items", s.rows("items", "id")+" "+s.rows("reviews", "stars"), "1 5")
		Equal(s.T, "a new column", strings.Contains(s.types("items"), "new"), false)
	})
}

func TestAColumnWithNoValueYetTakesAnyType(t *testing.T) {
	inBoth(t, func(s shop) {
		Must(s.T, errors.Join(s.land(1, output.Append), s.land(2, output.Append, `{"id":1,"price":null}`), s.land(3, output.Append, `{"id":2,"price":1.5}`)))
		Holds(s.T, s.types("items"), s.either("price real", "price double precision"))
		Equal(s.T, "items", s.rows("items", "id", "price"), "1 -; 2 1.5")
	})
}

func TestRowsOfOthersAreNotReplaced(t *testing.T) {
	inBoth(t, func(s shop) {
		s.sql("CREATE TABLE items (id integer, owner text DEFAULT 'us')")
		s.sql("INSERT INTO items VALUES (1, 'them')")
		Holds(s.T, fmt.Sprint(Check(s.Context(), output.Target{To: s.to}, "shop", []string{"items"})), "holds rows that scrape's last run has not written")
		Must(s.T, s.land(1, output.Upsert, `{"id":2}`))
		Holds(s.T, fmt.Sprint(s.land(2, output.Replace, `{"id":3}`)), "holds rows that scrape's last run has not written")
		Equal(s.T, "items", s.rows("items", "id", "owner"), "1 them; 2 us")
	})
}

// The file is an output of the first release.
func TestAnOlderOutputIsReplaced(t *testing.T) {
	old, err := os.ReadFile(filepath.Join("testdata", "format1.db"))
	Must(t, err)
	s := shop{t, filepath.Join(t.TempDir(), "shop.db")}
	Must(t, os.WriteFile(s.to, old, 0o666))
	Equal(t, "before", s.rows("items", "name", "price"), "a 1; b 2")
	Must(t, s.land(1, output.Replace, `{"name":"c","price":"n/a"}`))
	Equal(t, "after", s.rows("items", "name", "price"), "c n/a")
}

func TestACheckMakesNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.db")
	Must(t, Check(t.Context(), output.Target{To: path}, "shop", []string{"items"}))
	_, err := os.Stat(path)
	Equal(t, "it is missing", os.IsNotExist(err), true)
}

func TestAReplacementRemovesOnlyWhatTheLastRunHasWritten(t *testing.T) {
	inBoth(t, func(s shop) {
		for name, prepare := range map[string]func(){
			"a row of the user's": func() { s.sql("INSERT INTO items VALUES (7)") },
			"upserted rows":       func() { Must(s.T, s.land(2, output.Upsert, `{"id":7}`)) },
			"another table of the name": func() {
				s.sql("DROP TABLE items")
				s.sql(`CREATE TABLE items ("sku" TEXT PRIMARY KEY)`)
				s.sql("INSERT INTO items VALUES ('own')")
			},
		} {
			s.sql("DROP TABLE IF EXISTS items")
			Must(s.T, errors.Join(s.land(1, output.Replace, `{"id":0}`), s.land(1, output.Replace, `{"id":1}`)))
			prepare()
			Holds(s.T, name+fmt.Sprint(s.land(3, output.Replace, `{"id":3}`)), "has not written")
		}
		s.sql("DROP TABLE _scrape")
		Holds(s.T, fmt.Sprint(s.land(3, output.Replace, `{"id":3}`)), "has not written")
	})
}

func TestAUsersColumnsGuessNothing(t *testing.T) {
	inBoth(t, func(s shop) {
		s.sql("CREATE TABLE items (day DATE)")
		Must(s.T, s.land(1, output.Append, `{"day":"2024-02-01","xmin":3}`))
		Holds(s.T, fmt.Sprint(s.land(2, output.Append, s.either(`{"day":"007"}`, `{"day":"01/02/2024"}`))), "does not fit the column day")
		Equal(s.T, "rows", s.rows("items", "day", s.either("xmin", "xmin_2")), "2024-02-01 3")
	})
}
