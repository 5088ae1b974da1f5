package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

// manyHosts serves so many hosts, and returns them with a Lua list of their URLs.
func manyHosts(t *testing.T, count int, handler Handler) (servers []*Server, list string) {
	for range count {
		servers = append(servers, Serve(t, handler))
		list += strconv.Quote(servers[len(servers)-1].URL) + ", "
	}
	return servers, "{ " + list + "}"
}

func totalHits(servers []*Server) (total int) {
	for _, server := range servers {
		total += len(server.Hits())
	}
	return total
}

func gapsAt(servers []*Server, since time.Time) (shortest, longest time.Duration) {
	shortest = time.Hour
	for _, server := range servers {
		for i, hits := 1, server.Hits(); i < len(hits); i++ {
			if gap := hits[i].At.Sub(hits[i-1].At); hits[i-1].At.After(since) {
				shortest, longest = min(shortest, gap), max(longest, gap)
			}
		}
	}
	return shortest, longest
}

// Each page queues one on its own host and one on the next, and some fetch from the next host inline.
const chainedHosts = `local hosts, pages = %s, %d
site { start = function() for h, host in ipairs(hosts) do visit(host .. "/1", "page", { data = h }) end end }
function on.page(page)
  local h, n = page.data, tonumber(page:text("h1"):sub(2))
  local beside = h %% #hosts + 1
  if 2 * n <= pages then visit(hosts[h] .. "/" .. 2 * n, "page", { data = h }) end
  if 2 * n < pages then visit(hosts[beside] .. "/" .. 2 * n + 1, "page", { data = beside }) end
  emit { url = page.url, inline = n %% 20 == 3 and fetch(hosts[beside] .. "/inline/" .. n):text("h1") or nil }
end`

func TestClusterOutlastsItsWorkersAndItsDatabase(t *testing.T) {
	Slow(t) // it waits for real leases to lapse
	pages, delay := Size(24, 400), time.Duration(Size(1000, 400))*time.Millisecond
	servers, hosts := manyHosts(t, 50, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) })
	db, p := Postgres(t), newProject(t, fmt.Sprintf(chainedHosts, hosts, pages))
	p.timeout = 8 * time.Minute
	want := p.run(0, "--set", "delay=0").stdout.String()
	Equal(t, "items on one machine", strings.Count(want, "\n"), 50*pages)

	begun := time.Now()
	workers := startWorkers(t, db, 3, p, "--connections", "20")
	run := p.start("--store", db.URL, "--connections", "8", "--set", "delay="+delay.String())
	await := func(what, sql string) {
		for deadline := time.Now().Add(90 * time.Second); query(t, db, sql) != "t"; time.Sleep(200 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("gave up waiting for %s\n%s", what, run.stderr.String())
			}
		}
	}
	await("all to work", "SELECT count(DISTINCT member) = 4 AND (SELECT pages > 100 FROM scrape.totals) FROM scrape.lanes")
	workers[0].kill()
	Must(t, workers[1].Process.Signal(syscall.SIGSTOP))
	struck := time.Now()
	await("their leases to lapse", "SELECT count(*) >= 2 FROM scrape.members WHERE expires < now()")
	await("their work to be handed on", "SELECT count(*) = 0 FROM scrape.lanes JOIN scrape.members ON member = id WHERE expires < now()")
	handedOn := time.Since(struck)
	Must(t, workers[1].Process.Signal(syscall.SIGCONT))
	defer func() {
		if t.Failed() {
			t.Logf("the worker that was frozen says:\n%.6000s", workers[1].stderr.String())
		}
	}()
	Await(t, "the worker to notice", func() bool { return strings.Contains(workers[1].stderr.String(), "lease has lapsed") })
	time.Sleep(2 * time.Second)
	Equal(t, "there is work left", query(t, db, "SELECT queued > 0 FROM scrape.totals"), "t")
	db.Crash()
	time.Sleep(time.Second)
	Must(t, db.Resume())

	if got := run.exits(0).says("the database answers again").stdout.String(); sortedLines(got) != sortedLines(want) {
		t.Errorf("the %d items differ from one machine's:\n%s", run.itemCount(), run.stderr.String())
	}
	shortest, longest := gapsAt(servers, begun)
	t.Logf("handed on after %v; the gaps at a host are from %v to %v", handedOn, shortest, longest)
	if shortest < delay*95/100 || longest > time.Minute {
		t.Errorf("with a delay of %v, the gaps at a host are from %v to %v", delay, shortest, longest)
	}
	Must(t, workers[1].Process.Signal(syscall.SIGTERM))
	workers[1].exits(143)
}

func TestClusterKeepsAScriptsPromises(t *testing.T) {
	var isMended atomic.Bool
	var logins atomic.Int64
	hub := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) })
	servers, hosts := manyHosts(t, 8, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		time.Sleep(40 * time.Millisecond)
		switch {
		case hit.Target == "/login" && hit.Body == "password=sesame":
			w.Header().Set("Set-Cookie", fmt.Sprint("session=", logins.Add(1)))
		case r.Header.Get("Cookie") != fmt.Sprint("session=", logins.Load()):
			return Status(w, 401)
		case hit.Target == "/":
			return Links(append(Numbered("/", 15), "/moved")...)
		case hit.Target == "/moved":
			return Redirect(w, hub.URL+"/target")
		case hit.Target == "/15" && !isMended.Load():
			return Status(w, 404)
		}
		return Heading(hit)
	})
	db, p := Postgres(t), newProject(t, `site {
  start = require("hosts"), hosts = "*", delay = 0, key = "url",
  login = function() fetch(require("hosts")[1] .. "/login", { form = { password = os.getenv("PASSWORD") } }) end,
  logged_out = function(page) return page.status == 401 end,
}
function on.start(page) page:follow("a", "page") end
function on.page(page) require("parsers." .. args.parser)(page) end`)
	Must(t, os.Mkdir(filepath.Join(p.dir, "parsers"), 0o777))
	p.write("hosts.lua", "return "+hosts)
	p.write("parsers/count.lua", `return function(page) emit { url = page.url, n = state.incr("n") } end`)
	p.write("parsers/plain.lua", `return function(page) emit { url = page.url } end`)
	p.write("parsers/break.lua", `return function(page) pcall(function() breaker.new { failures = 3 }:call(function() print("called") error("no") end) end) end`)
	p.env, p.timeout = []string{"PASSWORD=sesame"}, 2*time.Minute
	workers := startWorkers(t, db, 2, p, "--connections", "3")
	store := []string{"--store", db.URL, "--connections", "2"}
	run := func(code int, args ...string) *process { return p.run(code, append(args, store...)...) }

	first := p.start(append(store, "-a", "parser=count")...)
	Await(t, "some items", func() bool { return first.itemCount() > 10 })
	Equal(t, "logins", logins.Load(), 1)
	Equal(t, "a stored secret", query(t, db, "SELECT position('sesame' IN body) FROM scrape.orders"), "0")
	first.kill()
	before := totalHits(servers)
	Await(t, "the workers to carry on", func() bool { return totalHits(servers) > before+10 })
	const items = 8*14 + 1
	out := run(1, "-a", "parser=count").says("resuming the unfinished run", "7 redirected to a page already handled", "8 × HTTP 404", "failed   8").stdout.String()
	for n := 1; n <= items; n++ {
		Equal(t, fmt.Sprint("items that count ", n), strings.Count(out, fmt.Sprintf(`"n":%d}`, n)), 1)
	}
	for _, worker := range workers {
		worker.says("working on a run")
	}
	p.do(0, "export", "site.lua", "--store", db.URL).prints(strings.TrimSpace(out))
	p.do(0, "status", "site.lua", "--store", db.URL).shows("finished at", "/15  HTTP 404")
	p.do(0, "cache", "show", "site.lua", servers[0].URL+"/3", "--store", db.URL).shows("<h1>/3</h1>")

	run(1, "-a", "parser=plain")
	isMended.Store(true)
	Equal(t, "changes", run(0, "-a", "parser=plain", "--changed").says("8 added, 0 changed, 0 removed").itemCount(), 8)
	Equal(t, "items after a retry", run(0, "-a", "parser=count", "--retry-failed").itemCount(), items+8)

	// Seven hosts cannot fill this limit, so it takes all eight start pages, which give no item, whatever the workers' pace.
	Equal(t, "items of a trial", run(0, "-a", "parser=plain", "--limit", "29", "--set", "max_pages_per_host=4").says("pages    29 ").itemCount(), 29-8)
	said := run(0, "-a", "parser=break", "--refresh").stderr.String() + workers[0].stderr.String() + workers[1].stderr.String()
	Equal(t, "calls stop with the third failure, and those under way", strings.Count(said, "called") <= 2+8, true)
	entries, _ := os.ReadDir(workers[0].Dir)
	Equal(t, "a worker's files", len(entries), 0)
	_, err := os.Stat(filepath.Join(p.dir, ".scrape"))
	Equal(t, "there is no local store", os.IsNotExist(err), true)
}

// Two commands, each with its own site, stand for two machines at one host.
func TestClusterSharesAHostsDelayPauseAndBreaker(t *testing.T) {
	Slow(t)
	db := Postgres(t)
	var requests atomic.Int64
	host := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch requests.Add(1) {
		case 5:
			w.Header().Set("Retry-After", "2")
			return Status(w, 429)
		case 8, 9:
			return Status(w, 500)
		}
		return Heading(hit)
	})
	var runs []*process
	for _, name := range []string{"a", "b"} {
		p := newProject(t, `site { name = "`+name+`", delay = 0.3, concurrency = 2, retry = { backoff = 0 }, breaker = { failures = 2, reset = 3 } }
for i = 1, 6 do fetch("$1/`+name+`" .. i) end`, host)
		runs = append(runs, p.start("--store", db.URL))
	}
	Await(t, "a request", func() bool { return requests.Load() > 0 })
	(&project{t: t, dir: runs[0].Dir}).run(2, "--store", db.URL).says("a is already running")
	runs[0].exits(0)
	runs[1].exits(0)
	hits := host.Hits()
	for i := 1; i < len(hits); i++ {
		least := map[int]time.Duration{5: 2 * time.Second, 9: 3 * time.Second}[i]
		if gap := hits[i].At.Sub(hits[i-1].At); gap < max(least, 300*time.Millisecond)*95/100 {
			t.Errorf("request %d of %s follows after %v", i+1, host.Targets(), gap)
		}
	}
}

func TestClusterIsServed(t *testing.T) {
	db, p := Postgres(t), newProject(t, `site { start = "$1/", delay = 0, schedule = "1h", output = "out.jsonl" }`+followAll, catalogue(t, 3))
	startWorkers(t, db, 1, p)
	s := p.serve("--store", db.URL)
	Equal(t, "output", sortedLines(p.read(s.awaitRun("site", 1).Output)), strings.Join(itemsFor(Numbered("/", 3)), "\n")+"\n")
	Equal(t, "items of the next run", s.command("site", "run").Items, 3)
	Holds(t, s.send("GET /api/sites/site/items"), `"total":3`)
	Holds(t, s.send("GET /api/hosts"), `"breaker":"closed"`)
	db.Crash()
	Holds(t, s.send("POST /api/sites/site/run"), "202 ")
	Await(t, "the outage", func() bool { return strings.Contains(s.stderr.String(), "does not answer") })
	s.terminate()
}
