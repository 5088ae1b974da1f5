package server

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/task"
)

// mostFieldsRecorded and mostLinesRecorded keep the ledger small.
const mostFieldsRecorded, mostLinesRecorded = 50, 10

func (s *servedSite) conclude(file scriptFile, summary *engine.Summary) {
	run := Run{
		Number: 1, Trigger: s.ledger.Current.Trigger, Started: s.firstStart(), Ended: time.Now(), Finished: summary.Stopped == nil,
		Pages: summary.Pages, Items: summary.Items, Failed: summary.Failed, Requests: summary.Requests,
		InDoubt: summary.Stopped == nil && summary.InDoubt(),
		Fills:   fillsOf(&summary.Fills),
	}
	if summary.Datasets.AreSeveral() {
		run.Datasets = summary.Fills.Counts()
	}
	if len(summary.Outputs) > 0 {
		run.Output = summary.Outputs[0]
	}
	if len(summary.Outputs) > 1 {
		run.Outputs = summary.Outputs
	}
	if run.Finished && !run.InDoubt {
		run.Changes = summary.Changes
	}
	if last := s.ledger.last(); last != nil {
		run.Number = last.Number + 1
	}
	s.record(func(l *ledger) {
		if run.Trigger == ByAccept && run.Finished {
			l.Watch.Healthy, l.Watch.Drifts = output.Fills{}, 0
		}
		var problems []string
		run.Outcome, problems = l.Watch.judge(summary, s.version(file), s.datasets)
		run.Problems = forRecord(problems)
		run.Warnings = forRecord(summary.Warnings())
		if run.Outcome == Drifted { // its declines are among the problems
			run.Warnings = forRecord(summary.Selectors.Warnings())
		}
		if l.Counts == nil {
			l.Counts = map[Outcome]int64{}
		}
		l.Counts[run.Outcome]++
		l.Current, l.Runs = nil, append(l.Runs[max(0, len(l.Runs)+1-s.serving.KeepRuns):], run)
		s.stop, s.progress = nil, nil
		if run.Finished {
			l.Unfinished, l.UnfinishedScript = time.Time{}, ""
		} else if run.Pages+run.Items > 0 {
			l.Unfinished, l.UnfinishedScript = run.Started, s.version(file)
		}
		if errors.Is(summary.Stopped, errStoppedByHand) && s.serving.Schedule != nil && s.nextScheduled().Before(run.Ended) {
			l.Mark = run.Ended // or the run that fell due meanwhile would undo the stop
		}
		s.alertOfRun(l, &run)
		s.alertOfChanges(l, &run)
		l.forgetOldChanges()
		s.pruneOutputs(l, &run, summary.Outputs)
	})
	figures := []any{"pages", run.Pages, "items", run.Items, "failed", run.Failed, task.DetailKey, strings.Join(run.Problems, "\n")}
	if message := fmt.Sprintf("run %d: %s", run.Number, run.Outcome); run.Outcome == OK || run.Outcome == Stopped {
		s.log.Info(message, figures...)
	} else {
		s.log.Error(message, figures...)
	}
}

// recorded returns the part of some counts that the ledger keeps.
func recorded(fills *output.Fills) output.Fills {
	return fills.Filtered(func(_ string, position int, _ string) bool { return position < mostFieldsRecorded })
}

func fillsOf(all *output.Fills) []Fill {
	fills, kept := []Fill{}, recorded(all)
	for _, dataset := range kept.Datasets() {
		for _, field := range kept.Of(dataset).Fields {
			fills = append(fills, Fill{field, map[bool]string{false: dataset}[dataset == output.DefaultDataset]})
		}
	}
	return fills[:min(len(fills), 4*mostFieldsRecorded)]
}

func forRecord(lines []string) []string {
	const longest = 1000
	kept := []string{}
	for _, line := range lines[:min(len(lines), mostLinesRecorded)] {
		line = cleanLines(line)
		kept = append(kept, strings.ToValidUTF8(line[:min(len(line), longest)], ""))
	}
	return kept
}
