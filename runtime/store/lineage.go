package store

import (
	"slices"
	"time"
)

// Area numbers what is dropped together: a run, a journal, keyed items, or a layer of state.
type Area uint64

// Lineage is a variant's runs. Every store keeps it as JSON, and differs only in how it keeps areas.
type Lineage struct {
	Main  *RunRecord `json:"main,omitempty"`
	Trial *RunRecord `json:"trial,omitempty"`
	// Good has the info and the area of the last good run, which may be Main.
	Good *RunRecord `json:"good,omitempty"`
	// Settled are the layers of state that the latest run had when it last finished, oldest first. They are
	// folded into the variant's state when the next run begins.
	Settled []Area `json:"settled,omitempty"`
	// Baseline holds the keyed items that the next run is compared with.
	Baseline Area `json:"baseline,omitempty"`
}

// RunRecord names a run's areas.
type RunRecord struct {
	Info     Info `json:"info"`
	Area     Area `json:"area"`
	Journal  Area `json:"journal"`
	Keyed    Area `json:"keyed"`
	Baseline Area `json:"baseline,omitempty"`
	// Before is the area of the last good run when this one began.
	Before Area `json:"before,omitempty"`
	// Layers hold the run's changes to state, oldest first; each reopening adds one.
	Layers []Area `json:"layers"`
}

// Runs returns the main run and the trial, where they exist.
func (l *Lineage) Runs() []*RunRecord {
	return slices.DeleteFunc([]*RunRecord{l.Main, l.Trial}, func(run *RunRecord) bool { return run == nil })
}

// Viewed returns the Runs, and the last good one if it is not among them.
func (l *Lineage) Viewed() []*RunRecord {
	if l.Good == nil || l.Find(l.Good.Area) != nil {
		return l.Runs()
	}
	earlier := *l.Good
	earlier.Info.IsEarlier = true
	return append(l.Runs(), &earlier)
}

// Areas returns those in use.
func (l *Lineage) Areas() []Area {
	areas := append(slices.Clone(l.Settled), l.Baseline)
	for _, run := range l.Viewed() {
		areas = append(append(areas, run.Area, run.Journal, run.Keyed, run.Baseline, run.Before), run.Layers...)
	}
	slices.Sort(areas)
	return slices.DeleteFunc(slices.Compact(areas), func(a Area) bool { return a == 0 })
}

// Dropped returns which of some earlier Areas are in use no more.
func (l *Lineage) Dropped(earlier []Area) []Area {
	now := l.Areas()
	return slices.DeleteFunc(earlier, func(a Area) bool { return slices.Contains(now, a) })
}

// Begin adds a run, which takes four new areas. The caller must fold the returned layers into the variant's state.
func (l *Lineage) Begin(spec RunSpec, newArea func() Area) (record *RunRecord, toFold []Area) {
	record = &RunRecord{Info: spec.Info, Area: newArea(), Journal: newArea(), Keyed: newArea(), Baseline: l.Baseline, Layers: []Area{newArea()}}
	if spec.LastIsGood {
		l.Good = &RunRecord{Info: l.Main.Info, Area: l.Main.Area}
	}
	if l.Good != nil {
		record.Before = l.Good.Area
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

// Find returns the run in an area, or nil.
func (l *Lineage) Find(area Area) *RunRecord {
	for _, run := range l.Runs() {
		if run.Area == area {
			return run
		}
	}
	return nil
}

// Finish is Run.Finish, for one of the lineage's own records.
func (l *Lineage) Finish(record *RunRecord, verdict Verdict) {
	record.Info.Finished, record.Info.Verdict = time.Now(), &verdict
	if record != l.Main {
		return
	}
	if !verdict.DropsState {
		l.Settled = record.Layers
	}
	if verdict.Withheld == "" {
		l.Good = &RunRecord{Info: record.Info, Area: record.Area}
	}
	if verdict.Withheld == "" && verdict.IsKeyed {
		l.Baseline = record.Keyed
	}
}

// Reopen gives a finished run a layer for its further changes to state.
func (r *RunRecord) Reopen(newArea func() Area) {
	if !r.Info.Finished.IsZero() {
		r.Info.Finished, r.Layers = time.Time{}, append(r.Layers, newArea())
	}
}
