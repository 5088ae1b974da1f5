package kv

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/fb"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/badger/v4/y"
	"google.golang.org/protobuf/proto"
)

// The CLOSED file holds the checksum of Badger's manifest from a clean close until the next open. Badger takes a
// cut manifest for an interrupted write, and deletes the tables that it no longer lists.
const closedFile = "CLOSED"

// logHeaderSize is the size of the header with which Badger starts its write-ahead and value logs.
const logHeaderSize = 20

// prepareFiles removes what a kill during open or close leaves behind, and finds the damage on which Badger
// would panic or lose records silently.
func (db *DB) prepareFiles() error {
	if err := db.checkManifestSeal(); err != nil {
		return err
	}
	entries, err := os.ReadDir(db.opts.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		ext := filepath.Ext(entry.Name())
		// DISCARD holds only statistics for garbage collection.
		isLog := ext == ".mem" || ext == ".vlog" || entry.Name() == "DISCARD"
		if isLog && info.Size() < logHeaderSize {
			if err := os.Remove(filepath.Join(db.opts.Dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	if err := db.checkTables(); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(db.opts.Dir, closedFile)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (db *DB) manifestSum() (string, error) {
	manifest, err := os.ReadFile(filepath.Join(db.opts.Dir, badger.ManifestFilename))
	return fmt.Sprintf("%08x\n", crc32.Checksum(manifest, castagnoli)), err
}

func (db *DB) sealManifest() error {
	sum, err := db.manifestSum()
	if err != nil {
		return err
	}
	return db.writeFile(closedFile, sum, false)
}

func (db *DB) checkManifestSeal() error {
	sealed, err := os.ReadFile(filepath.Join(db.opts.Dir, closedFile))
	if errors.Is(err, os.ErrNotExist) || (err == nil && len(sealed) == 0) { // a power cut may leave it empty
		return nil
	} else if err != nil {
		return err
	}
	if sum, err := db.manifestSum(); err != nil || sum != string(sealed) {
		return db.Damaged("its MANIFEST has changed since it was closed")
	}
	return nil
}

// checkTables verifies every table that the manifest lists. Badger parses an index or a block before it verifies it,
// and on a damaged one panics in a goroutine of its own.
func (db *DB) checkTables() error {
	file, err := os.Open(filepath.Join(db.opts.Dir, badger.ManifestFilename))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, 0, badger.DefaultOptions("").WithLogger(nil))
	if err != nil {
		return db.Damaged("MANIFEST: " + firstLine(err))
	}
	for id, table := range manifest.Tables {
		if table.Level == 0 {
			db.looseTables++
		}
		name := fmt.Sprintf("%06d.sst", id)
		if err := checkTable(filepath.Join(db.opts.Dir, name)); err != nil {
			return db.Damaged(name + " is missing, cut or altered")
		}
	}
	return nil
}

// checkTable starts from the footer: the index and its checksum, each followed by its length.
func checkTable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	end := info.Size()
	previousPart := func() ([]byte, error) {
		var length [4]byte
		if _, err := file.ReadAt(length[:], end-4); err != nil {
			return nil, err
		}
		size := int64(binary.BigEndian.Uint32(length[:]))
		end -= 4 + size
		if end < 0 || size == 0 {
			return nil, errors.New("bad length")
		}
		part := make([]byte, size)
		_, err := file.ReadAt(part, end)
		return part, err
	}
	encodedSum, err := previousPart()
	if err != nil {
		return err
	}
	index, err := previousPart()
	if err != nil {
		return err
	}
	if err := verify(index, encodedSum); err != nil {
		return err
	}
	return checkBlocks(bufio.NewReaderSize(file, 64<<10), fb.GetRootAsTableIndex(index, 0))
}

// checkBlocks reads the blocks, which lie end to end. Each ends in its checksum and the length of that.
func checkBlocks(table io.Reader, index *fb.TableIndex) error {
	var block []byte
	var place fb.BlockOffset
	for i := range index.OffsetsLength() {
		index.Offsets(&place, i)
		block = slices.Grow(block[:0], int(place.Len()))[:place.Len()]
		if _, err := io.ReadFull(table, block); err != nil {
			return err
		}
		sumEnd := len(block) - 4
		sumStart := sumEnd - int(binary.BigEndian.Uint32(block[sumEnd:]))
		if sumStart < 0 || sumStart > sumEnd {
			return errors.New("bad length")
		}
		if err := verify(block[:sumStart], block[sumStart:sumEnd]); err != nil {
			return err
		}
	}
	return nil
}

func verify(data, encodedSum []byte) error {
	var sum pb.Checksum
	if err := proto.Unmarshal(encodedSum, &sum); err != nil || sum.Algo != pb.Checksum_CRC32C {
		return errors.New("bad checksum")
	}
	return y.VerifyChecksum(data, &sum)
}
