package database

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"scrape/runtime/engine/deliver/output"
)

// table is one in the database, on its way through a landing: openTable, makeRoom, land.
type table struct {
	tx      transaction
	name    string
	mode    output.Mode
	exists  bool
	columns []column
	record  record

	// stamp is the run's _run_at, where it is appended. hasLanded says that its rows are there, and are to stay.
	stamp     string
	hasLanded bool
}

// openTable refuses a table that would lose rows which no later run brings back. It changes nothing.
func openTable(tx transaction, name string, mode output.Mode) (*table, error) {
	t := &table{tx: tx, name: name, mode: mode, record: record{IsOwn: true, Columns: map[string]filledColumn{}}}
	err := tx.checkName(name)
	if err == nil {
		t.columns, t.exists, err = tx.columns(name)
	}
	if !t.exists || err != nil {
		return t, err
	}
	if err := t.learnOrigin(); err != nil || mode == output.Append {
		return t, err
	}
	if t.has(output.RunAtField) {
		if isHistory, err := t.hasRows(quoted(output.RunAtField) + " IS NOT NULL"); err != nil {
			return t, err
		} else if isHistory {
			return t, fmt.Errorf("the table %s holds the history of earlier runs; add --append, or name another table with --table", name)
		}
	}
	if mode != output.Replace {
		return t, nil
	}
	hasMore, err := t.hasMoreRowsThan(t.record.Rows)
	if err == nil && (hasMore || !t.record.IsOwn) {
		err = fmt.Errorf("the table %s holds rows that scrape's last run has not written; add --append or --upsert, empty it, or name another table with --table", name)
	}
	return t, err
}

func (t *table) hasMoreRowsThan(count int64) (bool, error) {
	rows, err := t.tx.query(fmt.Sprintf("SELECT 'x' FROM %s LIMIT 1 OFFSET %d", t.tx.qualified(t.name), count))
	return len(rows) > 0, err
}

// learnOrigin fills in the record of a table that exists.
func (t *table) learnOrigin() error {
	isRecorded, err := t.loadRecord()
	if err != nil {
		return err
	}
	maps.DeleteFunc(t.record.Columns, func(_ string, filled filledColumn) bool { return !t.has(filled.Name) })
	isSameTable := isRecorded && len(t.record.Columns) > 0 // and not another that has been made under its name
	if file, isFile := t.tx.(*sqlite); isFile && !isRecorded {
		if isOld, err := file.isOfFormat1(); err != nil {
			return err
		} else if isOld {
			for _, c := range t.columns {
				t.record.Columns[c.name] = filledColumn{c.name, true}
			}
			t.record.Rows = math.MaxInt64
			return nil
		}
	}
	hasRows, err := t.hasRows("true")
	t.record.IsOwn = !hasRows || (isSameTable && t.record.IsOwn)
	return err
}

// recordName is the same for all spellings of the table's name.
func (t *table) recordName() string {
	if lower := strings.ToLower(t.name); t.tx.isSameName(lower, t.name) {
		return lower
	}
	return t.name
}

func (t *table) position(name string) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })
}

func (t *table) has(name string) bool { return t.position(name) >= 0 }

func (t *table) hasRows(condition string, args ...any) (bool, error) {
	rows, err := t.tx.query("SELECT 'x' FROM "+t.tx.qualified(t.name)+" WHERE "+condition+" LIMIT 1", args...)
	return len(rows) > 0, err
}

func (t *table) delete(condition string, args ...any) error {
	if hasRows, err := t.hasRows(condition, args...); !hasRows || err != nil {
		return err
	}
	if other, err := t.tx.dependant(t.name); err != nil {
		return err
	} else if other != "" {
		return fmt.Errorf("replacing rows of the table %s would change the table %s, which refers to them; use --upsert", t.name, other)
	}
	return t.tx.exec("DELETE FROM "+t.tx.qualified(t.name)+" WHERE "+condition, args...)
}

// makeRoom deletes the rows that the run's are to replace, apart from those that an upsert finds by their key.
func (t *table) makeRoom(run output.Run) (err error) {
	if !t.exists {
		return t.forget()
	}
	if t.mode == output.Replace || (t.mode == output.Append && t.record.Replaced == run.ID) {
		return t.delete("true")
	}
	if t.mode != output.Append || !t.has(output.RunAtField) {
		return nil
	}
	if t.stamp, err = t.entry(runEntry(run.ID)); t.stamp == "" || err != nil {
		return err
	}
	// An export has all of a run's items, and must not take the place of its changes.
	mark, err := t.entry(changesEntry(run.ID))
	t.hasLanded = mark != "" && !run.OnlyChanges
	if t.hasLanded || err != nil {
		return err
	}
	return t.delete(quoted(output.RunAtField)+" = $1", t.stamp)
}

// land makes the table fit a dataset, and adds its rows.
func (t *table) land(run output.Run, items *output.Table) (err error) {
	if t.hasLanded {
		return nil
	}
	if t.mode == output.Append && t.stamp == "" {
		if t.stamp, err = t.newStamp(run.Started); err != nil {
			return err
		}
	}
	rows, err := t.fit(items)
	switch {
	case err != nil:
		return err
	case items.Rows == 0:
	case t.mode == output.Upsert:
		err = t.upsert(rows, run.Datasets.Keys[items.Dataset])
	default:
		err = t.tx.insert(t.tx.qualified(t.name), rows)
	}
	if err != nil {
		return err
	}
	t.record.Site, t.record.Replaced, t.record.Rows = run.Site, 0, items.Rows
	switch t.mode {
	case output.Replace:
		t.record.Replaced = run.ID
	case output.Append:
		err = t.setEntry(runEntry(run.ID), t.stamp)
		if err == nil && run.OnlyChanges {
			err = t.setEntry(changesEntry(run.ID), "only")
		}
	}
	if err != nil {
		return err
	}
	return t.saveRecord()
}
