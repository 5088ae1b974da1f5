package e2e

import (
	"net/http"
	"strings"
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
			return Heading(hit)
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
		return Heading(hit) + Links("/a", "/b")
	})
	p := newProject(t, `site { start = "$1/", delay = 0, retry = { backoff = 0.01 } }`+followAll, server)
	p.run(3, "--set", "retry.max_wait=0.5").says("beyond retry.max_wait", "same command")
	p.run(0).prints(item("/"), item("/a"), item("/b"))
	checkGaps(t, server.Hits()[1:3], 2*time.Second)
}

func TestBlockPagesAreRetriedAndNotCached(t *testing.T) {
	t.Parallel()
	for _, script := range []string{`start = "$1/" }` + followAll, `} emit { h = fetch("$1/"):text("h1") }`} {
		server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
			if hit.Nth <= 3 {
				return "<h1>captcha</h1>"
			}
			return Heading(hit)
		})
		p := newProject(t, `site { delay = 0, retry = { backoff = 0.01 }, blocked = function(p) return false end, `+script, server)
		p.run(0).prints(item("captcha"))
		p.edit("return false", `return p:text("h1") == "captcha"`)
		p.run(0).prints(item("/")).says("retries  2")
		p.run(0).prints(item("/")).says("requests 0")
	}
}
