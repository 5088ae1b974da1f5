package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"scrape/runtime/app/logging"
	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
)

// alertOfChanges tells of those in a run, unless all its items are new only because it is the first. It is called under the lock.
func (s *servedSite) alertOfChanges(l *ledger, run *Run) {
	changes := run.Changes
	if changes == nil || changes.IsFirst || changes.Total() == 0 {
		return
	}
	if before := len(l.Runs) - 2; before >= 0 && (run.Trigger == ByRetry || run.Trigger == ByAccept) && isSameDigest(l.Runs[before].Changes, changes) {
		return // it is the last run again, and has found nothing more
	}
	s.alert(l, changedEvent, describeChanges(changes), run)
}

func isSameDigest(a, b *deliver.Changes) bool {
	return a != nil && [3]int64{a.Added, a.Changed, a.Removed} == [3]int64{b.Added, b.Changed, b.Removed}
}

// describeChanges gives the counts, and a line for the first few of each kind.
func describeChanges(changes *deliver.Changes) string {
	const shownOfEach, longestLine = 3, 140
	lines := []string{fmt.Sprintf("%d added, %d changed, %d removed", changes.Added, changes.Changed, changes.Removed)}
	for _, kind := range []string{deliver.Changed, deliver.Added, deliver.Removed} {
		own := slices.DeleteFunc(slices.Clone(changes.Items), func(c deliver.Change) bool { return c.Kind != kind })
		for _, change := range own[:min(len(own), shownOfEach)] {
			lines = append(lines, describeChange(change, longestLine))
		}
	}
	if more := changes.Total() - int64(len(lines)-1); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// describeChange is like "changed A-1: price 10 → 12".
func describeChange(change deliver.Change, longest int) string {
	var key, fields []string
	eachValue(change.Key, func(_, text string) { key = append(key, text) })
	before := map[string]string{}
	eachValue(change.Before, func(name, text string) {
		before[name] = text
		if change.Kind == deliver.Removed {
			fields = append(fields, name+" "+text)
		}
	})
	eachValue(change.After, func(name, text string) {
		if change.Kind == deliver.Changed {
			text = before[name] + " → " + text
		}
		fields = append(fields, name+" "+text)
	})
	heading := change.Kind
	if change.Dataset != output.DefaultDataset {
		heading += " in " + change.Dataset
	}
	line := []rune(strings.Join(fields, ", "))
	if len(line) > longest {
		line = append(line[:longest], '…')
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %.100s: %s", heading, strings.Join(key, ", "), string(line)), ": ")
}

// eachValue visits an object's values, each as text on one line.
func eachValue(object json.RawMessage, visit func(name, text string)) {
	if len(object) == 0 {
		return
	}
	output.EachField(object, func(name, value string) {
		if value == "null" {
			value = ""
		}
		visit(name, cmp.Or(strings.Join(strings.Fields(logging.Clean(output.CellText(value))), " "), "(none)"))
	})
}

// forgetOldChanges keeps the ledger small: only the latest runs that have changes list them.
func (l *ledger) forgetOldChanges() {
	const runsListed = 10
	listed := 0
	for i, run := range slices.Backward(l.Runs) {
		if run.Changes == nil || len(run.Changes.Items) == 0 {
			continue
		}
		listed++
		if listed > runsListed {
			counts := *run.Changes // an alert may share it
			counts.Items = nil
			l.Runs[i].Changes = &counts
		}
	}
}
