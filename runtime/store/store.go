// Package store keeps a site's checkpoints: its runs' frontiers, items and failures, and its state. The engine
// sees only the interfaces here.
package store

import "time"

// Store holds one site's checkpoints. Runs and state are kept apart for each variant, a set of script arguments.
type Store interface {
	// Last returns the variant's latest run that was not a trial, or nil. Only one Run may be open at a time.
	Last(variant string) (Run, error)
	// Views returns each variant's latest run and trial, and its last good run, as they are now. It may be called beside an open Run.
	Views() ([]View, error)
	// Begin starts a run and drops the one that it replaces.
	Begin(spec RunSpec) (Run, error)
	// NextState reads the state that the variant's next run would start from, or with current, that its latest did.
	NextState(variant, key string, current bool) ([]byte, error)

	// Notes visits the notes of one kind: small records that belong to no run.
	Notes(kind string, visit func(name string, value []byte)) error
	// Note returns one note, or nil.
	Note(kind, name string) ([]byte, error)
	PutNote(kind, name string, value []byte) error

	Close() error
}

// RunSpec describes a run to begin.
type RunSpec struct {
	Variant string
	// Trial runs replace only the last trial, start from the state that the last run started from, and leave none.
	Trial bool
	// Replay runs take the last run's place: they start from the state that it did, and keep its journal.
	Replay bool
	// LastIsGood is for a last run of format 1, which had no Verdict.
	LastIsGood bool
	Info       Info
	// First is committed together with the run's creation.
	First *Commit
}

// Info is what the engine records about a run as a whole.
type Info struct {
	Started time.Time `json:"started"`
	// AsOf and CacheRun tie the run to its responses in the cache.
	AsOf     time.Time         `json:"as_of"`
	CacheRun int64             `json:"cache_run"`
	Plain    bool              `json:"plain,omitempty"`
	Refresh  bool              `json:"refresh,omitempty"`
	Finished time.Time         `json:"finished,omitzero"`
	Trial    bool              `json:"trial,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
	// Format is FormatVersion, or 0 for a run that format 1 began.
	Format int `json:"format,omitempty"`
	// StaleBefore is set where the run is the last one's job again.
	StaleBefore time.Time `json:"stale_before,omitzero"`
	// ByDepth says that a page is queued again when a shorter path leads to it.
	ByDepth bool `json:"by_depth,omitempty"`
	// Verdict is set when the run finishes.
	Verdict *Verdict `json:"verdict,omitempty"`
	// IsEarlier marks the View of a good run that another has followed.
	IsEarlier bool `json:"-"`
}

// Verdict is what a finished run is worth. A good one has the zero Withheld.
type Verdict struct {
	// Withheld is why it replaces no output, and is not compared with afterwards.
	Withheld string `json:"withheld,omitempty"`
	// Doubts are the signs that it is wrong, and Missed those among them that fall short of its expect.
	Doubts []string `json:"doubts,omitempty"`
	Missed []string `json:"missed,omitempty"`
	// IsKeyed makes a good run's items the next one's baseline.
	IsKeyed bool `json:"keyed,omitempty"`
	// DropsState keeps its changes to state from the next run.
	DropsState bool `json:"drops_state,omitempty"`
}

// View reads what a run has committed. Its methods are safe for concurrent use.
type View interface {
	Info() Info
	Totals() Totals
	// Facts visits the run's facts of one kind.
	Facts(kind string, visit func(name, value string)) error
	// Items visits the committed items from a position on, in order. An item is valid only during the call.
	Items(from int64, visit func(item []byte) error) error
	Failures(visit func(Failure)) error
}

// Run is one run's checkpoint. Its methods are safe for concurrent use.
type Run interface {
	View

	// Lanes lists the lanes that have entries.
	Lanes() ([]Lane, error)
	// Take leases a lane's next entry that is due. If none is, it returns when one will be, or the zero time if
	// the lane has no more. An entry stays in the frontier until a commit names it as Done.
	Take(lane Lane, now time.Time) (entry *Entry, due time.Time, err error)
	// Rerank gives each entry that is due and not leased a new rank; in a Lease, each of its host's. It must not be
	// called beside Take.
	Rerank(rank func(*Entry) int32) error
	// HasSeen reports whether a visit is known to be a repeat. It is a cheap hint: a commit drops all repeats.
	HasSeen(id Fingerprint) bool
	// Claim reserves the handling of a page, unless a commit has claimed it or another caller holds it. A commit
	// that names it makes the claim last, and Unclaim withdraws it.
	Claim(page Fingerprint) (bool, error)
	Unclaim(page Fingerprint)

	// Commit applies all of c or none, after every commit submitted before it. The channel gets one Receipt.
	// Once a commit has failed, all later ones do.
	Commit(c *Commit) <-chan Receipt

	// State returns a committed value, or nil.
	State(key string) ([]byte, error)
	// Journal returns a journal record, or nil.
	Journal(key []byte) ([]byte, error)

	// Previous returns the item that had a key in the run's baseline, or nil.
	Previous(key Fingerprint) ([]byte, error)
	// Vanished visits the baseline's items whose keys this run lacks, each with what has become of its page. Those for
	// which visit returns true stay in the baseline that this run hands on. No commit may be under way.
	Vanished(visit func(item []byte, page Fate) (keep bool, err error)) error

	// LastFate returns what became of a page in the last good run before this one.
	LastFate(page Fingerprint) (Fate, error)
	// Finish marks the run as finished, and hands on to the next what the verdict allows. It may be called again.
	Finish(verdict Verdict) error
	// Reopen marks the run as unfinished, and queues its failures again.
	Reopen() error
	// Close waits for the submitted commits.
	Close()
}

// Lane is one queue of the frontier. Each host has two: pages that need the network, and pages that do not.
type Lane struct {
	Host   string
	Cached bool
}

// Entry is a piece of work in the frontier. Within a lane, due retries come first, and the rest by falling
// priority, then rising rank, then age.
type Entry struct {
	Lane      Lane
	Priority  float64
	Rank      int32
	NotBefore time.Time
	Payload   []byte

	// Ref locates a leased entry in its store, and means nothing to others.
	Ref string
}

// Fingerprint identifies a request together with its handler.
type Fingerprint [16]byte

// Visit queues an entry unless the run has seen its ID before.
type Visit struct {
	ID    Fingerprint
	Entry Entry
	// Skip, if set, is the reason to count the visit instead of queueing it.
	Skip string
}

// Failure is a page that has failed for good.
type Failure struct {
	// URL is empty for work that is not a page, and so is not among Counts.Pages.
	URL string
	// Cause is the same for like failures.
	Cause string
	// Retry is what Reopen queues.
	Retry Entry
}

// Fact is a small named value that lasts as long as its run.
type Fact struct {
	Kind, Name, Value string
	// IsWeak gives way to what another process has recorded under the name.
	IsWeak bool
}

// Record is a key with its value.
type Record struct{ Key, Value []byte }

// Fate is what has become of a page in a run.
type Fate byte

// The fates. Unvisited is not stored.
const (
	Unvisited Fate = iota
	Handled
	Failed
	// Refused is by robots.txt, of a page that was once handled.
	Refused
	// Missing is a first 404, and Gone a second or a 410.
	Missing
	Gone
)

// Commit is the whole effect of one piece of work.
type Commit struct {
	// Done leaves the frontier, and Requeue enters it whether seen or not.
	Done    *Entry
	Requeue *Entry
	// Where another process has committed the Claim first, only Done applies, with a skip for the reason IfClaimed.
	Claim     *Fingerprint
	IfClaimed string
	Visits    []Visit
	Items     [][]byte
	// Keys, if set, has one for each item; an item whose key the run has had is dropped. They come from Page.
	Keys []Fingerprint
	Page Fingerprint
	Fate Fate
	// State holds new values; nil deletes.
	State   map[string][]byte
	Failure *Failure
	Facts   []Fact
	Journal []Record
	// Counts are added to the run's.
	Counts Counts
}

// Receipt is a commit's result.
type Receipt struct {
	// Lanes include those that gained entries.
	Lanes []Lane
	Err   error
}

// Counts are the figures that commits report.
type Counts struct {
	// Pages were handled or failed; Cached of them came from the cache, the oldest fetched at OldestCached.
	Pages        int64     `json:"pages"`
	Cached       int64     `json:"cached"`
	OldestCached time.Time `json:"oldest_cached,omitzero"`
	Retries      int64     `json:"retries"`
	// Misses are pages that an offline run did not find.
	Misses int64 `json:"misses,omitempty"`
	// Skipped counts by reason.
	Skipped map[string]int64 `json:"skipped,omitempty"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Pages += other.Pages
	c.Cached += other.Cached
	c.Retries += other.Retries
	c.Misses += other.Misses
	if !other.OldestCached.IsZero() && (c.OldestCached.IsZero() || other.OldestCached.Before(c.OldestCached)) {
		c.OldestCached = other.OldestCached
	}
	for reason, n := range other.Skipped {
		c.Skip(reason, n)
	}
}

// Skip counts n skips.
func (c *Counts) Skip(reason string, n int64) {
	if c.Skipped == nil {
		c.Skipped = map[string]int64{}
	}
	c.Skipped[reason] += n
}

// Totals are a run's figures so far.
type Totals struct {
	Counts
	Items  int64 `json:"items"`
	Failed int64 `json:"failed"`
	Queued int64 `json:"queued"`
	// Repeats are items that were dropped for their key.
	Repeats int64 `json:"repeats,omitempty"`
}
