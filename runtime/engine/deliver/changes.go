package deliver

import (
	"bytes"
	"maps"
	"slices"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/store"
)

// Changes counts how a run's items differ from those of the last good run. Withheld ones are missing, but perhaps
// only through a failure.
type Changes struct{ Added, Changed, Removed, Withheld int64 }

// Trust is how far an item's absence from a run shows that it is gone.
type Trust struct {
	// InDoubt runs report nothing as removed. IsCut says that a limit has left pages out.
	InDoubt, IsCut bool
}

func marked(item []byte, change string) []byte {
	object := output.ObjectOf(item)
	return slices.Concat(object[:len(object)-1], []byte(`,"_change":"`+change+`"}`), item[len(object):])
}

func fieldsOf(item []byte) map[string]string {
	fields := map[string]string{}
	output.EachField(output.ObjectOf(item), func(name, value string) { fields[name] = value })
	return fields
}

// asDelivered returns an item as the output has it, or nil if it is left out, and counts it.
func (d *Delivery) asDelivered(item []byte) ([]byte, error) {
	if !d.OnlyChanges {
		return item, nil
	}
	key, err := output.Key(d.Key, item)
	if err != nil { // it was emitted before the script had this key
		return marked(item, "added"), nil //nolint:nilerr // so it is in no baseline
	}
	switch previous, err := d.Run.Previous(key); {
	case err != nil:
		return nil, err
	case previous == nil:
		d.changes.Added++
		return marked(item, "added"), nil
	case bytes.Equal(previous, item) || maps.Equal(fieldsOf(previous), fieldsOf(item)):
		return nil, nil
	}
	d.changes.Changed++
	return marked(item, "changed"), nil
}

// eachRemoved drops from the baseline the items that are gone for certain, and with OnlyChanges visits them. The other
// missing ones stay in it.
func (d *Delivery) eachRemoved(trust Trust, visit func(item []byte) error) error {
	if d.Key == nil {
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
		d.changes.Removed++
		if d.OnlyChanges {
			err = visit(marked(item, "removed"))
		}
		return false, err
	})
}
