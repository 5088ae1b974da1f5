package frontier

import (
	"cmp"
	"net/http"

	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// The kinds of RunMeta by which a run knows whether a failure may have hidden pages. Each is named for a Visit.Purpose.
const (
	handledMeta = "handled" // a page of that purpose has been handled
	linkingMeta = "linking" // one has queued others
	hiddenMeta  = "doubt"   // one has been left out, other than by a failure that the run lists
)

// Outcomes records what becomes of each page, from which --changed tells an item that is gone from one that was not
// reached. Where the site has no key, its methods do nothing.
type Outcomes struct {
	IsKeyed  bool
	Baseline store.Baseline
}

// Result is how a piece of work has ended.
type Result struct {
	// HasFailed is for the page itself, and HasFailedFetch for a request of the script's own.
	HasFailed, HasFailedFetch bool
	HasQueued                 bool
}

// Note adds the outcome of a page to its commit. p is nil for a plain script.
func (o Outcomes) Note(c *store.Commit, p *QueuedPage, result Result) {
	if !o.IsKeyed {
		return
	}
	purpose, isDoubtful := "", result.HasFailed || result.HasFailedFetch
	if p != nil && p.Request != nil {
		purpose, c.Page, c.Outcome = p.Purpose(), p.ID(), store.Handled
		switch {
		case p.IsGone:
			c.Outcome, isDoubtful = store.Gone, false
		case p.IsMissing:
			c.Outcome = store.Missing
		case isDoubtful:
			c.Outcome = store.Failed
		}
	}
	for kind, holds := range map[string]bool{
		handledMeta: !result.HasFailed && purpose != "", linkingMeta: result.HasQueued, hiddenMeta: isDoubtful && c.Failure == nil,
	} {
		if holds {
			c.Meta = append(c.Meta, store.RunMeta{Kind: kind, Name: purpose})
		}
	}
}

// MarkAbsence sets a failed page's IsMissing and IsGone. A 404 that the cache repeats is no second one.
func (o Outcomes) MarkAbsence(p *QueuedPage, failed *fetch.Error) error {
	p.IsMissing, p.IsGone = false, false
	if !o.IsKeyed || failed.Response == nil || (failed.Status != http.StatusNotFound && failed.Status != http.StatusGone) {
		return nil
	}
	last, err := o.Baseline.LastOutcome(p.ID())
	p.IsMissing, p.IsGone = true, failed.Status == http.StatusGone || last == store.Gone || (last == store.Missing && !failed.Response.FromCache)
	return err
}

// NoteRefusal records that robots.txt hides a page that an earlier run has seen, and with it those that it links to.
func (o Outcomes) NoteRefusal(c *store.Commit, p *QueuedPage) error {
	if !o.IsKeyed {
		return nil
	}
	last, err := o.Baseline.LastOutcome(p.ID())
	if last != store.Unvisited && last != store.Gone {
		c.Page, c.Outcome = p.ID(), store.Refused
		NoteLeftOut(c, p.Purpose())
	}
	return err
}

// FinishPage stands for the page of the items that the hook finish emits.
var FinishPage = store.NewFingerprint([16]byte{}, "finish")

// NoteFinish adds the outcome to that hook's commit. Its items may stem from any page, so one that it no longer emits is
// gone only if isWhole and the run has left out nothing.
func (o Outcomes) NoteFinish(c *store.Commit, run store.View, isWhole bool) error {
	c.Page = FinishPage
	if !o.IsKeyed {
		return nil
	}
	hidden, err := store.ReadMeta(run, hiddenMeta)
	failuresErr := run.Failures(func(failure store.Failure) {
		isWhole = isWhole && failure.URL != "" && Decode(failure.Retry.Payload).IsGone
	})
	c.Outcome = store.Failed
	if isWhole && len(hidden) == 0 && run.Totals().Queued == 0 {
		c.Outcome = store.Handled
	}
	return cmp.Or(err, failuresErr)
}

// NoteLeftOut records that pages were not asked for, and so are not known to be gone. why is their purpose or any
// other text.
func NoteLeftOut(c *store.Commit, why string) {
	c.Meta = append(c.Meta, store.RunMeta{Kind: hiddenMeta, Name: why})
}

// SawEverything reports whether a run has tried every page that the site leads to: none is still queued, and only
// pages have failed whose handler queues none.
func SawEverything(run store.View) (bool, error) {
	purposes := map[string]map[string]string{}
	for _, kind := range []string{handledMeta, linkingMeta, hiddenMeta} {
		var err error
		if purposes[kind], err = store.ReadMeta(run, kind); err != nil {
			return false, err
		}
	}
	err := run.Failures(func(failure store.Failure) {
		if failure.URL == "" {
			purposes[hiddenMeta][""] = ""
		} else if p := Decode(failure.Retry.Payload); !p.IsGone {
			purposes[hiddenMeta][p.Purpose()] = ""
		}
	})
	for purpose := range purposes[hiddenMeta] {
		_, isHandled := purposes[handledMeta][purpose]
		if _, links := purposes[linkingMeta][purpose]; !isHandled || links {
			return false, err
		}
	}
	return run.Totals().Queued == 0, err
}
