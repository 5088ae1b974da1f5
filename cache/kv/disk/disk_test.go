package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// FuzzFiles reads any bytes as a table and as a log. Package kv's tests hold the results to what was written.
func FuzzFiles(f *testing.F) {
	dir := f.TempDir()
	db, err := badger.Open(badger.DefaultOptions(dir).WithLogger(nil).WithCompression(options.None).WithMemTableSize(8 << 20))
	if err == nil {
		err = db.Update(func(txn *badger.Txn) error { return txn.Set([]byte("key"), []byte("value")) })
	}
	if err != nil || db.Close() != nil {
		f.Fatal(err)
	}
	table, err := os.ReadFile(filepath.Join(dir, "000001.sst"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(table)
	f.Fuzz(func(t *testing.T, content []byte) {
		dir := t.TempDir()
		for _, name := range []string{"000001.sst", "00001.mem"} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		s, err := Open(dir, func(_, _ []byte) bool { return true })
		if err == nil {
			err = s.Scan(nil, nil, func(r Record) error { _, err := s.Value(r); return err })
		}
		if err != nil {
			t.Errorf("damage has given an error: %v", err)
		}
	})
}
