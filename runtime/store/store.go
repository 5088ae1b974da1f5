// Package store says what a site's checkpoints hold: its runs' frontiers, items and failures, and its state. The engine
// sees only the interfaces here; the packages badger and postgres implement them.
package store

import (
	"crypto/sha256"
	"time"
)

// FormatVersion is the version of the stored format, described in docs/storage.md.
const FormatVersion = 2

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
	// Size returns about how much room the variant's runs take.
	Size(variant string) (int64, error)
	// Drop deletes the variant's runs, none of which may be open. Its state stays.
	Drop(variant string) error

	SiteMeta
	// DropMeta deletes a record of SiteMeta, if it is there.
	DropMeta(kind, name string) error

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
	// IsRepeat says that its arguments have been used before, or by serve, and HasCompared that some run with them had --changed.
	IsRepeat    bool `json:"repeat,omitempty"`
	HasCompared bool `json:"compared,omitempty"`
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
	// MissesField and HasLostSelector are as in health.Report.
	MissesField     bool `json:"misses_field,omitempty"`
	HasLostSelector bool `json:"lost_selector,omitempty"`
	// IsKeyed makes a good run's items the next one's baseline.
	IsKeyed bool `json:"keyed,omitempty"`
	// DropsState keeps its changes to state from the next run.
	DropsState bool `json:"drops_state,omitempty"`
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

// Fingerprint identifies something within a run, such as a request together with its handler.
type Fingerprint [16]byte

// NewFingerprint identifies what a key stands for, for one purpose: a handler, say, or a reason to skip it.
func NewFingerprint(key [16]byte, purpose string) Fingerprint {
	sum := sha256.Sum256(append(key[:], purpose...))
	return Fingerprint(sum[:len(Fingerprint{})])
}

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

// PageOutcome is what has become of a page in a run.
type PageOutcome byte

// The outcomes. Unvisited is not stored.
const (
	Unvisited PageOutcome = iota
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
	// Keys, if set, has one for each item, or zero where it has none. An item whose key the run has had is dropped. They come from Page.
	Keys    []Fingerprint
	Page    Fingerprint
	Outcome PageOutcome
	// State holds new values; nil deletes.
	State   map[string][]byte
	Failure *Failure
	Meta    []RunMeta
	Journal []Record
	// Events are not for a store: the engine makes a Record of them first.
	Events []byte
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
