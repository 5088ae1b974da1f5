package deliver

import (
	"bytes"
	"cmp"
	"slices"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/settings"
	"scrape/runtime/store"
	"scrape/runtime/web/jsontext"
)

// Comparison says how a run's items are held against those of the last good run.
type Comparison struct {
	Datasets    settings.Datasets
	OnlyChanges bool
}

// KeysPurpose is why --changed needs a key, for output.Datasets.NeedKeys.
const KeysPurpose = "--changed compares items"

// Trust is how far an item's absence from a run shows that it is gone.
type Trust struct {
	// InDoubt runs report nothing as removed. IsCut says that a limit has left pages out.
	InDoubt, IsCut bool
}

// The values of the field _change.
const (
	Added   = "added"
	Changed = "changed"
	Removed = "removed"
)

// difference is a field's JSON in the last good run and in this one. "" is no value.
type difference struct{ field, was, now string }

// differences lists those between two stored items. A field that is missing is the same as one that is null.
func differences(was, now []byte, ignored []string) []difference {
	var all []difference
	positions := map[string]int{}
	of := func(field string) *difference {
		if _, isKnown := positions[field]; !isKnown {
			positions[field], all = len(all), append(all, difference{field: field})
		}
		return &all[positions[field]]
	}
	output.EachField(output.ObjectOf(now), func(name, value string) { of(name).now = value })
	output.EachField(output.ObjectOf(was), func(name, value string) { of(name).was = value })
	return slices.DeleteFunc(all, func(d difference) bool { return slices.Contains(ignored, d.field) || isSameValue(d.was, d.now) })
}

// isSameValue sees through the order of a nested object's fields.
func isSameValue(a, b string) bool {
	if kinds := output.KindOf(a) | output.KindOf(b); a == b || kinds != output.Nested {
		return a == b || kinds == 0
	}
	return jsontext.Equal(a, b)
}

// objectOf writes the JSON object of one value for each difference.
func objectOf(all []difference, value func(difference) string) []byte {
	object := []byte{'{'}
	for i, d := range all {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(jsontext.AppendString(object, d.field), ':'), cmp.Or(value(d), "null")...)
	}
	return append(object, '}')
}

// appendIfChanged gives the sink an item that differs from its like in the last good run.
func (d *Delivery) appendIfChanged(item []byte) error {
	name := output.DatasetOf(item)
	dataset := d.Comparison.Datasets[name]
	if dataset.Key == nil { // the script has computed its name
		return output.Datasets{}.NeedKeys(KeysPurpose, name)
	}
	key, err := output.Key(dataset.Key, item)
	if err != nil { // it was emitted before the script had this key, and so is in no baseline
		return d.appendChange(Added, item, nil)
	}
	previous, err := d.Run.Previous(key)
	if err != nil {
		return err
	} else if previous == nil {
		return d.appendChange(Added, item, nil)
	}
	if !bytes.Equal(previous, item) {
		if found := differences(previous, item, dataset.Ignore); len(found) > 0 {
			return d.appendChange(Changed, item, found)
		}
	}
	d.Sink.Omit(marked(item, "", nil))
	return nil
}

// marked adds _change and _before to an item, or with no kind only keeps their names free.
func marked(item []byte, kind string, found []difference) []byte {
	var change, before string
	if kind != "" {
		change = `"` + kind + `"`
	}
	if len(found) > 0 {
		before = string(objectOf(found, func(d difference) string { return d.was }))
	}
	return output.Marked(output.Marked(item, output.ChangeField, change), output.BeforeField, before)
}

func (d *Delivery) appendChange(kind string, item []byte, found []difference) error {
	d.changes.add(kind, item, d.Comparison.Datasets[output.DatasetOf(item)].Key, found)
	item = marked(item, kind, found)
	d.marked.Add(item)
	return d.Sink.Append(item)
}

// appendRemoved drops from the baseline the items that are gone for certain, and with OnlyChanges gives them to the
// sink. The other missing ones stay in it.
func (d *Delivery) appendRemoved(trust Trust) error {
	if !d.Comparison.Datasets.HasKey() {
		return nil
	}
	sawEverything, err := frontier.SawEverything(d.Run)
	if err != nil {
		return err
	}
	return d.Run.Vanished(func(item []byte, page store.PageOutcome) (keep bool, err error) {
		isCertain := page == store.Handled || page == store.Gone || (page == store.Unvisited && sawEverything && !trust.IsCut)
		if !isCertain || trust.InDoubt {
			d.changes.Withheld++
			return true, nil
		}
		if d.Comparison.OnlyChanges {
			err = d.appendChange(Removed, item, nil)
		}
		return false, err
	})
}
