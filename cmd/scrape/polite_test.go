package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

// checkGaps allows the 5% that jitter may take off a gap seen at a server.
func checkGaps(t *testing.T, hits []Hit, least time.Duration) {
	t.Helper()
	if len(hits) < 2 {
		t.Fatalf("only %d requests", len(hits))
	}
	for i := 1; i < len(hits); i++ {
		if gap := hits[i].At.Sub(hits[i-1].At); gap < least*95/100 {
			t.Errorf("%s came %s after %s, want %s", hits[i].Target, gap, hits[i-1].Target, least)
		}
	}
}

func TestDelayHoldsForEveryKindOfRequest(t *testing.T) {
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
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
		return heading(hit)
	}).SetRobots("User-agent: *\nDisallow: /private/")
	run := newProject(t, `
site { start = "$1/", delay = 0.4, concurrency = 3, retry = { backoff = 0.01 } }
function on.start(page)
  page:follow("a", "leaf")
  fetch.all { "/a", "/b" }
  require("http").get("$1/c")
  assert(select(2, fetch.try("/private/c")).kind == "robots")
end
function on.leaf(page) emit { h = page:text("h1"), more = fetch("/shared").status } end`, server).run(0)
	run.says("skipped  2 disallowed by robots.txt")
	Equal(t, "items", run.itemCount(), 3)
	Equal(t, "requests for a page that three handlers fetch", server.Count("/shared"), 1)
	Equal(t, "a disallowed path was asked for", strings.Contains(server.Targets(), "private"), false)
	checkGaps(t, server.Hits(), 400*time.Millisecond)
}

func TestPoliteWithNoSettings(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return Links("/b") })
	newProject(t, `site { start = "$1/" }`+followAll, server).run(0)
	checkGaps(t, server.Hits(), time.Second)
	Equal(t, "user agent names scrape", strings.HasPrefix(server.Hits()[0].Header.Get("User-Agent"), "scrape/"), true)
	Equal(t, "requests for robots.txt", server.Count("/robots.txt"), 1)
}

func TestCrawlDelaySurvivesAKill(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return Links("/a", "/b") }).
		SetRobots("User-agent: scrape\nCrawl-delay: 0.6")
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, server)
	run := p.start()
	Await(t, "the second page", func() bool { return len(server.Hits()) == 2 })
	run.kill()
	p.run(0)
	checkGaps(t, server.Hits(), 600*time.Millisecond)
}

func TestRobotsThatFail(t *testing.T) {
	t.Parallel()
	for status, allowed := range map[int]bool{404: true, 403: true, 429: false, 503: false} {
		server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			if hit.Target == "/robots.txt" {
				return Status(w, status)
			}
			return heading(hit)
		}).SetRobots(HandlerAnswers)
		p := newProject(t, `site { start = "$1/", delay = 0, retry = { attempts = 3, backoff = 0.01 } }`+followAll, server)
		if allowed {
			p.run(0).prints(item("/"))
			continue
		}
		p.run(1).says("(robots.txt)")
		Equal(t, "pages asked for", server.Targets(), "")
		Equal(t, "attempts at robots.txt", server.Count("/robots.txt"), 3)
	}
	closed := Serve(t, nil).SetRobots("User-agent: *\nDisallow: /")
	newProject(t, `site { start = "$1/" }`+followAll, closed).run(1).says("1 × disallowed by robots.txt")
}

func TestRetryAfterPausesTheHostAcrossRuns(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/a" && hit.Nth == 1 {
			w.Header().Set("Retry-After", "2")
			return Status(w, 429)
		}
		return heading(hit) + Links("/a", "/b")
	})
	p := newProject(t, `site { start = "$1/", delay = 0, retry = { backoff = 0.01 } }`+followAll, server)
	p.run(3, "--set", "retry.max_wait=0.5").says("beyond retry.max_wait", "same command")
	p.run(0).prints(item("/"), item("/a"), item("/b"))
	checkGaps(t, server.Hits()[1:3], 2*time.Second)
}

func TestWhatIsRetried(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, _ Hit) string {
		return Status(w, map[string]int{"/404": 404, "/403": 403, "/408": 408, "/500": 500, "/503": 503, "/418": 418}[r.URL.Path])
	})
	newProject(t, `
site { delay = 0, retry = { attempts = 3, backoff = 0.001, statuses = { 418 } }, breaker = { failures = 99 } }
for _, status in ipairs { 404, 403, 408, 500, 418 } do fetch.try("$1/" .. status) end
fetch.try("$1/500?post", { body = "x" })
fetch.try("$1/503?post", { body = "x" })
fetch.try("$1/500?opted", { body = "x", retry = true })
fetch.try("$1/500?never", { retry = false })
assert(fetch("$1/500?allowed", { allow = { 500 } }).status == 500)`, server).run(0)
	for target, want := range map[string]int{
		"/404": 1, "/403": 1, "/408": 3, "/500": 3, "/418": 3,
		"/500?post": 1, "/503?post": 3, "/500?opted": 3, "/500?never": 1, "/500?allowed": 1,
	} {
		Equal(t, "attempts at "+target, server.Count(target), want)
	}
	for _, hit := range server.Hits() {
		Equal(t, "body of "+hit.Target, hit.Body == "x", hit.Method == "POST")
	}
}

// outage serves an index of pages, and answers 503 from its nth request on, count times.
func outage(t *testing.T, pages, from, count int64) *Server {
	var requests atomic.Int64
	return Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if n := requests.Add(1); n >= from && n < from+count {
			return Status(w, 503)
		} else if hit.Target == "/" {
			return Links(numbered("/", int(pages))...)
		}
		return heading(hit)
	})
}

func TestOpenBreakerLetsThroughOneProbeAPeriod(t *testing.T) {
	t.Parallel()
	server := outage(t, 20, 4, 5+3)
	run := newProject(t, `site { start = "$1/", delay = 0, retry = { attempts = 1 }, breaker = { reset = 0.3 } }`+followAll, server).run(0)
	Equal(t, "items after the outage", run.itemCount(), 20)
	const lastFailure = 3 + 5 - 1
	probes := server.Hits()[lastFailure : lastFailure+5]
	checkGaps(t, probes, 300*time.Millisecond)
	for i, probe := range probes[1:] {
		Equal(t, "a probe repeats a URL", probe.Nth > 1 || probe.Target == probes[i].Target, false)
	}
}

func TestOutageLosesNoPage(t *testing.T) {
	t.Parallel()
	for _, pages := range []int64{1, 3, 30} {
		server := outage(t, pages, 2, 14)
		run := newProject(t, `site { start = "$1/", delay = 0, concurrency = 4,
  retry = { attempts = 2, backoff = 0.01 }, breaker = { reset = 0.05, give_up = 20 } }`+followAll, server).run(0)
		Equal(t, "items", run.itemCount(), int(pages))
	}
}

func TestBreakerGivesUp(t *testing.T) {
	t.Parallel()
	server := outage(t, 20, 2, 1000)
	p := newProject(t, `site { start = "$1/", delay = 0, retry = { attempts = 1 }, breaker = { reset = 0.4, give_up = 2 } }`+followAll, server)
	p.run(1).says("failed   20", "gave up on")
	Equal(t, "requests: the index, five failures and two probes", len(server.Hits()), 1+5+2)
	p.run(1, "--set", "breaker.wait=false", "--set", "breaker.reset=1h").says("15 × the breaker of")
}

func TestOneBrokenPageOpensNoBreaker(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/broken" {
			return Status(w, 500)
		}
		return heading(hit) + Links("/broken", "/fine")
	})
	newProject(t, `site { start = "$1/", delay = 0, retry = { backoff = 0.001 } }`+followAll, server).
		run(1).prints(item("/"), item("/fine")).says("retries  4", "1 × HTTP 500")
	Equal(t, "attempts", server.Count("/broken"), 5)
}

func TestStalledHostSlowsNoOther(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	stalled := Serve(t, func(_ http.ResponseWriter, r *http.Request, hit Hit) string {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		return heading(hit)
	})
	index := func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return heading(hit) + Links(numbered("/", 100)...)
	}
	waiting, healthy := Serve(t, index), Serve(t, index)
	run := newProject(t, `
site { delay = 0, timeout = 120, start = function()
  for i = 1, 100 do visit("$1/" .. i) end
  visit("$2/1", "waits")
  visit("$3/1")
end }
function on.waits(page) page:follow("a"); fetch("$1/inline") end`+followAll, stalled, waiting, healthy).start()
	Await(t, "the healthy host's items while the other hangs", func() bool { return run.itemCount() == 100 })
	Equal(t, "requests at once at the stalled host", len(stalled.Hits()), 1)
	close(release)
	Equal(t, "items", run.exits(0).itemCount(), 200)
}

func TestBlockPagesAreRetriedAndNotCached(t *testing.T) {
	t.Parallel()
	for _, script := range []string{`start = "$1/" }` + followAll, `} emit { h = fetch("$1/"):text("h1") }`} {
		server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
			if hit.Nth <= 3 {
				return "<h1>captcha</h1>"
			}
			return heading(hit)
		})
		p := newProject(t, `site { delay = 0, retry = { backoff = 0.01 }, blocked = function(p) return false end, `+script, server)
		p.run(0).prints(item("captcha"))
		p.edit("return false", `return p:text("h1") == "captcha"`)
		p.run(0).prints(item("/")).says("retries  2")
		p.run(0).prints(item("/")).says("requests 0")
	}
}

func TestRedirectToAFailingPageIsNoRecovery(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch hit.Target {
		case "/":
			return Links(numbered("/", 20)...)
		case "/maintenance":
			return Status(w, 503)
		}
		return Redirect(w, "/maintenance")
	})
	newProject(t, `site { start = "$1/", delay = 0, retry = { attempts = 1 }, breaker = { reset = 0.4, give_up = 2 } }`+followAll, server).
		run(1).says("gave up on")
	Equal(t, "five failures and two probes", server.Count("/maintenance"), 5+2)
}
