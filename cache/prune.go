package cache

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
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

// Prune removes entries and gives their disk space back. It copies the rest into a new store, and other calls wait meanwhile.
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
	countKept := func(stamp Stamp) bool {
		keep := !c.expired(policy, stamp) && stamp.FetchedAt.After(cutoff)
		if keep {
			result.Kept++
		} else {
			result.Removed++
		}
		return keep
	}
	isClosed, err := c.db.Rewrite(func(copier kv.Copier) error { return c.copyKept(copier, countKept) })
	if !isClosed {
		return result, fmt.Errorf("cannot prune the cache, which needs room for a copy of what stays: %w", err)
	}
	db, openErr := kv.Open(c.opts)
	if openErr == nil {
		c.db = db
	}
	if err := cmp.Or(err, openErr); err != nil {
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
		if stamp := c.stampOf(key, record); !c.expired(policy, stamp) {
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

// copyKept copies the entries that are kept, with their heads, their aliases, their runs' ends and their owner.
func (c *Cache) copyKept(copier kv.Copier, keep func(Stamp) bool) error {
	runs := map[int64]bool{}
	isKept := func(key []byte) bool {
		kept, _ := copier.Into.Has(append([]byte{responsePrefix}, key...)) // a head or an alias only saves a request
		return kept
	}
	for _, part := range []struct {
		prefix byte
		wanted func(key, record []byte) bool
	}{
		{responsePrefix, func(key, record []byte) bool {
			stamp := c.stampOf(key, record)
			kept := keep(stamp)
			runs[stamp.Run] = runs[stamp.Run] || kept
			return kept
		}},
		{headPrefix, func(key, _ []byte) bool { return isKept(key[1:]) }},
		{aliasPrefix, func(_, target []byte) bool { return isKept(target) }},
		{ownerKey, func(_, _ []byte) bool { return true }},
		{runPrefix, func(key, _ []byte) bool { return runs[int64(binary.BigEndian.Uint64(key[1:]))] }},
	} {
		if err := copier.Copy([]byte{part.prefix}, part.wanted); err != nil {
			return err
		}
	}
	return nil
}

// stampOf takes a response's key and record as they are stored.
func (c *Cache) stampOf(key, record []byte) Stamp {
	return DecodeStamp(codec.NewDecoder(c.headOf(key[1:], record)))
}

// Compact is kv.Compact for the cache in dir. It removes no page.
func Compact(dir string) error {
	return kv.Compact(optionsFor(dir), func(copier kv.Copier) error {
		return newCache(dir, copier.From).copyKept(copier, func(Stamp) bool { return true })
	})
}

// salvage replaces a damaged cache by its readable pages. Without its owner none is kept, since another identity would
// adopt them.
func salvage(dir string) error {
	damaged, err := OpenReadOnly(dir)
	if err != nil {
		return err
	}
	hasOwner, err := damaged.db.Has([]byte{ownerKey})
	if err != nil {
		return err
	}
	_, err = damaged.db.Rewrite(func(copier kv.Copier) error { return damaged.copyKept(copier, func(Stamp) bool { return hasOwner }) })
	if _, isFull := errors.AsType[*kv.LowSpaceError](err); isFull {
		_, err = damaged.db.Rewrite(func(kv.Copier) error { return nil })
	}
	return err
}
