package runtime

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"scrape/runtime/fetch"
	"scrape/runtime/logging"
	"scrape/runtime/store"
)

// Summary is a run's figures, from its beginning, whatever number of processes worked on it.
type Summary struct {
	store.Totals
	// Failures are grouped by cause, the commonest first.
	Failures []FailureGroup
	// Requests and Elapsed are this process's.
	Requests int64
	Elapsed  time.Duration
	// Output is the file that was written, or "".
	Output string
	// Stopped is why the run is unfinished, or nil.
	Stopped error
}

// FailureGroup is the pages that failed for one cause.
type FailureGroup struct {
	Cause string
	Count int
	// Example is the first page's URL.
	Example string
}

// Reasons for which a link is skipped.
const (
	skipRobots    = "disallowed by robots.txt"
	skipOffSite   = "outside hosts"
	skipTooDeep   = "beyond max_depth"
	skipDuplicate = "redirected to a page already handled"
)

func (e *engine) summarize() (*Summary, error) {
	summary := &Summary{Totals: e.run.Totals(), Requests: e.fetcher.Requests()}
	groups := map[string]FailureGroup{}
	err := e.run.Failures(func(failure store.Failure) {
		group := groups[failure.Cause]
		groups[failure.Cause] = FailureGroup{failure.Cause, group.Count + 1, cmp.Or(group.Example, failure.URL)}
	})
	summary.Failures = slices.SortedFunc(maps.Values(groups), func(a, b FailureGroup) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause))
	})
	return summary, err
}

// causeOf returns the text by which like failures are grouped.
func causeOf(err error) string {
	var inScript *ScriptError
	var inFetch *fetch.Error
	switch {
	case errors.As(err, &inScript):
		return cmp.Or(inScript.Cause, inScript.Message)
	case errors.As(err, &inFetch):
		return inFetch.Cause
	}
	return err.Error()
}

// problemLog keeps a failure that repeats on thousands of pages from flooding the console.
type problemLog struct {
	mu   sync.Mutex
	seen map[string]int
}

const (
	scriptErrorsShown = 1
	fetchErrorsShown  = 5
	causesTracked     = 1000
)

// report logs a failure. where says which of the script's functions was running, and for which page.
func (e *engine) report(err error, where string) {
	cause, shown, level := causeOf(err), fetchErrorsShown, slog.LevelError
	var details []any
	if inScript := (*ScriptError)(nil); errors.As(err, &inScript) {
		detail := inScript.Detail
		if where != "" {
			detail += "  in " + where
		}
		shown, details = scriptErrorsShown, []any{logging.DetailKey, detail}
	}
	e.problems.mu.Lock()
	if e.problems.seen == nil || len(e.problems.seen) > causesTracked {
		e.problems.seen = map[string]int{}
	}
	if e.problems.seen[cause]++; e.problems.seen[cause] > shown {
		level = slog.LevelDebug
	}
	e.problems.mu.Unlock()
	e.Log.Log(context.Background(), level, err.Error(), details...)
}
