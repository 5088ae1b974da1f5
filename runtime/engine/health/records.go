package health

import (
	"slices"
	"strings"

	"scrape/runtime/store"
)

// SelectorRecord is what a selector found in a good run, by which learn --repair finds it again after a redesign.
type SelectorRecord struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Handler string `json:"handler,omitempty"`
	// Method is the one that was given the selector, such as "text".
	Method    string          `json:"method"`
	Selector  string          `json:"selector"`
	Attribute string          `json:"attribute,omitempty"`
	Found     []SelectorValue `json:"sightings"`
}

// SelectorValue is what one call with a selector has found.
type SelectorValue struct {
	URL string `json:"url"`
	// Within is an Excerpt of the node that it was used on, or "" for the page.
	Within string `json:"within,omitempty"`
	// Values are those of its first matches: a text, an attribute or a link, and for a node, an Excerpt.
	Values []string `json:"values"`
}

const (
	// CallsKept bounds a record's Found.
	CallsKept   = 3
	mostRecords = 500
	// RecordMeta is the kind of SiteMeta that holds each variant's records.
	RecordMeta = "witnesses"
)

// Excerpt cuts a text to what identifies it.
func Excerpt(text string) string {
	const longest = 1000
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// isSameUse goes by what an edit elsewhere in the script leaves alone.
func (r *SelectorRecord) isSameUse(other SelectorRecord) bool {
	return r.File == other.File && r.Handler == other.Handler && r.Method == other.Method && r.Selector == other.Selector && r.Attribute == other.Attribute
}

// NoteValues adds the record of one call to those of the same selector, as far as there is room.
func (l *SelectorLog) NoteValues(record SelectorRecord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at := slices.IndexFunc(l.records, record.isSameUse); at < 0 && len(l.records) < mostRecords {
		l.records = append(l.records, record)
	} else if at >= 0 && len(l.records[at].Found) < CallsKept {
		l.records[at].Found = append(l.records[at].Found, record.Found...)
	}
}

// ReadRecords returns those of a variant's good runs.
func ReadRecords(meta store.SiteMeta, variant string) (records []SelectorRecord, err error) {
	err = store.ReadJSON(meta, RecordMeta, variant, &records)
	return records, err
}

// saveRecords keeps the earlier ones of selectors that have found nothing in this run.
func (l *SelectorLog) saveRecords(meta store.SiteMeta, variant string) error {
	earlier, err := ReadRecords(meta, variant)
	if len(l.records) == 0 || err != nil {
		return err
	}
	all := slices.Clone(l.records)
	for _, record := range earlier {
		if !slices.ContainsFunc(all, record.isSameUse) && len(all) < mostRecords {
			all = append(all, record)
		}
	}
	return store.PutJSON(meta, RecordMeta, variant, all)
}
