package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

// browsersOf returns the processes that use a project's browser profile.
func browsersOf(p *project) (ids []int) {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if command, _ := os.ReadFile(path); strings.Contains(string(command), "--user-data-dir="+p.dir) {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			ids = append(ids, id)
		}
	}
	return ids
}

const scriptedPage = `<!DOCTYPE html><noscript>Enable JavaScript</noscript><img src=/picture.png><div style="height: 3000px"></div>
<script src=/moved.js></script><script src=/private.js></script><script src="%s/other.js"></script>`

const pageScript = `document.cookie = "fromjs=1"; alert("hello");
async function load(n) {
  const reply = await (await fetch("/api", { method: "POST", body: n })).json();
  document.body.insertAdjacentHTML("beforeend", "<p>" + reply.text + "</p>");
}
load("first");
addEventListener("scroll", () => load("scrolled"), { once: true });`

func TestRenderingTakesTheFetchPathAndReplaysWithoutABrowser(t *testing.T) {
	Tool(t, "chromium")
	other := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "" })
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch hit.Target {
		case "/":
			w.Header()["Set-Cookie"] = []string{"open=1", "hidden=1; HttpOnly"}
			return fmt.Sprintf(scriptedPage, other.URL)
		case "/moved.js":
			return Redirect(w, "/app.js")
		case "/app.js":
			w.Header().Set("Content-Type", "text/javascript")
			return pageScript
		case "/api":
			return fmt.Sprintf(`{"text": "é %s %d"}`, hit.Body, strings.Count(r.Header.Get("Cookie"), "="))
		}
		return r.Header.Get("Cookie")
	}).SetRobots("User-agent: *\nDisallow: /private")
	p := newProject(t, `site { start = "$1/", delay = 0.2, headers = { Authorization = "mine" },
  render = { scroll = true, wait_for = "p + p", eval = "Promise.resolve({ cookies: document.cookie })" } }
function on.start(page)
  emit { text = page:text("body"), reply = page.replies[2].json.text, seen = page.result.cookies, jar = fetch("/jar", { render = false }).body }
end`, server)
	const want = `{"text":"é first 3 é scrolled 3","reply":"é scrolled 3","seen":"open=1; fromjs=1","jar":"open=1; hidden=1; fromjs=1"}`
	p.run(3, "--set", "browser=/nowhere").says("render needs Chromium", "/nowhere")
	p.run(0).prints(want).says("disallowed by robots.txt")
	Equal(t, "requests", server.Targets(), "/ /moved.js /app.js /api /api /jar")
	for i, hit := range server.Hits()[1:] {
		gap := hit.At.Sub(server.Hits()[i].At)
		Equal(t, fmt.Sprint("a gap of ", gap), gap > 190*time.Millisecond, true)
	}
	Equal(t, "the site's header at another host", other.Hits()[0].Header.Get("Authorization"), "")
	Await(t, "the browser to end", func() bool { return len(browsersOf(p)) == 0 })

	p.env = []string{"PATH="}
	p.run(0, "--offline").prints(want)
	p.do(0, "test", "site.lua", "--record")
	Holds(t, p.read("site.tests/recording.json"), `"reply": "é scrolled 3"`)
}

func TestBrowserIsRestartedAndNeverOutlivesTheRun(t *testing.T) {
	Slow(t)
	Tool(t, "chromium")
	server := Serve(t, func(_ http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/api" && hit.Nth <= 2 {
			<-r.Context().Done()
		}
		return `<html><script>fetch("/api").then(() => document.body.innerHTML = "<h1>done</h1>")</script><body>`
	})
	p := newProject(t, `site { start = "$1/", delay = 0, render = true }`+followAll, server)
	run := p.start()
	Await(t, "the first rendering", func() bool { return server.Count("/api") == 1 })
	for _, id := range browsersOf(p) {
		_ = syscall.Kill(id, syscall.SIGKILL)
	}
	Await(t, "the second", func() bool { return server.Count("/api") == 2 })
	run.says("the browser has crashed").kill()
	Await(t, "the browser to end", func() bool { return len(browsersOf(p)) == 0 })
	p.run(0).prints(item("done"))
	p.run(1, "--set", "render.wait_for=h2", "--set", "timeout=2", "--set", "retry=false", "--set", "breaker.wait=false").says(`waiting for "h2" (wait_for)`)
	p.run(1, "--set", "render.eval=nope()").says("eval: ReferenceError: nope is not defined")
}

func TestRenderingIsRepeatedWhenTheSitesAPIFails(t *testing.T) {
	t.Parallel()
	Tool(t, "chromium")
	api := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if hit.Nth == 1 {
			return Status(w, http.StatusInternalServerError)
		}
		return "loaded"
	})
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string {
		w.Header().Set("Content-Type", "text/html")
		return `<h1></h1><script>fetch("` + api.URL + `/data").then(r => r.text()).then(t => document.querySelector("h1").append(t))</script>`
	})
	newProject(t, `site { start = "$1/", delay = 0, render = true, retry = { backoff = 0 } }`+emitHeading, site).run(0).prints(item("loaded"))
}
