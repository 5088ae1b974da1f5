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

	"scrape/runtime"
	"scrape/runtime/logging"
)

// causesShown is how many causes of failure the summary lists.
const causesShown = 10

// report closes a run with its summary, and returns its exit code.
func (f *runFlags) report(summary *runtime.Summary) int {
	var signal interruption
	var stop *runtime.Stop
	code, outcome := exitOK, "finished"
	switch {
	case errors.As(summary.Stopped, &signal):
		code, outcome = signal.exitCode(), "interrupted"
	case errors.As(summary.Stopped, &stop) && stop.Quiet:
		return exitStopped
	case summary.Stopped != nil:
		code, outcome = exitStopped, "stopped"
	case summary.Failed > 0:
		code = exitFailures
	}
	// The console gets the figures as a record only where it is read by a program.
	level := slog.LevelDebug
	if f.log.isJSON() {
		level = slog.LevelInfo
	}
	advice := f.advice(summary, code)
	f.Log.Log(context.Background(), level, outcome, figures(summary, advice)...)
	if !f.log.isJSON() && (!f.log.quiet || code != exitOK) {
		for _, line := range append(summaryLines(f.Site.Name+" "+outcome, summary), advice) {
			if line != "" {
				fmt.Fprintln(os.Stderr, logging.Clean(line))
			}
		}
	}
	return code
}

// advice says how to go on.
func (f *runFlags) advice(summary *runtime.Summary, code int) string {
	isTrial := f.Offline || f.Limit > 0
	next := "Run the same command to carry on."
	switch {
	case isTrial:
		next = "Run the same command to do it again; the pages fetched are cached."
	case f.Fresh:
		next = "Run the same command, without --fresh, to carry on."
	}
	switch {
	case code == exitStopped:
		return "Stopped: " + summary.Stopped.Error() + ". " + next
	case summary.Stopped != nil:
		return next
	case code == exitFailures && !isTrial:
		return "Add --retry-failed to try only what failed again."
	}
	return ""
}

func figures(s *runtime.Summary, advice string) []any {
	var skipped, failures []any
	for _, reason := range slices.Sorted(maps.Keys(s.Skipped)) {
		skipped = append(skipped, slog.Int64(reason, s.Skipped[reason]))
	}
	for _, group := range s.Failures[:min(len(s.Failures), causesShown)] {
		failures = append(failures, slog.Int(logging.Clean(group.Cause), group.Count))
	}
	return []any{
		"pages", s.Pages, "cached", s.Cached, "items", s.Items, "retries", s.Retries, "failed", s.Failed, "queued", s.Queued,
		"requests", s.Requests, "elapsed", s.Elapsed, slog.Group("skipped", skipped...), slog.Group("failures", failures...),
		"advice", advice,
	}
}

func summaryLines(heading string, s *runtime.Summary) (lines []string) {
	add := func(label string, count int64, note string) {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("  %-9s%d %s", label, count, note), " "))
	}
	lines = append(lines, heading+" after "+brief(s.Elapsed))
	cached := "(0 from the cache)"
	if s.Cached > 0 {
		cached = fmt.Sprintf("(%d from the cache, the oldest %s old)", s.Cached, brief(time.Since(s.OldestCached)))
	}
	add("pages", s.Pages, cached)
	add("requests", s.Requests, "")
	if s.Output != "" {
		add("items", s.Items, "in "+s.Output)
	} else {
		add("items", s.Items, "")
	}
	add("retries", s.Retries, "")
	for _, reason := range slices.Sorted(maps.Keys(s.Skipped)) {
		add("skipped", s.Skipped[reason], reason)
	}
	if s.Queued > 0 && s.Stopped == nil {
		add("skipped", s.Queued, "beyond the page limit")
	} else if s.Queued > 0 {
		add("queued", s.Queued, "")
	}
	add("failed", s.Failed, "")
	for i, group := range s.Failures {
		if i == causesShown {
			return append(lines, fmt.Sprintf("    and %d more causes", len(s.Failures)-i))
		}
		line := fmt.Sprintf("    %d × %s", group.Count, group.Cause)
		if group.Example != "" {
			line += ", for " + group.Example + moreThanOne(group.Count)
		}
		lines = append(lines, line)
	}
	return lines
}

func moreThanOne(count int) string {
	if count > 1 {
		return fmt.Sprintf(" (and %d more)", count-1)
	}
	return ""
}

// brief rounds a duration to what a reader wants of it.
func brief(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	case d < 48*time.Hour:
		return d.Round(time.Second).String()
	}
	return fmt.Sprintf("%.1f days", d.Hours()/24)
}
