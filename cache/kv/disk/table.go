package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4/fb"
)

// A table's file is blocks end to end, then an index and its length, then the index's checksum and its length. A block is
// records, their offsets, their count, and a checksum and its length.
type table struct {
	name    string
	blocks  []block
	lastKey []byte
}

type block struct {
	start, end int
	firstKey   []byte
}

// TableDamage describes a table that is not whole.
func TableDamage(name string) string { return name + " is missing, cut or altered" }

// IsWholeTable verifies every checksum of a table. An error is the system's.
func IsWholeTable(path string) (bool, error) {
	content, err := readIfThere(path)
	blocks, isWhole := indexedBlocks(content)
	return isWhole && !slices.ContainsFunc(blocks, func(b block) bool {
		_, isSound := openBlock(content[b.start:b.end])
		return !isSound
	}), err
}

func readIfThere(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// cutLast cuts off the part at the end that is followed by its length, in units of a size.
func cutLast(data []byte, unit int64) (before, part []byte) {
	end := int64(len(data) - 4)
	if end < 0 {
		return nil, nil
	}
	start := end - unit*int64(binary.BigEndian.Uint32(data[end:]))
	if start < 0 {
		return nil, nil
	}
	return data[:start], data[start:end]
}

// checksumTag begins the protocol buffer of a CRC-32C other than 0, which is empty.
const checksumTag = 0x10

func hasChecksum(data, encoded []byte) bool {
	var want []byte
	if sum := crc32.Checksum(data, castagnoli); sum != 0 {
		want = binary.AppendUvarint([]byte{checksumTag}, uint64(sum))
	}
	return len(data) > 0 && bytes.Equal(encoded, want)
}

// indexedBlocks returns those that a table's index lists, if that is sound.
func indexedBlocks(content []byte) (blocks []block, isSound bool) {
	rest, sum := cutLast(content, 1)
	rest, encoded := cutLast(rest, 1)
	if !hasChecksum(encoded, sum) {
		return nil, false
	}
	index := fb.GetRootAsTableIndex(encoded, 0)
	var place fb.BlockOffset
	for i := range index.OffsetsLength() {
		index.Offsets(&place, i)
		end := int(place.Offset()) + int(place.Len())
		if end > len(rest) {
			return nil, false
		}
		blocks = append(blocks, block{start: int(place.Offset()), end: end})
	}
	return blocks, true
}

// guessBlocks does without the index. A block ends where its checksums and offsets look as they should.
func guessBlocks(content []byte) (blocks []block) {
	const longestSum = 6
	for start, end := 0, 4; end <= len(content); end++ {
		if length := content[end-1]; length < 2 || length > longestSum {
			continue
		}
		rest, sum := cutLast(content[start:end], 1)
		if _, offsets := cutLast(rest, 4); len(offsets) > 0 && len(sum) > 0 && sum[0] == checksumTag && binary.NativeEndian.Uint32(offsets) == 0 {
			blocks, start = append(blocks, block{start: start, end: end}), end
		}
	}
	return blocks
}

// openBlock returns a block without its checksum.
func openBlock(content []byte) (body []byte, isSound bool) {
	body, sum := cutLast(content, 1)
	return body, hasChecksum(body, sum)
}

// parseBlock returns up to so many of the records that have a possible shape. Each begins with the length of what its
// key shares with the first, the length of the rest, that rest, two bytes of meta and an expiry.
func parseBlock(body []byte, most int) (records []Record) {
	const headerSize, metaSize = 4, 3
	entries, offsets := cutLast(body, 4)
	var base []byte
	for ; len(offsets) > 0 && len(records) < most; offsets = offsets[4:] {
		start, end := int64(binary.NativeEndian.Uint32(offsets)), int64(len(entries))
		if len(offsets) > 4 {
			end = min(end, int64(binary.NativeEndian.Uint32(offsets[4:])))
		}
		if start+headerSize > end {
			continue
		}
		entry := entries[start:end]
		shared, keyEnd := int(binary.NativeEndian.Uint16(entry)), headerSize+int(binary.NativeEndian.Uint16(entry[2:]))
		if shared > len(base) || keyEnd+metaSize > len(entry) || shared+keyEnd-headerSize <= versionSize {
			continue
		}
		key := slices.Concat(base[:shared], entry[headerSize:keyEnd])
		if base == nil {
			base = key
		}
		records = append(records, newRecord(key, entry[keyEnd], entry[keyEnd+metaSize:]))
	}
	return records
}

// recordsOf returns up to so many of a block's records. Of a damaged block it returns all that their own checksums
// vouch for.
func (s *Store) recordsOf(content []byte, most int) (records []Record, isSound bool) {
	body, isSound := openBlock(content)
	if isSound {
		return parseBlock(body, most), true
	}
	records = slices.DeleteFunc(parseBlock(body, len(body)), func(r Record) bool {
		value, _ := s.Value(r) // without it, the record is lost like its neighbours
		return !s.isSound(r.Key, value)
	})
	slices.SortFunc(records, compareRecords)
	return records, false
}

func (s *Store) readTable(name string) (t *table, isWhole bool, err error) {
	content, err := readIfThere(filepath.Join(s.dir, name))
	blocks, isWhole := indexedBlocks(content)
	if !isWhole {
		blocks = guessBlocks(content)
	}
	t = &table{name: name}
	for _, b := range blocks {
		records, isSound := s.recordsOf(content[b.start:b.end], 1)
		isWhole = isWhole && isSound
		if len(records) > 0 {
			b.firstKey = records[0].Key
			t.blocks = append(t.blocks, b)
		}
	}
	if n := len(t.blocks); n > 0 {
		records, _ := s.recordsOf(content[t.blocks[n-1].start:t.blocks[n-1].end], len(content))
		t.lastKey = records[len(records)-1].Key
	}
	return t, isWhole, err
}

// readBlocks takes some that follow each other.
func (s *Store) readBlocks(t *table, blocks []block) (all []Record, err error) {
	start := blocks[0].start
	content, err := s.readAt(t.name, int64(start), int64(blocks[len(blocks)-1].end-start))
	for _, b := range blocks {
		if content != nil {
			records, _ := s.recordsOf(content[b.start-start:b.end-start], b.end-b.start) // Open has noted the damage
			all = append(all, records...)
		}
	}
	return all, err
}

// find returns the first block that may hold keys with the prefix that are not before from.
func (t *table) find(prefix, from []byte) (first int, mayHold bool) {
	if len(t.blocks) == 0 || bytes.Compare(t.lastKey, from) < 0 {
		return 0, false
	}
	after, _ := slices.BinarySearchFunc(t.blocks, from, func(b block, key []byte) int { return bytes.Compare(b.firstKey, key) })
	return max(0, after-1), after > 0 || bytes.HasPrefix(t.blocks[0].firstKey, prefix)
}
