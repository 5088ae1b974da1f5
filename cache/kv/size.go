package kv

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"scrape/cache/kv/disk"

	"github.com/dgraph-io/badger/v4"
)

// usage is the room that a closed store's files take.
type usage struct {
	// records is the size of the tables and value logs. blocks adds the manifest, and counts whole blocks of the disk.
	records, blocks int64
	valueLogs       int64
}

func measure(dir string) (u usage, err error) {
	const blockSize = 4 << 10
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return u, nil
	}
	for _, entry := range entries {
		info, err := entry.Info()
		extension := filepath.Ext(entry.Name())
		if err != nil || (extension != ".vlog" && extension != ".sst" && entry.Name() != badger.ManifestFilename) {
			continue // a compaction has removed it, or it holds no records
		}
		size := info.Size()
		if extension == ".vlog" {
			u.valueLogs++
			if size == sparseLogSize {
				continue
			}
		}
		u.blocks += (size + blockSize - 1) / blockSize * blockSize
		if extension != "" {
			u.records += size
		}
	}
	return u, err
}

// StoredSize returns about how much room a record takes, with its header and its place in a table.
func StoredSize(key, value []byte) int64 {
	const overhead = 64
	return int64(2*len(key) + len(value) + overhead)
}

// Size returns about how much room the store takes on disk, with the records that were replaced or deleted.
func (db *DB) Size() int64 { return db.size.Load() }

// SizeOf returns about how much room the present records with a prefix take. It reads only their keys.
func (db *DB) SizeOf(prefix []byte) (size int64, err error) {
	if db.files != nil {
		err = db.files.Scan(prefix, prefix, func(record disk.Record) error {
			size += record.Size()
			return nil
		})
		return size, err
	}
	err = db.badger.View(func(txn *badger.Txn) error {
		records := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
		defer records.Close()
		for records.Rewind(); records.Valid(); records.Next() {
			size += records.Item().EstimatedSize()
		}
		return nil
	})
	return size, err
}
