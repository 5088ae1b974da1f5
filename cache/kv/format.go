package kv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The FORMAT file lies outside Badger, so that a newer store is refused before anything in it is touched.
const formatFile = "FORMAT"

// sentinelKey is in every store that has a FORMAT file. Badger opens some damaged stores as empty ones.
var sentinelKey = []byte("\x00sentinel")

func formatPrefix(opts Options) string { return "scrape " + opts.Kind + " " }

// checkFormat reports whether the store has been created before, and refuses a newer format.
func checkFormat(opts Options) (established bool, err error) {
	text, err := os.ReadFile(filepath.Join(opts.Dir, formatFile))
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	number, named := strings.CutPrefix(strings.TrimSpace(string(text)), formatPrefix(opts))
	version, err := strconv.Atoi(number)
	switch {
	case !named || err != nil || version < 1:
		return false, &DamageError{Kind: opts.Kind, Dir: opts.Dir, Detail: "its FORMAT file is unreadable"}
	case version > opts.Version:
		return false, fmt.Errorf("the %s in %s has format %d, and this scrape reads up to %d; upgrade scrape",
			opts.Kind, opts.Dir, version, opts.Version)
	}
	return true, nil
}

// establish marks a new store as created, or checks that a created one has not lost its records.
func (db *DB) establish(established bool) error {
	if established {
		_, found, err := db.Get(sentinelKey)
		if err == nil && !found {
			return db.Damaged("its records are gone")
		}
		return err
	}
	var batch Batch
	batch.Set(sentinelKey, nil)
	if err := db.Write(&batch); err != nil {
		return err
	}
	if err := db.badger.Sync(); err != nil {
		return err
	}
	return db.writeFile(formatFile, formatPrefix(db.opts)+strconv.Itoa(db.opts.Version)+"\n", true)
}

// writeFile replaces a small file of the store atomically.
func (db *DB) writeFile(name, text string, durable bool) error {
	path := filepath.Join(db.opts.Dir, name)
	file, err := os.Create(path + ".tmp")
	if err != nil {
		return err
	}
	if _, err = file.WriteString(text); err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
