package kv

import (
	"bytes"
	"encoding/binary"
	"slices"

	"scrape/cache/codec"
)

// A batch too big for one Badger transaction is first spilled in pieces. Once the mark is written it counts as
// committed, and Open finishes applying it.
var (
	spillPrefix = []byte("\x00spill/")
	spillMark   = []byte("\x00spilled")
)

const spillPieceSize = 512 << 10

// writeSpilled applies changes of any size atomically.
func (db *DB) writeSpilled(changes []change) error {
	removals, err := db.spill(changes)
	if err != nil {
		return err
	} else if err := db.writeInParts(changes); err != nil {
		return err
	}
	return db.writeInParts(removals)
}

// spill writes the pieces, one in memory at a time, and then the mark. It returns the changes that remove them.
func (db *DB) spill(changes []change) (removals []change, err error) {
	var pending codec.Encoder
	removals, start := []change{{key: spillMark}}, 0
	for i, c := range changes {
		pending.Bytes(c.key)
		pending.Bytes(c.record)
		if len(pending) < spillPieceSize && i < len(changes)-1 {
			continue
		}
		for piece := range slices.Chunk(pending, 2*spillPieceSize) {
			var batch Batch
			key := binary.BigEndian.AppendUint64(bytes.Clone(spillPrefix), uint64(start))
			batch.Set(key, piece)
			if err := db.writeInParts(batch.changes); err != nil {
				return nil, err
			}
			removals, start = append(removals, change{key: key}), start+len(piece)
		}
		pending = pending[:0]
	}
	var mark Batch
	mark.Set(spillMark, nil)
	return removals, db.writeInParts(mark.changes)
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
