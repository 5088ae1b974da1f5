package engine

import (
	"fmt"
	"math"
	"slices"
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/store"
)

// Sample makes a run a trial of a few pages for each handler, from the cache at any age. A plain script counts as
// one handler.
type Sample struct {
	// A handler gets cached pages until it has Cached, and others until it has Fetched.
	Cached, Fetched int
	// Waits keeps a script's sleeps, which are otherwise skipped while nothing has been fetched.
	Waits bool
	// IsPiecemeal and Observe are as in task.Rules.
	IsPiecemeal bool
	Observe     func(*task.Trace)
	// NeedsSecrets says that Summary.Secrets must hold all that the pages may show. A script with a login then takes
	// no page that an earlier login has fetched.
	NeedsSecrets bool
}

// Piecemeal returns the Sample for a run that is one of a series, as in the shell, and has no limits.
func Piecemeal() *Sample {
	return &Sample{Cached: math.MaxInt, Fetched: math.MaxInt, Waits: true, IsPiecemeal: true}
}

func (s *Sample) quota(isCached bool) int {
	if isCached {
		return s.Cached
	}
	return s.Fetched
}

// sampleSettings returns settings under which a host's troubles end a sample soon.
func sampleSettings(own *settings.Settings) *settings.Settings {
	changed := *own
	changed.Retry.Attempts, changed.Retry.MaxWait = min(own.Retry.Attempts, 3), min(own.Retry.MaxWait, 30*time.Second)
	changed.Breaker.Wait, changed.MaxTime = false, 0
	return &changed
}

// sampler chooses a sample's pages as their visits are committed. Cached pages commit in one order, so the same
// script takes the same pages each time.
type sampler struct {
	chosen map[store.Fingerprint]bool
	// counts holds the pages chosen for each handler.
	counts     map[string]int
	hasLeftOut bool
}

// choose returns the visits that the sample has room for, or all of them if it is nil.
func (s *sampler) choose(sample *Sample, visits []store.Visit) []store.Visit {
	if sample == nil {
		return visits
	}
	if s.chosen == nil {
		s.chosen, s.counts = map[store.Fingerprint]bool{}, map[string]int{}
	}
	for _, isCached := range []bool{true, false} {
		for _, v := range visits {
			if v.Skip != "" || v.Entry.Lane.Cached != isCached || s.chosen[v.ID] {
				continue
			}
			page := frontier.Decode(v.Entry.Payload)
			if handler := fmt.Sprint(page.Purpose(), page.MayBeMedia); s.counts[handler] < sample.quota(isCached) {
				s.counts[handler]++
				s.chosen[v.ID] = true
			} else {
				s.hasLeftOut = true
			}
		}
	}
	return slices.DeleteFunc(visits, func(v store.Visit) bool { return v.Skip == "" && !s.chosen[v.ID] })
}
