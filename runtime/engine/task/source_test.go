package task_test

import (
	"fmt"
	"net/http"
	"testing"

	"scrape/runtime/engine"
	. "scrape/runtime/testenv"
	"scrape/runtime/testenv/sim"
)

func TestWhatIsRetried(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(func(w http.ResponseWriter, r *http.Request, _ Hit) string {
			return Status(w, map[string]int{"/404": 404, "/403": 403, "/408": 408, "/500": 500, "/503": 503, "/418": 418}[r.URL.Path])
		})
		run := w.Run(`site { delay = 0, retry = { attempts = 3, statuses = { 418 } }, breaker = { failures = 99 } }
for _, status in ipairs { 404, 403, 408, 500, 418 } do fetch.try("$1/" .. status) end
fetch.try("$1/500?post", { body = "x" })
fetch.try("$1/503?post", { body = "x" })
fetch.try("$1/500?opted", { body = "x", retry = true })
fetch.try("$1/500?never", { retry = false })
assert(fetch("$1/500?allowed", { allow = { 500 } }).status == 500)`)
		Equal(t, "failures", run.Causes(), "")
		for target, want := range map[string]int{
			"/404": 1, "/403": 1, "/408": 3, "/500": 3, "/418": 3,
			"/500?post": 1, "/503?post": 3, "/500?opted": 3, "/500?never": 1, "/500?allowed": 1,
		} {
			Equal(t, "attempts at "+target, server.Count(target), want)
		}
		for _, hit := range server.Hits() {
			Equal(t, "body of "+hit.Target, hit.Body, map[string]string{"POST": "x"}[hit.Method])
		}
	})
}

func TestWaitsAreSkippedOffline(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return fmt.Sprint("<h1>", hit.Nth) })
		const script = `for _ = 1, 2 do emit { h = fetch("$1/"):text("h1") } sleep("1m") end`
		live := w.Run(script)
		Equal(t, "a poll", fmt.Sprint(live.Values, " at ", w.Times(server)), "1 2 at /@0s /@1m0s")
		Equal(t, "the time offline", w.Run(script, func(opts *engine.Options) { opts.Offline = true }).Elapsed, 0)
	})
}

func TestReplayGetsWhatRobotsSaidBefore(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(nil).SetRobots("User-agent: *\nDisallow: /a")
		const script = `site { max_time = 60, cache = false } emit { h = tostring(robots.allowed("$1/a")) } sleep(90)`
		Holds(t, fmt.Sprint(w.Run(script).Stopped), "max_time")
		server.SetRobots("")
		Equal(t, "the resumed run's item", w.Run(script).Values, "false")
	})
}

func TestPageLimitIsNoFailure(t *testing.T) {
	for _, limit := range []string{"max_pages = 2", "max_pages_per_host = 2"} {
		sim.Test(t, func(t *testing.T, w *sim.World) {
			w.Serve(func(http.ResponseWriter, *http.Request, Hit) string { return "" })
			const loop = ` for i = 1, 8 do if fetch.try("$1/" .. i) then emit {} end end`
			w.Run(loop)
			run := w.Run("site { " + limit + " }" + loop)
			Equal(t, "items and doubts with "+limit, fmt.Sprint(run.Items, run.Doubts), "2 []")
		})
	}
}

func TestQueuedPagesKeepTheHeadersAfterAnEditOfStart(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		w.Serve(func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
			return "<h1>" + hit.Header.Get("X-Key") + "</h1>" + Links("/a", "/b")
		})
		w.Serve(nil)
		w.Run(`site { start = "$1/", headers = { ["X-Key"] = "k" }, max_time = 0.5 }` + followAll)
		resumed := w.Run(`site { start = "$2/", headers = { ["X-Key"] = "k" } }`+followAll, func(opts *engine.Options) { opts.Resume = true })
		Equal(t, "what the pages were sent", resumed.Values, "k k k")
	})
}
