package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/runtime/app/logging"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/secret"
)

// Summary is a run's figures, from its beginning, whatever number of processes worked on it.
type Summary struct {
	store.Totals
	// Failures are grouped by cause, the commonest first.
	Failures []FailureGroup
	// Fills counts the items' values; in a stopped run, only the first items'.
	Fills output.Fills
	// Selectors says of each selector that was tried whether it has ever matched.
	Selectors Selectors
	// Missed lists what falls short of the setting expect, Doubts what else puts the run in doubt, and Warnings the
	// lesser signs that the site has changed.
	Missed, Doubts, Warnings []string
	// hasAbsorbed says that the script has dealt with a failed request itself.
	hasDeclined, hasAbsorbed bool
	// Examples has a URL for each reason among Skipped.
	Examples map[string]string
	// Changes is set for a finished run with --changed.
	Changes *Changes
	// Unsampled says that a sample left pages out, and Secrets are those of its requests.
	Unsampled bool
	Secrets   []string
	// Requests and Elapsed are this command's.
	Requests int64
	Elapsed  time.Duration
	// Output is the file that was written, or "".
	Output string
	// Stopped is why the run is unfinished, or nil.
	Stopped error
}

// InDoubt reports whether the run is not to be trusted.
func (s *Summary) InDoubt() bool { return len(s.Missed)+len(s.Doubts) > 0 }

// FailureGroup is the pages that failed for one cause.
type FailureGroup struct {
	Cause string
	Count int
	// Example is the first page's URL, and Handler the one that raised on it, or "".
	Example, Handler string
}

func (g FailureGroup) String() string {
	text := g.Cause
	if g.Handler != "" {
		text += ", in on." + g.Handler
	}
	if g.Example != "" {
		text += ", for " + g.Example
	}
	if g.Count == 2 {
		text += " (and 1 more page)"
	} else if g.Count > 2 {
		text += fmt.Sprintf(" (and %d more pages)", g.Count-1)
	}
	return text
}

// Reasons for which a link is skipped.
const (
	skipRobots    = "disallowed by robots.txt"
	skipOffSite   = "outside hosts"
	skipTooDeep   = "beyond max_depth"
	skipDuplicate = "redirected to a page already handled"
	skipOtherData = "visited before with other data or choices (the option key keeps them apart)"
)

func (e *engine) summarize(finished bool) (*Summary, error) {
	summary := &Summary{Totals: e.run.Totals(), Requests: max(e.fetcher.Requests(), e.spreadRequests), Selectors: e.selectors.all(), Unsampled: e.sampler.leftOut}
	if e.Sample != nil {
		summary.Secrets = e.secrets()
	}
	var err error
	if summary.Examples, err = readFacts(e.run, exampleFacts); err != nil {
		return summary, err
	}
	if err := e.run.EachMeta(absorbedFacts, func(_, _ string) { summary.hasAbsorbed = true }); err != nil {
		return summary, err
	}
	groups := map[string]FailureGroup{}
	err = e.run.Failures(func(failure store.Failure) {
		group, known := groups[failure.Cause]
		if !known {
			group = FailureGroup{Cause: failure.Cause, Example: failure.URL, Handler: raisingHandler(failure)}
		}
		group.Count++
		groups[failure.Cause] = group
	})
	summary.Failures = slices.SortedFunc(maps.Values(groups), func(a, b FailureGroup) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause))
	})
	return summary, cmp.Or(err, e.judgeItems(summary, finished))
}

// raisingHandler names a failed page's handler if the cause lies in the script.
func raisingHandler(failure store.Failure) string {
	if place, _, found := strings.Cut(failure.Cause, ": "); !found || failure.URL == "" || !strings.Contains(place, ":") {
		return ""
	}
	return decodeJob(failure.Retry.Payload).Handler
}

// causeOf returns the text by which like failures are grouped. It is stored, and shown by processes that do not know
// the script's secrets.
func causeOf(err error) string {
	var inScript *ScriptError
	var inFetch *fetch.Error
	switch {
	case errors.As(err, &inScript):
		return secret.MaskValues(cmp.Or(inScript.Cause, inScript.Message))
	case errors.As(err, &inFetch):
		return secret.MaskValues(inFetch.Cause)
	}
	return secret.MaskValues(err.Error())
}

// problemLog keeps a failure that repeats on thousands of pages from flooding the console.
type problemLog struct {
	mu            sync.Mutex
	seen, atPlace map[string]int
}

const (
	scriptErrorsShown = 1
	// errorsShownPerLine holds where the message differs from page to page.
	errorsShownPerLine = 3
	fetchErrorsShown   = 5
	causesTracked      = 1000
)

// report logs a failure. where says which of the script's functions was running, and for which page.
func (e *engine) report(err error, where string) {
	cause, shown, level := causeOf(err), fetchErrorsShown, slog.LevelError
	var details []any
	place := ""
	if inScript := (*ScriptError)(nil); errors.As(err, &inScript) {
		detail := inScript.Detail
		if where != "" {
			detail += "  in " + where
		}
		shown, details, place = scriptErrorsShown, []any{logging.DetailKey, detail}, inScript.Place
	}
	e.problems.mu.Lock()
	if e.problems.seen == nil || len(e.problems.seen) > causesTracked {
		e.problems.seen = map[string]int{}
	}
	if e.problems.atPlace == nil {
		e.problems.atPlace = map[string]int{}
	}
	if e.problems.seen[cause]++; e.problems.seen[cause] > shown {
		level = slog.LevelDebug
	} else if place != "" {
		if e.problems.atPlace[place]++; e.problems.atPlace[place] > errorsShownPerLine {
			level = slog.LevelDebug
		}
	}
	e.problems.mu.Unlock()
	e.Log.Log(context.Background(), level, err.Error(), details...)
}
