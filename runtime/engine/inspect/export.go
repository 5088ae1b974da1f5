package inspect

import (
	"maps"

	"scrape/runtime/engine/health"
	"scrape/runtime/store"
)

// lastGood returns the last good run with a run's arguments, which may be that run, or nil.
func (s *Service) lastGood(run store.View) (store.View, error) {
	views, err := s.Store.Views()
	for _, view := range views {
		info := view.Info()
		if info.Trial || info.Finished.IsZero() || !maps.Equal(info.Args, run.Info().Args) {
			continue
		}
		if verdict, err := health.VerdictOn(view); verdict.Withheld == "" || err != nil {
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
		return good, status.describeItems(good)
	case good != nil && status.State != Finished && status.Items < good.Totals().Items:
		status.Verdict.Withheld = "the run is unfinished, and the last good one has more items (--good exports those)"
	}
	return chosen, nil
}
