package crawl

import (
	"testing"

	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	. "scrape/runtime/testenv"
)

// The waiting lanes have no host, so that a look at one would panic.
func TestAnEventCostsNothingForLanesThatHaveNoRoom(t *testing.T) {
	shutdown, release := task.NewShutdown(t.Context())
	defer release()
	for name, s := range map[string]*Scheduler{
		"the limit is taken":      {budget: budget{unsettled: 5, limit: 5}},
		"cached pages come first": {budget: budget{unsettled: 1, limit: 5}, cachedWorking: 1},
	} {
		s.settings, s.shutdown, s.maxWorking = settings.Default(""), shutdown, 100
		for range 1000 {
			Equal(t, name, s.hasOrStalls(&lane{heapIndex: -1}, roomForNetwork), false)
		}
		s.take(event{flight: &flight{lane: &lane{host: &host{}, active: 1}}})
		Equal(t, name+": lanes that still wait", len(s.stalled[roomForNetwork]), 1000)
	}
}
