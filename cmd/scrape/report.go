package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"scrape/runtime/app/logging"
	"scrape/runtime/app/report"
	"scrape/runtime/app/terminal"
	"scrape/runtime/engine"
	"scrape/runtime/engine/task"
)

// report closes a run with its summary, and returns its exit code.
func (s *session) report(opts *engine.Options, summary *engine.Summary) int {
	var signal interruption
	var stop *task.Stop
	code, outcome := exitOK, "finished"
	switch {
	case errors.As(summary.Stopped, &signal):
		code, outcome = signal.exitCode(), "interrupted"
	case errors.As(summary.Stopped, &stop) && stop.Quiet:
		return exitStopped
	case summary.Stopped != nil:
		code, outcome = exitStopped, "stopped"
	case summary.Failed > 0 || (summary.InDoubt() && !opts.Accept):
		code = exitFailures
	}
	// The console gets the figures as a record only where it is read by a program.
	level := slog.LevelDebug
	if s.log.isJSON() {
		level = slog.LevelInfo
	}
	advice := s.advice(opts, summary, code)
	opts.Log.Log(context.Background(), level, outcome, figures(summary, advice)...)
	if s.log.isJSON() || (s.log.quiet && code == exitOK) {
		return code
	}
	for _, line := range slices.Concat([]string{opts.Site.Name + " " + outcome + " after " + report.Brief(summary.Elapsed)}, report.Summary(summary), []string{advice}) {
		line = logging.Clean(line)
		if strings.HasPrefix(line, report.WarningLabel) {
			line = terminal.ColoursOf(os.Stderr).Paint(terminal.Yellow, line)
		}
		if line != "" {
			_, _ = fmt.Fprintln(s.stderr, line) // there is nobody to tell
		}
	}
	return code
}

// advice says how to go on.
func (s *session) advice(opts *engine.Options, summary *engine.Summary, code int) string {
	isTrial := opts.IsTrial()
	next := "Run the same command to carry on."
	var stop *task.Stop
	switch {
	case errors.As(summary.Stopped, &stop) && stop.NeedsEdit:
		next = "Edit the script, and run it again."
	case isTrial:
		next = "Run the same command to do it again; the pages fetched are cached."
	case opts.Fresh:
		next = "Run the same command, without --fresh, to carry on."
	}
	switch {
	case code == exitStopped:
		return "Stopped: " + summary.Stopped.Error() + ". " + next
	case summary.Stopped != nil:
		return next
	case isTrial:
		return ""
	}
	var advice []string
	if summary.InDoubt() && !opts.Accept {
		advice = append(advice, s.doubtAdvice)
	}
	if summary.Failed > 0 {
		advice = append(advice, s.retryAdvice)
	}
	return strings.TrimSpace(strings.Join(advice, " "))
}

func figures(s *engine.Summary, advice string) []any {
	var skipped, examples, failures []any
	for _, reason := range slices.Sorted(maps.Keys(s.Skipped)) {
		skipped = append(skipped, slog.Int64(reason, s.Skipped[reason]))
		examples = append(examples, slog.String(reason, s.Examples[reason]))
	}
	for _, group := range s.Failures[:min(len(s.Failures), report.CausesShown)] {
		failures = append(failures, slog.Int(logging.Clean(group.Cause), group.Count))
	}
	return []any{
		"pages", s.Pages, "cached", s.Cached, "items", s.Items, "repeats", s.Repeats, "retries", s.Retries, "failed", s.Failed, "queued", s.Queued,
		"requests", s.Requests, "elapsed", s.Elapsed, slog.Group("skipped", skipped...), slog.Group("failures", failures...),
		slog.Group("skipped_examples", examples...), "in_doubt", s.InDoubt(), "doubts", append([]string{}, s.Doubts...),
		"missed", append([]string{}, s.Missed...), "warnings", append([]string{}, s.Warnings()...), "advice", advice,
	}
}

// progressLine puts the wait first where there is one, since a narrow terminal cuts the end.
func progressLine(p engine.Progress) string {
	figures := fmt.Sprintf("%d done, %d queued, %d failed, %d items", p.Pages, p.Queued, p.Failed, p.Items)
	switch {
	case p.Waiting != "":
		return logging.Clean(p.Waiting) + "; " + figures
	case p.Left >= time.Second:
		return fmt.Sprintf("%s, %.1f pages/s, %s left", figures, p.Rate, report.Brief(p.Left.Round(time.Second)))
	}
	return fmt.Sprintf("%s, %.1f pages/s", figures, p.Rate)
}

func byteSize(bytes int64) string {
	size, units := float64(bytes), []string{"B", "KB", "MB", "GB", "TB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[0]
}
