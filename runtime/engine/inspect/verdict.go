package inspect

import (
	"maps"
	"slices"
	"strings"

	"scrape/runtime/store"
)

// VerdictOn returns a finished run's verdict, and the zero one for any other. That of a format 1 run is read from its
// warnings and its totals.
func VerdictOn(run store.View) (verdict store.Verdict, err error) {
	info := run.Info()
	if info.Finished.IsZero() {
		return verdict, nil
	} else if info.Verdict != nil {
		return *info.Verdict, nil
	}
	err = run.EachMeta(WarningFacts, func(_, lines string) {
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

// lastGood returns the last good run with a run's arguments, which may be that run, or nil.
func (s *Service) lastGood(run store.View) (store.View, error) {
	views, err := s.Store.Views()
	for _, view := range views {
		info := view.Info()
		if info.Trial || info.Finished.IsZero() || !maps.Equal(info.Args, run.Info().Args) {
			continue
		}
		if verdict, err := VerdictOn(view); verdict.Withheld == "" || err != nil {
			return view, err
		}
	}
	return nil, err
}

// forExport returns the run whose items an export gives in place of the chosen one's, and fills in what that means.
func (s *Service) forExport(chosen store.View, status *Status, want Export) (store.View, error) {
	good, err := s.lastGood(chosen)
	switch {
	case err != nil:
		return nil, err
	case good == nil && want == LastGood:
		return nil, ErrNoGoodRun
	case good != nil && (want == LastGood || (status.Verdict.Withheld != "" && !status.Trial)):
		status.Exported, status.Items = good.Info().Finished, good.Totals().Items
		return good, nil
	case good != nil && status.State != Finished && status.Items < good.Totals().Items:
		status.Verdict.Withheld = "the run is unfinished, and the last good one has more items (--good exports those)"
	}
	return chosen, nil
}
