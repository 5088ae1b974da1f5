package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"scrape/cache/atomicfile"
	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/site"
)

const (
	ledgerFile   = "serve.json"
	ledgerFormat = 1
)

// ledger is what the server remembers of a site. docs/storage.md describes it.
type ledger struct {
	Format int `json:"format"`
	// Schedule is the text for which Mark holds: the time from which the next run is reckoned.
	Schedule string    `json:"schedule,omitempty"`
	Mark     time.Time `json:"mark,omitzero"`
	// Current is a run that has begun and is not in Runs yet, which are oldest first.
	Current *order `json:"current,omitempty"`
	Runs    []Run  `json:"runs"`
	// Unfinished is the start of the run that the next will carry on, and UnfinishedScript the version that it ran.
	Unfinished       time.Time `json:"unfinished,omitzero"`
	UnfinishedScript string    `json:"unfinished_script,omitempty"`
	// Counts are of all runs ever, by outcome.
	Counts  map[Outcome]int64 `json:"counts,omitempty"`
	Outputs []fileSet         `json:"outputs,omitempty"`
	Pruned  lastPrune         `json:"pruned,omitzero"`
	Watch   watch             `json:"watch,omitzero"`
	Outbox  []letter          `json:"outbox,omitempty"`
	// Webhooks are from when the script last loaded, and IsBroken says that they have been told that it no longer does.
	Webhooks []string `json:"webhooks,omitempty"`
	IsBroken bool     `json:"broken,omitempty"`
}

// Trigger is what has started a run.
type Trigger string

// The triggers.
const (
	BySchedule Trigger = "schedule"
	ByHand     Trigger = "manual"
	ByRetry    Trigger = "retry"
	ByAccept   Trigger = "accept"
)

// order is a run to make.
type order struct {
	Trigger Trigger   `json:"trigger"`
	Started time.Time `json:"started"`
	// IsStopped says that somebody has asked it to stop.
	IsStopped bool `json:"stopped,omitempty"`
}

// Outcome is how a run has ended.
type Outcome string

// The outcomes. Stopped is by hand or by max_time; any other early end is Failed.
const (
	OK           Outcome = "ok"
	Drifted      Outcome = "drifted"
	MissedExpect Outcome = "missed_expect"
	Failed       Outcome = "failed"
	Stopped      Outcome = "stopped"
)

var outcomes = []Outcome{OK, Drifted, MissedExpect, Failed, Stopped}

// Run is the record of a past run.
type Run struct {
	Number  int64     `json:"number"`
	Trigger Trigger   `json:"trigger"`
	Outcome Outcome   `json:"outcome"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Finished is false for a run that the next carries on.
	Finished bool `json:"finished"`
	// InDoubt runs have replaced no output.
	InDoubt  bool  `json:"in_doubt"`
	Pages    int64 `json:"pages"`
	Items    int64 `json:"items"`
	Failed   int64 `json:"failed"`
	Requests int64 `json:"requests"`
	// Fills counts the items in which each field has a value.
	Fills []Fill `json:"fills"`
	// Datasets counts the items of each, where there are several.
	Datasets map[string]int64 `json:"datasets,omitempty"`
	// Changes is set with the setting changed. Only the latest runs keep its items.
	Changes *deliver.Changes `json:"changes,omitempty"`
	// Problems explain the outcome, and Warnings are lesser signs.
	Problems []string `json:"problems"`
	Warnings []string `json:"warnings"`
	// Output is the first of the files and databases that it has written, and Outputs lists them where there are several.
	Output  string   `json:"output,omitempty"`
	Outputs []string `json:"outputs,omitempty"`
}

// Fill is a field's count. Dataset is "" for the default one.
type Fill struct {
	output.Fill
	Dataset string `json:"dataset,omitempty"`
}

// itemsOf counts those of a field's dataset.
func (r *Run) itemsOf(field Fill) int64 {
	if r.Datasets == nil {
		return r.Items
	}
	return r.Datasets[cmp.Or(field.Dataset, output.DefaultDataset)]
}

// lastPrune is when a cache was pruned, and its size then.
type lastPrune struct {
	At   time.Time `json:"at"`
	Size int64     `json:"size"`
}

// isDue spaces prunes, since each copies the cache: once it has doubled, and otherwise daily.
func (p lastPrune) isDue(size int64, maxAge time.Duration) bool {
	const slack = 1 << 20
	return size > 2*p.Size+slack || time.Since(p.At) > min(maxAge, 24*time.Hour)
}

func readLedger(dir string) (ledger, error) {
	path, l := filepath.Join(dir, ledgerFile), ledger{}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return ledger{Format: ledgerFormat}, nil
	} else if err != nil {
		return l, err
	}
	err = json.Unmarshal(content, &l)
	if l.Format > ledgerFormat {
		return ledger{}, fmt.Errorf("%s has format %d, and this scrape reads up to %d; upgrade scrape", path, l.Format, ledgerFormat)
	} else if err != nil || l.Format < 1 {
		return ledger{}, fmt.Errorf("%s is damaged; restore it from a backup, or delete it to forget the past runs", path)
	}
	return l, nil
}

func (l *ledger) write(dir string) error { return replaceJSON(filepath.Join(dir, ledgerFile), l) }

// replaceJSON writes a file atomically.
func replaceJSON[T any](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	} else if err := site.MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return atomicfile.Write(path, content, true)
}

// isAcceptable reports whether a person can take the run's figures as normal. An outage has none to take.
func (r *Run) isAcceptable() bool {
	return r != nil && (r.InDoubt || r.Outcome == Drifted) && (r.Items > 0 || r.Failed == 0)
}

func (l *ledger) last() *Run {
	if len(l.Runs) == 0 {
		return nil
	}
	return new(l.Runs[len(l.Runs)-1])
}
