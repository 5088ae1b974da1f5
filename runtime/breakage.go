package runtime

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/settings/option"
)

// Expectation is the least that a run is to give.
type Expectation struct {
	// Items is nil where it is not given.
	Items *int
	// Fields holds the least share of the items in which each has a value.
	Fields map[string]float64
}

func (x *Expectation) fields() option.Fields {
	return option.Fields{
		"items": option.To(&x.Items, option.Optional(option.AtLeast(0))),
		"fields": func(v option.Value) error {
			table, isTable := option.AsTable(v)
			if !isTable {
				return option.Mismatch(v, "a table such as { price = 0.95 }")
			}
			for _, field := range table {
				share, err := option.Number(field.Value)
				if err != nil || share < 0 || share > 1 {
					return option.Within(field.Name, option.Mismatch(field.Value, "a share from 0 to 1, such as 0.95"))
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

// missed lists what falls short. The count of items is judged only in a whole run.
func (x *Expectation) missed(fills *output.Fills, whole bool) (lines []string) {
	if whole && x.Items != nil && fills.Items < int64(*x.Items) {
		lines = append(lines, fmt.Sprintf("expect: %d items, and at least %d are expected", fills.Items, *x.Items))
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
	var before baseline
	if err := readNote(e.Site, baselineNotes, e.variant(), &before); err != nil {
		return err
	}
	declines := Declines(&before.Fills, fills, whole)
	summary.Warnings, summary.hasDeclined = append(summary.Selectors.Warnings(), declines...), len(declines) > 0
	if finished && !e.Accept {
		summary.Missed = e.settings.Expect.missed(fills, whole)
	}
	if whole && !e.Accept {
		summary.Doubts = before.doubts(summary, e.settings.Expect)
	}
	return nil
}
