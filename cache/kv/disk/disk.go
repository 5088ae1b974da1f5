// Package disk reads a Badger store straight from its files. Badger itself must write in order to open a store that was
// killed, and gives up or panics at the first damage. A Store here writes nothing, and passes over what is damaged.
//
// It knows the files as package kv has Badger write them: without compression, encryption or expiry.
package disk

import (
	"bytes"
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Record is one version of a key.
type Record struct {
	Key     []byte
	version uint64
	meta    byte
	// value may be a pointer into the value log.
	value []byte
}

// The bits of a record's meta.
const (
	bitDelete       = 1 << 0
	bitValuePointer = 1 << 1
	bitTxn          = 1 << 6
	bitEndOfTxn     = 1 << 7
)

// compareRecords puts the newest version of a key first.
func compareRecords(a, b Record) int {
	return cmp.Or(bytes.Compare(a.Key, b.Key), cmp.Compare(b.version, a.version))
}

// Store is a store's files. Nothing may write to them while it is in use.
type Store struct {
	dir string
	// isSound judges a record by the checksum in its value.
	isSound func(key, value []byte) bool
	// recent are the records that no table has yet, in order.
	recent []Record
	// tables are the newest first.
	tables []*table
	// Damage describes the first that Open has found, or is "".
	Damage string
}

// Open reads the store in dir, which need not exist. An error is the system's, and never damage.
func Open(dir string, isSound func(key, value []byte) bool) (*Store, error) {
	s := &Store{dir: dir, isSound: isSound}
	listing, err := List(dir)
	if err != nil {
		return nil, err
	}
	s.Damage = listing.Damage
	for _, name := range listing.Tables {
		t, isWhole, err := s.readTable(name)
		if err != nil {
			return nil, err
		} else if !isWhole {
			s.Damage = cmp.Or(s.Damage, TableDamage(name))
		}
		s.tables = append(s.tables, t)
	}
	logs, err := filesOf(dir, ".mem")
	if err != nil {
		return nil, err
	}
	for _, name := range logs {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		committed := replay(content)
		slices.Reverse(committed)
		s.recent = append(s.recent, committed...)
	}
	slices.SortStableFunc(s.recent, compareRecords)
	return s, nil
}

// filesOf names the files with an extension, the newest first.
func filesOf(dir, extension string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) {
		if filepath.Ext(entry.Name()) == extension {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Overlay makes the store read as if changes had been applied to it, in order. A nil value is a deletion.
func (s *Store) Overlay(changes func(yield func(key, value []byte) bool)) {
	version := uint64(1 << 63)
	for key, value := range changes {
		version++
		record := Record{Key: key, version: version, value: value}
		if value == nil {
			record.meta = bitDelete
		}
		s.recent = append(s.recent, record)
	}
	slices.SortStableFunc(s.recent, compareRecords)
}

// Scan visits, in order, the present records whose keys have the prefix and are not before from.
func (s *Store) Scan(prefix, from []byte, visit func(Record) error) error {
	cursors := cursorHeap{{records: s.recent, table: &table{}}}
	for i, t := range s.tables {
		if first, mayHold := t.find(prefix, from); mayHold {
			cursors = append(cursors, &cursor{table: t, nextBlock: first, age: i + 1})
		}
	}
	for _, c := range cursors {
		if err := c.seek(s, from); err != nil {
			return err
		}
	}
	cursors = slices.DeleteFunc(cursors, func(c *cursor) bool { return len(c.records) == 0 })
	heap.Init(&cursors)
	for last := []byte(nil); len(cursors) > 0; {
		c := cursors[0]
		record := c.records[0]
		if !bytes.HasPrefix(record.Key, prefix) {
			break
		}
		if !bytes.Equal(record.Key, last) && record.meta&bitDelete == 0 {
			if err := visit(record); err != nil {
				return err
			}
		}
		last, c.records = record.Key, c.records[1:]
		if err := c.fill(s); err != nil {
			return err
		} else if len(c.records) == 0 {
			heap.Pop(&cursors)
		} else {
			heap.Fix(&cursors, 0)
		}
	}
	return nil
}

// cursor walks one table, a block at a time.
type cursor struct {
	// ahead is how many blocks were last read at once. It grows, so that a look-up reads little and a long scan seldom.
	ahead     int
	table     *table
	nextBlock int
	records   []Record
	// age decides between two copies of one version, of which the older may point into a value log that is gone.
	age int
}

// fill leaves records empty only at the table's end.
func (c *cursor) fill(s *Store) (err error) {
	const mostAhead = 32
	for len(c.records) == 0 && c.nextBlock < len(c.table.blocks) && err == nil {
		c.ahead = min(c.ahead+1, mostAhead, len(c.table.blocks)-c.nextBlock)
		c.records, err = s.readBlocks(c.table, c.table.blocks[c.nextBlock:][:c.ahead])
		c.nextBlock += c.ahead
	}
	return err
}

func (c *cursor) seek(s *Store, from []byte) error {
	for {
		if err := c.fill(s); err != nil || len(c.records) == 0 {
			return err
		}
		at, _ := slices.BinarySearchFunc(c.records, from, func(r Record, key []byte) int { return bytes.Compare(r.Key, key) })
		c.records = c.records[at:]
		if len(c.records) > 0 {
			return nil
		}
	}
}

type cursorHeap []*cursor

func (h *cursorHeap) Len() int { return len(*h) }

func (h *cursorHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return cmp.Or(compareRecords(a.records[0], b.records[0]), a.age-b.age) < 0
}

func (h *cursorHeap) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

func (h *cursorHeap) Push(x any) { *h = append(*h, x.(*cursor)) }

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// readAt returns less than was asked for where the file is cut or missing.
func (s *Store) readAt(name string, offset, size int64) ([]byte, error) {
	file, err := os.Open(filepath.Join(s.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || offset+size > info.Size() {
		return nil, err
	}
	content := make([]byte, size)
	if _, err := file.ReadAt(content, offset); err != nil {
		return nil, fmt.Errorf("reading %s: %w", file.Name(), err)
	}
	return content, nil
}
