// Package crawl works through the frontier of a script with handlers. One goroutine, the Scheduler's, decides which
// page may start when. Each page then has a goroutine of its own, a pageRun, which fetches it, calls its handler and
// commits the result. The two speak only through events.
package crawl

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/task"
	"scrape/runtime/store"
)

// Crawler holds what a crawl's pages are fetched, handled and committed with. Nothing in it changes while they run.
type Crawler struct {
	Script script.Script
	// Tasks also has the run's settings, log, fetcher, frontier, writer and shutdown.
	Tasks    *task.Factory
	Queue    store.Queue
	Outcomes frontier.Outcomes
	Limits   *Limits
	// PageLimit is the most pages of the whole run, or 0. In a cluster the Queue holds to it.
	PageLimit int
	// OnItems is called when items have been committed.
	OnItems func()
}

// Limits are shared by all of a process's crawlers for one run.
type Limits struct {
	// processors holds a token for each handler that is computing, which keeps the parsed pages in memory few.
	processors chan struct{}
	pages      pageLocks
}

// NewLimits returns those that suit this machine.
func NewLimits() *Limits { return &Limits{processors: make(chan struct{}, runtime.GOMAXPROCS(0))} }

// The kinds of RunMeta that a crawl keeps. Each is named for a host.
const (
	answeredMeta  = "answered" // present once the host has answered
	hostPagesMeta = "pages"    // the count of its pages, where max_pages_per_host is set
)

// HostRecord is what a run has recorded of a host.
type HostRecord struct {
	pages       int
	hasAnswered bool
}

// HostRecords holds a HostRecord for each host.
type HostRecords map[string]HostRecord

// Learn takes a record of the run, which may be of any kind.
func (all HostRecords) Learn(meta store.RunMeta) {
	record := all[meta.Name]
	switch meta.Kind {
	case answeredMeta:
		record.hasAnswered = true
	case hostPagesMeta:
		record.pages, _ = strconv.Atoi(meta.Value) // the scheduler has written it
	default:
		return
	}
	all[meta.Name] = record
}

// Crawl works on all hosts, with at most maxWorking pages in flight, until the frontier is empty or the page limit is
// reached. It returns nil when the run is finished, or else what stopped it.
func (c *Crawler) Crawl(run store.View, maxWorking int) error {
	s, err := c.newScheduler("", maxWorking)
	if err != nil {
		return err
	}
	s.budget.pages, s.budget.limit = int(run.Totals().Pages), c.PageLimit
	known := HostRecords{}
	for _, kind := range []string{answeredMeta, hostPagesMeta} {
		if err := run.EachMeta(kind, func(host, value string) { known.Learn(store.RunMeta{Kind: kind, Name: host, Value: value}) }); err != nil {
			return err
		}
	}
	for name, record := range known {
		s.host(name).HostRecord = record
	}
	lanes, err := c.Queue.Lanes()
	if err != nil {
		return err
	}
	for _, id := range lanes {
		s.fill(s.lane(id))
	}
	stopped := s.loop(nil, func() (bool, error) { return s.isOver(run.Totals().Queued) })
	saveErr := s.ranking.Save(c.Tasks.Writer)
	return cmp.Or(stopped, saveErr)
}

// isOver decides, when no page is in flight, whether anything is left to wait for.
func (s *Scheduler) isOver(queued int64) (bool, error) {
	switch {
	case s.shutdown.IsStopping() && queued > 0:
		return true, s.shutdown.Cause()
	case len(s.timers) == 0 || queued == 0 || s.budget.isSpent():
		return true, nil
	}
	if next := s.timers[0]; s.waitsTooLong(next) {
		return true, task.BeyondMaxWait(fmt.Sprintf("the pages of %s must wait until %s", next.id.Host, next.wakeAt.Format(time.DateTime)))
	}
	return false, nil
}
