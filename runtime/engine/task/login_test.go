package task_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "scrape/runtime/testenv"
	"scrape/runtime/testenv/sim"
)

// club is a site whose tokens last a minute. accepts says whether a login gives a valid one.
func club(w *sim.World, accepts *atomic.Bool) *Server {
	return w.Serve(func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		until, _ := time.Parse(time.RFC3339, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		switch {
		case hit.Target == "/token" && accepts.Load():
			time.Sleep(time.Second)
			return time.Now().Add(time.Minute).Format(time.RFC3339)
		case hit.Target == "/token":
			return "none"
		case !until.After(time.Now()):
			return Status(w, http.StatusUnauthorized)
		}
		return Heading(hit) + Links(Numbered("/", 5)...)
	})
}

const (
	member = `logged_out = function(page) return page.status == 401 end,
  login = function() return { headers = { Authorization = "Bearer " .. fetch("$1/token").body } } end }`
	followAll = ` function on.start(page) page:follow("a") emit { h = page:text("h1") } end`
)

func welcoming() *atomic.Bool {
	var accepts atomic.Bool
	accepts.Store(true)
	return &accepts
}

func TestLoginRunsAgainWhenItsSessionEnds(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		site := club(w, welcoming())
		const script = `site { start = "$1/1", delay = "25s", ` + member + followAll
		Equal(t, "items", w.Run(script).Values, "/1 /2 /3 /4 /5")
		Equal(t, "requests", site.Targets(), "/token /1 /2 /3 /token /3 /4 /5 /token /5")
		again := w.Run(script + " -- edited")
		Equal(t, "items and requests from the cache", fmt.Sprint(again.Items, again.Requests), "5 0")
	})
}

func TestLoginRunsOnceForAllWhoWait(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		site := club(w, welcoming())
		run := w.Run(`site { delay = 0, concurrency = 8, ` + member + `
for round = 1, 2 do
  local urls = {}
  for i = 1, 20 do urls[i] = "$1/" .. round .. i end
  for _, page in ipairs((fetch.all(urls))) do emit { h = page:text("h1") } end
  sleep("2m")
end`)
		Equal(t, "items, and a login for each round", fmt.Sprint(run.Items, site.Count("/token")), "40 2")
	})
}

func TestFruitlessLoginsStopTheRunAndFailNoPage(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		var accepts atomic.Bool
		site := club(w, &accepts)
		const script = `site { start = "$1/1", ` + member + followAll
		run := w.Run(script)
		Holds(t, fmt.Sprint(run.Stopped), "still logged out after 4 logins")
		Equal(t, "logins and failures", fmt.Sprint(site.Count("/token"), run.Failed), "4 0")
		accepts.Store(true)
		Equal(t, "items of the resumed run", w.Run(script).Items, 5)
	})
}

func TestLoggedOutWithNoLoginStopsTheRun(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		club(w, welcoming())
		run := w.Run(`site { start = "$1/1", logged_out = function(page) return page.status == 401 end }` + followAll)
		Holds(t, fmt.Sprint(run.Stopped), "the script has no login")
	})
}
