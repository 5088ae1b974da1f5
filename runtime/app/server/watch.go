package server

import (
	"errors"
	"fmt"
	"slices"

	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/task"
)

// watch judges a site's runs against its last healthy one, so that a drift lasts until the figures are back.
type watch struct {
	// Healthy is from the script with the hash Script, and Drifts counts the runs since that have fallen short of it.
	Healthy output.Fills `json:"healthy"`
	Script  string       `json:"script,omitempty"`
	Drifts  int          `json:"drifts,omitempty"`
	// Alerts counts those since the last recovery.
	Alerts int `json:"alerts,omitempty"`
}

// longestDrift is the count of runs after which their figures are taken for the new normal, if they are not in doubt.
const longestDrift = 10

func (w *watch) judge(summary *engine.Summary, script string) (Outcome, []string) {
	var problems []string
	for _, group := range summary.Failures {
		problems = append(problems, fmt.Sprintf("%d × %s", group.Count, group))
	}
	var stop *task.Stop
	switch {
	case errors.As(summary.Stopped, &stop) && stop.Planned:
		return Stopped, []string{stop.Reason}
	case summary.Stopped != nil:
		return Failed, append([]string{faultText(summary.Stopped)}, problems...)
	case summary.Failed > 0:
		return Failed, slices.Concat(summary.Missed, summary.Doubts, problems)
	case len(summary.Missed) > 0:
		return MissedExpect, slices.Concat(summary.Missed, summary.Doubts)
	case len(summary.Doubts) > 0:
		return Drifted, summary.Doubts
	}
	declines := health.Declines(&w.Healthy, &summary.Fills, true, "the last healthy run")
	if len(declines) > 0 && script == w.Script && w.Drifts < longestDrift {
		w.Drifts++
		return Drifted, declines
	} else if len(declines) > 0 && w.Drifts > 0 {
		w.Alerts = 0 // nothing has recovered
	}
	fields := summary.Fills.Fields
	w.Healthy, w.Script, w.Drifts = output.Fills{Items: summary.Fills.Items, Fields: fields[:min(len(fields), mostFieldsRecorded)]}, script, 0
	return OK, nil
}
