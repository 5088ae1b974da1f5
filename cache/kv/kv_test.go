package kv

import (
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"scrape/cache/kv/disk"
)

func open(t *testing.T, dir string) *DB {
	t.Helper()
	db, err := Open(Options{Dir: dir, Kind: "test", Version: 1, InlineBelow: 256})
	must(t, err)
	return db
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func count(t *testing.T, db *DB, prefix string) (n int) {
	must(t, db.Scan([]byte(prefix), nil, func(_, _ []byte) error {
		n++
		return nil
	}))
	return n
}

const largeBatchSize = 50_000

func largeBatch() (batch Batch) {
	for i := range largeBatchSize {
		batch.Set(fmt.Append(nil, "k", i), []byte("value"))
	}
	return batch
}

func TestLargeBatchCutShortIsWholeOrAbsent(t *testing.T) {
	for marked, want := range map[bool]int{true: largeBatchSize, false: 0} {
		dir := t.TempDir()
		db := open(t, dir)
		_, err := db.spill(largeBatch().changes)
		must(t, err)
		if !marked {
			must(t, db.writeInParts([]change{{key: spillMark}}))
		}
		must(t, db.Close())
		db = open(t, dir)
		if got, pieces := count(t, db, "k"), count(t, db, "\x00spill"); got != want || pieces != 0 {
			t.Errorf("marked %t: %d records and %d pieces, want %d and none", marked, got, pieces, want)
		}
		must(t, db.DeletePrefix([]byte("k")))
		if got := count(t, db, "k"); got != 0 {
			t.Errorf("%d records after deleting them", got)
		}
		must(t, db.Close())
	}
}

func TestEmptyLogsLeftByAKill(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	must(t, db.Write(new(largeBatch())))
	must(t, db.Close())
	for _, name := range []string{"00009.mem", "000009.vlog"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	db = open(t, dir)
	defer db.Close()
	if got := count(t, db, "k"); got != largeBatchSize {
		t.Errorf("%d records, want %d", got, largeBatchSize)
	}
}

func TestShortRunsDoNotPileUpTables(t *testing.T) {
	dir := t.TempDir()
	const runs = 20
	for i := range runs {
		db := open(t, dir)
		var batch Batch
		batch.Set([]byte("a"), fmt.Append(nil, i))
		batch.Set(fmt.Append(nil, "k", i), nil)
		must(t, db.Write(&batch))
		must(t, db.Close())
	}
	tables, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	must(t, err)
	db := open(t, dir)
	defer db.Close()
	last, _, err := db.Get([]byte("a"))
	must(t, err)
	if len(tables) > manyLooseTables+1 || count(t, db, "k") != runs || string(last) != fmt.Sprint(runs-1) {
		t.Errorf("%d tables, %d keys and the last value %s", len(tables), count(t, db, "k"), last)
	}
}

func TestAnyAlteredByteOfATableIsAnError(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	var batch Batch
	for i := range 150 {
		batch.Set(fmt.Append(nil, "k", i), []byte("a value that fills two blocks"))
	}
	must(t, db.Write(&batch))
	must(t, db.Close())
	path := filepath.Join(dir, "000001.sst")
	table, err := os.ReadFile(path)
	must(t, err)
	if isWhole, err := disk.IsWholeTable(path); !isWhole || err != nil {
		t.Fatalf("the table is not whole to begin with: %v", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	for at, sound := range table {
		_, err := file.WriteAt([]byte{sound ^ 0x40}, int64(at))
		must(t, err)
		if isWhole, err := disk.IsWholeTable(path); isWhole || err != nil {
			t.Errorf("byte %d of %d is not checked", at, len(table))
		}
		_, err = file.WriteAt([]byte{sound}, int64(at))
		must(t, err)
	}
}

func TestFilterKnowsAllThatItWasGiven(t *testing.T) {
	var f Filter
	hashOf := func(i int) [16]byte { return md5.Sum(fmt.Append(nil, i)) }
	const added = 3 * len(f.first)
	for i := range added {
		f.Add(0, hashOf(i))
	}
	mistaken := 0
	for i := range added {
		if f.Lacks(0, hashOf(i)) {
			t.Fatalf("it lacks hash %d", i)
		} else if !f.Lacks(0, hashOf(added+i)) {
			mistaken++
		}
	}
	if mistaken > added/100 {
		t.Errorf("it takes %d of %d new hashes for known", mistaken, added)
	}
}
