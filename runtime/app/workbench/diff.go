package workbench

import (
	"fmt"
	"slices"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/web/jsontext"
)

// change is a difference between two lists of items. Values are JSON, and "" where there is none.
type change struct {
	// item counts from 1, and field is "" where the whole item was added or removed.
	item     int
	field    string
	was, now string
}

// diffItems compares one page's items. Where their count differs, the equal ones are set aside first, so that one
// missing item is not a change of all that follow.
func diffItems(was, now []string) (changes []change) {
	wasPlaces, nowPlaces := unmatched(was, now), unmatched(now, was)
	for i := range max(len(wasPlaces), len(nowPlaces)) {
		switch {
		case i >= len(nowPlaces):
			changes = append(changes, change{item: wasPlaces[i] + 1, was: was[wasPlaces[i]]})
		case i >= len(wasPlaces):
			changes = append(changes, change{item: nowPlaces[i] + 1, now: now[nowPlaces[i]]})
		default:
			changes = append(changes, diffFields(nowPlaces[i]+1, was[wasPlaces[i]], now[nowPlaces[i]])...)
		}
	}
	return changes
}

// unmatched returns the places of the items that others lacks, or of all of them if both have as many.
func unmatched(items, others []string) (places []int) {
	spare := map[string]int{}
	if len(items) != len(others) {
		for _, other := range others {
			spare[other]++
		}
	}
	for i, item := range items {
		spare[item]--
		if spare[item] < 0 {
			places = append(places, i)
		}
	}
	return places
}

func diffFields(item int, was, now string) (changes []change) {
	if was == now {
		return nil
	}
	output.EachField([]byte(was), func(name, value string) { changes = append(changes, change{item, name, value, ""}) })
	output.EachField([]byte(now), func(name, value string) {
		if i := slices.IndexFunc(changes, func(c change) bool { return c.field == name }); i >= 0 {
			changes[i].now = value
		} else {
			changes = append(changes, change{item, name, "", value})
		}
	})
	// A formatter may have changed the spelling in a recording.
	return slices.DeleteFunc(changes, func(c change) bool { return jsontext.Equal(c.was, c.now) })
}

// values shows "was → now", with long ones cut to where they differ.
func (c change) values() string {
	const context, longest = 20, 60
	was, now := []rune(c.was), []rune(c.now)
	common := 0
	for common < min(len(was), len(now)) && was[common] == now[common] {
		common++
	}
	show := func(value []rune) string {
		switch {
		case len(value) == 0:
			return "nothing"
		case common > context && max(len(was), len(now)) > longest:
			value = append([]rune("…"), value[common-context:]...)
		}
		if len(value) > longest {
			return string(value[:longest]) + "…"
		}
		return string(value)
	}
	return show(was) + " → " + show(now)
}

func (c change) String() string {
	if c.field == "" {
		return fmt.Sprintf("item %d: %s", c.item, c.values())
	}
	return fmt.Sprintf("item %d, %s: %s", c.item, c.field, c.values())
}

// objectsOf gives the items of named datasets the field _dataset.
func objectsOf(items [][]byte) (objects []string) {
	for _, item := range items {
		objects = append(objects, string(output.ObjectOf(output.Datasets{}.InStream(item))))
	}
	return objects
}
