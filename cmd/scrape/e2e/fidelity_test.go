package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "scrape/runtime/testenv"
)

// fixture is a page whose elements of the class r come to hold a text. OTHER stands for another origin.
type fixture struct {
	page, want, fragment string
	scrolls              bool
}

func countTo(count int) string { return strings.Join(Numbered("", count), " ") }

const addRows = `let n = 0; function more() { for (let i = 0; i < 10 && n < 30; i++) l.insertAdjacentHTML("beforeend", "<div class=r style=height:200px>" + ++n) }`

var fixtures = map[string]fixture{
	"route":       {page: `<script>o.textContent = location.hash</script>`, fragment: "#/p/2", want: "#/p/2"},
	"module":      {page: `<script type=module crossorigin src=OTHER/module.js></script>`, want: "module"},
	"moved":       {page: `<script type=module src=/to-other/module.js></script>`, want: "module"},
	"image":       {page: `<img src=/dot.svg onload="o.textContent = 'shown'" onerror="o.textContent = 'broken'">`, want: "shown"},
	"legacy":      {page: "<b class=r>\xd6\xe5\xed\xe0</b><script src=/legacy.js></script>", want: "Цена Цена"},
	"shadow":      {page: `<x-a id=a></x-a><script>o.remove(); a.attachShadow({ mode: "open" }).innerHTML = "<b class=r>9.50</b>"</script>`, want: "9.50"},
	"worker":      {page: `<script>new Worker("/worker.js").onmessage = e => o.textContent = e.data</script>`, want: "worked for /echo"},
	"polling":     {page: `<script>(async function poll(n) { await fetch("/echo"); n < 12 ? setTimeout(poll, 50, n + 1) : o.textContent = "ready" })(1)</script>`, want: "ready"},
	"timer":       {page: `<script>setTimeout(() => o.textContent = "late", 900); setInterval(() => document.title = Date.now(), 100)</script>`, want: "late"},
	"credentials": {page: `<script>fetch("OTHER/to-self/echo", { credentials: "include" }).then(r => r.text()).then(t => o.textContent = t)</script>`, want: "/echo"},
	"preflight":   {page: `<script>fetch("OTHER/echo", { method: "PUT", headers: { "X-Key": "k" }, body: "b" }).then(r => r.text()).then(t => o.textContent = t)</script>`, want: "/echo b"},
	"no-cors":     {page: `<script>fetch("OTHER/closed").then(() => "read", () => "refused").then(t => o.textContent = t)</script>`, want: "refused"},
	"form-data":   {page: `<script>const f = new FormData(); f.append("a", new Blob(["bytes"])); fetch("/echo", { method: "POST", body: f }).then(r => r.text()).then(t => o.textContent = t.includes("bytes"))</script>`, want: "true"},
	"cookie":      {page: `<script>document.cookie = "js=1; path=/cookie"; fetch("/cookie/show").then(r => r.text()).then(t => o.textContent = t)</script>`, want: "js=1"},
	"sent-on":     {page: `<script>location.replace("/page/route#/there")</script>`, want: "#/there"},
	"frames":      {page: `<script>onmessage = e => o.textContent = e.data</script><iframe src=/child></iframe>`, want: "from the child"},
	"animation":   {page: `<script>requestAnimationFrame(() => requestAnimationFrame(() => requestIdleCallback(() => o.textContent = "painted")))</script>`, want: "painted"},
	"fade":        {page: `<script>o.animate({ opacity: [0, 1] }, 400).finished.then(() => o.textContent = "faded")</script>`, want: "faded"},
	"frame-loop":  {page: `<script>const end = performance.now() + 700; (function step() { performance.now() < end ? requestAnimationFrame(step) : o.textContent = "slid" })()</script>`, want: "slid"},
	"batches": {want: countTo(5), page: `<script>o.remove(); (async function next(n) { await fetch("/echo?" + n)
		document.body.insertAdjacentHTML("beforeend", "<p class=r>" + n); if (n < 5) setTimeout(next, 600, n + 1) })(1)</script>`},
	"database": {want: "stored", page: `<script>const open = indexedDB.open("d"); open.onupgradeneeded = () => open.result.createObjectStore("s")
		open.onsuccess = function put(_, n = 0) { const work = open.result.transaction("s", "readwrite"); work.objectStore("s").put(n, n)
		work.oncomplete = () => n < 200 ? put(_, n + 1) : o.textContent = "stored" }</script>`},
	"pane": {scrolls: true, want: countTo(30), page: `<div id=l style="height:300px;overflow:auto"></div><script>o.remove();` + addRows +
		`l.onscroll = () => l.scrollTop + l.clientHeight + 20 > l.scrollHeight && more(); more()</script>`},
	"endless": {scrolls: true, want: countTo(30), page: `<div id=l></div><div id=end>.</div><script>o.remove();` + addRows +
		`new IntersectionObserver(e => e[0].isIntersecting && fetch("/echo").then(more)).observe(end)</script>`},
	"sections": {scrolls: true, want: countTo(12), page: strings.Repeat(`<section style="height:700px"></section>`, 12) + `<script>o.remove()
document.querySelectorAll("section").forEach((s, i) => new IntersectionObserver(e => e[0].isIntersecting && (s.innerHTML = "<b class=r>" + (i + 1))).observe(s))</script>`},
	"virtual": {scrolls: true, want: countTo(60), page: `<div id=l style="height:6000px;position:relative"></div><script>o.remove(); (onscroll = () => { l.innerHTML = ""
for (let i = Math.floor(scrollY / 100); i < Math.min(60, (scrollY + innerHeight) / 100); i++) l.innerHTML += "<div class=r style='position:absolute;top:" + i * 100 + "px'>" + (i + 1) })()</script>`},
	"recycled": {scrolls: true, want: countTo(80), page: `<div id=p style="height:400px;overflow:auto"><div id=l style="height:4000px;position:relative"></div></div><script>o.remove()
l.innerHTML = "<div class=r style='position:absolute;height:50px'></div>".repeat(10); (p.onscroll = () => { const first = Math.min(70, Math.floor(p.scrollTop / 50))
for (let i = first; i < first + 10; i++) Object.assign(l.children[i % 10], { textContent: i + 1 }).style.transform = "translateY(" + i * 50 + "px)" })()</script>`},
}

// readsLikeAUser notes the rows that it has not seen yet, and scrolls everything a little.
const readsLikeAUser = `(() => {
  const all = root => [...root.querySelectorAll("*")].flatMap(e => e.shadowRoot ? [e, ...all(e.shadowRoot)] : [e])
  const shown = all(document).filter(e => e.matches(".r")).sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top).map(e => e.textContent)
  if (!%t) return shown.join(" ")
  window.seen = new Set([...window.seen ?? [], ...shown])
  if (!window.isMoving) {
    for (const e of all(document)) e.scrollBy(0, 150)
    window.isMoving = requestAnimationFrame(() => window.isMoving = false)
  }
  return [...seen].join(" ")
})()`

func serveFixtures(t *testing.T) *Server {
	var other *Server
	handler := func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if origin := r.Header.Get("Origin"); origin != "" && r.URL.Path != "/closed" {
			maps.Copy(w.Header(), http.Header{"Access-Control-Allow-Origin": {origin}, "Access-Control-Allow-Credentials": {"true"},
				"Access-Control-Allow-Methods": {"PUT"}, "Access-Control-Allow-Headers": {"X-Key"}})
		}
		w.Header().Set("Content-Type", "text/javascript")
		switch folder, name, _ := strings.Cut(r.URL.Path[1:], "/"); folder {
		case "page":
			w.Header().Set("Content-Type", "text/html; charset=windows-1251")
			return "<!DOCTYPE html><body style=margin:0><p class=r id=o>empty</p>" + strings.ReplaceAll(fixtures[name].page, "OTHER", other.URL)
		case "child":
			w.Header().Set("Content-Type", "text/html")
			return `<script>parent.postMessage("from the child", "*")</script>`
		case "dot.svg":
			w.Header().Set("Content-Type", "image/svg+xml")
			return `<svg xmlns="http://www.w3.org/2000/svg"/>`
		case "to-other":
			return Redirect(w, other.URL+"/"+name)
		case "to-self":
			return Redirect(w, "/"+name)
		case "module.js":
			return `o.textContent = "module"`
		case "legacy.js":
			return "o.textContent = '\xd6\xe5\xed\xe0'"
		case "worker.js":
			return `fetch("/echo").then(r => r.text()).then(t => postMessage("worked for " + t))`
		case "cookie":
			return r.Header.Get("Cookie")
		}
		return strings.TrimSpace(hit.Target + " " + hit.Body)
	}
	other = Serve(t, handler)
	return Serve(t, handler)
}

func TestRenderedPagesReadAsInPlainChromium(t *testing.T) {
	Slow(t)
	site, plain := serveFixtures(t), openWindow(t)
	var script strings.Builder
	names := slices.Sorted(maps.Keys(fixtures))
	for _, name := range names {
		fmt.Fprintf(&script, `emit { text = table.concat(fetch("$1/page/%s%s", { render = { scroll = %t } }):texts(".r"), " ") }`+"\n", name, fixtures[name].fragment, fixtures[name].scrolls)
	}
	items := json.NewDecoder(strings.NewReader(newProject(t, script.String(), site).run(0, "--set", "delay=0").stdout.String()))
	for _, name := range names {
		var rendered struct{ Text string }
		Must(t, items.Decode(&rendered))
		Equal(t, name, rendered.Text, fixtures[name].want)
		plain.do(chromedp.Navigate("about:blank"), chromedp.Navigate(site.URL+"/page/"+name+fixtures[name].fragment))
		plain.await(fmt.Sprintf(readsLikeAUser, fixtures[name].scrolls) + " == " + strconv.Quote(fixtures[name].want))
	}
}
