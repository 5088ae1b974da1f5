package kv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
)

// Batch is a list of changes that are applied together, in order.
type Batch struct {
	changes []change
	size    int64
}

type change struct {
	key    []byte
	record []byte // nil deletes
}

// Set stores a copy of value. The batch keeps key, which must not change afterwards.
func (b *Batch) Set(key, value []byte) {
	record := append(make([]byte, 0, len(value)+checksumSize), value...)
	b.add(change{key, binary.BigEndian.AppendUint32(record, checksum(key, value))})
}

// Delete removes key. The batch keeps key, which must not change afterwards.
func (b *Batch) Delete(key []byte) { b.add(change{key: key}) }

func (b *Batch) add(c change) {
	b.changes = append(b.changes, c)
	b.size += StoredSize(c.key, c.record)
}

// Size returns about how much room the batch will take.
func (b *Batch) Size() int64 { return b.size }

// Write applies a batch: after a kill, all of it is there or none, though readers may see it partly applied
// meanwhile. Batches of more than half a megabyte of keys and inline values must not be written concurrently.
func (db *DB) Write(batch *Batch) error {
	if db.badger == nil {
		return errReadOnly
	}
	for _, c := range batch.changes {
		if len(c.record) > MaxValue {
			return fmt.Errorf("a record of %d MB is too large for the %s", len(c.record)>>20, db.opts.Kind)
		}
	}
	if err := db.space.reserve(batch.size); err != nil {
		return err
	}
	db.dirty.Store(true)
	db.size.Add(batch.size)
	err := db.update(func(txn *badger.Txn) error {
		for _, c := range batch.changes {
			if err := c.addTo(txn); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, badger.ErrTxnTooBig) {
		return db.writeSpilled(batch.changes)
	}
	db.noteWritten(batch.changes)
	return err
}

func (c change) addTo(txn *badger.Txn) error {
	if c.record == nil {
		return txn.Delete(c.key)
	}
	return txn.Set(c.key, c.record)
}

// writeInParts applies changes in order, in as many transactions as they need.
func (db *DB) writeInParts(changes []change) error {
	for len(changes) > 0 {
		taken := 0
		err := db.update(func(txn *badger.Txn) error {
			for ; taken < len(changes); taken++ {
				if err := changes[taken].addTo(txn); errors.Is(err, badger.ErrTxnTooBig) && taken > 0 {
					break
				} else if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		db.noteWritten(changes[:taken])
		changes = changes[taken:]
	}
	return nil
}

// fewKeys is the count up to which deleting keys one by one is quicker than having Badger rewrite its tables.
const fewKeys = 20_000

// DeletePrefix removes every key with the prefix, not atomically. Nothing else may write meanwhile.
func (db *DB) DeletePrefix(prefix []byte) error {
	var keys []change
	err := db.Scan(prefix, nil, func(key, _ []byte) error {
		keys = append(keys, change{key: bytes.Clone(key)})
		if len(keys) > fewKeys {
			return ErrStopScan
		}
		return nil
	})
	if len(keys) > fewKeys || IsDamage(err) {
		return db.badger.DropPrefix(prefix)
	} else if err != nil {
		return err
	}
	return db.writeInParts(keys)
}
