package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"scrape/runtime/app/server"
	. "scrape/runtime/testenv"
)

func TestKilledServerLosesAndRepeatsNoItem(t *testing.T) {
	t.Parallel()
	pages := Size(300, 3000)
	first, second := catalogue(t, pages), catalogue(t, pages)
	const settings = `delay = 0.003, schedule = "1h", output = "out/{site}-{time}.jsonl" }`
	p := newProject(t, `site { start = "$1/", `+settings+followAll, first)
	p.write("plain.lua", fmt.Sprintf(`site { %s for i = 1, %d do emit { h = fetch("%s/" .. i):text("h1") } end`, settings, pages, second.URL))
	for kill, kills := 1, Size(3, 12); kill <= kills; kill++ {
		s := p.serve()
		Await(t, "pages of both sites", func() bool { return min(first.Total(), second.Total()) > kill*pages/(2*kills) })
		s.kill()
	}
	s := p.serve()
	for _, name := range []string{"site", "plain"} {
		run := s.awaitRun(name, 1)
		Equal(t, "run", fmt.Sprint(run.Number, run.Outcome, run.Items), fmt.Sprint(1, server.OK, pages))
		Equal(t, name, sortedLines(p.read(run.Output)), sortedLines(strings.Join(itemsFor(Numbered("/", pages)), "\n")+"\n"))
	}
	files, _ := filepath.Glob(filepath.Join(p.dir, "out", "*"))
	Equal(t, "files", len(files), 2)
	Equal(t, "few pages are fetched again", first.Total()+second.Total() < 2*pages+60, true)
}

// editLedger changes what a stopped server remembers.
func editLedger(p *project, change func(ledger map[string]any)) {
	const path = ".scrape/site/serve.json"
	var ledger map[string]any
	Must(p.t, json.Unmarshal([]byte(p.read(path)), &ledger))
	change(ledger)
	content, err := json.Marshal(ledger)
	Must(p.t, err)
	p.write(path, string(content))
}

func TestMissedRunsAreMadeUpOnceAndRevalidate(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		w.Header().Set("ETag", `"1"`)
		if hit.Header.Get("If-None-Match") != "" {
			return Status(w, 304)
		}
		return Heading(hit)
	})
	elsewhen := time.Now().UTC().Add(6 * time.Hour).Format("4 15")
	p := newProject(t, `site { start = "$1/", delay = 0, schedule = "`+elsewhen+` * * * UTC", output = "{date}.csv" }`+followAll, site)
	s := p.serve()
	Await(t, "the next run's time", func() bool { return s.site("site").NextRun != nil })
	Equal(t, "next run", s.site("site").NextRun.UTC().Format("4 15"), elsewhen)
	started := s.command("site", "run").Started
	Holds(t, p.read(started.UTC().Format(time.DateOnly)+".csv"), "h\n/\n")
	s.terminate()

	editLedger(p, func(ledger map[string]any) { ledger["mark"] = time.Now().AddDate(0, 0, -5) })
	s = p.serve()
	Equal(t, "trigger", s.awaitRun("site", 2).Trigger, server.BySchedule)
	Equal(t, "the next is ahead", time.Until(*s.site("site").NextRun) > time.Hour, true)
	s.terminate()

	// As if it were killed between the run's end and its record.
	editLedger(p, func(ledger map[string]any) {
		ledger["current"] = map[string]any{"trigger": "manual", "started": started}
	})
	s = p.serve()
	Equal(t, "items", s.awaitRun("site", 3).Items, 1)
	Equal(t, "requests", site.Targets(), "/ /")
	Equal(t, "revalidation", site.Hits()[1].Header.Get("If-None-Match"), `"1"`)
	s.terminate()

	editLedger(p, func(ledger map[string]any) { ledger["format"] = 2 })
	s = p.serve()
	s.awaitState("site", server.Broken)
	Holds(t, s.site("site").Error, "upgrade scrape")
}

func TestServerFollowsItsFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { schedule = 0.2, output = "out/{site}-{time}.jsonl", keep = { runs = 2, outputs = 1 } } emit { n = require("lib").n }`)
	p.write("lib.lua", "return { n = 1 }")
	p.write("syntax.lua", "site { name = 'named' } (")
	p.write("setting.lua", "site { schedule = 'often' }")
	p.write("twin.lua", "site { name = 'site' }")
	p.write("endless.lua", "function on.start() end while true do end")
	p.write("manual.lua", "io.open('ran', 'w'):close()")
	s := p.serve()
	for name, fault := range map[string]string{"named": "syntax.lua:1:", "setting": "schedule: got", "twin.lua": "site.lua is the site site already"} {
		s.awaitState(name, server.Broken)
		Holds(t, s.site(name).Error, fault)
	}
	Await(t, "twin.lua to be refused", func() bool { return strings.HasPrefix(s.send("POST /api/sites/twin.lua/run"), "409") })
	first := s.awaitRun("site", 1).Output
	p.write("lib.lua", "return { n = 2 }")
	p.write("setting.lua", "site { schedule = '1h' } emit {}")
	p.write("new.lua", "site { schedule = '1h' } emit {}")
	Must(t, os.Remove(filepath.Join(p.dir, "syntax.lua")))
	Equal(t, "a script that is loading", s.site("endless").State, server.Waiting)
	p.write("endless.lua", "site { schedule = 0.1 } sleep(60)")
	s.awaitState("endless", server.Running)
	Must(t, os.Remove(filepath.Join(p.dir, "endless.lua")))
	Await(t, "its run to stop", func() bool { return s.site("endless").Name == "" })
	s.awaitRun("new", 1)
	s.awaitRun("setting", 1)
	Await(t, "the edits", func() bool {
		_, err := os.Stat(filepath.Join(p.dir, first))
		return err != nil && s.site("named").Name == "" && strings.Contains(s.send("GET /api/sites/site/items"), `[{"n":2}]`)
	})
	Equal(t, "records", strings.Count(s.send("GET /api/sites/site/runs"), `"number"`), 2)
	Equal(t, "the library", s.site("lib").Name, "")
	Equal(t, "the unscheduled", s.site("manual").State, server.Idle)
	_, err := os.Stat(filepath.Join(p.dir, "ran"))
	Equal(t, "it was not executed", os.IsNotExist(err), true)
	p.do(2, "serve", ".", "--listen", "127.0.0.1:0").says("another scrape serve")
}

func TestServedSitesShareTheirHostsDelay(t *testing.T) {
	t.Parallel()
	site := catalogue(t, 2)
	p := newProject(t, `site { start = "$1/", delay = 0.3, schedule = "1h", cache = false }`+followAll, site)
	p.write("other.lua", p.read("site.lua"))
	s := p.serve()
	s.awaitRun("site", 1)
	s.awaitRun("other", 1)
	hits := site.Hits()
	Equal(t, "requests", len(hits), 6)
	for i := 1; i < len(hits); i++ {
		Equal(t, "a gap of the delay", hits[i].At.Sub(hits[i-1].At) >= 285*time.Millisecond, true)
	}
}

func TestBadRunsRemoveNoOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { output = assert(io.open("name")):read("*a") .. ".jsonl", keep = { outputs = 1 } } assert(io.open("well")) emit {}`)
	s := p.serve()
	run := func(name string) string {
		p.write("name", name)
		s.command("site", "run")
		files, _ := filepath.Glob(filepath.Join(p.dir, "*.jsonl"))
		return strings.ReplaceAll(strings.Join(files, " "), p.dir+string(filepath.Separator), "")
	}
	p.write("well", "")
	run("a")
	Must(t, os.Remove(filepath.Join(p.dir, "well")))
	Equal(t, "after a failure", run("b"), "a.jsonl b.jsonl")
	p.write("well", "")
	Equal(t, "after a success", run("c"), "c.jsonl")
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	var markup atomic.Value
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string {
		if markup.Load() == "gone" {
			return Status(w, 404)
		}
		return markup.Load().(string)
	})
	hook := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Nth == 1 {
			return Status(w, 503)
		}
		return ""
	})
	p := newProject(t, `site { start = "$1/", delay = 0, notify = "$2/" .. os.getenv("KEY"), expect = { items = 2 } }
function on.start(page) for _, p in ipairs(page:all("p")) do emit { price = p:text("b") } end end`, site, hook)
	p.env = []string{"KEY=hush"}
	s := p.serve()
	healthy, drifted := strings.Repeat("<p><b>1</b>", 5), strings.Repeat("<p>", 5)
	for _, page := range []string{healthy, "gone", healthy, healthy, "<p><b>1", drifted, drifted, healthy} {
		markup.Store(page)
		s.command("site", "run")
	}
	Await(t, "the alerts to be sent", func() bool { return !strings.Contains(p.read(".scrape/site/serve.json"), "outbox") })
	s.terminate()
	s.says("an alert is not delivered yet")
	Equal(t, "the webhook's secret is kept", strings.Contains(s.stderr.String(), "hush"), false)
	p.edit("end end", "end")
	p.serve()
	const want = "failed failed recovered missed_expect drifted recovered broken"
	Await(t, "the alerts", func() bool { return len(hook.Hits()) == len(strings.Fields(want)) })
	var events []string
	for _, hit := range hook.Hits() {
		var alert server.Alert
		Must(t, json.Unmarshal([]byte(hit.Body), &alert))
		events = append(events, alert.Event)
	}
	Equal(t, "events", strings.Join(events, " "), want)
	Holds(t, hook.Hits()[4].Body, `"text":"site: drifted: in doubt: price is empty, though 100% filled`, `(first bad run: 5)","first_bad_run":5`)
}

func TestAPI(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch {
		case hit.Target == "/":
			return Links(Numbered("/", 5)...)
		case hit.Target == "/2" && !isMended.Load():
			w.Header().Set("Set-Cookie", "id=hush")
			return Status(w, 404) + "Not here"
		case hit.Target == "/3" && hit.Nth == 1:
			w.Header().Set("Retry-After", "1")
			return Status(w, 429)
		}
		return Heading(hit)
	})
	p := newProject(t, `site { start = "$1/", delay = 0.1 }`+followAll, site)
	s := p.serve()
	Holds(t, s.send("GET /api/sites/site/items"), `404 {"error":"site has not run yet"}`)
	Holds(t, s.send("POST /api/sites/site/run"), "202 ")
	Await(t, "the pause", func() bool { return strings.Contains(s.send("GET /api/hosts"), `"waiting_for":"429"`) })
	Holds(t, s.send("POST /api/sites/site/run"), "409 ")
	Holds(t, s.send("POST /api/sites/site/stop"), "202 ")
	Equal(t, "outcome", s.awaitRun("site", 1).Outcome, server.Stopped)
	Equal(t, "outcome", s.command("site", "run").Outcome, server.Failed)
	Equal(t, "it was resumed", site.Count("/"), 1)
	for request, want := range map[string]string{
		"GET /api/sites/site/status":                             `"failures":[{"url":"` + site.URL + `/2","reason":"HTTP 404 Not Found"}]`,
		"GET /api/sites/site/page?url=" + site.URL + "/2":        `"Set-Cookie":["***"]},"size":8,"body":"Not here"`,
		"GET /api/sites/site/items?limit=1":                      `{"total":4,"items":[{"h":"/1"}],"next":1}`,
		"GET /api/sites/site/items?from=1&q=/5":                  `"items":[{"h":"/5"}],"matches":1,"next":null}`,
		"GET /api/sites/site/items?limit=x":                      "400 ",
		"GET /api/sites/site/export?format=csv&q=4":              "h\n/4\n",
		"GET /api/sites/site/export?format=sqlite":               "200 SQLite format 3",
		"GET /api/sites/site/log":                                "resuming the unfinished run",
		"GET /api/sites/..%2Fsite":                               "404 ",
		`POST /api/sites/site/run {"script":"emit{}"}`:           "400 ",
		"POST /api/sites emit{}":                                 `404 {"error":"there is no route`,
		"POST /api/sites/site/stop":                              "409 ",
		"PUT /api/cache/v1/" + strings.Repeat("0", 32) + " junk": "400 ",
		"GET /metrics": `scrape_runs_total{outcome="failed",site="site"} 1`,
	} {
		Holds(t, s.send(request), want)
	}
	isMended.Store(true)
	Equal(t, "items after a retry", s.command("site", "retry").Items, 5)
	p.do(0, "export", "site.lua").printsInAnyOrder(itemsFor(Numbered("/", 5))...)
}

func TestAccess(t *testing.T) {
	t.Parallel()
	p := newProject(t, "emit {}")
	p.do(2, "serve", ".", "--listen", ":0").says("set SCRAPE_TOKEN")
	p.do(2, "serve", "site.lua").says("there is no folder site.lua")
	check := func(s *service, cases [][]string) {
		for _, c := range cases {
			Equal(t, fmt.Sprint(c), s.send(c[1], c[2:]...)[:3], c[0])
		}
		s.terminate()
	}
	const sites, run = "GET /api/sites", "POST /api/sites/site/run"
	always := [][]string{
		{"200", sites}, {"200", sites, "Host: localhost:1"}, {"403", sites, "Host: rebound.test"}, {"403", "GET /", "Host: localhost.rebound.test"},
		{"403", run, "Origin: http://other.test"}, {"403", run, "Origin: null"}, {"403", run, "Origin: http://127.0.0.1:1"},
		{"403", sites, "Sec-Fetch-Site: same-site"}, {"200", "GET /", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"},
	}
	check(p.serve(), append(always, []string{"403", sites, "Host: 192.0.2.1"}))
	p.env = []string{"SCRAPE_TOKEN=sesame"}
	guarded := [][]string{{"200", "GET /healthz", "Authorization: "}, {"200", sites, "Host: scrape.test"}, {"200", sites, "Host: 192.0.2.1"}}
	for _, request := range []string{"GET /", "GET /assets/app.js", sites, run, "GET /metrics", "GET /api/cache/v1/0", "GET /healthz/../metrics", "POST / token=x"} {
		guarded = append(guarded, []string{"401", request, "Authorization: Bearer sesam"}, []string{"401", request, "Authorization: ", "Cookie: scrape_session=9999999999.0"})
	}
	check(p.serve("--host", "scrape.test"), slices.Concat(always, guarded))
}

func TestSigningOutEndsThatSessionForGood(t *testing.T) {
	t.Parallel()
	p := newProject(t, "emit {}")
	p.env = []string{"SCRAPE_TOKEN=sesame"}
	s := p.serve()
	signIn := func() string {
		request, err := http.NewRequestWithContext(t.Context(), "POST", s.url, strings.NewReader("token=sesame"))
		Must(t, err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := http.DefaultTransport.RoundTrip(request)
		Must(t, err)
		Must(t, response.Body.Close())
		return "Cookie: scrape_session=" + response.Cookies()[0].Value
	}
	leaving, staying := signIn(), signIn()
	statuses := func() string {
		return s.send("GET /api/sites", "Authorization: ", leaving)[:4] + s.send("GET /api/sites", "Authorization: ", staying)[:3]
	}
	Equal(t, "signed in", statuses(), "200 200")
	s.send("POST /signout", "Authorization: ", leaving)
	Equal(t, "one signed out", statuses(), "401 200")
	s.terminate()
	s = p.serve()
	Equal(t, "after a restart", statuses(), "401 200")
	s.terminate()
	p.env = []string{"SCRAPE_TOKEN=another"}
	s = p.serve()
	Equal(t, "with a new token", statuses(), "401 401")
}

func TestAStopOutlastsAKill(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(_ http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/2" && hit.Nth == 1 { // the stop waits for this one
			<-r.Context().Done()
		}
		return Heading(hit) + Links("/2")
	})
	p := newProject(t, `site { start = "$1/1", delay = 0 }`+followAll, site)
	s := p.serve()
	Holds(t, s.send("POST /api/sites/site/run"), "202 ")
	Await(t, "the second page", func() bool { return site.Count("/2") > 0 })
	Holds(t, s.send("POST /api/sites/site/stop"), "202 ")
	s.kill()
	p.edit("delay = 0", "delay = 0.01")
	s = p.serve()
	run := s.awaitRun("site", 1)
	Equal(t, "the run", fmt.Sprint(run.Outcome, " ", run.Pages, " ", site.Targets()), "stopped 1 /1 /2")
	p.edit("delay = 0.01", "delay = 0.02")
	Await(t, "word of the edit", func() bool { return s.site("site").StartsOver })
	Equal(t, "items", s.command("site", "run").Items, 2)
	Equal(t, "requests", site.Targets(), "/1 /2 /2")
}
