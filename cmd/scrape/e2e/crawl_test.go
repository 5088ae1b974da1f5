package e2e

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"
	"scrape/scripts"
)

// tree serves pages whose children add a or b to the path, three levels deep.
func tree(t *testing.T) *Server {
	return Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if len(hit.Target) > 2 {
			return Heading(hit)
		}
		return Heading(hit) + Links(hit.Target+"a", hit.Target+"b", "/#top", "mailto:x@example.com", "javascript:void(0)", "#top")
	})
}

func TestOrderAndLimits(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{
		"order=breadth": "/ /a /b /aa /ab /ba /bb", "order=depth": "/ /a /aa /ab /b /ba /bb",
		"max_depth=1": "/ /a /b", "max_pages=4": "/ /a /b /aa", "max_pages_per_host=2": "/ /a",
	} {
		server := tree(t)
		p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, server)
		live, again := p.run(0, "--set", setting), p.run(0, "--set", setting)
		Equal(t, setting, server.Targets(), want)
		Equal(t, setting+" from the cache", sortedLines(again.stdout.String()), sortedLines(live.stdout.String()))
	}
}

func TestPriorityAndData(t *testing.T) {
	t.Parallel()
	newProject(t, `site { delay = 0, start = function()
  for i, priority in ipairs { 0, -1.5, 10, 0.5 } do visit("$1/p" .. i, "leaf", { priority = priority, data = { [7] = i } }) end
end }
function on.leaf(page) emit { h = page.data[7] .. "@" .. page.depth } end`, tree(t)).
		run(0).prints(item("3@0"), item("4@0"), item("1@0"), item("2@0"))
}

func TestScope(t *testing.T) {
	t.Parallel()
	other := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) })
	home := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return Heading(hit) + Links("/own", other.URL+"/other")
	})
	door := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string { return Redirect(w, home.URL) })
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, door)
	p.run(0).prints(item("/"), item("/own")).says("skipped  1 outside hosts")
	Equal(t, "requests to the other host", other.Total(), 0)
	Equal(t, "items with any host", p.run(0, "--set", "hosts=*").itemCount(), 3)
	Equal(t, "items with any port", p.run(0, "--set", "hosts=127.0.0.1").itemCount(), 3)
}

func TestFailedHook(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if strings.HasPrefix(hit.Target, "/gone") {
			return Status(w, 410)
		}
		return Heading(hit)
	})
	newProject(t, `site { start = { "$1/gone1", "$1/gone2" }, delay = 0, failed = function(request, err)
  if request.url:find("gone1") then visit("/mirror", request.handler) return true end
  emit { h = err.kind .. err.status }
end }`+followAll, server).run(1).prints(item("http410"), item("/mirror")).says("failed   1")
}

func TestEveryPageStartsAfresh(t *testing.T) {
	t.Parallel()
	run := newProject(t, `site { start = "$1/", delay = 0, reset = true }
local count, seen = 0, {}
function on.start(page)
  page:follow("a")
  count = count + 1
  table.insert(seen, page.url)
  emit { h = table.concat({ count, #seen, tostring(leak), tostring(string.leak), tostring(args.leak), ("x"):upper() }, " ") }
  leak, string.leak, args.leak, string.upper = 1, 1, 1, nil
  setmetatable(_G, { __index = function() return 1 end })
end`, tree(t)).run(0)
	run.prints(slices.Repeat([]string{item("1 1 nil nil nil X")}, 7)...)

	// A script that cannot look tables up has only those restored that it names.
	newProject(t, `site { start = "$1/", delay = 0, reset = true }
function on.start(page)
  page:follow("a")
  local m = math
  emit { h = tostring(leak) .. tostring(m.leak) .. tostring(m[1]) .. json.encode(1) .. type(os) }
  leak, m.leak, m[1], json.encode, os = 1, 1, 1, nil, nil
end`, tree(t)).run(0).prints(slices.Repeat([]string{item("nilnilnil1table")}, 7)...)
}

func TestStateActsAsIfHandlersTookTurns(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return Links(Numbered("/", 60)...) })
	run := newProject(t, `site { start = "$1/1", delay = 0, concurrency = 8 }
function on.start(page)
  page:follow("a")
  local n = state.get("n") or 0
  fetch(page.url .. "/detail")
  state.set("n", n + 1)
  emit { h = "" .. n + 1 }
end`, server).run(0)
	var want []string
	for _, n := range Numbered("", 60) {
		want = append(want, item(n))
	}
	run.prints(want...)
}

func TestPageWithManyLinksCommits(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/" {
			return Links(Numbered("/", 50_000)...)
		}
		return Heading(hit)
	})
	newProject(t, `site { start = "$1/", delay = 0, max_pages = 3 }`+followAll, server).
		run(0).prints(item("/1"), item("/2")).says("skipped  49998 beyond the page limit")
}

func TestLogsHoldNoSecrets(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string { return Status(w, 404) })
	p := newProject(t, `site { delay = 0 }
log.info("from a page: \27[2J\nerror forged")
fetch((("$1/x?page=2&api_key=hunter2"):gsub("//", "//ann:hunter2@")), { headers = { Cookie = "sid=hunter2" } })`, server)
	for _, format := range []string{"text", "json"} {
		run := p.run(1, "--refresh", "--log-file", format+".log", "--log-format", format).says("page=2")
		for _, log := range []string{run.stderr.String(), p.read(format + ".log")} {
			if strings.Contains(log, "hunter2") || strings.Contains(log, "\x1b") || strings.Contains(log, "\nerror forged") {
				t.Errorf("unsafe %s log:\n%s", format, log)
			}
		}
		Equal(t, "debug on the console", strings.Contains(run.stderr.String(), "fetched"), false)
		Equal(t, "debug in the file", strings.Contains(p.read(format+".log"), "fetched"), true)
	}
	for line := range strings.Lines(p.read("json.log")) {
		Equal(t, line+" is JSON", json.Valid([]byte(line)), true)
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	want := map[string]struct {
		count int
		last  string
	}{
		"books": {24, `{"title":"Flatland","price":"£4.99","tags":["satire","science fiction"]}`},
		"shop":  {24, `{"name":"Flatland","price":4.99,"currency":"GBP","stock":"InStock"}`},
		"news": {9, `Les Misérables","author":"the news desk","date":"2024-03-09","text":"The circle has chosen Les Misérables for its next meeting, ` +
			`after a vote that took two evenings.\n\nMembers may borrow a copy from the shop. Guests are welcome, and need not have finished the book."}`},
		"cursor":   {24, `{"id":24,"title":"Flatland","price":4.99,"tags":["satire","science fiction"]}`},
		"fallback": {1, `{"title":"Frankenstein","score":81,"source":"http://demo.scrape.test/mirror/scores/1"}`},
		"nested":   {1, `{"url":"http://demo.scrape.test/reports/2","total":24}`},
		"login":    {8, `{"title":"Middlemarch","due":"Due in 16 days"}`},
		"search":   {4, `{"title":"Gulliver's Travels","url":"http://demo.scrape.test/books/18"}`},
		"render":   {1, `{"shown":20,"replies":2,"first":"Frankenstein"}`},
		"browse":   {6, `,"price":"`},
		"sitemap":  {5, `{"title":"Flatland","price":"£4.99"}`},
		"files":    {3, `{"file":"covers/3.svg","size":100}`},
		"changes":  {6, `,"copies":9}`},
		"traps":    {49 - int(time.Now().Month()), fmt.Sprintf(`{"month":"Events in December %d"}`, time.Now().Year()+3)},
		"proxies":  {3, `scrape/`},
		"contacts": {6, `.demo.scrape.test`},
		"codes":    {3, `{"code":"024","copies":5,"found":true,"title":"Flatland","price":4.99}`},
		"related":  {28, `{"book":"http://demo.scrape.test/books/8","title":"Middlemarch","stars":3,"_dataset":"ratings"}`},
		"prices":   {4, `{"title":"The Time Machine","price":`},
		"reviews":  {12, `{"book":"The Odyssey","stars":3}`},
	}
	for _, name := range scripts.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "render" || name == "browse" {
				Tool(t, "chromium")
			}
			source, err := scripts.Source(name)
			Must(t, err)
			lines := strings.Split(strings.TrimSpace(newProject(t, string(source)).run(0).stdout.String()), "\n")
			Equal(t, "items", len(lines), want[name].count)
			Holds(t, lines[len(lines)-1], want[name].last)
		})
	}
}

// pythonManual serves Debian's python3.11-doc.
func pythonManual(t *testing.T) *Server {
	const root = "/usr/share/doc/python3.11/html"
	if _, err := os.Stat(root); err != nil {
		Missing(t, "Debian's python3.11-doc")
	}
	return Serve(t, func(w http.ResponseWriter, r *http.Request, _ Hit) string {
		content, err := os.ReadFile(filepath.Join(root, r.URL.Path))
		if err != nil {
			return Status(w, 404)
		}
		if filepath.Ext(r.URL.Path) != ".html" {
			w.Header().Set("Content-Type", mime.TypeByExtension(filepath.Ext(r.URL.Path)))
		}
		return string(content)
	})
}

func TestPythonDocumentation(t *testing.T) {
	server := pythonManual(t)
	run := newProject(t, `site { start = "$1/index.html", delay = 0, concurrency = 4,
  failed = function(_, err) return err.status == 404 end }
function on.start(page)
  page:follow('a[href$=".html"], a[href*=".html#"]')
  emit { url = page.url, title = page:text("title"), functions = page:attrs("dl.py.function > dt", "id") }
end`, server).run(0)
	Equal(t, "pages", run.itemCount(), 526)
	for line := range strings.Lines(run.stdout.String()) {
		var page struct {
			URL, Title string
			Functions  []string
		}
		Must(t, json.Unmarshal([]byte(line), &page))
		Equal(t, page.URL+" has a title", strings.Contains(page.Title, "3.11"), true)
		if strings.HasSuffix(page.URL, "/library/json.html") {
			Equal(t, "title", strings.HasPrefix(page.Title, "json — JSON encoder and decoder"), true)
			Equal(t, "functions", strings.Join(page.Functions, " "), "json.dump json.dumps json.load json.loads")
		}
	}
}

func TestHeldNodesNeverSeeReusedMemory(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return Heading(hit) + strings.Repeat("<p>filler</p>", 500) + Links(Numbered("/", 50)...)
	})
	// The first handler keeps nodes while the others come and go.
	newProject(t, `site { start = function() visit("$1/"); visit("$1/1", "other") end, delay = 0, concurrency = 4 }
function on.start(page)
  local own, fetched = page:find("h1"), fetch("/inline"):find("h1")
  sleep(0.5)
  emit { h = own:text() .. fetched:text() }
end
function on.other(page) assert(page.url:find(page:text("h1"), 1, true)); page:follow("a") end`, server).
		run(0).prints(item("//inline")).says("pages    51")

	// Only the debug library can carry a node into the next page.
	newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page) debug.setmetatable(0, { held = page:find("h1") }); visit("/1", "later") end
function on.later(page) emit { own = page:text("h1"), held = getmetatable(0).held:text() } end`, server).
		run(1).prints().says("this node is from an earlier page")
}
