package runtime

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// Witness is what a selector found in a good run, by which it can be found again after a redesign.
type Witness struct {
	File      string     `json:"file"`
	Line      int        `json:"line"`
	Handler   string     `json:"handler,omitempty"`
	Method    string     `json:"method"`
	Selector  string     `json:"selector"`
	Attribute string     `json:"attribute,omitempty"`
	Sightings []Sighting `json:"sightings"`
}

// Sighting is one use of a selector.
type Sighting struct {
	URL string `json:"url"`
	// Within is an Excerpt of the node that it was used on, or "" for the page.
	Within string `json:"within,omitempty"`
	// Values are those of its first matches: a text, an attribute or a link, and for a node, an Excerpt.
	Values []string `json:"values"`
}

const (
	// SightingsKept is for each selector.
	SightingsKept = 3
	mostWitnesses = 500
	// witnessNotes holds each variant's witnesses.
	witnessNotes = "witnesses"
)

// Excerpt cuts a text to what identifies it.
func Excerpt(text string) string {
	const longest = 1000
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// isSameUse goes by what an edit elsewhere in the script leaves alone.
func (w *Witness) isSameUse(other Witness) bool {
	return w.File == other.File && w.Handler == other.Handler && w.Method == other.Method && w.Selector == other.Selector && w.Attribute == other.Attribute
}

type witnessLog struct {
	mu  sync.Mutex
	all []Witness
}

// NoteWitness takes one with a single sighting.
func (t *Task) NoteWitness(w Witness) {
	l := &t.engine.witnesses
	l.mu.Lock()
	defer l.mu.Unlock()
	w.Handler = t.Handler()
	if at := slices.IndexFunc(l.all, w.isSameUse); at < 0 && len(l.all) < mostWitnesses {
		l.all = append(l.all, w)
	} else if at >= 0 && len(l.all[at].Sightings) < SightingsKept {
		l.all[at].Sightings = append(l.all[at].Sightings, w.Sightings...)
	}
}

// Witnesses returns those of the site's good runs with these arguments.
func (o *Options) Witnesses() (witnesses []Witness, err error) {
	if err := o.Site.Open(); err != nil {
		return nil, err
	}
	record, err := o.Site.store.Meta(witnessNotes, o.variant())
	if record != nil && err == nil {
		err = json.Unmarshal(record, &witnesses)
	}
	return witnesses, err
}

// saveWitnesses keeps the earlier ones of selectors that have found nothing in this run.
func (e *engine) saveWitnesses() error {
	earlier, err := e.Witnesses()
	if len(e.witnesses.all) == 0 || err != nil {
		return err
	}
	all := slices.Clone(e.witnesses.all)
	for _, w := range earlier {
		if !slices.ContainsFunc(all, w.isSameUse) && len(all) < mostWitnesses {
			all = append(all, w)
		}
	}
	record, _ := json.Marshal(all) // strings and numbers cannot fail
	return e.Site.store.PutMeta(witnessNotes, e.variant(), record)
}
