// Package report words a run's figures for a reader. Its lines may hold a page's text.
package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/store"
)

// CausesShown is how many causes of failure a summary lists.
const CausesShown = 10

// Summary returns the lines below a run's heading.
func Summary(s *engine.Summary) []string {
	itemsNote := ""
	if written := strings.Join(s.Outputs, ", "); written != "" && s.Changes != nil {
		itemsNote = "(the changes are in " + written + ")"
	} else if written != "" {
		itemsNote = "in " + written
	}
	lines := Totals(s.Totals, s.Stopped == nil, itemsNote, s.Examples)
	if s.Datasets.AreSeveral() && s.Stopped == nil {
		lines = slices.Insert(lines, 2, DatasetsLine(s.Datasets, s.Fills.Counts()))
	}
	lines = slices.Insert(lines, 1, FigureLine("requests", s.Requests, ""))
	for _, group := range s.Failures[:min(len(s.Failures), CausesShown)] {
		lines = append(lines, fmt.Sprintf("    %d × %s", group.Count, group))
	}
	if more := len(s.Failures) - CausesShown; more > 0 {
		lines = append(lines, fmt.Sprintf("    and %d more causes", more))
	}
	if c := s.Changes; c != nil {
		lines = append(lines, fmt.Sprintf("  changes  %d added, %d changed, %d removed", c.Added, c.Changed, c.Removed))
		if c.Withheld > 0 {
			lines = append(lines, fmt.Sprintf("    %d more are missing, and not counted as removed: a failure, a doubt, a limit, robots.txt or lastmod may hide them", c.Withheld))
		}
	}
	return append(lines, Warnings(slices.Concat(s.Missed, s.Doubts, s.Warnings()))...)
}

// DatasetsLine follows that of the items.
func DatasetsLine(datasets output.Datasets, counts map[string]int64) string {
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

// FigureLine returns a count under a label, in the column of the others.
func FigureLine(label string, count int64, note string) string {
	return strings.TrimRight(fmt.Sprintf("  %-9s%d %s", label, count, note), " ")
}

// Totals begins with the pages and ends with the failed ones. examples has a URL for each reason to skip.
func Totals(t store.Totals, finished bool, itemsNote string, examples map[string]string) []string {
	cached := "(0 from the cache)"
	if t.Cached > 0 {
		cached = fmt.Sprintf("(%d from the cache, the oldest %s old)", t.Cached, Brief(time.Since(t.OldestCached)))
	}
	lines := []string{FigureLine("pages", t.Pages, cached), FigureLine("items", t.Items, itemsNote), FigureLine("retries", t.Retries, "")}
	if t.Repeats > 0 {
		lines = slices.Insert(lines, 2, FigureLine("repeats", t.Repeats, "items dropped for a key that the run had"))
	}
	for _, reason := range slices.Sorted(maps.Keys(t.Skipped)) {
		note := reason
		if examples[reason] != "" {
			note += ", such as " + examples[reason]
		}
		lines = append(lines, FigureLine("skipped", t.Skipped[reason], note))
	}
	if t.Queued > 0 && finished {
		lines = append(lines, FigureLine("skipped", t.Queued, "beyond the page limit"))
	} else if t.Queued > 0 {
		lines = append(lines, FigureLine("queued", t.Queued, ""))
	}
	return append(lines, FigureLine("failed", t.Failed, ""))
}

// WarningLabel begins each line of Warnings.
const WarningLabel = "  warning  "

// Warnings returns a line for each.
func Warnings(warnings []string) (lines []string) {
	for _, warning := range warnings {
		lines = append(lines, WarningLabel+warning)
	}
	return lines
}

// Brief rounds a duration to what a reader wants of it.
func Brief(d time.Duration) string {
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
