package kv

import (
	"fmt"
	"sync"
	"time"
)

// Badger writes through memory maps, so a full disk is a crash, not an error. Writing stops while there is still
// room to flush both stores' memtables and to finish a compaction.
const (
	spaceReserve    = 32 << 20
	remeasureBytes  = 1 << 20
	remeasurePeriod = 50 * time.Millisecond
)

// LowSpaceError says that the disk is too full to write to safely. Nothing was written.
type LowSpaceError struct {
	Dir          string
	Free, Needed int64
}

func (e *LowSpaceError) Error() string {
	return fmt.Sprintf("low disk space: %d MB are free at %s, and more than %d MB are needed", e.Free>>20, e.Dir, e.Needed>>20)
}

type spaceGuard struct {
	dir      string
	mu       sync.Mutex
	written  int64
	measured time.Time
}

// reserve fails if writing size bytes would leave too little room. It asks the system only now and then.
func (g *spaceGuard) reserve(size int64) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.written += size
	if g.written < remeasureBytes && time.Since(g.measured) < remeasurePeriod {
		return nil
	}
	return g.measure(size)
}

// CheckSpace fails if writing size bytes in a folder would leave a store on that disk too little room.
func CheckSpace(dir string, size int64) error {
	if free, err := freeSpace(dir); err == nil && free < spaceReserve+size {
		return &LowSpaceError{Dir: dir, Free: free, Needed: spaceReserve + size}
	}
	return nil
}

func (g *spaceGuard) measure(size int64) error {
	// A large batch is written twice, and each copy passes through a log and a table.
	if err := CheckSpace(g.dir, 4*size); err != nil {
		return err
	}
	g.written, g.measured = 0, time.Now()
	return nil
}
