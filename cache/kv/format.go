package kv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"scrape/cache/atomicfile"
)

// The FORMAT file lies outside Badger, so that a newer store is refused before anything in it is touched.
const formatFile = "FORMAT"

// sentinelKey is in every store that has a FORMAT file. Badger opens some damaged stores as empty ones.
var sentinelKey = []byte("\x00sentinel")

func formatPrefix(opts Options) string { return "scrape " + opts.Kind + " " }

// checkFormat returns the store's version, or 0 if it has not been created, and refuses a newer one.
func checkFormat(opts Options) (version int, err error) {
	text, err := os.ReadFile(filepath.Join(opts.Dir, formatFile))
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	number, named := strings.CutPrefix(strings.TrimSpace(string(text)), formatPrefix(opts))
	version, err = strconv.Atoi(number)
	switch {
	case !named || err != nil || version < 1:
		return 0, &DamageError{opts, "its FORMAT file is unreadable"}
	case version > opts.Version:
		return 0, fmt.Errorf("the %s in %s has format %d, and this scrape reads up to %d; upgrade scrape",
			opts.Kind, opts.Dir, version, opts.Version)
	}
	return version, nil
}

// establish marks a new store as created, or checks that a created one has not lost its records. An older one
// gets the present version, which reads its records, so that an older program does not misread the new ones.
func (db *DB) establish(version int) error {
	if version > 0 {
		if err := db.checkSentinel(); err != nil || version == db.opts.Version {
			return err
		}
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

func (db *DB) checkSentinel() error {
	found, err := db.Has(sentinelKey)
	if err == nil && !found {
		return db.Damaged("its records are gone")
	}
	return err
}

// writeFile replaces a small file of the store atomically.
func (db *DB) writeFile(name, text string, durable bool) error {
	return atomicfile.Write(filepath.Join(db.opts.Dir, name), []byte(text), durable)
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
