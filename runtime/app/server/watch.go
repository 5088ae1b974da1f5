package server

import (
	"errors"
	"fmt"
	"slices"

	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
)

// watch follows a site's state from run to run. A run in doubt has drifted. So has one whose figures have only fallen
// sharply since the last healthy run. Either lasts until they are back or are accepted: time and edits end neither.
type watch struct {
	// Healthy has the figures that are normal for the script with the hash Script, and Drifts counts the runs since that
	// have drifted.
	Healthy output.Fills `json:"healthy"`
	Script  string       `json:"script,omitempty"`
	Drifts  int          `json:"drifts,omitempty"`
	// Alerts counts those since the last recovery. State is what the latest has told, and FirstBad the run that began them.
	Alerts   int    `json:"alerts,omitempty"`
	State    string `json:"state,omitempty"`
	FirstBad int64  `json:"first_bad,omitempty"`
}

// judge returns a run's outcome, and the problems that explain it. script is the hash of the script that it ran.
func (w *watch) judge(summary *engine.Summary, script string, datasets settings.Datasets) (Outcome, []string) {
	var failures []string
	for _, group := range summary.Failures {
		failures = append(failures, fmt.Sprintf("%d × %s", group.Count, group))
	}
	var stop *task.Stop
	if errors.As(summary.Stopped, &stop) && stop.Planned {
		return Stopped, []string{stop.Reason}
	} else if summary.Stopped != nil {
		return Failed, append([]string{faultText(summary.Stopped)}, failures...)
	}
	isWhole, inDoubt := summary.Failed == 0, summary.InDoubt()
	if script != w.Script && summary.Items > 0 {
		w.followEdit(script, summary)
	}
	var declines []string
	if !inDoubt { // failed pages may explain fewer items, but neither emptier ones nor a fall that began without them
		declines = w.declines(&summary.Fills, isWhole || w.Drifts > 0, datasets)
	}
	problems := slices.Concat(summary.Missed, summary.Doubts, declines, failures)
	switch {
	case len(summary.Missed) > 0 && (isWhole || summary.MissesField):
		w.Drifts++
		return MissedExpect, problems
	case len(declines) > 0 || (len(summary.Doubts) > 0 && (isWhole || summary.HasLostSelector)):
		w.Drifts++
		return Drifted, problems
	case isWhole || (!inDoubt && summary.Items > 0 && len(w.declines(&summary.Fills, true, datasets)) == 0):
		w.Healthy, w.Script, w.Drifts = recorded(&summary.Fills), script, 0
	}
	if !isWhole {
		return Failed, problems
	}
	return OK, nil
}

// followEdit forgets the datasets and fields that an edit of a healthy site has removed or renamed. It excuses nothing else.
func (w *watch) followEdit(script string, now *engine.Summary) {
	w.Script = script
	if w.Drifts > 0 {
		return
	}
	w.Healthy = w.Healthy.Filtered(func(dataset string, _ int, field string) bool { return now.Fills.Of(dataset).Has(field) })
	for _, dataset := range w.Healthy.Datasets() {
		if !slices.Contains(now.Datasets.All(), dataset) {
			w.Healthy.Of(dataset).Items = 0
		}
	}
}

// declines leaves out what expect speaks of, since that replaces the rule.
func (w *watch) declines(now *output.Fills, isWhole bool, datasets settings.Datasets) (lines []string) {
	healthy := w.Healthy.Filtered(func(dataset string, _ int, field string) bool {
		_, isExpected := datasets[dataset].Expect.Fields[field]
		return !isExpected
	})
	for _, name := range healthy.Datasets() {
		lines = append(lines, health.Declines(name, healthy.Of(name), now.Of(name), isWhole && datasets[name].Expect.Items == nil, "the last healthy run")...)
	}
	return lines
}

// event returns the one to alert to after a run, or "" if the site's state is as it was.
func (w *watch) event(run *Run) string {
	const asAWhole = " as a whole"
	state := string(run.Outcome)
	if run.Outcome == Failed && (run.InDoubt || !run.Finished) { // that is news even where some page always fails
		state += asAWhole
	}
	switch {
	case run.Outcome == Stopped, state == w.State, run.Outcome == OK && w.Alerts == 0:
		return ""
	case state+asAWhole == w.State:
		w.State = state
		return ""
	case run.Outcome == OK:
		w.Alerts, w.State = 0, ""
		return recoveredEvent
	case w.Alerts == 0 || w.FirstBad == 0 || (run.Outcome != Failed && w.Drifts == 1): // a drift has its own first run
		w.FirstBad = run.Number
	}
	w.Alerts, w.State = w.Alerts+1, state
	return string(run.Outcome)
}

// noteBroken takes the word that the script no longer loads.
func (w *watch) noteBroken() {
	if w.Alerts == 0 {
		w.FirstBad = 0
	}
	w.Alerts, w.State = w.Alerts+1, brokenEvent
}
