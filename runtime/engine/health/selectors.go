package health

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"scrape/cache/codec"
	"scrape/runtime/store"
)

// SelectorUse is a selector at the place where a script uses it.
type SelectorUse struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Text is "" for all the selectors that the script builds at that place.
	Text string `json:"text"`
}

func (u SelectorUse) String() string {
	if u.Text == "" {
		return fmt.Sprintf("%s:%d: the selector built here", u.File, u.Line)
	}
	return fmt.Sprintf("%s:%d: the selector %q", u.File, u.Line, u.Text)
}

// Selectors says of each use whether it has matched.
type Selectors map[SelectorUse]bool

// Unmatched returns the uses that have never matched, in the order of the script.
func (s Selectors) Unmatched() []SelectorUse {
	uses := slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(use SelectorUse) bool { return s[use] })
	slices.SortFunc(uses, func(a, b SelectorUse) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Text, b.Text))
	})
	return uses
}

// Warnings returns a line for each use that has never matched.
func (s Selectors) Warnings() (lines []string) {
	for _, use := range s.Unmatched() {
		lines = append(lines, use.String()+" never matched")
	}
	return lines
}

// SelectorLog gathers what a run's selectors have matched. It is safe for concurrent use.
type SelectorLog struct {
	// kind is that of the RunMeta that holds the Selectors. It names the script's files, so that an edit, which moves
	// lines, starts the log anew.
	kind    string
	pending *store.MetaQueue

	mu      sync.Mutex
	known   Selectors
	records []SelectorRecord
}

const matchedMark = "matched"

// NewSelectorLog returns an empty log for a script with these sources. What it learns is added to pending.
func NewSelectorLog(sources map[string]string, pending *store.MetaQueue) *SelectorLog {
	files, _ := json.Marshal(sources) // strings cannot fail
	return &SelectorLog{kind: "selectors " + codec.Hash(files), pending: pending, known: Selectors{}}
}

// Load replaces the log's Selectors by those that a run has recorded.
func (l *SelectorLog) Load(run store.View) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.known)
	return run.EachMeta(l.kind, func(name, value string) {
		var use SelectorUse
		if json.Unmarshal([]byte(name), &use) == nil {
			l.known[use] = value == matchedMark
		}
	})
}

// Note records that a selector has been tried.
func (l *SelectorLog) Note(use SelectorUse, matched bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if hasMatched, tried := l.known[use]; hasMatched || (tried && !matched) {
		return
	}
	l.known[use] = matched
	name, _ := json.Marshal(use) // strings and a number cannot fail
	meta := store.RunMeta{Kind: l.kind, Name: string(name), IsWeak: !matched}
	if matched {
		meta.Value = matchedMark
	}
	l.pending.Add(meta)
}

// All returns a copy of what is known.
func (l *SelectorLog) All() Selectors {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.known)
}
