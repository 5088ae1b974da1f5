package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/scripts"
)

// watch starts dev, and returns a function that does something and waits for the next result.
func watch(p *project, args ...string) (dev *process, after func(action func()) string) {
	dev = p.tool(append([]string{"dev", "site.lua"}, args...)...).started()
	p.t.Cleanup(dev.kill)
	seen := 0
	return dev, func(action func()) string {
		action()
		const end = "Ctrl-C stops.\n"
		Await(p.t, "a result", func() bool { return strings.Contains(dev.stdout.String()[seen:], end) })
		result, _, _ := strings.Cut(dev.stdout.String()[seen:], end)
		seen += len(result + end)
		return result
	}
}

// save replaces a file in one step, as a slow machine could otherwise show dev an empty one.
func (p *project) save(name, content string) {
	p.write(name+".new", content)
	Must(p.t, os.Rename(filepath.Join(p.dir, name+".new"), filepath.Join(p.dir, name)))
}

func TestDevFollowsSavesAndSurvivesErrors(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return Heading(hit) + Links(Numbered("/", 30)...)
	})
	p := newProject(t, `site { start = "$1/", delay = 0, cache = { max_age = 0 } }
local fields = require("fields")
function on.start(page) page:follow("a", "item") end
function on.item(page) emit(fields(page)) end`, server)
	_, after := watch(p)
	fields := func(body string) func() {
		return func() { p.save("fields.lua", "return function(page)\n"+body+" end") }
	}
	Holds(t, after(func() {}), "there is no fields.lua")
	Holds(t, after(fields(`return { h = page:text("h1") }`)), "5 items from 5 pages for on.item, 1 page for on.start (7 requests", "\n/5\n", "filled: h 100%")
	Holds(t, after(fields(`return { h = `)), "fields.lua:2: syntax error")
	Holds(t, after(fields(`return { h = page:text("h1") .. "!", p = page:text("p") }`)), "(0 requests", "filled: h 100%, p 0%",
		`h changed in 5 items, such as "/1" → "/1!"`, `fields.lua:2: the selector "p" never matched`)
	Holds(t, after(fields(`error("no")`)), "failed: fields.lua:2: no, in on.item", "(and 4 more pages)", "removed 5 items")
	Equal(t, "requests", len(server.Hits()), 6)

	// The site is free between saves, and the sample takes up what a run has cached.
	after(fields(`return { h = page:text("h1") }`))
	Equal(t, "items", p.run(0).itemCount(), 30)
	Holds(t, after(func() { p.save("site.lua", p.read("site.lua")+"\n") }), "30 items", "(0 requests", "added 25 items")
}

func TestSampleWidensToReachEveryHandler(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/8" {
			return `<a class=review href=/review>`
		}
		return Heading(hit) + Links(Numbered("/", 100)...)
	})
	p := newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page) page:follow("a", "item") end
function on.item(page) page:follow(".review", "review") end
function on.review(page) emit { h = page:text("h1") } end`, server)
	dev, after := watch(p)
	Holds(t, after(func() {}), "no page of the sample reaches on.review")
	Holds(t, after(func() {}), "1 page for on.review", "/review")
	Equal(t, "requests, with "+dev.stdout.String(), len(server.Hits()), 12)
	p.do(0, "test", "site.lua", "--record").shows("recorded 5 cases with 1 item")
}

func TestRenamedClassIsPointedTo(t *testing.T) {
	t.Parallel()
	source, err := scripts.Source("books")
	Must(t, err)
	p := newProject(t, strings.Replace(string(source), "delay = 0.1", "delay = 0", 1))
	p.run(0, "-o", "items.csv")
	p.do(0, "test", "site.lua", "--record")
	good := p.read("items.csv")

	p.env = []string{"SCRAPE_DEMO_REDESIGN=1"}
	const selector = `site.lua:10: the selector ".price"`
	p.run(1, "--refresh", "-o", "items.csv", "--set", "expect.fields.price=0.9", "--set", "expect.items=25").says(
		selector+" never matched", "price fell from 100% to 0%", "price is filled in 0% of 24 items, and at least 90%",
		"24 items, and at least 25", "items.csv is not replaced")
	Equal(t, "the output", p.read("items.csv"), good)
	p.do(0, "status", "site.lua").shows(selector)
	p.do(0, "test", "site.lua").shows("ok")
	p.do(1, "test", "site.lua", "--record").shows(selector+" matched the pages recorded before", `item 1, price: "£11.99" → nothing`)
	p.do(1, "test", "site.lua", "--record").shows(selector)
	p.do(1, "export", "site.lua", "-o", "items.csv").says("the items of the last good run")
	Equal(t, "the export", p.read("items.csv"), good)
	p.do(1, "test", "site.lua").shows(selector, "FAILED: 3 of 6 cases")
	_, after := watch(p)
	Holds(t, after(func() {}), selector+" never matched", "price 0%")
	after(func() { p.save("site.lua", strings.Replace(p.read("site.lua"), ".price", ".cost", 1)) })
	p.do(0, "test", "site.lua").shows("ok: 6 cases")
}

func TestSelectorsAreRememberedAcrossAKill(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	p := newProject(t, `site { start = "$1/", delay = 0, cache = false, blocked = function(page) return page:find(".captcha") end }
function on.start(page)
  page:follow("a"); emit {}
  if page.depth == 0 then page:find("h1"); page:find(".gone"); page:find("#n" .. page.depth) else page:find("h1") end
end`, server)
	startUntilStuck(p, server).kill()
	letGo.Store(true)
	run := p.run(0).says(`site.lua:4: the selector ".gone" never matched`, "site.lua:4: the selector built here never matched")
	Equal(t, "warnings", strings.Count(run.stderr.String(), "never matched"), 2)
}

func TestRecordingHoldsNoSecretAndReplaysAnywhere(t *testing.T) {
	t.Parallel()
	secrets := []string{"cookie-4711", "envpass99", "argtoken77", "bearer-2020", "urlkey3030", "csrf5050csrf", "json6060token6060"}
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		w.Header().Set("Set-Cookie", "sid=cookie-4711; Path=/")
		if r.URL.Path == "/gone" {
			return Status(w, 404)
		}
		return fmt.Sprintf(`<h1>%s</h1><p>%s %s %s</p><input name=csrf_token value=csrf5050csrf><script>{"access_token":"json6060token6060"}</script>`,
			r.URL.Path, hit.Target, r.Header.Get("Cookie"), r.Header.Get("Authorization"))
	})
	p := newProject(t, `site { start = "$1/?api_key=urlkey3030", delay = 0, headers = { Authorization = "Bearer bearer-2020" } }
function on.start(page)
  state.set("seen", 5)
  visit("/u/" .. os.getenv("SITE_PASSWORD"), "user", { data = { token = args.token, n = 1 } })
end
function on.user(page)
  local api, _, err = fetch("/api", { query = { t = page.data.token, key = "urlkey3030" } }), fetch.try("/gone")
  emit { h = page:text("h1"), api = api:text("h1"), url = api.url, status = err.status, n = page.data.n + state.get("seen"), at = os.time() }
end`, server)
	p.env = []string{"SITE_PASSWORD=envpass99"}
	p.do(0, "test", "site.lua", "--record", "-a", "token=argtoken77").shows("2 cases with 1 item")
	files, err := filepath.Glob(filepath.Join(p.dir, "site.tests", "*"))
	Must(t, err)
	elsewhere := newProject(t, p.read("site.lua"))
	Must(t, os.Mkdir(filepath.Join(elsewhere.dir, "site.tests"), 0o777))
	for _, file := range files {
		name := filepath.Join("site.tests", filepath.Base(file))
		for _, secret := range append(secrets, "Set-Cookie") {
			Equal(t, name+" holds "+secret, strings.Contains(p.read(name), secret), false)
		}
		elsewhere.write(name, p.read(name))
	}
	const manifest = "site.tests/recording.json"
	Holds(t, p.read(manifest), `"h": "/u/xxxxxxx11"`, `"api": "/api"`, `"status": 404`, `"n": 6`)

	requests := server.Total()
	elsewhere.do(0, "test", "site.lua").shows("ok: 2 cases")
	elsewhere.edit("+ state", "- state")
	elsewhere.do(1, "test", "site.lua").shows("item 1, n: 6 → -4")
	elsewhere.do(0, "test", "site.lua", "--update")
	elsewhere.do(0, "test", "site.lua")
	elsewhere.edit(`"/api"`, `"/other"`)
	elsewhere.do(1, "test", "site.lua", "--update").shows("site.lua:7: not among the recorded requests")
	Equal(t, "requests of the replays", server.Total(), requests)
	_, err = os.Stat(filepath.Join(elsewhere.dir, ".scrape"))
	Equal(t, "a replay makes no site folder", os.IsNotExist(err), true)

	elsewhere.write(manifest, strings.Replace(p.read(manifest), `"format": 1`, `"format": 2`, 1))
	elsewhere.do(2, "test", "site.lua", "--record").says("has format 2", "upgrade scrape")
	elsewhere.write(manifest, "{")
	elsewhere.do(2, "test", "site.lua").says("is damaged")
}

func TestRecordingSortsOutTheEnvironment(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) })
	p := newProject(t, `site { delay = 0 }
local page = fetch(os.getenv("HOOK"), { query = { p = os.getenv("PW") } })
if os.getenv("MODE") == "full" then emit { h = page:text("h1") } end`)
	p.env = []string{"HOOK=" + server.URL + "/services/Zq8hidden", "PW=hünter+2@/==", "MODE=full"}
	p.do(0, "test", "site.lua", "--record").shows("1 case with 1 item")
	Equal(t, "a secret is recorded", regexp.MustCompile(`hidden|nter`).MatchString(p.read("site.tests/recording.json")), false)
	p.edit(`"full"`, `"full-2"`)
	p.env[2] = "MODE=full-2"
	p.do(1, "test", "site.lua", "--record").shows("gives 1 item, and 0 once its secrets are masked")
}

func TestRecordingKeepsTheCasesOfPagesThatFail(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	p := newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page) page:follow("a", "item") end
function on.item(page) emit { h = page:text("h1") } end`, Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if down.Load() && hit.Target != "/" {
			return Status(w, 404)
		}
		return Heading(hit) + Links("/a")
	}))
	p.do(0, "test", "site.lua", "--record")
	down.Store(true)
	p.do(1, "test", "site.lua", "--record").shows("no page has reached on.item")
	p.do(0, "test", "site.lua").shows("2 cases with 1 item")
}

func TestPlainScriptIsRecordedUpToItsLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { delay = 0 }
for n = 1, 1000 do emit { h = fetch("$1/" .. n):text("h1") } end`, Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) }))
	p.do(2, "test", "site.lua").says("has no tests yet")
	p.do(0, "test", "site.lua", "--record").shows("1 case with 3 items")
	p.do(0, "test", "site.lua")
	p.edit(`"h1"`, `"h2"`)
	p.do(1, "test", "site.lua").shows(`item 3, h: "/3" → nothing`, `the selector "h2" never matched`)
}

func TestShellReadsAPipe(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, r *http.Request, hit Hit) string {
		return Heading(hit) + "<p class=agent>" + r.UserAgent() + "</p>" + Links("/a")
	})
	p := newProject(t, `site { delay = 0, user_agent = "mine" }`)
	shell := func(code int, input string, args ...string) *process {
		run := p.tool(append([]string{"shell", server.URL}, args...)...)
		run.Stdin = strings.NewReader(input)
		return run.started().exits(code)
	}
	shell(0, "page:text('h1')\r\nlocal n = 1\nfor i = 1, 2 do\n  print(n + i)\nend\npage:find('a')\n{ 1, a = 'b' }\nfetch('/b'):text('h1')\npage:suggest('mine')[1]", "--script", "site.lua").
		prints("/", "2", "3", `<a href="/a"> x`, `{ 1, a = "b" }`, "/b", ".agent")
	shell(1, "\npage:txet()\npage.from_cache\nif x then", "--script", "site.lua").prints("true").says("stdin:2: page:txet", "stdin:4: syntax error")
	Equal(t, "requests", server.Targets(), "/ /b")
	shell(1, "", "--offline").says("not in the cache")
}

func TestCheckPassesWorkingScripts(t *testing.T) {
	t.Parallel()
	examples, _ := filepath.Glob(filepath.Join(Root(), "scripts", "*.lua"))
	p := newProject(t, `local lib, http = require("lib"), require("http")
site { start = args.start, delay = { lib.low, 2 }, headers = { A = lib.name }, retry = { attempts = 1 + 1 } }
function on.start(page)
  local thing = lib.Thing.new()
  for page = 1, 2 do shared(page) end
  emit { a = thing:describe(), b = page.url:find("[", 1, true), c = ("x"):rep(2), d = page:attr("x["), e = http.get(page.url), f = io.stdout:write("") }
end
error("never executed")`)
	p.write("lib.lua", "local M = { Thing = {} }\nfunction M.Thing:describe() end\nfunction shared(page) return page.items end\nreturn M")
	p.do(0, append([]string{"check", "site.lua"}, examples...)...).prints()
	p.write("lib.lua", "\nreturn nowhere")
	p.do(1, "check", "site.lua").shows("lib.lua:2: unknown global nowhere", "site.lua:5: unknown global shared")
}

func TestNewWritesAWorkingScript(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- mine")
	p.do(2, "new", "site").says("exists already")
	Equal(t, "the existing script", p.read("site.lua"), "-- mine")
	p.do(2, "new", "shop", "ftp://example.com").says("not an http or https URL")
	p.do(0, "new", "sub/shop.lua", "demo.scrape.test/books/2")
	p.do(0, "check", "sub/shop.lua")
	p.do(0, "run", "sub/shop.lua").prints(`{"title":"Pride and Prejudice","url":"http://demo.scrape.test/books/2"}`)
	Holds(t, p.read("sub/.luarc.json")+p.read("sub/.luals/scrape.lua"), `[".luals"]`, "function emit(item, dataset)")
}
