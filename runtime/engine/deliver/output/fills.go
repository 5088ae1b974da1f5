package output

import "strings"

// Fills counts, for each field, the items in which it has a value. Its zero value has seen no item.
type Fills struct {
	Items int64 `json:"items"`
	// Fields are in order of first appearance.
	Fields []Fill `json:"fields"`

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

// Add counts a stored item.
func (f *Fills) Add(item []byte) {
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
