// Package health judges a run by its items: whether they meet the setting expect, whether they have fallen since the
// last good run, and so whether the run is in doubt. It also keeps what the script's selectors have matched.
package health

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/settings"
	"scrape/runtime/store"
)

// Report is what a run's items and selectors say about it.
type Report struct {
	// Fills counts the items' values; in a stopped run, only the first items'.
	Fills output.Fills
	// Selectors says of each selector that was tried whether it has ever matched.
	Selectors Selectors
	// Missed lists what falls short of the setting expect, Doubts what else puts the run in doubt, and Declines what
	// has fallen since the last good run.
	Missed, Doubts, Declines []string
	// MissesField and HasLostSelector say that some of Missed, or of Doubts, are not what failed pages would explain.
	MissesField, HasLostSelector bool

	// hasAbsorbed says that the script has dealt with a failed request itself.
	hasAbsorbed bool
}

// Warnings lists the lesser signs that the site has changed.
func (r *Report) Warnings() []string { return append(r.Selectors.Warnings(), r.Declines...) }

// InDoubt reports whether the run is not to be trusted.
func (r *Report) InDoubt() bool { return len(r.Missed)+len(r.Doubts) > 0 }

// AbsorbedMeta is the kind of RunMeta that is present once the script has dealt with a failed request itself.
const AbsorbedMeta = "absorbed"

// Judge holds runs against the setting expect, and against the last good run with the same arguments.
type Judge struct {
	Meta store.SiteMeta
	// Variant identifies the arguments.
	Variant  string
	Datasets settings.Datasets
	// IsWhole says that the run is meant to take every page, and Accepts that it is good whatever it gives.
	IsWhole, Accepts bool
}

// judgedWhenStopped is how many items a stopped run counts, so that it stops promptly.
const judgedWhenStopped = 50_000

var errEnoughItems = errors.New("enough items")

// Assess reads a run's items. One that is not finished gets only warnings.
func (j Judge) Assess(run store.View, selectors Selectors, isFinished bool) (Report, error) {
	r := Report{Selectors: selectors}
	for name, dataset := range j.Datasets {
		for _, field := range slices.Sorted(maps.Keys(dataset.Expect.Fields)) {
			r.Fills.Ensure(name).Track(field)
		}
	}
	read := 0
	err := run.Items(0, func(item []byte) error {
		r.Fills.Add(item)
		read++
		if !isFinished && read == judgedWhenStopped {
			return errEnoughItems
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnoughItems) {
		return r, err
	}
	if err := run.EachMeta(AbsorbedMeta, func(_, _ string) { r.hasAbsorbed = true }); err != nil {
		return r, err
	}
	before, err := j.baseline()
	if err != nil {
		return r, err
	}
	isWhole := isFinished && j.IsWhole
	for _, name := range before.Datasets() {
		r.Declines = append(r.Declines, Declines(name, before.Of(name), r.Fills.Of(name), isWhole, "the last finished run")...)
	}
	if isFinished && !j.Accepts {
		for _, name := range slices.Sorted(maps.Keys(j.Datasets)) {
			expect, fills := j.Datasets[name].Expect, r.Fills.Of(name)
			r.Missed, r.MissesField = append(r.Missed, missed(name, expect, fills, isWhole)...), r.MissesField || len(missed(name, expect, fills, false)) > 0
		}
	}
	if isWhole && !j.Accepts {
		hasFailures := run.Totals().Failed > 0
		for _, name := range before.Datasets() {
			r.Doubts = append(r.Doubts, before.doubts(name, &r, hasFailures, j.Datasets[name].Expect)...)
		}
		r.HasLostSelector = len(r.Doubts) > 0 && len(before.lost(r.Selectors)) > 0
	}
	return r, nil
}

// missed lists what falls short of a dataset's expect. The count of items is judged only in a whole run.
func missed(dataset string, expect settings.Expectation, fills *output.Fills, isWhole bool) (lines []string) {
	if isWhole && expect.Items != nil && fills.Items < int64(*expect.Items) {
		lines = append(lines, fmt.Sprintf("expect: %d %s, and at least %d are expected", fills.Items, dataset, *expect.Items))
	}
	for _, name := range slices.Sorted(maps.Keys(expect.Fields)) {
		if share := fills.Share(name); share < expect.Fields[name] && (isWhole || fills.Items > 0) {
			lines = append(lines, fmt.Sprintf("expect: %s is filled in %s of %d %s, and at least %s is expected",
				name, Percent(share), fills.Items, dataset, Percent(expect.Fields[name])))
		}
	}
	return lines
}

// Percent writes a share, rounded down so that only all is 100%.
func Percent(share float64) string {
	const roundingNoise = 1e-9
	return fmt.Sprint(math.Floor(share*1000+roundingNoise)/10, "%")
}

// FieldLabel names a field for people: with its dataset, unless that is the default one.
func FieldLabel(dataset, field string) string {
	if dataset == output.DefaultDataset {
		return field
	}
	return dataset + "." + field
}

// Declines lists what has fallen sharply in a dataset: by a quarter of the items or to half, and by more than two items.
// since names the earlier run.
func Declines(dataset string, before, now *output.Fills, isWhole bool, since string) (lines []string) {
	const leastItems = 3
	if isWhole && now.Items <= before.Items/2 && (before.Items-now.Items >= leastItems || (now.Items == 0 && before.Items > 0)) {
		lines = append(lines, fmt.Sprintf("the %s fell from %d to %d since %s", dataset, before.Items, now.Items, since))
	}
	for _, field := range before.Fields {
		was, is := before.Share(field.Name), now.Share(field.Name)
		sharp := was-is >= 0.25 || is <= was/2
		if sharp && ((was-is)*float64(now.Items) >= leastItems || (was == 1 && is == 0 && now.Items > 0)) {
			lines = append(lines, fmt.Sprintf("the fill rate of %s fell from %s to %s since %s", FieldLabel(dataset, field.Name), Percent(was), Percent(is), since))
		}
	}
	return lines
}
