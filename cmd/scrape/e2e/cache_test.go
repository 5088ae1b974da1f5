package e2e

import (
	"fmt"
	"net/http"
	"testing"

	. "scrape/runtime/testenv"
)

func TestSecondRunSendsNothingAndWaitsNoDelay(t *testing.T) {
	t.Parallel()
	elsewhere := Serve(t, nil)
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch hit.Target {
		case "/moved":
			return Redirect(w, "/b")
		case "/away":
			return Redirect(w, elsewhere.URL)
		case "/sneaky":
			return Redirect(w, "/private/b")
		case "/gone":
			return Status(w, 404)
		}
		return Heading(hit) + "<h2>new</h2>" + Links("/a", "/moved", "/b", "/away", "/private/a", "/sneaky", "/gone")
	}).SetRobots("User-agent: *\nDisallow: /private/")
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, server)
	p.run(1).prints(item("/"), item("/a"), item("/b"))
	Equal(t, "requests for a page reached both ways", server.Count("/b"), 1)
	before := server.Total()
	p.edit(`page:text("h1")`, `page:text("h2")`)
	// One delay would outlast the test.
	for _, flag := range []string{"-v", "--offline"} {
		p.run(1, flag, "--set", "delay=10m").prints(item("new"), item("new"), item("new")).
			says("pages    4 (4 from the cache, the oldest", "2 disallowed", "1 outside hosts", "1 × HTTP 404")
	}
	Equal(t, "requests", server.Total()+elsewhere.Total(), before)
}

func TestRevalidation(t *testing.T) {
	t.Parallel()
	const date = "Mon, 02 Jan 2006 15:04:05 GMT"
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch {
		case r.Header.Get("If-None-Match") == `"v1"` || r.Header.Get("If-Modified-Since") == date:
			return Status(w, 304)
		case hit.Target == "/etag":
			w.Header().Set("ETag", `"v1"`)
		case hit.Target == "/date":
			w.Header().Set("Last-Modified", date)
		}
		return fmt.Sprint(hit.Nth)
	})
	p := newProject(t, `site { delay = 0 }
emit { h = fetch("$1/etag").body .. fetch("$1/date").body .. fetch("$1/neither").body }`, server)
	p.run(0).prints(item("111"))
	p.run(0, "--refresh").prints(item("112"))
	p.run(0, "--set", "cache.max_age=1h").prints(item("112"))
	p.run(0, "--set", "cache.max_age=1ms").prints(item("113"))
	p.run(0, "--set", "cache.max_age=0", "--offline").prints(item("113"))
	p.run(0, "--set", "cache=false").prints(item("444"))
	p.run(0).prints(item("113"))
}

func TestWhatTheCacheKeeps(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch r.URL.Path {
		case "/401", "/403", "/410":
			return Status(w, map[string]int{"/401": 401, "/403": 403, "/410": 410}[r.URL.Path])
		case "/recovers":
			if hit.Nth == 1 {
				return Status(w, 503)
			}
		case "/to401":
			return Redirect(w, "/401?hop")
		case "/cut":
			w.Header().Set("Content-Length", "1000")
		}
		return hit.Target + hit.Body + r.Header.Get("X-Own")
	})
	p := newProject(t, `site { delay = 0, retry = { attempts = 2, backoff = 0.001 }, breaker = { failures = 99 } }
for _, path in ipairs { "401", "403", "410", "recovers", "to401" } do fetch.try("$1/" .. path) end
assert(select(2, fetch.try("$1/cut")).kind == "connection")
assert(fetch("$1/q?in=1&in=15").body == "/q?in=1&in=15" and fetch("$1/q?in=3&in=15").body == "/q?in=3&in=15")
assert(fetch("$1/s?a=1&b=%7e").body == fetch("$1/s?b=~&a=1#top").body)
assert(fetch("$1/post", { body = "a" }).body == "/posta" and fetch("$1/post", { body = "b" }).body == "/postb")
assert(fetch("$1/own").body == "/own" and fetch("$1/own", { headers = { ["X-Own"] = "1" } }).body == "/own1")
fetch("$1/effect", { body = "a", cache = false })
fetch("$1/put", { method = "PUT" })`, server)
	p.run(0)
	p.run(0)
	for target, want := range map[string]int{
		"/401": 2, "/403": 2, "/410": 1, "/recovers": 2, "/to401": 2, "/cut": 4, "/q?in=1&in=15": 1, "/s?b=~&a=1": 0,
		"/post": 2, "/own": 2, "/effect": 2, "/put": 2,
	} {
		Equal(t, "requests for "+target, server.Count(target), want)
	}
}

func TestPollsAndRetriesReachTheNetwork(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return fmt.Sprint(hit.Nth) })
	newProject(t, `site { delay = 0 }
local seen = fetch("$1/poll").body .. fetch("$1/poll").body
sleep(0.01)
seen = seen .. fetch("$1/poll").body .. fetch("$1/poll").body
retry { wait = 0, try = function() return fetch("$1/loop") end, accept = function(page) return page.body == "3" end }
emit { h = seen .. cache.get("$1/loop").body }`, server).run(0).prints(item("11223"))
}

func TestOfflineMissKeepsTheOutput(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) + Links("/a", "/b") })
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, server)
	p.run(0, "--limit", "2").prints(item("/"), item("/a"))
	p.write("out.jsonl", "precious")
	before := server.Total()
	p.run(1, "--offline", "-o", "out.jsonl").says("1 × not in the cache", "out.jsonl is not replaced")
	p.run(0, "--limit", "2", "-o", "out.jsonl").says("this is a trial")
	Equal(t, "requests", server.Total(), before)
	Equal(t, "the output", p.read("out.jsonl"), "precious")
	Equal(t, "the trial's output", p.read("out.jsonl.part"), item("/")+"\n"+item("/a")+"\n")
}
