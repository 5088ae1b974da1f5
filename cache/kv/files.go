package kv

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"

	"scrape/cache/kv/disk"
)

// prepareFiles finds the damage on which Badger would fail, panic or lose records silently. Only these checks call a
// store damaged: Badger's own errors do not tell damage from a lack of memory or file descriptors.
func (db *DB) prepareFiles() error {
	listing, err := disk.List(db.opts.Dir)
	if err != nil {
		return err
	} else if listing.Damage != "" {
		return db.Damaged(listing.Damage)
	}
	db.looseTables = listing.Loose
	for _, name := range listing.Tables {
		if isWhole, err := disk.IsWholeTable(filepath.Join(db.opts.Dir, name)); err != nil {
			return err
		} else if !isWhole {
			return db.Damaged(disk.TableDamage(name))
		}
	}
	entries, err := os.ReadDir(db.opts.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := db.prepareFile(entry.Name()); err != nil {
			return err
		}
	}
	if err := disk.SealValueLog(db.opts.Dir, sparseLogSize); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(db.opts.Dir, disk.SealFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// prepareFile removes a file that holds no records and that Badger would refuse, as a kill during open or close leaves.
func (db *DB) prepareFile(name string) error {
	// The registry has no keys, only 16 random bytes and this. DISCARD has only statistics.
	const registryEnd, discardFile, discardSize = "Hello Badger", "DISCARD", 1 << 20
	path, isLog := filepath.Join(db.opts.Dir, name), filepath.Ext(name) == ".mem" || filepath.Ext(name) == ".vlog"
	if !isLog && name != discardFile && name != badger.KeyRegistryFileName {
		return nil
	}
	head, size, err := readHead(path)
	switch {
	case err != nil:
		return err
	case isLog && size < disk.LogHeaderSize, name == discardFile && size != discardSize,
		name == badger.KeyRegistryFileName && string(head[min(16, len(head)):]) != registryEnd:
		return os.Remove(path)
	case isLog && !bytes.HasPrefix(head, make([]byte, 8)):
		return db.Damaged("the header of " + name + " is altered")
	}
	return nil
}

// readHead returns a file's first bytes, and its size.
func readHead(path string) (head []byte, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	if head, err = io.ReadAll(io.LimitReader(file, 64)); err != nil {
		return nil, 0, err
	}
	size, err = file.Seek(0, io.SeekEnd)
	return head, size, err
}

func (db *DB) sealManifest() error {
	sum, err := disk.ManifestSum(db.opts.Dir)
	if err != nil {
		return err
	}
	return db.writeFile(disk.SealFile, sum+sum, false)
}
