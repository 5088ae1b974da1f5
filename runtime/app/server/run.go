package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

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
		summary = s.finishedMeanwhile()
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
	if serving.Err() == nil {
		s.pruneCache()
	}
}

// finishedMeanwhile delivers the current run if it has finished unrecorded, just before a kill or from the command
// line, and else returns nil.
func (s *servedSite) finishedMeanwhile() (summary *engine.Summary) {
	var spool output.Spool
	defer spool.Close()
	var verdict store.Verdict
	err := s.ask(inspect.Question{Kind: inspect.RunItems}, func(answer inspect.Answer) error {
		switch status := answer.Status; {
		case status == nil:
			summary.Fills.Add(answer.Item)
			spool.Add(answer.Item)
			return nil
		case status.Trial || status.Finished.Before(s.ledger.Current.Started):
			return inspect.ErrNeverRun
		default:
			verdict = status.Verdict
			summary = &engine.Summary{Totals: status.Totals, Report: health.Report{
				Missed: verdict.Missed, Doubts: verdict.Doubts[len(verdict.Missed):], MissesField: verdict.MissesField, HasLostSelector: verdict.HasLostSelector,
			}}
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
	s.locked(func() { s.serving, s.expect = serving, script.Settings().Expect })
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
