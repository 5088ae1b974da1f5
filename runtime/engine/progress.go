package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/retry"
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

// currentWaits returns one wait for each host that has any, those out of the routine first.
func (r *Runner) currentWaits() []polite.Wait {
	if remote, isRemote := r.run.(inspect.RemoteView); isRemote && !r.script.Plain() {
		return remote.Waits()
	}
	waits := r.parts.waits.Current()
	for _, wait := range r.opts.Gates.Waits() {
		if _, retrying := waits[wait.Host]; (!retrying || !wait.Routine) && r.parts.Fetcher.Uses(wait.Host) {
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
func (r *Runner) reportProgress() (stop func()) {
	ctx, end := context.WithCancel(context.Background())
	var reporting sync.WaitGroup
	meter := rateMeter{{time.Now(), r.run.Totals().Pages}}
	gap := firstProgressRecord
	if r.opts.ShowProgress != nil {
		gap = showProgressEvery
	}
	reporting.Go(func() {
		for retry.Sleep(ctx, gap) == nil {
			if p := r.progress(&meter); r.opts.ShowProgress != nil {
				r.opts.ShowProgress(p)
			} else {
				r.logProgress(p)
				gap = min(2*gap, longestProgressGap)
			}
		}
	})
	return func() {
		end()
		reporting.Wait()
	}
}

func (r *Runner) progress(meter *rateMeter) Progress {
	p := Progress{Totals: r.run.Totals(), Waiting: describeWaits(r.currentWaits())}
	left := p.Queued
	if limit := int64(r.plan.PageLimit); limit > 0 {
		left = min(left, limit-p.Pages)
	}
	p.Rate = meter.add(p.Pages)
	if p.Rate > 0 {
		p.Left = time.Duration(float64(left) / p.Rate * float64(time.Second))
	}
	return p
}

func (r *Runner) logProgress(p Progress) {
	message := "progress"
	if p.Waiting != "" {
		message += ", " + p.Waiting
	}
	r.opts.Log.Info(message, "pages", p.Pages, "queued", p.Queued, "failed", p.Failed, "items", p.Items,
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
