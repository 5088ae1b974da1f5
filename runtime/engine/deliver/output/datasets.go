package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"scrape/runtime/web/jsontext"
)

// Run is what the outputs need to know of the run whose items they get.
type Run struct {
	Site string
	// ID and Started stay the same however often the run is resumed, retried or started over on its own responses.
	ID      int64
	Started time.Time
	// OnlyChanges says that the items are those of --changed.
	OnlyChanges bool
	Datasets    Datasets
}

// Datasets is what is known of a script's datasets before any item has come. The zero value has only the default one.
type Datasets struct {
	// Names are those that get a table, a sheet or a file even with no items.
	Names []string `json:"names,omitempty"`
	// IsOpen says that the script computes a dataset's name, so that any other may come too.
	IsOpen bool `json:"open,omitempty"`
	// Keys holds the fields that identify an item, for each dataset that has such.
	Keys map[string][]string `json:"keys,omitempty"`
}

// With returns the datasets with more names, which may be known already.
func (d Datasets) With(names ...string) Datasets {
	d.Names = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(d.Names, names)), compareDatasets))
	return d
}

// compareDatasets puts the default one first.
func compareDatasets(a, b string) int {
	rank := func(name string) string {
		if name == DefaultDataset {
			return ""
		}
		return name
	}
	return cmp.Compare(rank(a), rank(b))
}

// All returns the names, or the default one if there is none.
func (d Datasets) All() []string {
	if len(d.Names) == 0 {
		return []string{DefaultDataset}
	}
	return d.Names
}

// AreSeveral reports whether the items of a stream may be of more than one dataset.
func (d Datasets) AreSeveral() bool { return d.IsOpen || len(d.Names) > 1 }

// InStream returns an item as a stream of all datasets has it: with the field _dataset, unless it is of the only one.
func (d Datasets) InStream(item []byte) []byte {
	dataset := DatasetOf(item)
	if !d.AreSeveral() && dataset == d.All()[0] {
		return item
	}
	return Marked(item, DatasetField, string(jsontext.AppendString(nil, dataset)))
}

// Key is the function of that name, for the key of the item's dataset.
func (d Datasets) Key(item []byte) ([16]byte, error) {
	if len(d.Keys) == 0 {
		return [16]byte{}, nil
	}
	return Key(d.Keys[DatasetOf(item)], item)
}

// NeedKeys refuses the first of some datasets that has no key. purpose says who needs it.
func (d Datasets) NeedKeys(purpose string, names ...string) error {
	for _, name := range names {
		switch {
		case d.Keys[name] != nil:
		case name == DefaultDataset:
			return fmt.Errorf(`%s by their key; add one, as in site { key = "url" }`, purpose)
		default:
			return fmt.Errorf(`%s by their key, and %s has none; add one, as in site { datasets = { %[2]s = { key = "id" } } }`, purpose, name)
		}
	}
	return nil
}

// CheckDatasetName refuses a name that could not be that of a table, a sheet and a file alike.
func CheckDatasetName(name string) error {
	const longest = 31 // for a sheet
	isFit := name != "" && len(name) <= longest && !strings.HasPrefix(strings.ToLower(name), "sqlite_")
	for i, r := range name {
		isFit = isFit && (unicode.IsLetter(r) || unicode.IsDigit(r) || (i > 0 && (r == '_' || r == '-')))
	}
	if !isFit {
		return fmt.Errorf(`%.60q cannot name a dataset; want up to %d letters, digits, _ and -, such as "reviews"`, name, longest)
	}
	return nil
}

// mostParts bounds the tables, sheets or files of one output, each of which takes a pass over the items.
const mostParts = 100

// CheckParts refuses names that cannot each have a table, a sheet or a file.
func CheckParts(names []string) error {
	if len(names) > mostParts {
		return fmt.Errorf("there are more than %d datasets, which only JSON or one CSV file can take", mostParts)
	}
	for i, name := range names {
		if j := slices.IndexFunc(names[:i], func(other string) bool { return strings.EqualFold(name, other) }); j >= 0 {
			return fmt.Errorf("the datasets %s and %s would share a table, a sheet or a file; rename one", names[j], name)
		}
	}
	return nil
}
