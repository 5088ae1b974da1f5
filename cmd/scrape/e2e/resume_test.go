package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

// hanging serves /, /a and /b, and hangs on /b until it is let go.
func hanging(t *testing.T) (*Server, *atomic.Bool) {
	var letGo atomic.Bool
	return Serve(t, func(_ http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/b" && !letGo.Load() {
			<-r.Context().Done()
		}
		return Heading(hit) + Links("/a", "/b")
	}), &letGo
}

// startUntilStuck returns once the run hangs on /b with its first two items committed.
func startUntilStuck(p *project, server *Server, args ...string) *process {
	before := server.Count("/b")
	run := p.start(args...)
	Await(p.t, "the request for /b", func() bool { return server.Count("/b") > before && run.itemCount() == 2 })
	return run
}

func TestWhatARunFinds(t *testing.T) {
	t.Parallel()
	editModule := func(p *project) { p.write("label.lua", `return "!"`) }
	editScript := func(p *project) { p.edit(`.. label`, `.. "!"`) }
	for name, c := range map[string]struct {
		edit  func(*project)
		flags []string
		says  string
		marks string
	}{
		"same script":   {func(*project) {}, []string{"--set", "timeout=9"}, "printed again", "..."},
		"edited":        {editScript, []string{"--set", "cache.max_age=0"}, "the script was edited: starting over", "!!!"},
		"module edited": {editModule, nil, "label.lua was edited", "!!!"},
		"--resume":      {editScript, []string{"--resume"}, "resuming the unfinished run", "..!"},
		"--fresh":       {editScript, []string{"--fresh"}, "dropping the unfinished run", "!!!"},
	} {
		t.Run(name, func(t *testing.T) {
			server, letGo := hanging(t)
			p := newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page) local label = require("label"); page:follow("a"); emit { h = page:text("h1") .. label } end`, server)
			p.write("label.lua", `return "."`)
			startUntilStuck(p, server).kill()
			letGo.Store(true)
			p.run(0, "--limit", "1")
			c.edit(p)
			// A cached page and a downloaded one may commit in either order.
			Equal(t, "items", sortedLines(p.run(0, c.flags...).says(c.says).stdout.String()),
				sortedLines(item("/"+c.marks[:1])+"\n"+item("/a"+c.marks[1:2])+"\n"+item("/b"+c.marks[2:])+"\n"))
			Equal(t, "requests", server.Targets(), "/ /a /b /b")
			p.run(0).says("starting a new run")
		})
	}
}

func TestSignals(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, server)
	run := startUntilStuck(p, server)
	p.run(2, "-o", "other.csv").says("site is already running")
	Must(t, run.Process.Signal(syscall.SIGTERM))
	run.exits(143).says("site interrupted", "Run the same command to carry on")

	run = startUntilStuck(p, server)
	Must(t, run.Process.Signal(os.Interrupt))
	Await(t, "the notice", func() bool { return strings.Contains(run.stderr.String(), "a second Ctrl-C") })
	Must(t, run.Process.Signal(os.Interrupt))
	Equal(t, "a summary after the second signal", strings.Contains(run.exits(130).stderr.String(), "interrupted"), false)

	p.run(3, "--set", "max_time=0.1").says("max_time (100ms) is up")
	letGo.Store(true)
	p.run(0).prints(item("/"), item("/a"), item("/b"))
}

func TestBadInputLosesNothing(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, server)
	startUntilStuck(p, server).kill()
	good := p.read("site.lua")
	for _, bad := range []string{good + " end", "site { dealy = 1 }", strings.Replace(good, `("a")`, `("a", "nope")`, 1)} {
		p.write("site.lua", bad)
		p.run(2, "--fresh")
	}
	p.write("site.lua", good)
	p.run(2, "--fresh", "-o", "no/such/folder.csv")
	Must(t, os.Mkdir(p.dir+"/out.csv.part", 0o777))
	p.run(2, "--fresh", "-o", "out.csv").says("cannot write out.csv")
	letGo.Store(true)
	p.run(0).says("resuming").prints(item("/"), item("/a"), item("/b"))
}

func TestClosedPipeStopsQuietly(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return Heading(hit) + Links(Numbered("/", 20)...)
	})
	p := newProject(t, `site { start = "$1/1", delay = 0.05 }`+followAll, server)
	reader, writer, err := os.Pipe()
	Must(t, err)
	Must(t, reader.Close())
	run := p.command("-q")
	run.Stdout = writer
	Must(t, run.Start())
	Must(t, writer.Close())
	Equal(t, "stderr", run.exits(3).stderr.String(), "")
	Equal(t, "items", p.run(0).says("resuming").itemCount(), 20)
}

func TestRetryFailed(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/late" && hit.Nth == 1 {
			return Status(w, 404)
		}
		return Heading(hit) + Links("/late", "/odd")
	})
	p := newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page)
  page:follow("a")
  emit { h = page:text("h1") }; emit { h = "" .. state.incr("n") }
  if page.url:find("odd") then error("odd page") end
end`, server)
	p.run(1).prints(item("/"), item("1")).says("site.lua:5: odd page", "in on.start, for", "failed   2", "--retry-failed")
	p.edit(`error("odd page")`, "")
	run := p.run(0, "--retry-failed").says("pages    3", "failed   0")
	// The cached page and the refetched one are handled side by side, so either may count first.
	run.printsInAnyOrder(item("/"), item("/odd"), item("/late"), item("1"), item("2"), item("3"))
	Equal(t, "requests", server.Targets(), "/ /late /odd /late")
}

func TestStateLastsOnlyFromFinishedRuns(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	p := newProject(t, `site { start = "$1/", delay = 0, cache = false }
function on.start(page) page:follow("a"); emit { h = "" .. state.incr("n") } end`, server)
	startUntilStuck(p, server).kill()
	letGo.Store(true)
	p.run(0, "--fresh").prints(item("1"), item("2"), item("3"))
	p.run(0).prints(item("4"), item("5"), item("6"))
	p.run(0, "--limit", "1").prints(item("4"))
	p.run(0, "-a", "other=1").prints(item("1"), item("2"), item("3"))
	p.run(0).prints(item("7"), item("8"), item("9"))
}

func TestPlainScriptReplaysItsOutcomes(t *testing.T) {
	t.Parallel()
	var letGo atomic.Bool
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/b" && !letGo.Load() {
			<-r.Context().Done()
		} else if hit.Target == "/flaky" && hit.Nth == 1 {
			return Status(w, 500)
		}
		return fmt.Sprint(hit.Nth)
	})
	p := newProject(t, `site { delay = 0 }
local guard = breaker.new { failures = 1, reset = 0.2 }
local _, err = pcall(guard.call, guard, fetch, "$1/flaky", { retry = false })
sleep(tonumber(os.getenv("PAUSE") or 0.3))
emit { h = err.status .. " " .. guard:call(fetch, "$1/flaky").body }
emit { h = fetch("$1/order", { body = "x", cache = false }).body .. fetch("$1/order", { body = "x", cache = false }).body }
fetch("$1/b")
error("the end")`, server)
	startUntilStuck(p, server).kill()
	letGo.Store(true)
	run := p.command("--resume")
	run.Env = append(run.Env, "PAUSE=600") // a replayed wait is not waited again
	Must(t, run.Start())
	run.exits(1).says("replaying", "site.lua:8: the end").prints(item("500 2"), item("12"))
	Equal(t, "requests", server.Targets(), "/flaky /flaky /order /order /b /b")
}

func TestReplaySeesTheCacheAsItWas(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	p := newProject(t, `site { delay = 0 }
for _, address in ipairs { "$1/", "$1/a", "$1/b" } do
  if not cache.has(address) then emit { h = fetch(address):text("h1") } end
end`, server)
	startUntilStuck(p, server).kill()
	letGo.Store(true)
	p.run(0).prints(item("/"), item("/a"), item("/b"))
}

func TestRetryFailedRedoesOnlyAPlainScriptsLastStep(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/order" && hit.Nth == 1 {
			return Status(w, 503)
		}
		return fmt.Sprint(hit.Nth)
	})
	p := newProject(t, `site { delay = 0 }
emit { h = retry { wait = 0, try = function() return fetch("$1/order", { body = "x", cache = false }).body end } }
emit { h = retry { attempts = 2, wait = 0.3, try = function() return fetch("$1/slow", { cache = false }).body end,
  accept = function(body) return body == "4" end } }`, server)
	p.run(1).prints(item("2"))
	p.run(0, "--retry-failed").prints(item("2"), item("4"))
	Equal(t, "requests", server.Targets(), "/order /order /slow /slow /slow /slow")
	checkGaps(t, server.Hits()[4:], 300*time.Millisecond)
}
