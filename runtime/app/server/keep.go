package server

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"scrape/cache"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/inspect"
)

// fileSet is the files that one run has written. Format 1 had one path for each run.
type fileSet []string

func (f *fileSet) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]string)(f))
}

// pruneOutputs removes only files that runs have written while keep.outputs was set, and none for a bad run's sake. A
// database that runs add to is never removed.
func (s *servedSite) pruneOutputs(l *ledger, run *Run, written []string) {
	var files fileSet
	for _, place := range written {
		if path, err := filepath.Abs(place); err == nil && !strings.HasSuffix(place, ".part") && !s.mayHoldHistory(place) {
			files = append(files, path)
		}
	}
	if s.serving.KeepOutputs == 0 || len(files) == 0 {
		return
	}
	var kept []fileSet
	for _, set := range l.Outputs {
		if set = slices.DeleteFunc(slices.Clone(set), func(path string) bool { return slices.Contains(files, path) }); len(set) > 0 {
			kept = append(kept, set)
		}
	}
	l.Outputs = append(kept, files)
	for isGood := !run.InDoubt && (run.Items > 0 || run.Outcome == OK); isGood && len(l.Outputs) > s.serving.KeepOutputs; l.Outputs = l.Outputs[1:] {
		for _, path := range l.Outputs[0] {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				s.log.Warn("an old output is not removed", "error", err.Error())
			}
		}
	}
}

// mayHoldHistory reports whether a place is a database, and not surely one that is made anew for each day or run.
func (s *servedSite) mayHoldHistory(place string) bool {
	target := output.Target{To: place}
	return target.IsURL() || (target.IsDatabase() && slices.ContainsFunc(s.serving.Outputs, func(t output.Target) bool {
		return t.IsDatabase() && !t.IsURL() && (t.Mode != output.Replace || !t.IsDated())
	}))
}

func (s *servedSite) pruneCache() {
	var size int64
	files, _ := os.ReadDir(filepath.Join(s.folder().Dir(), "cache")) // none has no size
	for _, file := range files {
		if info, err := file.Info(); err == nil && file.Name() != "DISCARD" { // that one is sparse
			size += info.Size()
		}
	}
	maxAge := s.snapshot().serving.KeepCache
	if (len(files) == 0 && s.Session.Remote() == nil) || !s.ledger.Pruned.isDue(size, maxAge) {
		return
	}
	question := inspect.Question{Kind: inspect.PruneCache, Policy: cache.Policy{FetchedBefore: time.Now().Add(-maxAge)}, SparesUnfinished: true}
	err := s.ask(question, func(answer inspect.Answer) error {
		size = min(size, answer.Pruned.After)
		return nil
	})
	if err != nil {
		s.log.Warn("the cache is not pruned", "error", err.Error())
	}
	s.record(func(l *ledger) { l.Pruned = lastPrune{time.Now(), size} })
}
