package kv

import (
	"bytes"
	"cmp"
	"errors"

	"scrape/cache/kv/disk"
)

// OpenReadOnly opens a store without writing anything, so that it works on a full or read-only disk. One that is not
// there is empty. Reads pass over what is damaged, and Damage tells of that afterwards.
//
// Nothing may write to the folder meanwhile, and the result is for one goroutine.
func OpenReadOnly(opts Options) (*DB, error) {
	opts.Dir = wholeStoreOf(pastLink(opts.Dir))
	db := &DB{opts: opts}
	version, err := checkFormat(opts)
	if err := db.Tolerate(err); err != nil {
		return nil, err
	}
	if db.files, err = disk.Open(opts.Dir, func(key, record []byte) bool { return valueOf(key, record) != nil }); err != nil {
		return nil, err
	} else if db.files.Damage != "" {
		db.damage = cmp.Or(db.damage, db.Damaged(db.files.Damage))
	}
	changes, _, err := db.readSpill()
	if err := db.Tolerate(err); err != nil {
		return nil, err
	}
	db.files.Overlay(func(yield func(key, value []byte) bool) {
		for i := 0; i < len(changes) && yield(changes[i].key, changes[i].record); {
			i++
		}
	})
	if version > 0 {
		if err := db.Tolerate(db.checkSentinel()); err != nil {
			return nil, err
		}
	}
	usage, err := measure(opts.Dir)
	db.size.Store(usage.records)
	return db, err
}

var errReadOnly = errors.New("the store is open only for reading")

// Tolerate returns nil for the damage of a store that is open only for reading, and notes it. It returns any other
// error as it is.
func (db *DB) Tolerate(err error) error {
	if db.badger != nil || !IsDamage(err) {
		return err
	}
	db.damage = cmp.Or(db.damage, err)
	return nil
}

// Damage returns the first that has been passed over, or nil.
func (db *DB) Damage() error { return db.damage }

func (db *DB) scanFiles(prefix, from []byte, visit func(key, value []byte) error) error {
	return db.files.Scan(prefix, from, func(stored disk.Record) error { return db.readFromFiles(stored, visit) })
}

func (db *DB) viewInFiles(key []byte, use func(value []byte) error) (found bool, err error) {
	err = db.files.Scan(key, key, func(stored disk.Record) error {
		if !bytes.Equal(stored.Key, key) {
			return ErrStopScan
		}
		return cmp.Or(db.readFromFiles(stored, func(_, value []byte) error {
			found = true
			return use(value)
		}), ErrStopScan)
	})
	return found, withoutStop(err)
}

func (db *DB) readFromFiles(stored disk.Record, visit func(key, value []byte) error) error {
	record, err := db.files.Value(stored)
	if err != nil {
		return err
	} else if value := valueOf(stored.Key, record); value != nil {
		return visit(stored.Key, value)
	}
	return db.Tolerate(db.Damaged(badChecksum))
}
