package store

import (
	"slices"
	"time"
)

// Namespace numbers what is dropped together: a run, a journal, keyed items, or a layer of state.
type Namespace uint64

// RunHistory is a variant's runs. Every store keeps it as JSON, and differs only in how it keeps namespaces.
type RunHistory struct {
	Main  *RunRecord `json:"main,omitempty"`
	Trial *RunRecord `json:"trial,omitempty"`
	// Good has the info and the namespace of the last good run, which may be Main.
	Good *RunRecord `json:"good,omitempty"`
	// Settled are the layers of state that the latest run had when it last finished, oldest first. They are
	// folded into the variant's state when the next run begins.
	Settled []Namespace `json:"settled,omitempty"`
	// Baseline holds the keyed items that the next run is compared with.
	Baseline Namespace `json:"baseline,omitempty"`
}

// RunRecord names a run's namespaces.
type RunRecord struct {
	Info      Info      `json:"info"`
	Namespace Namespace `json:"area"`
	Journal   Namespace `json:"journal"`
	Keyed     Namespace `json:"keyed"`
	Baseline  Namespace `json:"baseline,omitempty"`
	// Before is the namespace of the last good run when this one began.
	Before Namespace `json:"before,omitempty"`
	// Layers hold the run's changes to state, oldest first; each reopening adds one.
	Layers []Namespace `json:"layers"`
}

// Runs returns the main run and the trial, where they exist.
func (l *RunHistory) Runs() []*RunRecord {
	return slices.DeleteFunc([]*RunRecord{l.Main, l.Trial}, func(run *RunRecord) bool { return run == nil })
}

// Viewed returns the Runs, and the last good one if it is not among them.
func (l *RunHistory) Viewed() []*RunRecord {
	if l.Good == nil || l.Find(l.Good.Namespace) != nil {
		return l.Runs()
	}
	earlier := *l.Good
	earlier.Info.IsEarlier = true
	return append(l.Runs(), &earlier)
}

// Namespaces returns those in use.
func (l *RunHistory) Namespaces() []Namespace {
	namespaces := append(slices.Clone(l.Settled), l.Baseline)
	for _, run := range l.Viewed() {
		namespaces = append(append(namespaces, run.Namespace, run.Journal, run.Keyed, run.Baseline, run.Before), run.Layers...)
	}
	slices.Sort(namespaces)
	return slices.DeleteFunc(slices.Compact(namespaces), func(a Namespace) bool { return a == 0 })
}

// Dropped returns which of some earlier Namespaces are in use no more.
func (l *RunHistory) Dropped(earlier []Namespace) []Namespace {
	now := l.Namespaces()
	return slices.DeleteFunc(earlier, func(a Namespace) bool { return slices.Contains(now, a) })
}

// Begin adds a run, which takes four new namespaces. The caller must fold the returned layers into the variant's state.
func (l *RunHistory) Begin(spec RunSpec, newNamespace func() Namespace) (record *RunRecord, toFold []Namespace) {
	record = &RunRecord{Info: spec.Info, Namespace: newNamespace(), Journal: newNamespace(), Keyed: newNamespace(), Baseline: l.Baseline, Layers: []Namespace{newNamespace()}}
	if spec.LastIsGood {
		l.Good = &RunRecord{Info: l.Main.Info, Namespace: l.Main.Namespace}
	}
	if l.Good != nil {
		record.Before = l.Good.Namespace
	}
	switch {
	case spec.Trial:
		l.Trial = record
	case spec.Replay && l.Main != nil:
		record.Journal, record.Baseline, record.Before, l.Main = l.Main.Journal, l.Main.Baseline, l.Main.Before, record
	default:
		toFold = l.Settled
		l.Main, l.Trial, l.Settled = record, nil, nil
	}
	return record, toFold
}

// Find returns the run in an namespace, or nil.
func (l *RunHistory) Find(namespace Namespace) *RunRecord {
	for _, run := range l.Runs() {
		if run.Namespace == namespace {
			return run
		}
	}
	return nil
}

// Finish is Run.Finish, for one of the history's own records.
func (l *RunHistory) Finish(record *RunRecord, verdict Verdict) {
	record.Info.Finished, record.Info.Verdict = time.Now(), &verdict
	if record != l.Main {
		return
	}
	if !verdict.DropsState {
		l.Settled = record.Layers
	}
	if verdict.Withheld == "" {
		l.Good = &RunRecord{Info: record.Info, Namespace: record.Namespace}
	}
	if verdict.Withheld == "" && verdict.IsKeyed {
		l.Baseline = record.Keyed
	}
}

// Reopen gives a finished run a layer for its further changes to state.
func (r *RunRecord) Reopen(newNamespace func() Namespace) {
	if !r.Info.Finished.IsZero() {
		r.Info.Finished, r.Layers = time.Time{}, append(r.Layers, newNamespace())
	}
}
