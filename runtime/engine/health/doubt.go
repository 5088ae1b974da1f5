package health

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/settings"
	"scrape/runtime/store"
)

// BaselineMeta is the kind of SiteMeta that holds each variant's baseline.
const BaselineMeta = "fills"

// baseline is the last good run, as later ones are judged against it.
type baseline struct {
	output.Fills
	// Unmatched holds the selectors that never matched in it, by their looseName. It is nil in format 1.
	Unmatched []string `json:"unmatched"`
	// HasAbsorbed says that its script dealt with failed requests itself.
	HasAbsorbed bool `json:"absorbed,omitempty"`
}

// looseName is the same after an edit that only moves the selector.
func (u SelectorUse) looseName() string { return u.File + " " + u.Text }

func baselineOf(r *Report) baseline {
	b := baseline{Fills: r.Fills, Unmatched: []string{}, HasAbsorbed: r.hasAbsorbed}
	for _, use := range r.Selectors.Unmatched() {
		b.Unmatched = append(b.Unmatched, use.looseName())
	}
	return b
}

func (j Judge) baseline() (b baseline, err error) {
	err = store.ReadJSON(j.Meta, BaselineMeta, j.Variant, &b)
	return b, err
}

// LastDatasets lists those that had items in the last good run.
func (j Judge) LastDatasets() ([]string, error) {
	b, err := j.baseline()
	return b.Datasets(), err
}

// Remember makes a good run the one that later runs are judged against. Unless it has declined, the values that its
// selectors have found are kept too; a fault in that is only logged.
func (j Judge) Remember(r *Report, selectors *SelectorLog, log *slog.Logger) error {
	if err := store.PutJSON(j.Meta, BaselineMeta, j.Variant, baselineOf(r)); err != nil || len(r.Declines) > 0 {
		return err
	}
	if err := selectors.saveRecords(j.Meta, j.Variant); err != nil {
		log.Warn("the selectors' values are not saved for learn --repair", "error", err.Error())
	}
	return nil
}

// Adopt completes a baseline of format 1 with the selectors of the run that it was taken from.
func (j Judge) Adopt(last store.View, sources map[string]string) error {
	b, err := j.baseline()
	if err != nil {
		return err
	}
	selectors := NewSelectorLog(sources, &store.MetaQueue{})
	if err := selectors.Load(last); err != nil {
		return err
	}
	return store.PutJSON(j.Meta, BaselineMeta, j.Variant, baselineOf(&Report{Fills: b.Fills, Selectors: selectors.All()}))
}

// lost returns the selectors that have never matched now, and did not fail so then.
func (b *baseline) lost(now Selectors) []SelectorUse {
	return slices.DeleteFunc(now.Unmatched(), func(use SelectorUse) bool { return slices.Contains(b.Unmatched, use.looseName()) })
}

// doubts lists the signs that a dataset of a whole run has gone wrong. Fewer items alone are none, since a site may have fewer:
// something must also have failed. An expect that speaks of the items, or of a field, replaces the rule for it.
func (b *baseline) doubts(dataset string, report *Report, hasFailures bool, expect settings.Expectation) (lines []string) {
	was, now := b.Of(dataset), report.Fills.Of(dataset)
	lost, cause := b.lost(report.Selectors), ""
	switch {
	case hasFailures || (report.hasAbsorbed && !b.HasAbsorbed):
		cause = "there were failures"
	case len(lost) > 0:
		cause = lost[0].String() + " never matched"
	}
	if cause != "" && was.Items > 0 && 2*now.Items <= was.Items && expect.Items == nil {
		lines = append(lines, fmt.Sprintf("in doubt: the %s fell from %d to %d since the last good run, and %s", dataset, was.Items, now.Items, cause))
	}
	const wellFilled = 0.9
	hasNewField := slices.ContainsFunc(now.Fields, func(field output.Fill) bool { return was.Share(field.Name) == 0 && now.Share(field.Name) >= wellFilled })
	for _, field := range was.Fields {
		_, isExpected := expect.Fields[field.Name]
		isRenamed := hasNewField && !now.Has(field.Name)
		if len(lost) > 0 && !isExpected && !isRenamed && now.Items > 0 && was.Share(field.Name) >= wellFilled && now.Share(field.Name) == 0 {
			lines = append(lines, fmt.Sprintf("in doubt: %s is empty, though %s filled in the last good run, and %s never matched",
				FieldLabel(dataset, field.Name), Percent(was.Share(field.Name)), lost[0]))
		}
	}
	return lines
}

// WarningMeta is the kind of the one RunMeta that holds a finished run's doubts and warnings, a line each.
const WarningMeta = "warnings"

// VerdictOn returns a finished run's verdict, and the zero one for any other. Format 1 stored none, so there it is
// read from the run's warnings and totals.
func VerdictOn(run store.View) (verdict store.Verdict, err error) {
	info := run.Info()
	if info.Finished.IsZero() {
		return verdict, nil
	} else if info.Verdict != nil {
		return *info.Verdict, nil
	}
	err = run.EachMeta(WarningMeta, func(_, lines string) {
		verdict.Missed = slices.DeleteFunc(strings.Split(lines, "\n"), func(line string) bool { return !strings.HasPrefix(line, "expect: ") })
	})
	verdict.Doubts = verdict.Missed
	verdict.Withheld = WhyWithheld(verdict, run.Totals())
	return verdict, err
}

// WhyWithheld returns why a run with such doubts and totals is to replace no output, or "".
func WhyWithheld(verdict store.Verdict, totals store.Totals) string {
	switch {
	case len(verdict.Missed) > 0:
		return "the run missed its expect"
	case totals.Misses > 0:
		return "pages were missing from the cache"
	case len(verdict.Doubts) > 0:
		return "the run is in doubt"
	case totals.Failed > 0 && totals.Items == 0:
		return "the run had failures and no items"
	}
	return ""
}
