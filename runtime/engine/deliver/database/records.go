package database

import (
	"encoding/json"
	"fmt"
	"time"
)

// recordsTable holds what scrape knows of the tables that it writes. docs/storage.md describes it.
const recordsTable = "_scrape"

// tableEntry is that of a table's record. Each appended run has an entry too, whose value is its _run_at.
const tableEntry = "table"

// record is what scrape has done to a table.
type record struct {
	// IsOwn says that the table was new or empty when scrape first wrote to it.
	IsOwn bool `json:"own"`
	// Site has last written it, with so many Rows.
	Site string `json:"site"`
	Rows int64  `json:"rows"`
	// Columns holds those that scrape fills, by the name of their field.
	Columns map[string]filledColumn `json:"columns"`
	// Replaced is the id of the run that has replaced all rows, if none has landed since.
	Replaced int64 `json:"replaced,omitempty,string"`
}

type filledColumn struct {
	Name string `json:"name"`
	// IsOwn says that scrape has made it, and so may change its type.
	IsOwn bool `json:"own,omitempty"`
}

func ensureRecords(tx transaction) error {
	if _, exists, err := tx.columns(recordsTable); exists || err != nil { // the user may have no right to create tables
		return err
	}
	return tx.exec("CREATE TABLE " + tx.qualified(recordsTable) + " (table_name text, entry text, value text NOT NULL, PRIMARY KEY (table_name, entry))")
}

// entry returns the value of one of the table's, or "".
func (t *table) entry(name string) (string, error) {
	rows, err := t.tx.query("SELECT value FROM "+t.tx.qualified(recordsTable)+" WHERE table_name = $1 AND entry = $2", t.recordName(), name)
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], err
}

func (t *table) setEntry(name, value string) error {
	return t.tx.exec("INSERT INTO "+t.tx.qualified(recordsTable)+" VALUES ($1, $2, $3) ON CONFLICT (table_name, entry) DO UPDATE SET value = excluded.value",
		t.recordName(), name, value)
}

// loadRecord reports whether the table has one.
func (t *table) loadRecord() (isFound bool, err error) {
	if _, hasRecords, err := t.tx.columns(recordsTable); !hasRecords || err != nil {
		return false, err
	}
	value, err := t.entry(tableEntry)
	if value == "" || err != nil {
		return false, err
	}
	return true, json.Unmarshal([]byte(value), &t.record)
}

func (t *table) saveRecord() error {
	value, err := json.Marshal(t.record)
	if err != nil {
		return err
	}
	return t.setEntry(tableEntry, string(value))
}

// forget drops the entries that an earlier table of this name has left.
func (t *table) forget() error {
	return t.tx.exec("DELETE FROM "+t.tx.qualified(recordsTable)+" WHERE table_name = $1", t.recordName())
}

func runEntry(id int64) string { return fmt.Sprint("run ", id) }

// changesEntry is present for a run of which only the changes were appended.
func changesEntry(id int64) string { return fmt.Sprint("changes ", id) }

// newStamp returns the _run_at for a run that started at a time. It is one that no other run has in the table.
func (t *table) newStamp(started time.Time) (string, error) {
	for ; ; started = started.Add(time.Microsecond) {
		stamp := started.UTC().Format("2006-01-02T15:04:05.000000Z")
		taken, err := t.tx.query("SELECT entry FROM "+t.tx.qualified(recordsTable)+" WHERE table_name = $1 AND value = $2", t.recordName(), stamp)
		if len(taken) == 0 || err != nil {
			return stamp, err
		}
	}
}
