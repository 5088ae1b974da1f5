package runtime

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"scrape/runtime/inspect"
	"scrape/runtime/output"
	"scrape/runtime/setting"
	"scrape/runtime/store"
)

// Expectation is the least that a run is to give.
type Expectation struct {
	Items int
	// Fields holds the least share of the items in which each has a value.
	Fields map[string]float64
}

func (x *Expectation) fields() setting.Fields {
	return setting.Fields{
		"items": setting.To(&x.Items, setting.AtLeast(0)),
		"fields": func(v setting.Value) error {
			table, isTable := setting.AsTable(v)
			if !isTable {
				return setting.Mismatch(v, "a table such as { price = 0.95 }")
			}
			for _, field := range table {
				share, err := setting.Number(field.Value)
				if err != nil || share < 0 || share > 1 {
					return setting.Within(field.Name, setting.Mismatch(field.Value, "a share from 0 to 1, such as 0.95"))
				}
				if x.Fields == nil {
					x.Fields = map[string]float64{}
				}
				x.Fields[field.Name] = share
			}
			return nil
		},
	}
}

// IsMissedExpect tells such a line from a run's other warnings.
func IsMissedExpect(warning string) bool { return strings.HasPrefix(warning, "expect: ") }

// missed lists what falls short. The count of items is judged only in a whole run.
func (x *Expectation) missed(fills *output.Fills, whole bool) (lines []string) {
	if whole && fills.Items < int64(x.Items) {
		lines = append(lines, fmt.Sprintf("expect: %d items, and at least %d are expected", fills.Items, x.Items))
	}
	for _, name := range slices.Sorted(maps.Keys(x.Fields)) {
		if share := fills.Share(name); share < x.Fields[name] && (whole || fills.Items > 0) {
			lines = append(lines, fmt.Sprintf("expect: %s is filled in %s of %d items, and at least %s is expected",
				name, Percent(share), fills.Items, Percent(x.Fields[name])))
		}
	}
	return lines
}

// Percent writes a share, rounded down so that only all is 100%.
func Percent(share float64) string {
	const roundingNoise = 1e-9
	return fmt.Sprint(math.Floor(share*1000+roundingNoise)/10, "%")
}

// Declines lists what has fallen sharply: by a quarter of the items or to half, and by more than two items.
func Declines(before, now *output.Fills, whole bool) (lines []string) {
	const leastItems = 3
	if whole && now.Items <= before.Items/2 && (before.Items-now.Items >= leastItems || (now.Items == 0 && before.Items > 0)) {
		lines = append(lines, fmt.Sprintf("the items fell from %d to %d since the last finished run", before.Items, now.Items))
	}
	for _, field := range before.Fields {
		was, is := before.Share(field.Name), now.Share(field.Name)
		sharp := was-is >= 0.25 || is <= was/2
		if sharp && ((was-is)*float64(now.Items) >= leastItems || (was == 1 && is == 0 && now.Items > 0)) {
			lines = append(lines, fmt.Sprintf("the fill rate of %s fell from %s to %s since the last finished run", field.Name, Percent(was), Percent(is)))
		}
	}
	return lines
}

// fillNotes holds, for each variant, the Fills of its last finished run.
const fillNotes = "fills"

// judgedWhenStopped is how many items a stopped run counts, so that it stops promptly.
const judgedWhenStopped = 50_000

var errEnoughItems = errors.New("enough items")

// judgeItems fills in the summary's signs of breakage.
func (e *engine) judgeItems(summary *Summary, finished bool) error {
	fills := &summary.Fills
	for name := range e.settings.Expect.Fields {
		fills.Track(name)
	}
	err := e.run.Items(0, func(item []byte) error {
		if fills.Add(item); !finished && fills.Items == judgedWhenStopped {
			return errEnoughItems
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnoughItems) {
		return err
	}
	whole := finished && e.Limit == 0 && e.Sample == nil
	if finished {
		summary.Missed = e.settings.Expect.missed(fills, whole)
	}
	summary.Warnings = summary.Selectors.Warnings()
	variant := e.variant()
	return e.Site.store.Notes(fillNotes, func(name string, record []byte) {
		var before output.Fills
		if name == variant && json.Unmarshal(record, &before) == nil {
			declines := Declines(&before, fills, whole)
			summary.Warnings, summary.hasDeclined = append(summary.Warnings, declines...), len(declines) > 0
		}
	})
}

// finish marks the run as finished, with its findings for status. Unless it has missed its expect, the next is
// compared with it.
func (e *engine) finish(summary *Summary) error {
	findings := strings.Join(slices.Concat(summary.Missed, summary.Warnings), "\n")
	if err := (<-e.run.Commit(&store.Commit{Facts: []store.Fact{{Kind: inspect.WarningFacts, Value: findings}}})).Err; err != nil {
		return err
	}
	if err := e.run.Finish(e.settings.Key != nil && e.doubt(summary) == ""); err != nil || e.isTrial() || len(summary.Missed) > 0 {
		return err
	}
	if !summary.hasDeclined {
		if err := e.saveWitnesses(); err != nil {
			e.Log.Warn("the selectors' values are not saved for learn --repair", "error", err.Error())
		}
	}
	record, _ := json.Marshal(&summary.Fills) // strings and numbers cannot fail
	if err := e.Site.store.PutNote(fillNotes, e.variant(), record); err != nil {
		e.Log.Warn("the fill rates are not saved for the next run", "error", err.Error())
	}
	return nil
}
