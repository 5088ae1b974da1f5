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
	"scrape/runtime/app/terminal"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/task"
	"scrape/runtime/store"
)

// causesShown is how many causes of failure the summary lists.
const causesShown = 10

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
	for _, line := range append(summaryLines(opts.Site.Name+" "+outcome, summary), advice) {
		line = logging.Clean(line)
		if strings.HasPrefix(line, warningLabel) {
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
	for _, group := range s.Failures[:min(len(s.Failures), causesShown)] {
		failures = append(failures, slog.Int(logging.Clean(group.Cause), group.Count))
	}
	return []any{
		"pages", s.Pages, "cached", s.Cached, "items", s.Items, "repeats", s.Repeats, "retries", s.Retries, "failed", s.Failed, "queued", s.Queued,
		"requests", s.Requests, "elapsed", s.Elapsed, slog.Group("skipped", skipped...), slog.Group("failures", failures...),
		slog.Group("skipped_examples", examples...), "in_doubt", s.InDoubt(), "doubts", append([]string{}, s.Doubts...),
		"missed", append([]string{}, s.Missed...), "warnings", append([]string{}, s.Warnings()...), "advice", advice,
	}
}

func summaryLines(heading string, s *engine.Summary) []string {
	itemsNote := ""
	if written := strings.Join(s.Outputs, ", "); written != "" && s.Changes != nil {
		itemsNote = "(the changes are in " + written + ")"
	} else if written != "" {
		itemsNote = "in " + written
	}
	lines := append([]string{heading + " after " + brief(s.Elapsed)}, totalsLines(s.Totals, s.Stopped == nil, itemsNote, s.Examples)...)
	if s.Datasets.AreSeveral() && s.Stopped == nil {
		lines = slices.Insert(lines, 3, datasetsLine(s.Datasets, s.Fills.Counts()))
	}
	lines = slices.Insert(lines, 2, figureLine("requests", s.Requests, ""))
	for _, group := range s.Failures[:min(len(s.Failures), causesShown)] {
		lines = append(lines, fmt.Sprintf("    %d × %s", group.Count, group))
	}
	if more := len(s.Failures) - causesShown; more > 0 {
		lines = append(lines, fmt.Sprintf("    and %d more causes", more))
	}
	if c := s.Changes; c != nil {
		lines = append(lines, fmt.Sprintf("  changes  %d added, %d changed, %d removed", c.Added, c.Changed, c.Removed))
		if c.Withheld > 0 {
			lines = append(lines, fmt.Sprintf("    %d more are missing, and not counted as removed: a failure, a doubt, a limit, robots.txt or lastmod may hide them", c.Withheld))
		}
	}
	return append(lines, warningLines(slices.Concat(s.Missed, s.Doubts, s.Warnings()))...)
}

// datasetsLine follows that of the items.
func datasetsLine(datasets output.Datasets, counts map[string]int64) string {
	const shown = 20
	var parts []string
	for _, name := range datasets.All() {
		parts = append(parts, fmt.Sprint(counts[name], " in ", name))
	}
	if len(parts) > shown {
		parts = append(parts[:shown], fmt.Sprintf("and %d more datasets", len(parts)-shown))
	}
	return "    " + strings.Join(parts, ", ")
}

func figureLine(label string, count int64, note string) string {
	return strings.TrimRight(fmt.Sprintf("  %-9s%d %s", label, count, note), " ")
}

// totalsLines begins with the pages and ends with the failed ones. examples has a URL for each reason to skip.
func totalsLines(t store.Totals, finished bool, itemsNote string, examples map[string]string) []string {
	cached := "(0 from the cache)"
	if t.Cached > 0 {
		cached = fmt.Sprintf("(%d from the cache, the oldest %s old)", t.Cached, brief(time.Since(t.OldestCached)))
	}
	lines := []string{figureLine("pages", t.Pages, cached), figureLine("items", t.Items, itemsNote), figureLine("retries", t.Retries, "")}
	if t.Repeats > 0 {
		lines = slices.Insert(lines, 2, figureLine("repeats", t.Repeats, "items dropped for a key that the run had"))
	}
	for _, reason := range slices.Sorted(maps.Keys(t.Skipped)) {
		note := reason
		if examples[reason] != "" {
			note += ", such as " + examples[reason]
		}
		lines = append(lines, figureLine("skipped", t.Skipped[reason], note))
	}
	if t.Queued > 0 && finished {
		lines = append(lines, figureLine("skipped", t.Queued, "beyond the page limit"))
	} else if t.Queued > 0 {
		lines = append(lines, figureLine("queued", t.Queued, ""))
	}
	return append(lines, figureLine("failed", t.Failed, ""))
}

const warningLabel = "  warning  "

func warningLines(warnings []string) (lines []string) {
	for _, warning := range warnings {
		lines = append(lines, warningLabel+warning)
	}
	return lines
}

// progressLine puts the wait first where there is one, since a narrow terminal cuts the end.
func progressLine(p engine.Progress) string {
	figures := fmt.Sprintf("%d done, %d queued, %d failed, %d items", p.Pages, p.Queued, p.Failed, p.Items)
	switch {
	case p.Waiting != "":
		return logging.Clean(p.Waiting) + "; " + figures
	case p.Left >= time.Second:
		return fmt.Sprintf("%s, %.1f pages/s, %s left", figures, p.Rate, brief(p.Left.Round(time.Second)))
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
