// Package cache stores HTTP responses in Badger. What to keep, under which key and for how long is the caller's
// business.
package cache

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"scrape/cache/codec"
	"scrape/cache/kv"
)

// FormatVersion is the version of the stored format, described in docs/storage.md.
const FormatVersion = 2

// MaxBody is the size of the largest body that can be stored.
const MaxBody = kv.MaxValue - 2<<20

// Key identifies a request.
type Key [16]byte

const (
	responsePrefix = 'r' // Key: an Entry
	headPrefix     = 'h' // Key: a later Entry with the same body, which is left out
	aliasPrefix    = 'a' // Key: the Key of an Entry whose redirects end at this request
	ownerKey       = 'o' // the identity that has adopted the cache
	runPrefix      = 'e' // run: when it was last seen working
)

func (k Key) under(prefix byte) []byte { return append([]byte{prefix}, k[:]...) }

// Store is what Cache offers, and another database may.
type Store interface {
	Get(key Key) (entry *Entry, direct bool, err error)
	Stamp(key Key) (stamp Stamp, found bool)
	Stamps(keys ...Key) []Stamp
	Put(key Key, entry *Entry, aliases ...Key) error
	Delete(key Key) error
	Adopt(identity string) (owner string, err error)
	ExtendRun(run int64, until time.Time) error
	RunEnd(stamp Stamp) time.Time
	Each(visit func(Listing) error) error
	Size() int64
	Prune(policy Policy) (Pruned, error)
	Trim(limit int64) error
	Close() error
}

// Cache is an open response cache, safe for concurrent use.
type Cache struct {
	// SetAside is the damage for which Open has replaced the cache by what was readable of it, or nil.
	SetAside error

	opts kv.Options
	// swapping is held for writing while a prune replaces db.
	swapping sync.RWMutex
	db       *kv.DB
	// stored is nil unless the cache began empty.
	stored  *kv.Filter
	mu      sync.Mutex
	runEnds map[int64]time.Time
}

func optionsFor(dir string) kv.Options {
	return kv.Options{Dir: dir, Kind: "cache", Version: FormatVersion, InlineBelow: 256, SyncEvery: 10 * time.Second, IsDisposable: true}
}

// Open opens or creates the cache in dir. A damaged one is set aside.
func Open(dir string) (*Cache, error) {
	db, err := kv.Open(optionsFor(dir))
	var damage error
	if kv.IsDamage(err) {
		damage = fmt.Errorf("%w; its readable pages are kept, and the folder is set aside as %s", err, filepath.Base(dir)+kv.AsideSuffix)
		if err = salvage(dir); err == nil {
			db, err = kv.Open(optionsFor(dir))
		}
	}
	if err != nil {
		return nil, err
	}
	c := newCache(dir, db)
	c.SetAside = damage
	if db.IsNew() {
		c.stored = new(kv.Filter)
	}
	return c, nil
}

// OpenReadOnly is as kv.OpenReadOnly.
func OpenReadOnly(dir string) (*Cache, error) {
	db, err := kv.OpenReadOnly(optionsFor(dir))
	return newCache(dir, db), err
}

func newCache(dir string, db *kv.DB) *Cache {
	return &Cache{opts: optionsFor(dir), db: db, runEnds: map[int64]time.Time{}}
}

// Damage returns what a cache that is open only for reading has passed over, or nil.
func (c *Cache) Damage() error { return c.db.Damage() }

func (c *Cache) write(batch *kv.Batch) error {
	c.swapping.RLock()
	defer c.swapping.RUnlock()
	return c.db.Write(batch)
}

// Close flushes and closes the cache.
func (c *Cache) Close() error {
	c.swapping.Lock()
	defer c.swapping.Unlock()
	return c.db.Close()
}

// Reopen frees the memory that the cache's files take once they have been read or written, since Badger keeps them all
// mapped. It is for a job that passes through gigabytes at once.
func (c *Cache) Reopen() error {
	c.swapping.Lock()
	defer c.swapping.Unlock()
	if err := c.db.Close(); err != nil {
		return err
	}
	db, err := kv.Open(c.opts)
	if err == nil {
		c.db = db
	}
	return err
}

// Get returns the entry for key, or nil. Where only an alias has the key, it returns the entry that the alias
// names, and direct is false: the caller must check that the entry still ends where it expects.
func (c *Cache) Get(key Key) (entry *Entry, direct bool, err error) {
	direct, err = c.view(key, func(head, record []byte) (err error) {
		entry, err = decodeParts(head, record)
		return err
	})
	return entry, direct, err
}

// Stamp returns the stamp of the entry that Get would return, without unpacking it.
func (c *Cache) Stamp(key Key) (stamp Stamp, found bool) {
	_, err := c.view(key, func(head, _ []byte) error {
		stamp, found = DecodeStamp(codec.NewDecoder(head)), true
		return nil
	})
	return stamp, found && err == nil
}

// Stamps is Stamp for many keys, with the zero value for those that are not found.
func (c *Cache) Stamps(keys ...Key) []Stamp {
	stamps := make([]Stamp, len(keys))
	for i, key := range keys {
		stamps[i], _ = c.Stamp(key)
	}
	return stamps
}

// view passes a response's record to use, with the one that has its present head.
func (c *Cache) view(key Key, use func(head, record []byte) error) (direct bool, err error) {
	if c.stored.Lacks(0, key) {
		return false, nil
	}
	c.swapping.RLock()
	defer c.swapping.RUnlock()
	viewAt := func(key []byte) (bool, error) {
		return c.db.View(append([]byte{responsePrefix}, key...), func(record []byte) error { return use(c.headOf(key, record), record) })
	}
	if direct, err = viewAt(key[:]); direct || err != nil {
		return direct, err
	}
	target, found, err := c.db.Get(key.under(aliasPrefix))
	if found && err == nil {
		_, err = viewAt(target)
	}
	return false, err
}

// Put stores entry under key. An alias serves the same response for as long as it has no entry of its own.
func (c *Cache) Put(key Key, entry *Entry, aliases ...Key) error {
	room := buffers.Get().(*[]byte)
	record := codec.Encoder((*room)[:0])
	entry.Encode(&record)
	var batch kv.Batch
	c.addResponse(&batch, key, entry, record)
	*room = record
	reuse(room)
	c.stored.Add(0, key)
	for _, alias := range aliases {
		c.stored.Add(0, alias)
		batch.Set(alias.under(aliasPrefix), key[:])
	}
	return c.write(&batch)
}

// Delete removes the entry or alias for key.
func (c *Cache) Delete(key Key) error {
	var batch kv.Batch
	batch.Delete(key.under(responsePrefix))
	batch.Delete(key.under(headPrefix))
	batch.Delete(key.under(aliasPrefix))
	return c.write(&batch)
}

// Adopt makes an identity the cache's owner unless it has one, and returns the owner.
func (c *Cache) Adopt(identity string) (owner string, err error) {
	c.swapping.Lock()
	defer c.swapping.Unlock()
	if record, found, err := c.db.Get([]byte{ownerKey}); found || err != nil {
		return string(record), err
	}
	var batch kv.Batch
	batch.Set([]byte{ownerKey}, []byte(identity))
	return identity, c.db.Write(&batch)
}

func runKey(run int64) []byte { return binary.BigEndian.AppendUint64([]byte{runPrefix}, uint64(run)) }

// ExtendRun records that run was still working at the given time.
func (c *Cache) ExtendRun(run int64, until time.Time) error {
	c.mu.Lock()
	c.runEnds[run] = until
	c.mu.Unlock()
	var record codec.Encoder
	record.Time(until)
	var batch kv.Batch
	batch.Set(runKey(run), record)
	return c.write(&batch)
}

// RunEnd returns when the run that fetched an entry was last seen working.
func (c *Cache) RunEnd(stamp Stamp) time.Time {
	c.swapping.RLock()
	defer c.swapping.RUnlock()
	return c.runEnd(stamp)
}

func (c *Cache) runEnd(stamp Stamp) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	end, known := c.runEnds[stamp.Run]
	if !known {
		if record, found, err := c.db.Get(runKey(stamp.Run)); found && err == nil {
			end = codec.NewDecoder(record).Time()
		}
		c.runEnds[stamp.Run] = end
	}
	if end.Before(stamp.FetchedAt) {
		return stamp.FetchedAt
	}
	return end
}
