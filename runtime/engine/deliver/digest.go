package deliver

import (
	"encoding/json"
	"slices"
	"strings"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/secret"
)

// Changes is a digest of how a run's items differ from those of the last good run. Its JSON form is part of the API.
type Changes struct {
	Added   int64 `json:"added"`
	Changed int64 `json:"changed"`
	Removed int64 `json:"removed"`
	// Withheld ones are missing, but perhaps only through a failure.
	Withheld int64 `json:"withheld"`
	// IsFirst says that there was no run to compare with.
	IsFirst bool `json:"first,omitempty"`
	// Items has the first of each kind.
	Items []Change `json:"items,omitempty"`

	// sizes holds the room that each kind takes there.
	sizes map[string]int
}

// Change is what has become of one item. Long values are cut short, and secrets are masked.
type Change struct {
	Kind    string `json:"change"`
	Dataset string `json:"dataset"`
	// Key has the fields that identify it. Before and After have those that differ, or all the others of an item that is
	// removed or added.
	Key    json.RawMessage `json:"key"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// The bounds of a digest, for each kind of change.
const mostListed, mostListedBytes, mostFieldsListed = 50, 32 << 10, 30

// Total counts the changes of all kinds.
func (c *Changes) Total() int64 { return c.Added + c.Changed + c.Removed }

// add counts a stored item, and lists it if there is room.
func (c *Changes) add(kind string, item []byte, key []string, found []difference) {
	count := map[string]*int64{Added: &c.Added, Changed: &c.Changed, Removed: &c.Removed}[kind]
	*count++
	if *count > mostListed || c.sizes[kind] > mostListedBytes {
		return
	}
	var keyFields []difference
	output.EachField(output.ObjectOf(item), func(name, value string) {
		switch {
		case slices.Contains(key, name):
			keyFields = append(keyFields, difference{field: name, now: value})
		case kind != Changed:
			found = append(found, difference{field: name, was: value, now: value})
		}
	})
	found = found[:min(len(found), mostFieldsListed)]
	change := Change{Kind: kind, Dataset: output.DatasetOf(item), Key: objectOf(keyFields, difference.shortNow)}
	if kind != Added {
		change.Before = objectOf(found, difference.shortWas)
	}
	if kind != Removed {
		change.After = objectOf(found, difference.shortNow)
	}
	if c.sizes == nil {
		c.sizes = map[string]int{}
	}
	c.sizes[kind] += len(change.Key) + len(change.Before) + len(change.After)
	c.Items = append(c.Items, change)
}

func (d difference) shortWas() string { return shortened(d.was, d.now) }
func (d difference) shortNow() string { return shortened(d.now, d.was) }

// shortened returns a JSON value for people. A long one becomes text, cut to where it differs from another.
func shortened(value, other string) string {
	const longest, lead = 300, 60
	text, otherText := secret.MaskValues(output.CellText(value)), secret.MaskValues(output.CellText(other))
	if len(text) <= longest && text == output.CellText(value) {
		return value
	}
	common := 0
	for text != otherText && common < min(len(text), len(otherText)) && text[common] == otherText[common] {
		common++
	}
	if len(text) > longest && common > lead {
		text = "…" + text[common-lead:]
	}
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return string(jsontext.AppendString(nil, strings.ToValidUTF8(text, "")))
}
