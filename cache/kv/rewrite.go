package kv

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// A store gives disk space back by being copied into a new one. Badger's own collection frees only the value logs that
// its compaction has happened to touch, which in a short run are none.
//
// The new store is whole by the time the old one is renamed, so a kill at any point leaves one or the other.
const (
	newSuffix = ".new"
	oldSuffix = ".old"
	// AsideSuffix marks the folder of a damaged store that has been replaced.
	AsideSuffix = ".damaged"
)

// Copier fills a new store from an old one.
type Copier struct {
	From, Into *DB
}

// Copy copies the records with a prefix that are wanted. A damaged one stays damaged, unless the store IsDisposable.
func (c Copier) Copy(prefix []byte, wanted func(key, value []byte) bool) error {
	const batchSize = 256 << 10
	var batch Batch
	keepDamaged := func(key []byte) {
		if !c.From.opts.IsDisposable {
			batch.add(change{bytes.Clone(key), []byte{0}})
		}
	}
	err := c.From.scan(prefix, prefix, keepDamaged, func(key, value []byte) error {
		if key[0] != ownPrefix && wanted(key, value) {
			batch.Set(bytes.Clone(key), value)
		}
		if batch.Size() < batchSize {
			return nil
		}
		full := batch
		batch = Batch{}
		return c.Into.Write(&full)
	})
	if err != nil {
		return err
	}
	return c.Into.Write(&batch)
}

// CopyAll is the fill of a Rewrite that changes nothing.
func CopyAll(c Copier) error { return c.Copy(nil, func(_, _ []byte) bool { return true }) }

// Rewrite replaces the store by a new one that fill has filled, and closes it. If filling fails, the store stays open and
// as it was. The folder of one that OpenReadOnly has found damaged is set aside, and that of any other is deleted.
func (db *DB) Rewrite(fill func(Copier) error) (isClosed bool, err error) {
	dir, opts := db.opts.Dir, db.opts
	opts.Dir += newSuffix
	into, err := Open(opts)
	if err == nil {
		err = fill(Copier{From: db, Into: into})
		err = errors.Join(err, into.Close())
	}
	if err != nil {
		return false, errors.Join(err, os.RemoveAll(opts.Dir))
	}
	if err = db.Close(); err == nil {
		err = os.Rename(dir, dir+oldSuffix)
	}
	if err == nil && db.files != nil {
		err = setAside(dir)
	}
	return true, errors.Join(err, finishRewrite(dir)) // after a fault too, it leaves one whole store
}

func setAside(dir string) error {
	if err := os.Rename(dir+newSuffix, dir); err != nil {
		return err
	} else if err := os.RemoveAll(dir + AsideSuffix); err != nil {
		return err
	}
	return os.Rename(dir+oldSuffix, dir+AsideSuffix)
}

// pastLink returns the folder that a link names, even while that is away, so that a store which was moved to another
// disk is rewritten there.
func pastLink(dir string) string {
	target, err := os.Readlink(dir)
	if err != nil {
		return dir
	} else if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(dir)) // it holds the link
	return filepath.Join(parent, target)
}

// wholeStoreOf returns the folder that holds the store, which is another if a kill has cut a Rewrite short.
func wholeStoreOf(dir string) string {
	_, ownErr := os.Stat(dir)
	_, oldErr := os.Stat(dir + oldSuffix)
	_, newErr := os.Stat(dir + newSuffix)
	if errors.Is(ownErr, fs.ErrNotExist) && oldErr == nil && newErr == nil {
		return dir + newSuffix
	}
	return dir
}

// finishRewrite puts a whole new store in the old one's place, and removes what else a Rewrite has left.
func finishRewrite(dir string) error {
	if whole := wholeStoreOf(dir); whole != dir {
		if err := os.Rename(whole, dir); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(dir+newSuffix), os.RemoveAll(dir+oldSuffix))
}

// Remove deletes a store without opening it, so that it works on a damaged one and on a full disk.
func Remove(dir string) error {
	dir = pastLink(dir)
	if err := finishRewrite(dir); err != nil {
		return err
	}
	if err := os.Rename(dir, dir+oldSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(dir+oldSuffix), os.RemoveAll(dir+AsideSuffix))
}

// measuredFile holds the store's size when it was last found to waste little room.
const measuredFile = "MEASURED"

// Compact rewrites a closed store if much of its room is taken by what was replaced or deleted, or if it has very many
// small files. Its cost is thus bounded by what has been written since the last time.
func Compact(opts Options, fill func(Copier) error) error {
	if isWasteful, err := isWasteful(opts); !isWasteful || err != nil {
		return err
	}
	db, err := Open(opts)
	if err != nil {
		return err
	}
	_, err = db.Rewrite(fill)
	return errors.Join(err, db.Close())
}

func isWasteful(opts Options) (bool, error) {
	const slack, fewLogs, smallLog = 64 << 10, 20, 4 << 20
	used, err := measure(opts.Dir)
	if err != nil {
		return false, err
	} else if used.valueLogs > fewLogs+used.records/smallLog { // each opening adds one, and holds all of them open
		return true, nil
	}
	text, _ := os.ReadFile(filepath.Join(opts.Dir, measuredFile)) // without it, the records are counted
	if measured, _ := strconv.ParseInt(string(text), 10, 64); used.blocks <= max(slack, measured+measured/8) {
		return false, nil
	}
	db, err := OpenReadOnly(opts)
	if err != nil {
		return false, err
	}
	needed, err := db.SizeOf(nil)
	if err != nil || used.blocks > needed+needed*3/4+slack {
		return true, err
	}
	return false, db.noteMeasured()
}

func (db *DB) noteMeasured() error {
	used, err := measure(db.opts.Dir)
	if err != nil {
		return err
	}
	return db.writeFile(measuredFile, strconv.FormatInt(used.blocks, 10), false)
}
