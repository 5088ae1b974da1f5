package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/health"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// Summary is a run's figures, from its beginning, whatever number of processes worked on it.
type Summary struct {
	store.Totals
	health.Report
	// Failures are grouped by cause, the commonest first.
	Failures []FailureGroup
	// Examples has a URL for each reason among Skipped.
	Examples map[string]string
	// Datasets are those that the script is known to have, and any others that have items.
	Datasets output.Datasets
	// OnlyDelivered says that the script had done its work before this command.
	OnlyDelivered bool
	// Changes is set for a finished run with --changed.
	Changes *deliver.Changes
	// IsCut says that a sample, or a plain script's page limit, has left pages out.
	IsCut bool
	// Secrets are the values that the site's settings, its login and its cookies have added to requests. They are set
	// only for a sample.
	Secrets []string
	// Requests and Elapsed are this command's.
	Requests int64
	Elapsed  time.Duration
	// Outputs are the files and databases that were written.
	Outputs []string
	// Stopped is why the run is unfinished, or nil.
	Stopped error
}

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

// summarize returns as much as it can read, even with an error.
func (r *Runner) summarize(isFinished bool) (*Summary, error) {
	fetcher := r.parts.Fetcher
	summary := &Summary{Totals: r.run.Totals(), Requests: max(fetcher.Requests(), r.spreadRequests), IsCut: r.ending.IsCut || r.parts.recorder.sampler.hasLeftOut}
	if r.plan.Sample != nil {
		summary.Secrets = slices.Concat(fetcher.CookieValues(), weburl.HeaderSecrets(fetcher.OwnHeader()), r.parts.logins.Secrets())
	}
	var examplesErr, failuresErr, judgeErr error
	summary.Examples, examplesErr = frontier.SkipExamples(r.run)
	summary.Failures, failuresErr = groupFailures(r.run)
	summary.Report, judgeErr = r.judge.Assess(r.run, r.parts.selectors.All(), isFinished)
	if r.ending.Raised != "" && !r.opts.Accept {
		summary.Doubts = append(summary.Doubts, "in doubt: finish has failed: "+r.ending.Raised)
	}
	summary.Datasets, summary.OnlyDelivered = r.plan.Datasets.With(summary.Fills.Datasets()...), r.start.onlyDelivers
	return summary, cmp.Or(examplesErr, failuresErr, judgeErr)
}

func groupFailures(run store.View) ([]FailureGroup, error) {
	groups := map[string]FailureGroup{}
	err := run.Failures(func(failure store.Failure) {
		group, isKnown := groups[failure.Cause]
		if !isKnown {
			group = FailureGroup{Cause: failure.Cause, Example: failure.URL, Handler: raisingHandler(failure)}
		}
		group.Count++
		groups[failure.Cause] = group
	})
	return slices.SortedFunc(maps.Values(groups), func(a, b FailureGroup) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause))
	}), err
}

// raisingHandler names a failed page's handler if the cause lies in the script.
func raisingHandler(failure store.Failure) string {
	if failure.URL == "" { // it is no page's, and its entry holds none
		return ""
	}
	if page := frontier.Decode(failure.Retry.Payload); page.HasRaised {
		return page.Handler
	}
	return ""
}
