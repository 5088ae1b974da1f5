package disk

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
)

// LogHeaderSize is that of the header of a write-ahead or value log. Its first eight bytes name a key, and so are zero.
const LogHeaderSize = 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// versionSize is the length of a stored key's last part.
const versionSize = 8

// newRecord takes a key as it is stored.
func newRecord(key []byte, meta byte, value []byte) Record {
	end := len(key) - versionSize
	return Record{Key: key[:end:end], version: math.MaxUint64 - binary.BigEndian.Uint64(key[end:]), meta: meta, value: value}
}

// parseLogEntry reads two bytes of meta, the lengths of key and value, an expiry, the key, the value and a checksum.
// size is 0 unless the entry is whole.
func parseLogEntry(log []byte) (record Record, size int) {
	var numbers [3]uint64
	at := min(2, len(log))
	for i := range numbers {
		number, length := binary.Uvarint(log[at:])
		if length <= 0 || number > uint64(len(log)) {
			return Record{}, 0
		}
		numbers[i], at = number, at+length
	}
	keyEnd := at + int(numbers[0])
	end := keyEnd + int(numbers[1])
	if numbers[0] <= versionSize || end+crc32.Size > len(log) || crc32.Checksum(log[:end], castagnoli) != binary.BigEndian.Uint32(log[end:]) {
		return Record{}, 0
	}
	return newRecord(log[at:keyEnd], log[0], log[keyEnd:end]), end + crc32.Size
}

// replay returns the records of a write-ahead log's whole transactions, up to the first that is not.
func replay(log []byte) (records []Record) {
	committed := 0
	for log = log[min(LogHeaderSize, len(log)):]; ; {
		record, size := parseLogEntry(log)
		if size == 0 {
			return records[:committed]
		}
		log = log[size:]
		if record.meta&bitEndOfTxn == 0 {
			records = append(records, record)
		}
		if record.meta&bitTxn == 0 {
			committed = len(records)
		}
	}
}

// pointer returns where a record's value lies in the value log. size is 0 if it lies beside its key.
func (r Record) pointer() (file uint32, offset, size int64) {
	const pointerSize = 12
	if r.meta&bitValuePointer == 0 || len(r.value) != pointerSize {
		return 0, 0, 0
	}
	number := binary.NativeEndian.Uint32
	return number(r.value), int64(number(r.value[8:])), int64(number(r.value[4:]))
}

// Size returns about how much room the record takes.
func (r Record) Size() int64 {
	const inTable = 24
	_, _, inLog := r.pointer()
	return int64(len(r.Key)+len(r.value)+inTable) + inLog
}

// Value returns a record's value, or nil if that is lost.
func (s *Store) Value(r Record) ([]byte, error) {
	file, offset, size := r.pointer()
	if size == 0 {
		return r.value, nil
	}
	entry, err := s.readAt(fmt.Sprintf("%06d.vlog", file), offset, size)
	record, _ := parseLogEntry(entry)
	return record.value, err
}
