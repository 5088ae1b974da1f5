package kv

import (
	"os"
	"path/filepath"
)

// measureFiles notes the room that the store's records take, without the sparse files that Badger writes to.
func (db *DB) measureFiles() error {
	entries, err := os.ReadDir(db.opts.Dir)
	if err != nil {
		return err
	}
	var size, newestLog int64
	for _, entry := range entries { // in the order of their numbers
		info, err := entry.Info()
		if err != nil { // a compaction has removed it
			continue
		}
		switch filepath.Ext(entry.Name()) {
		case ".vlog":
			size, newestLog = size+newestLog, info.Size()
			db.valueLogs++
		case ".sst":
			size += info.Size()
		}
	}
	db.size.Store(size)
	return nil
}

// StoredSize returns about how much room a record takes, with its header and its place in a table.
func StoredSize(key, value []byte) int64 {
	const overhead = 64
	return int64(2*len(key) + len(value) + overhead)
}

// Size returns about how much room the store takes on disk, with the records that were replaced or deleted.
func (db *DB) Size() int64 { return db.size.Load() }

// Fragmented reports whether the store has very many small files. Each opening that stores a large value adds
// one, and each makes opening slower.
func (db *DB) Fragmented() bool {
	const many, small = 200, 4 << 20
	return db.valueLogs > many && db.Size() < db.valueLogs*small
}
