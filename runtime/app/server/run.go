package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"scrape/luabind"
	"scrape/runtime/app"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/site"
	"scrape/runtime/engine/task"
)

var errStoppedByHand = &task.Stop{Reason: "it was stopped by hand", Planned: true}

// run makes or carries on one run, and records it. One that the server's end cuts short stays Current.
func (s *servedSite) run(serving context.Context, file scriptFile, trigger Trigger) {
	ctx, stop := context.WithCancelCause(serving)
	defer stop(nil)
	wasBegun, wasStopped, isWithdrawn := s.ledger.Current != nil, false, false
	s.record(func(l *ledger) {
		isWithdrawn = !wasBegun && trigger != BySchedule && s.asked == ""
		if isWithdrawn {
			return
		}
		s.stop, s.asked = stop, ""
		if wasBegun {
			wasStopped = l.Current.IsStopped
			return
		}
		l.Current = &order{Trigger: trigger, Started: time.Now()}
		if trigger == BySchedule {
			l.Mark = l.Current.Started
		}
	})
	if isWithdrawn {
		return
	}
	defer s.locked(func() { s.stop, s.progress = nil, nil })
	var summary *engine.Summary
	var err error
	if wasBegun {
		summary = s.finishedMeanwhile(ctx)
	}
	if summary == nil && wasStopped {
		summary = s.stoppedMeanwhile()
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
	if trigger == BySchedule && !wasBegun && summary.OnlyDelivered && summary.Stopped == nil && serving.Err() == nil {
		s.run(serving, file, trigger) // that was an earlier run, whose database was away; this one's pages are still to be fetched
	} else if serving.Err() == nil {
		s.pruneCache()
	}
}

// finishedMeanwhile delivers the current run if it has finished unrecorded, just before a kill or from the command
// line, and else returns nil.
func (s *servedSite) finishedMeanwhile(ctx context.Context) *engine.Summary {
	var items app.RunItems
	defer items.Close()
	var fills output.Fills
	err := s.ask(inspect.Question{Kind: inspect.RunItems}, func(answer inspect.Answer) error {
		if status := answer.Status; status == nil {
			fills.Add(answer.Item)
		} else if status.Trial || status.Finished.Before(s.ledger.Current.Started) {
			return inspect.ErrNeverRun
		}
		return items.Receive(answer)
	})
	serving, verdict, record := s.snapshot().serving, items.Status.Verdict, items.Status.Delivery
	if err != nil || (serving.Changed && record.Changes == nil) { // a run by hand has compared nothing
		return nil
	}
	summary := &engine.Summary{Totals: items.Status.Totals, Datasets: record.Datasets, Report: health.Report{
		Fills: fills, Missed: verdict.Missed, Doubts: verdict.Doubts[len(verdict.Missed):], MissesField: verdict.MissesField, HasLostSelector: verdict.HasLostSelector,
	}}
	if serving.Changed { // only the run itself had the items to compare with
		summary.Changes, summary.Outputs = record.Changes, record.Written
		return summary
	}
	placed, err := items.Write(ctx, s.name, s.outputs(serving), nil, deliver.Worth{Withheld: verdict.Withheld})
	summary.Outputs, summary.Stopped = deliver.WrittenOf(placed), err
	return summary
}

// stoppedMeanwhile describes the current run, whose stop a kill has kept from being recorded.
func (s *servedSite) stoppedMeanwhile() *engine.Summary {
	summary := &engine.Summary{Stopped: errStoppedByHand}
	_ = s.ask(inspect.Question{Kind: inspect.RunStatus}, func(answer inspect.Answer) error { // without its figures, it is still stopped
		if answer.Status.State == inspect.Unfinished && !answer.Status.Trial {
			summary.Totals = answer.Status.Totals
		}
		return nil
	})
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
	opts.Revalidates = !opts.Accept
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
	s.locked(func() { s.serving, s.datasets = serving, script.Settings().Datasets })
	s.adoptWebhooks()
	opts.Outputs = s.outputs(serving)
	if err := output.CheckAll(opts.Outputs, s.name); err != nil {
		return nil, fmt.Errorf("output: %w", err)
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

// outputs returns those of the current run, with paths from the scripts' folder.
func (s *servedSite) outputs(serving settings.Serving) []output.Target {
	started := s.firstStart().Local()
	if serving.Schedule != nil {
		started = started.In(serving.Schedule.Zone)
	}
	targets := output.ResolveAll(serving.Outputs, s.name, started)
	for i, target := range targets {
		targets[i].MakesFolders = true
		if !target.IsURL() && !filepath.IsAbs(target.To) {
			targets[i].To = filepath.Join(s.Dir, target.To)
		}
	}
	return targets
}
