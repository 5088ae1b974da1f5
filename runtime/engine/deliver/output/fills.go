package output

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Fills counts, for each field of the default dataset, the items in which it has a value. Its zero value has seen no item.
type Fills struct {
	Items int64 `json:"items"`
	// Fields are in order of first appearance.
	Fields []Fill `json:"fields"`
	// Named has the counts of the other datasets.
	Named map[string]*Fills `json:"datasets,omitempty"`

	index map[string]int
}

// Fill is one field's count.
type Fill struct {
	Name   string `json:"name"`
	Filled int64  `json:"filled"`
}

// maxFields bounds the count's memory where items have data for keys.
const maxFields = 1000

// IsFilled is false for a field's JSON that is no value: nil, null, "", [] or {}.
func IsFilled(value string) bool {
	return value != "" && value != "null" && value != `""` && value != "[]" && value != "{}"
}

// Of returns a dataset's counts, which are zero if it has none.
func (f *Fills) Of(dataset string) *Fills {
	if dataset == DefaultDataset {
		return f
	}
	return cmp.Or(f.Named[dataset], &Fills{})
}

// Ensure is Of, for counts that are to be changed.
func (f *Fills) Ensure(dataset string) *Fills {
	own := f.Of(dataset)
	if own != f && f.Named[dataset] == nil {
		if f.Named == nil {
			f.Named = map[string]*Fills{}
		}
		f.Named[dataset] = own
	}
	return own
}

// Datasets lists those that have items.
func (f *Fills) Datasets() []string {
	names := append([]string{DefaultDataset}, slices.Sorted(maps.Keys(f.Named))...)
	return slices.DeleteFunc(names, func(name string) bool { return f.Of(name).Items == 0 })
}

// Counts returns the items of each dataset that has any.
func (f *Fills) Counts() map[string]int64 {
	counts := map[string]int64{}
	for _, dataset := range f.Datasets() {
		counts[dataset] = f.Of(dataset).Items
	}
	return counts
}

// Filtered returns a copy with only some fields. keep gets each one's position too.
func (f *Fills) Filtered(keep func(dataset string, position int, field string) bool) Fills {
	var copied Fills
	for _, dataset := range f.Datasets() {
		own := copied.Ensure(dataset)
		own.Items = f.Of(dataset).Items
		for i, field := range f.Of(dataset).Fields {
			if keep(dataset, i, field.Name) {
				own.Fields = append(own.Fields, field)
			}
		}
	}
	return copied
}

// Has reports whether any item has a field, filled or not.
func (f *Fills) Has(name string) bool {
	return slices.ContainsFunc(f.Fields, func(field Fill) bool { return field.Name == name })
}

// Add counts a stored item, in its dataset.
func (f *Fills) Add(item []byte) {
	f = f.Ensure(DatasetOf(item))
	f.Items++
	EachField(item, func(name, value string) {
		position, known := f.index[name]
		if !known && len(f.Fields) < maxFields {
			position, known = f.Track(name), true
		}
		if known && IsFilled(value) {
			f.Fields[position].Filled++
		}
	})
}

// Track has a field counted however many others there are, and returns its position.
func (f *Fills) Track(name string) int {
	if position, known := f.index[name]; known {
		return position
	}
	if f.index == nil {
		f.index = map[string]int{}
	}
	name = strings.Clone(name)
	f.index[name], f.Fields = len(f.Fields), append(f.Fields, Fill{Name: name})
	return f.index[name]
}

// Share returns the share of the items in which a field has a value, or 0 if there are none.
func (f *Fills) Share(name string) float64 {
	for _, field := range f.Fields {
		if field.Name == name && f.Items > 0 {
			return float64(field.Filled) / float64(f.Items)
		}
	}
	return 0
}
