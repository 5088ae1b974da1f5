package kv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/dgraph-io/badger/v4"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A stored record is the value followed by the checksum of key and value.
const checksumSize = 4

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

const badChecksum = "a record fails its checksum"

// valueOf returns a record's value, or nil if it is not sound.
func valueOf(key, record []byte) []byte {
	end := len(record) - checksumSize
	if end < 0 || binary.BigEndian.Uint32(record[end:]) != checksum(key, record[:end]) {
		return nil
	}
	return record[:end]
}

// read passes a record's verified value to use. The value is valid only during the call.
func (db *DB) read(item *badger.Item, use func(value []byte) error) error {
	reached := false
	err := item.Value(func(record []byte) error {
		reached = true
		defer db.noteRead(record)
		if value := valueOf(item.Key(), record); value != nil {
			return use(value)
		}
		return db.Damaged(badChecksum)
	})
	if !reached {
		return db.Damaged(fmt.Sprint("a record is unreadable: ", err))
	}
	return err
}

// View passes the value at key, if there is one, to use. The value is valid only during the call.
func (db *DB) View(key []byte, use func(value []byte) error) (found bool, err error) {
	if db.files != nil {
		return db.viewInFiles(key, use)
	}
	err = db.badger.View(func(txn *badger.Txn) error {
		item, err := txn.Get(key)
		if errors.Is(err, badger.ErrKeyNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		found = true
		return db.read(item, use)
	})
	return found, err
}

// Get returns a copy of the value at key.
func (db *DB) Get(key []byte) (value []byte, found bool, err error) {
	found, err = db.View(key, func(stored []byte) error {
		value = bytes.Clone(stored)
		return nil
	})
	return value, found, err
}

// Has reports whether key has a value.
func (db *DB) Has(key []byte) (bool, error) {
	return db.View(key, func([]byte) error { return nil })
}

// ErrStopScan ends a Scan early without failing it.
var ErrStopScan = errors.New("stop scan")

// Scan visits, in order, the records whose keys have the prefix and are not before from (nil for the first).
// Key and value are valid only during the call.
func (db *DB) Scan(prefix, from []byte, visit func(key, value []byte) error) error {
	if from == nil {
		from = prefix
	}
	return db.scan(prefix, from, nil, visit)
}

// Salvage is Scan from the first record on, passing over the damaged ones.
func (db *DB) Salvage(prefix []byte, visit func(key, value []byte) error) error {
	return db.scan(prefix, prefix, func([]byte) {}, visit)
}

// scan fails at a damaged record unless it has an onDamage to give the key to.
func (db *DB) scan(prefix, from []byte, onDamage func(key []byte), visit func(key, value []byte) error) error {
	if db.files != nil {
		return withoutStop(db.scanFiles(prefix, from, visit))
	}
	err := db.badger.View(func(txn *badger.Txn) error {
		records := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
		defer records.Close()
		for records.Seek(from); records.Valid(); records.Next() {
			item := records.Item()
			sound := false
			err := db.read(item, func(value []byte) error {
				sound = true
				return visit(item.Key(), value)
			})
			if err != nil && (sound || onDamage == nil) {
				return err
			} else if err != nil {
				onDamage(item.Key())
			}
		}
		return nil
	})
	return withoutStop(err)
}

func withoutStop(err error) error {
	if errors.Is(err, ErrStopScan) {
		return nil
	}
	return err
}
