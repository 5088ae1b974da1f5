package cache

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"scrape/cache/codec"
	"scrape/cache/kv"
)

// Policy says what Prune removes. Its zero value removes only what was deleted, replaced or damaged.
type Policy struct {
	All bool
	// FetchedBefore removes older entries, and RunEndedBefore those whose run ended earlier.
	FetchedBefore, RunEndedBefore time.Time
	// Spared are the runs whose entries those two leave alone.
	Spared []int64
	// MaxSize, if positive, then removes the oldest entries until the rest fit.
	MaxSize int64
}

// Pruned is what Prune did.
type Pruned struct {
	Kept, Removed int
	// Before and After are sizes on disk.
	Before, After int64
}

// Prune removes entries and gives their disk space back. It copies the rest into a new store, because Badger's own
// collection frees only files that compaction has happened to touch. Other calls wait meanwhile.
func (c *Cache) Prune(policy Policy) (Pruned, error) {
	c.swapping.Lock()
	defer c.swapping.Unlock()
	return c.prune(policy)
}

// trimmedShare of its limit is what a full cache is cut to, so that it is not copied again soon.
const trimmedShare = 0.7

// Trim prunes the cache if it has outgrown a limit.
func (c *Cache) Trim(limit int64) error {
	if c.Size() <= limit {
		return nil
	}
	c.swapping.Lock()
	defer c.swapping.Unlock()
	if c.db.Size() <= limit { // another caller was first
		return nil
	}
	_, err := c.prune(Policy{MaxSize: int64(trimmedShare * float64(limit))})
	return err
}

// Size returns about how much room the cache takes on disk.
func (c *Cache) Size() int64 {
	c.swapping.RLock()
	defer c.swapping.RUnlock()
	return c.db.Size()
}

func (c *Cache) prune(policy Policy) (Pruned, error) {
	result := Pruned{Before: c.db.Size()}
	var err error
	var cutoff time.Time
	if policy.MaxSize > 0 {
		if cutoff, err = c.cutoff(policy); err != nil {
			return result, err
		}
	}
	err = c.copyInto(c.dir+newSuffix, func(stamp Stamp) bool {
		keep := !c.expired(policy, stamp) && stamp.FetchedAt.After(cutoff)
		if keep {
			result.Kept++
		} else {
			result.Removed++
		}
		return keep
	})
	if err != nil {
		return result, errors.Join(fmt.Errorf("cannot prune the cache, which needs room for a copy of what stays: %w", err), os.RemoveAll(c.dir+newSuffix))
	}
	if err := c.swap(); err != nil {
		return result, err
	}
	c.mu.Lock()
	clear(c.runEnds)
	c.mu.Unlock()
	result.After = c.db.Size()
	return result, nil
}

func (c *Cache) expired(policy Policy, stamp Stamp) bool {
	return policy.All || (!slices.Contains(policy.Spared, stamp.Run) &&
		(stamp.FetchedAt.Before(policy.FetchedBefore) || c.runEnd(stamp).Before(policy.RunEndedBefore)))
}

// cutoff returns the time of the newest entry that does not fit within the policy's size.
func (c *Cache) cutoff(policy Policy) (time.Time, error) {
	type sized struct{ fetchedAt, size int64 }
	var entries []sized
	err := c.db.Salvage([]byte{responsePrefix}, func(key, record []byte) error {
		if stamp := DecodeStamp(codec.NewDecoder(record)); !c.expired(policy, stamp) {
			entries = append(entries, sized{stamp.FetchedAt.UnixMicro(), kv.StoredSize(key, record)})
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b sized) int { return cmp.Compare(b.fetchedAt, a.fetchedAt) })
	room := policy.MaxSize
	for _, entry := range entries {
		room -= entry.size
		if room < 0 {
			return time.UnixMicro(entry.fetchedAt), err
		}
	}
	return time.Time{}, err
}

// copyInto makes a closed store of the entries that are kept, with their aliases, their runs' ends and their owner.
func (c *Cache) copyInto(dir string, keep func(Stamp) bool) (err error) {
	into, err := openStore(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, into.Close()) }()
	// copyIf does nothing once err is set.
	copyIf := func(prefix byte, wanted func(key, record []byte) bool) {
		if err != nil {
			return
		}
		var batch kv.Batch
		err = c.db.Salvage([]byte{prefix}, func(key, record []byte) error {
			if wanted(key, record) {
				batch.Set(bytes.Clone(key), record)
			}
			const batchSize = 256 << 10
			if batch.Size() < batchSize {
				return nil
			}
			full := batch
			batch = kv.Batch{}
			return into.Write(&full)
		})
		if err == nil {
			err = into.Write(&batch)
		}
	}
	runs := map[int64]bool{}
	copyIf(responsePrefix, func(_, record []byte) bool {
		stamp := DecodeStamp(codec.NewDecoder(record))
		kept := keep(stamp)
		runs[stamp.Run] = runs[stamp.Run] || kept
		return kept
	})
	copyIf(aliasPrefix, func(_, target []byte) bool {
		kept, _ := into.Has(append([]byte{responsePrefix}, target...)) // an alias only saves a request
		return kept
	})
	copyIf(ownerKey, func(_, _ []byte) bool { return true })
	copyIf(runPrefix, func(key, _ []byte) bool { return runs[int64(binary.BigEndian.Uint64(key[1:]))] })
	return err
}

// The new store is whole by the time the old one is renamed, so a kill at any point leaves one or the other.
const (
	newSuffix = ".new"
	oldSuffix = ".old"
)

func (c *Cache) swap() error {
	err := c.db.Close()
	if err == nil {
		err = os.Rename(c.dir, c.dir+oldSuffix)
	}
	err = errors.Join(err, finishSwap(c.dir)) // after a fault too, it leaves one whole store
	db, openErr := openStore(c.dir)
	if openErr == nil {
		c.db = db
	}
	return cmp.Or(err, openErr)
}

// finishSwap puts a whole new store in the old one's place, and removes what else a prune has left.
func finishSwap(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(dir + oldSuffix); err == nil {
			if err := os.Rename(dir+newSuffix, dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return errors.Join(os.RemoveAll(dir+newSuffix), os.RemoveAll(dir+oldSuffix))
}

// Clear empties the cache in dir without opening it, so that it works on a damaged one and on a full disk.
func Clear(dir string) error {
	if err := finishSwap(dir); err != nil {
		return err
	}
	if err := os.Rename(dir, dir+oldSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(dir + oldSuffix)
}
