// Package kv is Badger made fit for a process that may be killed at any moment: every store carries a format
// version, every record a checksum, and a batch of any size is atomic. The cache and the checkpoints share it.
package kv

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"time"

	"scrape/cache/kv/disk"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// MaxValue is the size of the largest value that a store takes.
const MaxValue = valueLogSize - 1<<20

const (
	valueLogSize = 96 << 20
	// sparseLogSize is that of the value log that is being written.
	sparseLogSize = 2 * valueLogSize
	// tableSize holds for memtables and every level: Badger pools its builders' memory, and each grows to fit the largest.
	tableSize    = 4 << 20
	collectEvery = 10 * time.Minute
)

// Options describe one store.
type Options struct {
	Dir string
	// Kind names the store in messages and in its FORMAT file.
	Kind string
	// Version is the format that this program writes; a store of a later one is refused.
	Version int
	// InlineBelow is the size under which a value lives beside its key, not in the value log.
	InlineBelow int64
	// SyncEvery bounds what a power cut loses; the default is a second. Writes wait during a sync.
	SyncEvery time.Duration
	// IsDisposable says that a damaged record may be dropped.
	IsDisposable bool
	// Advice ends the message of a DamageError.
	Advice string
}

// ownPrefix begins the keys that a DB keeps for itself.
const ownPrefix = 0

// DB is an open store. It is safe for concurrent use.
type DB struct {
	opts Options
	// Either badger is set, or for a store that is open only for reading, files.
	badger *badger.DB
	files  *disk.Store
	damage error
	space  spaceGuard
	dirty  atomic.Bool
	// version is the last given to a transaction.
	version atomic.Uint64
	// looseTables were in level 0 on opening.
	looseTables int
	size        atomic.Int64
	// touched counts the bytes of the value logs that have been used since the last release.
	touched atomic.Int64
	closed  atomic.Bool
	isNew   bool
	stop    chan struct{}
	done    chan struct{}
}

// Open opens or creates a store. The caller must be the only process that uses the folder.
func Open(opts Options) (*DB, error) {
	opts.Dir = pastLink(opts.Dir)
	if err := finishRewrite(opts.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(opts.Dir, 0o700); err != nil {
		return nil, err
	}
	db := &DB{opts: opts, space: spaceGuard{dir: opts.Dir}, stop: make(chan struct{}, 1), done: make(chan struct{})}
	if err := db.space.measure(0); err != nil {
		return nil, err
	}
	version, err := checkFormat(opts)
	if err != nil {
		return nil, err
	}
	if err := db.prepareFiles(); err != nil {
		return nil, err
	}
	if db.badger, err = openBadger(opts, db.looseTables >= manyLooseTables); err != nil {
		return nil, fmt.Errorf("cannot open the %s in %s: %s", opts.Kind, opts.Dir, firstLine(err))
	}
	db.version.Store(db.badger.MaxVersion())
	db.badger.SetDiscardTs(db.version.Load())
	db.isNew = db.version.Load() == 0
	used, err := measure(opts.Dir)
	db.size.Store(used.records)
	if err == nil {
		err = db.establish(version)
	}
	if err == nil {
		err = db.finishSpill()
	}
	if err != nil {
		return nil, errors.Join(err, db.badger.Close())
	}
	go db.maintain()
	return db, nil
}

// Every close adds a table, and a short run ends before Badger's compactors start, so each would open more slowly
// than the last. From this count on they are merged on closing.
const manyLooseTables = 4

func openBadger(opts Options, mergeOnClose bool) (db *badger.DB, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	defaults := badger.DefaultOptions(opts.Dir)
	defaults.TableSizeMultiplier = 1
	return badger.OpenManaged(defaults.
		WithLogger(nil).
		WithMetricsEnabled(false).
		WithDetectConflicts(false).
		WithMemTableSize(tableSize).
		WithBaseTableSize(tableSize).
		WithNumMemtables(2).
		WithNumCompactors(2).
		WithCompactL0OnClose(mergeOnClose).
		WithValueThreshold(opts.InlineBelow).
		WithValueLogFileSize(valueLogSize).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithVerifyValueChecksum(true).                        // without it, reading an entry whose length is damaged makes Close hang
		WithChecksumVerificationMode(options.NoVerification)) // prepareFiles has done it
}

// IsNew reports whether this Open created the store.
func (db *DB) IsNew() bool { return db.isNew }

// update runs a transaction. Versions are counted here, and reads take the newest, because Badger's own counting
// passes every read and write through two more goroutines.
func (db *DB) update(change func(*badger.Txn) error) error {
	txn := db.badger.NewTransactionAt(math.MaxUint64, true)
	defer txn.Discard()
	if err := change(txn); err != nil {
		return err
	}
	version := db.version.Add(1)
	err := txn.CommitAt(version, nil)
	db.badger.SetDiscardTs(version)
	return err
}

// maintain bounds what a power cut loses, and in a long run gives back the space of overwritten values.
func (db *DB) maintain() {
	defer close(db.done)
	sync, collect := time.NewTicker(cmp.Or(db.opts.SyncEvery, time.Second)), time.NewTicker(collectEvery)
	defer sync.Stop()
	defer collect.Stop()
	for {
		select {
		case <-db.stop:
			return
		case <-sync.C:
			if db.dirty.Swap(false) {
				_ = db.badger.Sync() // a failing disk shows at the next write
			}
		case <-collect.C:
			for len(db.stop) == 0 && CheckSpace(db.opts.Dir, valueLogSize) == nil && db.badger.RunValueLogGC(0.5) == nil {
				db.dirty.Store(true)
			}
		}
	}
}

// Close flushes and closes the store, unless that has been done.
func (db *DB) Close() error {
	if db.closed.Swap(true) || db.badger == nil {
		return nil
	}
	db.stop <- struct{}{}
	<-db.done
	if err := db.badger.Close(); err != nil {
		return fmt.Errorf("closing the %s: %w", db.opts.Kind, err)
	}
	if db.isNew {
		if err := db.noteMeasured(); err != nil {
			return err
		}
	}
	return db.sealManifest()
}

// DamageError says that a store's files do not hold what was written to them.
type DamageError struct {
	opts   Options
	detail string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the %s in %s is damaged (%s)%s", e.opts.Kind, e.opts.Dir, e.detail, e.opts.Advice)
}

// IsDamage reports whether an error is a DamageError.
func IsDamage(err error) bool {
	var damage *DamageError
	return errors.As(err, &damage)
}

// Damaged returns the DamageError for this store.
func (db *DB) Damaged(detail string) error {
	return &DamageError{db.opts, detail}
}
