package crawl

import (
	"errors"
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/task"
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// pageRun takes one entry of the frontier to its commit, on a goroutine of its own. Each of its ways ends in commit,
// in holding the page, or in stopping the run, which leaves the entry queued.
type pageRun struct {
	crawler *Crawler
	tasks   *task.Factory
	ranking *frontier.Ranking
	turn    *turn

	lane  store.Lane
	entry *store.Entry
	page  *frontier.QueuedPage
	// isKnownToAnswer says that the run has recorded an answer of the page's host.
	isKnownToAnswer bool
	inherited       choice.Inheritance
	depths          depths

	// response is set once the page has been fetched.
	response *fetch.Response
	// failure is set once the page has failed for good.
	failure error
	// report is that of the task whose effects are committed.
	report task.Report
	// undone are the events of its tasks that have raised.
	undone []byte
	result result
}

// queuedPatience is the longest that a queued page waits at a paused host before it goes back to the frontier.
const queuedPatience = time.Second

// work takes the failure of a held page that the scheduler has given up, or nil.
func (r *pageRun) work(failure *fetch.Error) {
	switch goesOn, err := r.prepare(); {
	case err != nil:
		r.stop(err)
	case !goesOn:
		r.commit(&store.Commit{})
	case failure != nil:
		r.fail(failure, store.Counts{})
	case r.page.Request == nil:
		r.runStart()
	default:
		r.fetchAndHandle()
	}
	r.unlockPages()
	r.turn.end(&r.result)
}

func (r *pageRun) stop(cause error) { r.tasks.Shutdown.Stop(cause) }

// prepare reports whether there is anything to do for the page.
func (r *pageRun) prepare() (goesOn bool, err error) {
	r.inherited, err = r.tasks.Domains.Inherited(r.tasks.Records, r.page.ChoicesID)
	if err != nil || r.page.Request == nil || !r.tasks.Frontier.ByDepth {
		return true, err
	}
	return r.reach(r.page.ID())
}

// fetchAndHandle makes one attempt at the page.
func (r *pageRun) fetchAndHandle() {
	if r.lane.Cached {
		r.turn.takeProcessor()
	}
	prelude := r.inherited.Prelude(r.page.Request, r.page.IsStart)
	response, err := r.tasks.Attempt(r.tasks.Shutdown.Aborting, r.newCall(), prelude)
	var failed *fetch.Error
	var inScript *task.ScriptError
	var deferral *polite.Deferral
	switch {
	case err == nil:
		r.response, r.result.hasAnswered = response, !response.FromCache
		r.handle(response, prelude)
	case errors.Is(err, fetch.ErrMiss):
		r.requeue(false, time.Time{}, store.Counts{})
	case errors.Is(err, fetch.ErrOutOfScope):
		r.skip(frontier.SkipOffSite)
	case errors.Is(err, fetch.ErrMedia):
		r.skip(trap.Media)
	case errors.As(err, &deferral):
		r.requeue(false, deferral.Until, store.Counts{})
	case errors.As(err, &inScript):
		r.tasks.Problems.Report(err, "blocked or logged_out, for "+r.page.URL.String())
		r.fail(err, store.Counts{})
	case errors.As(err, &failed):
		r.afterFailure(failed)
	default:
		r.stop(err)
	}
}

func (r *pageRun) newCall() *fetch.Call {
	page := r.page
	call := &fetch.Call{
		Request: page.Request, Waiting: r.tasks.Shutdown.Stopping, Patience: queuedPatience,
		CacheOnly: r.lane.Cached, RefetchErrors: page.IsRetried, Alias: true, Bypass: page.IsSuspect,
		Observe: r.tasks.Events.Observer(page.Request, "", "", false),
		BeforeWaiting: func(host string) {
			if host != r.lane.Host {
				r.turn.StepAside()
			}
		},
	}
	if page.Sitemap == nil {
		r.tasks.AddJudges(r.tasks.Shutdown.Aborting, call, page.Depth, page.Data)
	} else if page.Render != nil { // that is for its pages
		call.Request = page.At(page.URL)
		call.Render, call.KeyURL = nil, page.KeyURL
	}
	if page.Followed {
		call.InScope = r.tasks.Frontier.Scope.Contains
	}
	if page.MayBeMedia {
		call.MediaKind = trap.MediaKind(page.URL)
	}
	return call
}

func (r *pageRun) skip(reason string) {
	c := &store.Commit{}
	r.tasks.Frontier.NoteSkip(r.page.Event(pagelog.Skipped, reason), c)
	c.Counts.Skip(reason, 1)
	if reason == frontier.SkipRobots {
		if err := r.crawler.Outcomes.NoteRefusal(c, r.page); err != nil {
			r.stop(err)
			return
		}
	}
	r.commit(c)
}

// requeue puts the page back, in the lane for the network or for cached pages.
func (r *pageRun) requeue(isCached bool, notBefore time.Time, counts store.Counts) {
	entry := r.page.Entry(isCached, r.tasks.Settings.Order)
	entry.NotBefore = notBefore
	r.commit(&store.Commit{Requeue: &entry, Counts: counts})
}

// commit ends the entry with the effects in c.
func (r *pageRun) commit(c *store.Commit) {
	c.Done, c.Events = r.entry, append(c.Events, r.undone...)
	if c.Requeue == nil {
		r.noteDepth(c)
	}
	if r.result.hasAnswered && !r.isKnownToAnswer {
		c.Meta = append(c.Meta, store.RunMeta{Kind: answeredMeta, Name: r.lane.Host})
	}
	r.turn.Await()
	r.ranking.Learn(r.page, c, r.report.Links)
	r.tasks.Observe(r.report.Trace)
	pending := r.tasks.Writer.Commit(c)
	r.turn.pass()
	receipt := <-pending
	if receipt.Err != nil {
		r.stop(receipt.Err)
		return
	}
	r.result.lanesAdded, r.result.countsAsPage = append(r.result.lanesAdded, receipt.Lanes...), c.Counts.Pages > 0
	if len(c.Items) > 0 {
		r.crawler.OnItems()
	}
}
