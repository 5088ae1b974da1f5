package disk

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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

// measureLogEntry reads an entry's header: two bytes of meta, the lengths of key and value, and an expiry. The key, the
// value and a checksum follow it. size is 0 where there is no entry.
func measureLogEntry(log []byte) (keyStart, valueStart, size int) {
	const longest = 1 << 29
	var numbers [3]uint64
	keyStart = min(2, len(log))
	for i := range numbers {
		number, length := binary.Uvarint(log[keyStart:])
		if length <= 0 || number > longest {
			return 0, 0, 0
		}
		numbers[i], keyStart = number, keyStart+length
	}
	if numbers[0] <= versionSize {
		return 0, 0, 0
	}
	valueStart = keyStart + int(numbers[0])
	return keyStart, valueStart, valueStart + int(numbers[1]) + crc32.Size
}

// parseLogEntry returns the size 0 unless the entry is whole.
func parseLogEntry(log []byte) (record Record, size int) {
	keyStart, valueStart, size := measureLogEntry(log)
	end := size - crc32.Size
	if size == 0 || size > len(log) || crc32.Checksum(log[:end], castagnoli) != binary.BigEndian.Uint32(log[end:]) {
		return Record{}, 0
	}
	return newRecord(log[keyStart:valueStart], log[0], log[valueStart:end]), size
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

// SealValueLog keeps Badger from cutting the newest value log at its first damaged entry, and so losing all that follow.
// It cuts only the unwritten end that a kill leaves, and adds an empty log as the newest.
func SealValueLog(dir string, sparseSize int64) error {
	names, err := filesOf(dir, ".vlog")
	if len(names) == 0 || err != nil {
		return err
	}
	path := filepath.Join(dir, names[0])
	info, err := os.Stat(path)
	if err != nil || info.Size() <= LogHeaderSize {
		return err
	} else if info.Size() >= sparseSize {
		end, err := writtenPart(path)
		if err != nil {
			return err
		} else if err := os.Truncate(path, end); err != nil {
			return err
		}
	}
	number, err := strconv.Atoi(strings.TrimSuffix(names[0], ".vlog"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, fmt.Sprintf("%06d.vlog", number+1)), make([]byte, LogHeaderSize), 0o600)
}

// writtenPart returns the length of a log without its padding: its entries, and whatever follows them before a long
// run of zeros, since a damaged length ends the entries early.
func writtenPart(path string) (end int64, err error) {
	const longestHeader, chunkSize = 22, 256 << 10
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	log := bufio.NewReaderSize(file, chunkSize)
	for size := LogHeaderSize; size > 0; {
		if _, err := log.Discard(size); err != nil {
			break // the length was damaged
		}
		header, _ := log.Peek(longestHeader) // at the file's end it is short
		end += int64(size)
		_, _, size = measureLogEntry(header)
	}
	for chunk := make([]byte, chunkSize); ; {
		n, err := file.ReadAt(chunk, end)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		} else if bytes.Count(chunk[:n], []byte{0}) == n {
			return end, nil
		}
		end += int64(n)
	}
}
