package runtime

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// Progress is where a run stands.
type Progress struct {
	store.Totals
	// Rate is the pages a second of late, and Left what the queued ones would take at that rate, or 0.
	Rate float64
	Left time.Duration
	// Waiting is like "waiting until 14:32 (429)", or "".
	Waiting string
}

// Include adds the progress of a run that goes on beside this one.
func (p *Progress) Include(other Progress) {
	p.Pages, p.Queued, p.Failed, p.Items = p.Pages+other.Pages, p.Queued+other.Queued, p.Failed+other.Failed, p.Items+other.Items
	p.Rate, p.Left, p.Waiting = p.Rate+other.Rate, max(p.Left, other.Left), max(p.Waiting, other.Waiting)
}

// waitLog holds the latest wait of each host for a retry, and of the script itself.
type waitLog struct {
	mu     sync.Mutex
	byHost map[string]polite.Wait
}

func (l *waitLog) note(wait polite.Wait) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byHost == nil {
		l.byHost = map[string]polite.Wait{}
	}
	l.byHost[wait.Host] = wait
}

// currentWaits returns one wait for each host that has any, those out of the routine first.
func (e *engine) currentWaits() []polite.Wait {
	if remote, isRemote := e.run.(inspect.RemoteView); isRemote && !e.script.Plain() {
		return remote.Waits()
	}
	now := time.Now()
	e.waits.mu.Lock()
	maps.DeleteFunc(e.waits.byHost, func(_ string, wait polite.Wait) bool { return !wait.Until.After(now) })
	waits := map[string]polite.Wait{}
	maps.Copy(waits, e.waits.byHost)
	e.waits.mu.Unlock()
	for _, wait := range e.Gates.Waits() {
		if _, retrying := waits[wait.Host]; (!retrying || !wait.Routine) && e.fetcher.Uses(wait.Host) {
			waits[wait.Host] = wait
		}
	}
	return slices.SortedFunc(maps.Values(waits), func(a, b polite.Wait) int {
		if a.Routine != b.Routine && a.Routine {
			return 1
		} else if a.Routine != b.Routine {
			return -1
		}
		return cmp.Or(a.Until.Compare(b.Until), cmp.Compare(a.Host, b.Host))
	})
}

// describeWaits tells of the first wait that is long enough to be noticed.
func describeWaits(waits []polite.Wait) string {
	const noticeable = 2 * time.Second
	waits = slices.DeleteFunc(waits, func(wait polite.Wait) bool { return wait.Routine && time.Until(wait.Until) < noticeable })
	if len(waits) == 0 {
		return ""
	}
	text := inspect.DescribeWait(waits[0])
	if len(waits) > 1 {
		return fmt.Sprintf("%s, and %d more hosts", text, len(waits)-1)
	}
	return text
}

const (
	showProgressEvery = 200 * time.Millisecond
	// Without ShowProgress, a record is logged after firstProgressRecord and then ever less often.
	firstProgressRecord, longestProgressGap = 5 * time.Second, time.Minute
	rateWindow                              = 20 * time.Second
)

// reportProgress starts the reports, and returns the function that ends them.
func (e *engine) reportProgress() (stop func()) {
	stopped := make(chan struct{})
	var reporting sync.WaitGroup
	meter := rateMeter{{time.Now(), e.run.Totals().Pages}}
	gap := firstProgressRecord
	if e.ShowProgress != nil {
		gap = showProgressEvery
	}
	reporting.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(gap):
			}
			if p := e.progress(&meter); e.ShowProgress != nil {
				e.ShowProgress(p)
			} else {
				e.logProgress(p)
				gap = min(2*gap, longestProgressGap)
			}
		}
	})
	return func() {
		close(stopped)
		reporting.Wait()
	}
}

func (e *engine) progress(meter *rateMeter) Progress {
	p := Progress{Totals: e.run.Totals(), Waiting: describeWaits(e.currentWaits())}
	left := p.Queued
	if limit := int64(e.pageLimit()); limit > 0 {
		left = min(left, limit-p.Pages)
	}
	if p.Rate = meter.add(p.Pages); p.Rate > 0 {
		p.Left = time.Duration(float64(left) / p.Rate * float64(time.Second))
	}
	return p
}

func (e *engine) logProgress(p Progress) {
	message := "progress"
	if p.Waiting != "" {
		message += ", " + p.Waiting
	}
	e.Log.Info(message, "pages", p.Pages, "queued", p.Queued, "failed", p.Failed, "items", p.Items,
		"rate", fmt.Sprintf("%.1f/s", p.Rate), "left", p.Left.Round(time.Second))
}

// rateMeter holds the counts of pages within the window, and the last one before it.
type rateMeter []pageCount

type pageCount struct {
	at    time.Time
	pages int64
}

func (m *rateMeter) add(pages int64) (perSecond float64) {
	now := time.Now()
	for len(*m) > 1 && now.Sub((*m)[1].at) > rateWindow {
		*m = (*m)[1:]
	}
	first := (*m)[0]
	*m = append(*m, pageCount{now, pages})
	return float64(pages-first.pages) / now.Sub(first.at).Seconds()
}

// answerInspectors serves status, export and cache beside the run, until the returned function is called.
func (e *engine) answerInspectors() (stop func()) {
	if e.Site.Remote != nil {
		return func() {}
	}
	service := &inspect.Service{Store: e.Site.store, Cache: e.Site.cache, Live: e.run, Waits: e.currentWaits}
	stop, err := service.Listen(e.Site.Dir())
	if err != nil {
		e.Log.Warn("status, export and cache will not work until this run ends", "error", err.Error())
		return func() {}
	}
	return stop
}
