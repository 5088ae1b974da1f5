package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"scrape/runtime/engine/health"
	"scrape/runtime/store"
)

// Each set of arguments has runs of its own, so a script that is given the day's date would fill the disk. This file
// decides which sets' runs are dropped. Their state and their cached pages always stay.
const (
	// longestIdle is how long runs are kept whose arguments may well come again: more than a quarter of a year, or more
	// than a year where --changed would take all items for new without them.
	longestIdle, longestIdleIfCompared = 100 * 24 * time.Hour, 400 * 24 * time.Hour
	// spareRoom is how much the runs beyond keep.args may take in all, each counting as at least leastSize.
	spareRoom, leastSize = 1 << 20, 4 << 10
)

// argumentSet is what the runs with one set of arguments come to.
type argumentSet struct {
	variant  string
	lastUsed time.Time
	// isNeeded runs are never dropped, and others not before they have been idle for keptFor.
	isNeeded bool
	keptFor  time.Duration
}

func (s *argumentSet) add(run store.View) {
	info := run.Info()
	s.lastUsed = slices.MaxFunc([]time.Time{s.lastUsed, info.Started, info.Finished}, time.Time.Compare)
	switch {
	case len(info.Args) == 0, info.Format == 0: // those are few, and an upgrade must lose nothing
		s.isNeeded = true
	case info.Trial:
	case info.Finished.IsZero():
		s.isNeeded = true
	case info.HasCompared:
		s.keptFor = longestIdleIfCompared
	case info.IsRepeat, info.Verdict.IsKeyed, info.Verdict.Withheld != "", run.Totals().Failed > 0:
		s.keptFor = max(s.keptFor, longestIdle)
	}
}

// argumentSets returns those that have runs, the latest first.
func argumentSets(checkpoints store.Store) ([]argumentSet, error) {
	views, err := checkpoints.Views()
	sets := map[string]argumentSet{}
	for _, view := range views {
		variant := variantOf(view.Info().Args)
		set := sets[variant]
		set.variant = variant
		set.add(view)
		sets[variant] = set
	}
	return slices.SortedFunc(maps.Values(sets), func(a, b argumentSet) int { return b.lastUsed.Compare(a.lastUsed) }), err
}

// dropOldRuns spares this run's arguments, and the latest others up to keep.args.
func (r *Runner) dropOldRuns() error {
	checkpoints := r.opts.Site.Store
	sets, err := argumentSets(checkpoints)
	if err != nil {
		return err
	}
	sets = slices.DeleteFunc(sets, func(set argumentSet) bool { return set.variant == r.plan.Variant })
	room, dropped := int64(spareRoom), 0
	for _, set := range sets[min(len(sets), r.plan.Settings.Serving.KeepArgs-1):] {
		idle := time.Since(set.lastUsed)
		if set.isNeeded || idle < set.keptFor {
			continue
		}
		if idle <= longestIdle && room > 0 {
			size, err := checkpoints.Size(set.variant)
			if err != nil {
				return err
			}
			room -= max(size, leastSize)
			if room > 0 {
				continue
			}
		}
		if err := dropRuns(checkpoints, set.variant); err != nil {
			return err
		}
		dropped++
	}
	if dropped == 0 {
		return nil
	}
	r.opts.Log.Info("the stored items of older runs with other arguments are dropped (keep.args)", "runs", dropped)
	return forgetIdleJobs(checkpoints)
}

// dropRuns leaves the small records by which a next run is judged.
func dropRuns(checkpoints store.Store, variant string) error {
	for _, kind := range []string{ownerMeta, health.RecordMeta} {
		if err := checkpoints.DropMeta(kind, variant); err != nil {
			return err
		}
	}
	return checkpoints.Drop(variant)
}

// forgetIdleJobs deletes those records too, once their arguments have been idle for long.
func forgetIdleJobs(checkpoints store.Store) error {
	idle := map[string]bool{}
	err := checkpoints.EachMeta(jobMeta, func(variant string, record []byte) {
		var job lastJob
		if json.Unmarshal(record, &job) == nil && time.Since(cmp.Or(job.Finished, job.Since)) > longestIdle {
			idle[variant] = true
		}
	})
	if err != nil {
		return err
	}
	sets, err := argumentSets(checkpoints)
	if err != nil {
		return err
	}
	for _, set := range sets {
		delete(idle, set.variant)
	}
	for variant := range idle {
		for _, kind := range []string{health.BaselineMeta, jobMeta} {
			if err := checkpoints.DropMeta(kind, variant); err != nil {
				return err
			}
		}
	}
	return nil
}
