package store

import "time"

// Run is one run's checkpoint. Each of the engine's parts takes only the interface that it needs. All methods are safe
// for concurrent use.
type Run interface {
	View
	Writer
	Queue
	Records
	Baseline
	// HasSeen reports whether a visit is known to be a repeat. It is a cheap hint: a commit drops all repeats.
	HasSeen(id Fingerprint) bool

	// Finish marks the run as finished, and hands on to the next what the verdict allows. It may be called again.
	Finish(verdict Verdict) error
	// Reopen marks the run as unfinished, and queues its failures again.
	Reopen() error
	// Retract takes back the items of the run's last commit, which was for a page, so that Items and Repeats are as in
	// some earlier totals. It may be repeated. No commit may be under way.
	Retract(page Fingerprint, earlier Totals) error
	// Close waits for the submitted commits.
	Close()
}

// View reads what a run has committed.
type View interface {
	Info() Info
	Totals() Totals
	// EachMeta visits the run's RunMeta of one kind.
	EachMeta(kind string, visit func(name, value string)) error
	// Items visits the committed items from a position on, in order. An item is valid only during the call.
	Items(from int64, visit func(item []byte) error) error
	Failures(visit func(Failure)) error
	// Journal returns the value of a Record, or nil.
	Journal(key []byte) ([]byte, error)
	// EachRecord visits the Records of one kind, in the order of their keys. Both are valid only during the call.
	EachRecord(kind byte, visit func(key, value []byte) error) error
}

// Writer is the only way to change a run.
type Writer interface {
	// Commit applies all of c or none, after every commit submitted before it. The channel gets one Receipt.
	// Once a commit has failed, all later ones do.
	Commit(c *Commit) <-chan Receipt
}

// WriterFunc makes a Writer of a function.
type WriterFunc func(c *Commit) <-chan Receipt

// Commit implements Writer.
func (f WriterFunc) Commit(c *Commit) <-chan Receipt { return f(c) }

// Write submits a commit, and waits until it is written.
func Write(writer Writer, c *Commit) error { return (<-writer.Commit(c)).Err }

// Queue hands out a run's queued pages.
type Queue interface {
	// Lanes lists the lanes that have entries.
	Lanes() ([]Lane, error)
	// Take leases a lane's next entry that is due. If none is, it returns when one will be, or the zero time if
	// the lane has no more. An entry stays in the frontier until a commit names it as Done.
	Take(lane Lane, now time.Time) (entry *Entry, due time.Time, err error)
	// Rerank gives each entry that is due and not leased a new rank; in a Lease, each of its host's. It must not be
	// called beside Take.
	Rerank(rank func(*Entry) int32) error
	// Claim reserves the handling of a page, unless a commit has claimed it or another caller holds it. A commit
	// that names it makes the claim last, and Unclaim withdraws it.
	Claim(page Fingerprint) (bool, error)
	Unclaim(page Fingerprint)
}

// Records reads single values that a run has committed.
type Records interface {
	// State returns a value of the script's state, or nil.
	State(key string) ([]byte, error)
	// Journal returns the value of a Record, or nil.
	Journal(key []byte) ([]byte, error)
}

// Baseline holds the keyed items and the pages of the last good run, which a run is compared with.
type Baseline interface {
	// HasBaseline reports whether there has been such a run.
	HasBaseline() bool
	// Previous returns the item that had a key, or nil.
	Previous(key Fingerprint) ([]byte, error)
	// Vanished visits the items whose keys this run lacks, each with what has become of its page in this run. Those
	// for which visit returns true stay in the baseline that this run hands on. No commit may be under way.
	Vanished(visit func(item []byte, page PageOutcome) (keep bool, err error)) error
	// LastOutcome returns what became of a page then.
	LastOutcome(page Fingerprint) (PageOutcome, error)
}
