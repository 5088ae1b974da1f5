package runtime

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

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

// selectorLog gathers a run's Selectors, and keeps them among its facts.
type selectorLog struct {
	mu    sync.Mutex
	known Selectors
	// kind names the script's files, so that an edit, which moves lines, starts the log anew.
	kind string
	news []store.RunMeta
}

const matchedMark = "matched"

func (l *selectorLog) load(run store.View, sources map[string]string) error {
	files, _ := json.Marshal(sources) // strings cannot fail
	l.kind = "selectors " + SourceHash(files)
	return l.reload(run)
}

// reload must not be called while handlers run.
func (l *selectorLog) reload(run store.View) error {
	l.known = Selectors{}
	return run.EachMeta(l.kind, func(name, value string) {
		var use SelectorUse
		if json.Unmarshal([]byte(name), &use) == nil {
			l.known[use] = value == matchedMark
		}
	})
}

// NoteSelector records that a selector has been tried, whatever becomes of the task. One report of a use's miss
// and one of its match are enough.
func (t *Task) NoteSelector(use SelectorUse, matched bool) {
	l := &t.engine.selectors
	l.mu.Lock()
	defer l.mu.Unlock()
	if hasMatched, tried := l.known[use]; hasMatched || (tried && !matched) {
		return
	}
	l.known[use] = matched
	name, _ := json.Marshal(use) // strings and a number cannot fail
	fact := store.RunMeta{Kind: l.kind, Name: string(name), IsWeak: !matched}
	if matched {
		fact.Value = matchedMark
	}
	l.news = append(l.news, fact)
}

func (l *selectorLog) takeNews() []store.RunMeta {
	l.mu.Lock()
	defer l.mu.Unlock()
	news := l.news
	l.news = nil
	return news
}

func (l *selectorLog) all() Selectors {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.known)
}
