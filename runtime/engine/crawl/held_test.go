package crawl_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/testenv/sim"
)

// outage serves an index of pages, and answers 503 from its nth request on, count times.
func outage(pages, from, count int) Handler {
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if n := int(requests.Add(1)); n >= from && n < from+count {
			return Status(w, 503)
		}
		return index(pages, 0)(w, r, hit)
	}
}

func TestOpenBreakerLetsThroughOneProbeAPeriod(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(outage(20, 4, 5+3))
		run := w.Run(`site { start = "$1/", delay = 0, retry = { attempts = 1 } }` + followAll)
		Equal(t, "items and failures after the outage", fmt.Sprint(run.Items, run.Failed), "20 0")
		// Each probe is a page not tried yet, and the parked ones go first once the breaker has closed.
		Holds(t, w.Times(server), "/7@0s /8@1m0s /9@2m0s /10@3m0s /11@4m0s /3@4m0s")
	})
}

func TestOutageLosesNoPage(t *testing.T) {
	for _, pages := range []int{1, 3, 30} {
		sim.Test(t, func(t *testing.T, w *sim.World) {
			w.Serve(outage(pages, 2, 14))
			run := w.Run(`site { start = "$1/", delay = 0, concurrency = 4, retry = { attempts = 2 }, breaker = { give_up = 20 } }` + followAll)
			Equal(t, "items and failures", fmt.Sprint(run.Items, run.Failed), fmt.Sprint(pages, 0))
		})
	}
}

func TestBreakerGivesUp(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(outage(20, 2, 1000))
		run := w.Run(`site { start = "$1/", delay = 0, retry = { attempts = 1 }, breaker = { give_up = 2 } }` + followAll)
		Holds(t, run.Causes(), "gave up on")
		Equal(t, "failures and time", fmt.Sprint(run.Failed, run.Elapsed), "20 2m0s")
		Equal(t, "requests: the index, five failures and two probes", len(server.Hits()), 1+5+2)
		Holds(t, w.Run(`site { start = "$1/", delay = 0, retry = { attempts = 1 }, breaker = { wait = false } }`+followAll).Causes(), "15 × the breaker of")
	})
}

func TestOneBrokenPageOpensNoBreaker(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			if hit.Target == "/broken" {
				return Status(w, 500)
			}
			return Heading(hit) + Links("/broken", "/fine")
		})
		run := w.Run(`site { start = "$1/" }` + followAll)
		Equal(t, "items, retries and failures", fmt.Sprint(run.Values, "; ", run.Retries, "; ", run.Causes()), "/ /fine; 4; 1 × HTTP 500 Internal Server Error")
		Equal(t, "attempts", server.Count("/broken"), 5)
	})
}

func TestBrokenPagesAreSparedOnlyTwice(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(func(w http.ResponseWriter, r *http.Request, hit Hit) string {
			if len(hit.Target) == len("/1") && hit.Target <= "/5" {
				return Status(w, 500)
			}
			return index(20, 0)(w, r, hit)
		})
		run := w.Run(`site { start = "$1/", delay = 0, retry = { attempts = 1 } }` + followAll)
		Equal(t, "items and failures", fmt.Sprint(run.Items, "; ", run.Causes()), "15; 5 × HTTP 500 Internal Server Error")
		Equal(t, "rounds of the first", server.Count("/1"), 1+2)
	})
}

func TestRedirectToAFailingPageIsNoRecovery(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			switch hit.Target {
			case "/":
				return Links(Numbered("/", 20)...)
			case "/maintenance":
				return Status(w, 503)
			}
			return Redirect(w, "/maintenance")
		})
		Holds(t, w.Run(`site { start = "$1/", delay = 0, retry = { attempts = 1 }, breaker = { give_up = 2 } }`+followAll).Causes(), "gave up on")
		Equal(t, "five failures and two probes", server.Count("/maintenance"), 5+2)
	})
}
