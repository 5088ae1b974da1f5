package kv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func optionsFor(dir string) Options {
	return Options{Dir: dir, Kind: "test", Version: 1, InlineBelow: 256}
}

func contents(t *testing.T, db *DB) map[string]string {
	all := map[string]string{}
	must(t, db.Scan([]byte("k"), nil, func(key, value []byte) error {
		all[string(key)] = string(value)
		return nil
	}))
	return all
}

// copyAsKilled copies the files of an open store, without most of the zeros that pad its logs.
func copyAsKilled(t *testing.T, from string) string {
	into := t.TempDir()
	entries, err := os.ReadDir(from)
	must(t, err)
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(from, entry.Name()))
		must(t, err)
		content, err := io.ReadAll(io.LimitReader(file, 2*tableSize))
		must(t, err)
		must(t, file.Close())
		must(t, os.WriteFile(filepath.Join(into, entry.Name()), content, 0o600))
	}
	return into
}

func TestReadOnlyStoreHoldsWhatWasWritten(t *testing.T) {
	dir, model, random := t.TempDir(), map[string]string{}, rand.New(rand.NewPCG(1, 1))
	check := func(when, dir string) {
		db, err := OpenReadOnly(optionsFor(dir))
		must(t, err)
		if got := contents(t, db); !maps.Equal(got, model) || db.Damage() != nil {
			t.Fatalf("%s: %d records, want %d; damage: %v", when, len(got), len(model), db.Damage())
		}
		for i := range 200 {
			key := fmt.Sprint("k", i)
			want, isThere := model[key]
			if got, found, err := db.Get([]byte(key)); string(got) != want || found != isThere || err != nil {
				t.Fatalf("%s: %s is %q, %t, %v; want %q", when, key, got, found, err, want)
			}
		}
	}
	for round := range 6 {
		db := open(t, dir)
		for range 30 {
			var batch Batch
			for range 40 {
				key := fmt.Sprint("k", random.IntN(2000))
				if random.IntN(4) == 0 {
					batch.Delete([]byte(key))
					delete(model, key)
				} else {
					model[key] = string(bytes.Repeat([]byte{byte(random.Int())}, random.IntN(400)))
					batch.Set([]byte(key), []byte(model[key]))
				}
			}
			must(t, db.Write(&batch))
		}
		check(fmt.Sprint("killed in round ", round), copyAsKilled(t, dir))
		must(t, db.Close())
		check(fmt.Sprint("closed in round ", round), dir)
	}
	db := open(t, dir)
	var batch Batch
	batch.Set([]byte("k1"), []byte("spilled"))
	batch.Delete([]byte("k2"))
	_, err := db.spill(batch.changes)
	must(t, err)
	must(t, db.Close())
	model["k1"] = "spilled"
	delete(model, "k2")
	check("killed within a large commit", dir)
}

// filledStore returns a closed one with a single table.
func filledStore(t *testing.T, records int) (dir string, model map[string]string) {
	dir, model = filepath.Join(t.TempDir(), "store"), map[string]string{}
	db := open(t, dir)
	var batch Batch
	for i := range records {
		model[fmt.Sprint("k", i)] = fmt.Sprint("the value of ", i)
		batch.Set(fmt.Append(nil, "k", i), fmt.Append(nil, "the value of ", i))
	}
	must(t, db.Write(&batch))
	must(t, db.Close())
	return dir, model
}

func TestAFlippedBitLosesLittleAndAltersNothing(t *testing.T) {
	const records, inTwoBlocks = 600, 200
	dir, model := filledStore(t, records)
	path := filepath.Join(dir, "000001.sst")
	table, err := os.ReadFile(path)
	must(t, err)
	flips, lostInAll := 0, 0
	for at := 0; at < len(table); at += 29 {
		table[at] ^= 1 << (at % 8)
		must(t, os.WriteFile(path, table, 0o600))
		table[at] ^= 1 << (at % 8)
		db, err := OpenReadOnly(optionsFor(dir))
		must(t, err)
		got := contents(t, db)
		if !IsDamage(db.Damage()) || len(got) < records-inTwoBlocks {
			t.Fatalf("byte %d: %d records, and the damage %v", at, len(got), db.Damage())
		}
		for key, value := range got {
			if model[key] != value {
				t.Fatalf("byte %d: %s is %q", at, key, value)
			}
		}
		flips, lostInAll = flips+1, lostInAll+records-len(got)
	}
	if lostInAll > 3*flips {
		t.Errorf("%d flips have lost %d records", flips, lostInAll)
	}

	must(t, os.WriteFile(path, table[:len(table)/2], 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "MANIFEST"), nil, 0o600))
	db, err := OpenReadOnly(optionsFor(dir))
	must(t, err)
	if got := len(contents(t, db)); got < records/3 || db.Damage() == nil {
		t.Errorf("half a table and no manifest give %d records, and the damage %v", got, db.Damage())
	}
}

func TestCompactGivesBackOnlyWhatWasReplaced(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	var first usage
	for run := range 30 {
		db := open(t, dir)
		var batch Batch
		batch.Set([]byte("k large"), bytes.Repeat([]byte{byte(run)}, 200<<10))
		batch.Set(fmt.Append(nil, "k", run), make([]byte, 300))
		must(t, db.Write(&batch))
		want := contents(t, db)
		must(t, db.Close())
		must(t, Compact(optionsFor(dir), CopyAll))
		used, err := measure(dir)
		must(t, err)
		if run == 0 {
			first = used
		}
		db, err = OpenReadOnly(optionsFor(dir))
		must(t, err)
		if got := contents(t, db); used.blocks > 5*first.blocks/2 || !maps.Equal(got, want) || db.Damage() != nil {
			t.Fatalf("run %d: %d bytes against %d at first, and %d records of %d", run, used.blocks, first.blocks, len(got), len(want))
		}
	}
}

func TestADamagedValueCostsOnlyItself(t *testing.T) {
	for _, isKilled := range []bool{false, true} {
		for _, at := range []int64{23, 24, 1000} { // in the first record's length, and in its value
			dir := filepath.Join(t.TempDir(), "store")
			db := open(t, dir)
			for i := range 10 {
				var batch Batch
				batch.Set(fmt.Append(nil, "k", i), bytes.Repeat([]byte{1}, 5000))
				must(t, db.Write(&batch))
			}
			if isKilled {
				dir = copyAsKilled(t, dir)
				must(t, os.Truncate(filepath.Join(dir, "000001.vlog"), sparseLogSize))
			}
			must(t, db.Close())
			log, err := os.OpenFile(filepath.Join(dir, "000001.vlog"), os.O_WRONLY, 0)
			must(t, err)
			_, err = log.WriteAt([]byte{0x7f}, at)
			must(t, errors.Join(err, log.Close()))

			_, err = open(t, dir).Rewrite(CopyAll)
			must(t, err)
			db, err = OpenReadOnly(optionsFor(dir))
			must(t, err)
			if got := len(contents(t, db)); got != 9 || db.Damage() == nil {
				t.Errorf("killed %t, byte %d: %d records, and the damage %v", isKilled, at, got, db.Damage())
			}
		}
	}
}

func TestALinkedStoreStaysWhereItIs(t *testing.T) {
	elsewhere, model := filledStore(t, 10)
	link := filepath.Join(t.TempDir(), "store")
	if err := os.Symlink(elsewhere, link); err != nil {
		t.Skip(err)
	}
	_, err := open(t, link).Rewrite(CopyAll)
	must(t, err)
	db := open(t, link)
	defer db.Close()
	if target, err := os.Readlink(link); target != elsewhere || !maps.Equal(contents(t, db), model) {
		t.Errorf("the link leads to %q: %v", target, err)
	}
}
