package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/luabind"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/site"
	"scrape/runtime/engine/task"
	"scrape/runtime/store"
)

var errStoppedByHand = &task.Stop{Reason: "it was stopped by hand", Planned: true}

// run makes or carries on one run, and records it. One that the server's end cuts short stays Current.
func (s *servedSite) run(serving context.Context, file scriptFile, trigger Trigger) {
	ctx, stop := context.WithCancelCause(serving)
	defer stop(nil)
	wasBegun := s.ledger.Current != nil
	s.record(func(l *ledger) {
		s.stop, s.asked = stop, ""
		if wasBegun {
			return
		}
		l.Current = &order{Trigger: trigger, Started: time.Now()}
		if trigger == BySchedule {
			l.Mark = l.Current.Started
		}
	})
	defer s.locked(func() { s.stop, s.progress = nil, nil })
	var summary *engine.Summary
	var err error
	if wasBegun {
		summary = s.finishedMeanwhile()
	}
	for summary == nil && (err == nil || errors.Is(err, site.ErrRunning) || errors.Is(err, output.ErrBusy)) {
		if err != nil && !sleep(ctx, 2*time.Second) { // somebody is running the script from the command line
			err = context.Cause(ctx)
		} else {
			summary, err = s.execute(ctx, file, trigger)
		}
	}
	if serving.Err() != nil && !errors.Is(context.Cause(ctx), errStoppedByHand) && (summary == nil || summary.Stopped != nil) {
		return
	}
	if summary == nil {
		summary = &engine.Summary{Stopped: err}
	}
	s.conclude(file, summary)
	if serving.Err() == nil {
		s.pruneCache()
	}
}

// finishedMeanwhile delivers the current run if it has finished unrecorded, just before a kill or from the command
// line, and else returns nil.
func (s *servedSite) finishedMeanwhile() (summary *engine.Summary) {
	spool, err := output.NewSpool()
	if err != nil {
		return nil
	}
	defer spool.Close()
	var verdict store.Verdict
	err = s.ask(inspect.Question{Kind: inspect.RunItems}, func(answer inspect.Answer) error {
		switch status := answer.Status; {
		case status == nil:
			summary.Fills.Add(answer.Item)
			return spool.Add(answer.Item)
		case status.Trial || status.Finished.Before(s.ledger.Current.Started):
			return inspect.ErrNeverRun
		default:
			verdict = status.Verdict
			summary = &engine.Summary{Totals: status.Totals, Report: health.Report{Missed: verdict.Missed, Doubts: verdict.Doubts[len(verdict.Missed):]}}
		}
		return nil
	})
	if err != nil {
		return nil
	}
	if path := s.outputPath(s.snapshot().serving, s.firstStart()); path != "" {
		summary.Output, summary.Stopped = spool.Deliver(output.Target{File: path}, verdict.Withheld == "")
	}
	return summary
}

// ask puts a question about the run that has the server's arguments.
func (s *servedSite) ask(question inspect.Question, receive func(inspect.Answer) error) error {
	question.Args, question.ByArgs = s.Session.Options.Args, true
	return s.folder().Ask(question, receive)
}

func (s *servedSite) execute(ctx context.Context, file scriptFile, trigger Trigger) (*engine.Summary, error) {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	s.running.RLock()
	defer s.running.RUnlock()
	opts := s.options()
	defer opts.Site.Close()
	opts.Unattended, opts.RetryFailed, opts.Accept = true, trigger == ByRetry, trigger == ByAccept
	opts.Refresh = !opts.Accept
	opts.ShowProgress = func(p engine.Progress) { s.locked(func() { s.progress = &p }) }
	if err := opts.Site.Open(); err != nil {
		return nil, err
	}
	opts.ShowProgress(engine.Progress{})
	script, err := luabind.Compile(file.path, []byte(file.text))
	if err == nil {
		err = script.Load(ctx, s.Session.Environment(opts))
	}
	if err != nil {
		return nil, err
	}
	defer script.Close()
	serving := script.Settings().Serving
	s.locked(func() { s.serving = serving })
	s.adoptWebhooks()
	opts.Output = (output.Target{File: s.outputPath(serving, s.firstStart()), Stdout: io.Discard})
	if opts.Output.File != "" {
		if err := os.MkdirAll(filepath.Dir(opts.Output.File), 0o777); err != nil {
			return nil, fmt.Errorf("output: %w", err)
		}
	}
	return engine.Run(ctx, script, opts)
}

// firstStart is when the current run began, or the one that it carries on, retries or accepts; its file is named after that.
func (s *servedSite) firstStart() time.Time {
	if last := s.ledger.last(); last != nil && (s.ledger.Current.Trigger == ByRetry || s.ledger.Current.Trigger == ByAccept) {
		return last.Started
	}
	return cmp.Or(s.ledger.Unfinished, s.ledger.Current.Started)
}

func (s *servedSite) outputPath(serving settings.Serving, started time.Time) string {
	started = started.Local()
	if serving.Schedule != nil {
		started = started.In(serving.Schedule.Zone)
	}
	path := strings.NewReplacer("{site}", s.name, "{date}", started.Format(time.DateOnly), "{time}", started.Format("150405")).Replace(serving.Output)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// mostFieldsRecorded and mostLinesRecorded keep the ledger small.
const mostFieldsRecorded, mostLinesRecorded = 50, 10

func (s *servedSite) conclude(file scriptFile, summary *engine.Summary) {
	run := Run{
		Number: 1, Trigger: s.ledger.Current.Trigger, Started: s.firstStart(), Ended: time.Now(), Finished: summary.Stopped == nil,
		Pages: summary.Pages, Items: summary.Items, Failed: summary.Failed, Requests: summary.Requests, Output: summary.Output,
		InDoubt: summary.Stopped == nil && summary.InDoubt(),
		Fills:   append([]output.Fill{}, summary.Fills.Fields[:min(len(summary.Fills.Fields), mostFieldsRecorded)]...),
	}
	if last := s.ledger.last(); last != nil {
		run.Number = last.Number + 1
	}
	s.record(func(l *ledger) {
		if run.Trigger == ByAccept && run.Finished {
			l.Watch.Healthy = output.Fills{}
		}
		var problems []string
		run.Outcome, problems = l.Watch.judge(summary, codec.Hash([]byte(file.text)))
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
			l.Unfinished = time.Time{}
		} else if run.Pages+run.Items > 0 {
			l.Unfinished = run.Started
		}
		if errors.Is(summary.Stopped, errStoppedByHand) && s.serving.Schedule != nil && s.nextScheduled().Before(run.Ended) {
			l.Mark = run.Ended // or the run that fell due meanwhile would undo the stop
		}
		s.alertOfRun(l, &run)
		s.pruneOutputs(l, &run)
	})
	figures := []any{"pages", run.Pages, "items", run.Items, "failed", run.Failed, task.DetailKey, strings.Join(run.Problems, "\n")}
	if message := fmt.Sprintf("run %d: %s", run.Number, run.Outcome); run.Outcome == OK || run.Outcome == Stopped {
		s.log.Info(message, figures...)
	} else {
		s.log.Error(message, figures...)
	}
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
	isFragmented := int64(len(files)) > 20+size>>20 // each run adds a file, which the next holds open
	if (len(files) == 0 && s.Session.Remote() == nil) || (!isFragmented && !s.ledger.Pruned.isDue(size, maxAge)) {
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
