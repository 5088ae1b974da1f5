package store

import (
	"errors"
	"time"
)

// ErrFenced refuses the commits of a process whose work has been handed to another.
var ErrFenced = errors.New("this work has been handed to another process")

// StateLock names the lock of a run's state. A commit that changes state under it is fenced if it has been lost.
const StateLock = "state"

// Lease is a Run for the holder of one host's two lanes, where many processes work on the run. Take gives only that
// host's entries, receipts name only its lanes, and commits fail with ErrFenced once another has them.
type Lease interface {
	Run
	Host() string
	// News visits the RunMeta that has changed since this process last asked, through any lease.
	News(visit func(RunMeta)) error
	// Lock waits until no other process holds the run's lock of that name; callers in one process must take turns by
	// themselves. The lock carries a count from one holder to the next.
	Lock(done <-chan struct{}, name string) (count int, unlock func(count int), err error)
}

// LeaseEnd says when a host's lanes are to be leased again.
type LeaseEnd struct {
	Wait time.Duration
	// IsTooLong says that the run is to stop if all hosts wait so, and IsFull that this one has had its share of pages.
	IsTooLong, IsFull bool
	// Requests are added to the run's count.
	Requests int64
}
