package health

import (
	"slices"
	"strings"

	"scrape/runtime/store"
)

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
