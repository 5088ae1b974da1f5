package crawl_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"scrape/runtime/engine"
	"scrape/runtime/engine/crawl"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/store"
	. "scrape/runtime/testenv"
	"scrape/runtime/testenv/sim"
)

// followAll is the rest of a script that follows every link and emits each page's h1.
const followAll = ` function on.start(page) page:follow("a") if page:find("h1") then emit { h = page:text("h1") } end end`

// index serves so many pages behind an index, each after a latency.
func index(pages int, latency time.Duration) Handler {
	return func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		time.Sleep(latency)
		if hit.Target == "/" {
			return Links(Numbered("/", pages)...)
		}
		return Heading(hit)
	}
}

// checkGaps holds each request to the least time after the one before.
func checkGaps(t *testing.T, hits []Hit, least time.Duration) {
	t.Helper()
	if len(hits) < 2 {
		t.Fatalf("only %d requests", len(hits))
	}
	for i := 1; i < len(hits); i++ {
		if gap := hits[i].At.Sub(hits[i-1].At); gap < least {
			t.Errorf("%s came %s after %s, want %s", hits[i].Target, gap, hits[i-1].Target, least)
		}
	}
}

func TestEachHostKeepsItsOwnPace(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		usual, slow := w.Serve(index(2, 0)), w.Serve(index(2, 0)).SetRobots("User-agent: *\nCrawl-delay: 30")
		const script = `site { start = { "$1/", "$2/" } }` + followAll
		w.Run(script)
		Equal(t, "at the default delay", w.Times(usual), "/@0s /1@1s /2@2s")
		Equal(t, "at a Crawl-delay", w.Times(slow), "/@0s /1@30s /2@1m0s")
		again := w.Run(script + " -- edited")
		Equal(t, "requests and time from the cache", fmt.Sprint(again.Requests, again.Elapsed), "0 0s")
	})
}

func TestConcurrencyBoundsAHostsRequests(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		w.Serve(index(7, time.Second))
		run := w.Run(`site { start = "$1/", delay = 0, concurrency = 3 }` + followAll)
		Equal(t, "the index, and then three rounds", run.Elapsed, 4*time.Second)
	})
}

func TestOrderAndPriority(t *testing.T) {
	for options, want := range map[[2]string]string{
		{"breadth", "0"}: "/ /a /b /aa /ab /ba /bb", {"depth", "0"}: "/ /a /aa /ab /b /ba /bb", {"breadth", `href:sub(-1) == "b" and 1 or 0`}: "/ /b /bb /a /ab /ba /aa",
	} {
		sim.Test(t, func(t *testing.T, w *sim.World) {
			w.Serve(func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
				return Heading(hit) + Links(hit.Target+"a", hit.Target+"b")
			})
			Equal(t, fmt.Sprint(options), w.Run(`site { start = "$1/", max_depth = 2, order = "`+options[0]+`" }
function on.start(page)
  emit { h = page:text("h1") }
  for _, href in ipairs(page:attrs("a", "href")) do visit(href, "start", { priority = `+options[1]+` }) end
end`).Values, want)
		})
	}
}

func TestLimits(t *testing.T) {
	for limit, want := range map[string]string{
		"max_pages = 5": "5 pages, 17 queued, <nil>", "max_pages_per_host = 2": "4 pages, 18 queued, <nil>", "max_time = 2.5": "6 pages, 16 queued, max_time (2.5s) is up",
	} {
		sim.Test(t, func(t *testing.T, w *sim.World) {
			w.Serve(index(10, 0))
			w.Serve(index(10, 0))
			run := w.Run(`site { start = { "$1/", "$2/" }, concurrency = 4, ` + limit + ` }` + followAll)
			Equal(t, limit, fmt.Sprintf("%d pages, %d queued, %v", run.Pages, run.Queued, run.Stopped), want)
		})
	}
}

func TestDelayHoldsForEveryKindOfRequest(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			switch {
			case hit.Target == "/":
				return Links("/flaky", "/moved", "/dropped", "/private/a", "/sneaky")
			case hit.Target == "/flaky" && hit.Nth < 3:
				return Status(w, 500)
			case hit.Target == "/dropped" && hit.Nth == 1:
				panic(http.ErrAbortHandler)
			case hit.Target == "/moved":
				return Redirect(w, "/there")
			case hit.Target == "/sneaky":
				return Redirect(w, "/private/b")
			}
			return Heading(hit)
		}).SetRobots("User-agent: *\nDisallow: /private/")
		run := w.Run(`site { start = "$1/", concurrency = 3, retry = { backoff = 0.01 } }
function on.start(page)
  page:follow("a", "leaf")
  fetch.all { "/a", "/b" }
  require("http").get("$1/c")
  assert(select(2, fetch.try("/private/c")).kind == "robots")
end
function on.leaf(page) emit { h = page:text("h1"), more = fetch("/shared").status } end`)
		Equal(t, "skips, items and failures", fmt.Sprint(run.Skipped, run.Items, run.Failed), "map[disallowed by robots.txt:2] 3 0")
		Equal(t, "requests for a page that three handlers fetch", server.Count("/shared"), 1)
		Equal(t, "requests for disallowed paths", server.Count("/private/a")+server.Count("/private/b")+server.Count("/private/c"), 0)
		checkGaps(t, server.Hits(), time.Second)
	})
}

func TestRetryAfterPausesTheHostAcrossRuns(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			if hit.Target == "/a" && hit.Nth == 1 {
				w.Header().Set("Retry-After", "120")
				return Status(w, 429)
			}
			return Heading(hit) + Links("/a", "/b")
		})
		const script = `site { start = "$1/", delay = 0, retry = { max_wait = args.most } }` + followAll
		patience := func(most string) func(*engine.Options) {
			return func(opts *engine.Options) { opts.Args = map[string]string{"most": most} }
		}
		Holds(t, fmt.Sprint(w.Run(script, patience("1m")).Stopped), "beyond retry.max_wait")
		Equal(t, "items", w.Run(script, patience("3m")).Values, "/ /a /b")
		Equal(t, "requests", w.Times(server), "/@0s /a@0s /a@2m0s /b@2m0s")
	})
}

func TestStalledHostSlowsNoOther(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		stalled := w.Serve(index(0, 100*time.Second))
		linked := func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
			return Heading(hit) + Links(Numbered("/", 100)...)
		}
		w.Serve(linked)
		healthy := w.Serve(linked)
		run := w.Run(`site { delay = 0, timeout = 120, start = function()
  for i = 1, 3 do visit("$1/" .. i) end
  visit("$2/1", "waits")
  visit("$3/1")
end }
function on.waits(page) page:follow("a"); fetch("$1/inline") end` + followAll)
		Equal(t, "the healthy host's last request", healthy.Hits()[99].At, healthy.Hits()[0].At)
		checkGaps(t, stalled.Hits(), 100*time.Second)
		Equal(t, "items", run.Items, 103)
	})
}

// unreadableRun has a page in its queue, and a journal that cannot be read.
type unreadableRun struct {
	store.Run
	t *testing.T
}

var errUnreadable = errors.New("unreadable")

func (unreadableRun) Journal([]byte) ([]byte, error) { return nil, errUnreadable }

func (r unreadableRun) Lanes() ([]store.Lane, error) {
	r.t.Error("the crawl has gone on to its queue")
	return nil, nil
}

func TestNoPageStartsIfTheGuideDoesNotLoad(t *testing.T) {
	run, site := unreadableRun{t: t}, &settings.Settings{Order: settings.Yield}
	crawler := &crawl.Crawler{Tasks: &task.Factory{Settings: site, Records: run}, Queue: run}
	Equal(t, "why it has stopped", crawler.Crawl(run, 1), errUnreadable)
}
