package kv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"scrape/cache/codec"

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

// A batch too big for one Badger transaction is first spilled in pieces. Once the mark is written it counts as
// committed, and Open finishes applying it.
var (
	spillPrefix = []byte("\x00spill/")
	spillMark   = []byte("\x00spilled")
)

const spillPieceSize = 512 << 10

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
	if !errors.Is(err, badger.ErrTxnTooBig) {
		return err
	}
	if err := db.spill(batch); err != nil {
		return err
	}
	return db.finishSpill()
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
		changes = changes[taken:]
	}
	return nil
}

func (db *DB) spill(batch *Batch) error {
	var all codec.Encoder
	for _, c := range batch.changes {
		all.Bytes(c.key)
		all.Bytes(c.record)
	}
	var pieces Batch
	for start := 0; start < len(all); start += spillPieceSize {
		key := binary.BigEndian.AppendUint64(bytes.Clone(spillPrefix), uint64(start))
		pieces.Set(key, all[start:min(start+spillPieceSize, len(all))])
	}
	pieces.Set(spillMark, nil)
	return db.writeInParts(pieces.changes)
}

// finishSpill applies the spilled batch if it is marked as whole, and removes its pieces either way.
func (db *DB) finishSpill() error {
	changes, pieces, err := db.readSpill()
	if err != nil {
		return err
	}
	return db.writeInParts(append(changes, pieces...))
}

// readSpill returns the changes that apply a whole spilled batch, and those that remove any pieces.
func (db *DB) readSpill() (changes, pieces []change, err error) {
	whole, err := db.Has(spillMark)
	if err != nil {
		return nil, nil, err
	}
	var all []byte
	err = db.Scan(spillPrefix, nil, func(key, value []byte) error {
		all = append(all, value...)
		pieces = append(pieces, change{key: bytes.Clone(key)})
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if whole {
		decoder := codec.NewDecoder(all)
		for decoder.More() {
			changes = append(changes, change{key: decoder.Bytes(), record: decoder.Bytes()})
		}
		if decoder.Err() != nil {
			return nil, nil, db.Damaged("a large commit is unreadable")
		}
		changes = append(changes, change{key: spillMark})
	}
	return changes, pieces, nil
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
