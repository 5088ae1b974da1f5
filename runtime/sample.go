package runtime

import (
	"fmt"
	"slices"
	"time"

	"scrape/runtime/store"
)

// Sample makes a run a trial of a few pages for each handler, from the cache at any age. A plain script counts as
// one handler.
type Sample struct {
	// A handler gets cached pages until it has Cached, and others until it has Fetched.
	Cached, Fetched int
	// Waits keeps a script's sleeps, which are otherwise skipped while nothing has been fetched.
	Waits bool
	// IsPiecemeal says that each run is a part of one talk with the site, so its choices last, and join no key.
	IsPiecemeal bool
	// NeedsSecrets says that Summary.Secrets must hold all that the pages may show. A script with a login then takes
	// no page that an earlier login has fetched.
	NeedsSecrets bool
	// Observe, if set, gets the Trace of each piece of work as it is committed, from any goroutine.
	Observe func(*Trace)
}

func (s *Sample) quota(cached bool) int {
	if cached {
		return s.Cached
	}
	return s.Fetched
}

// impatient returns settings under which a host's troubles end a sample soon.
func impatient(settings *Settings) *Settings {
	changed := *settings
	changed.Retry.Attempts, changed.Retry.MaxWait = min(settings.Retry.Attempts, 3), min(settings.Retry.MaxWait, 30*time.Second)
	changed.Breaker.Wait, changed.MaxTime = false, 0
	return &changed
}

// sampler chooses a sample's pages as their visits are committed. Cached pages commit in one order, so the same
// script takes the same pages each time.
type sampler struct {
	chosen  map[store.Fingerprint]bool
	counts  map[string]int
	leftOut bool
}

func (s *sampler) choose(sample *Sample, visits []store.Visit) []store.Visit {
	if s.chosen == nil {
		s.chosen, s.counts = map[store.Fingerprint]bool{}, map[string]int{}
	}
	for _, cached := range []bool{true, false} {
		for _, v := range visits {
			if v.Skip != "" || v.Entry.Lane.Cached != cached || s.chosen[v.ID] {
				continue
			}
			j := decodeJob(v.Entry.Payload)
			if handler := fmt.Sprint(j.purpose(), j.mayBeMedia); s.counts[handler] < sample.quota(cached) {
				s.counts[handler]++
				s.chosen[v.ID] = true
			} else {
				s.leftOut = true
			}
		}
	}
	return slices.DeleteFunc(visits, func(v store.Visit) bool { return v.Skip == "" && !s.chosen[v.ID] })
}
