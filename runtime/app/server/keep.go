package server

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"scrape/cache"
	"scrape/runtime/engine/inspect"
)

// pruneOutputs removes only files that runs have written while keep.outputs was set, and none for a bad run's sake.
func (s *servedSite) pruneOutputs(l *ledger, run *Run) {
	written, isGood := run.Output, !run.InDoubt && (run.Items > 0 || run.Outcome == OK)
	path, err := filepath.Abs(written)
	if s.serving.KeepOutputs == 0 || written == "" || err != nil || strings.HasSuffix(written, ".part") {
		return
	}
	l.Outputs = append(slices.DeleteFunc(l.Outputs, func(known string) bool { return known == path }), path)
	for ; isGood && len(l.Outputs) > s.serving.KeepOutputs; l.Outputs = l.Outputs[1:] {
		if err := os.Remove(l.Outputs[0]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.log.Warn("an old output is not removed", "error", err.Error())
		}
	}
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
