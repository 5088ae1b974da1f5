package e2e

import (
	"fmt"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

// serveApp answers with the text for a path, as HTML unless it looks like JSON. OTHER stands for the site under another name.
func serveApp(t *testing.T, files map[string]string, others Handler) *Server {
	Tool(t, "chromium")
	return Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		text, isThere := files[r.URL.Path]
		switch {
		case !isThere && others != nil:
			return others(w, r, hit)
		case !isThere:
			return Status(w, http.StatusNotFound)
		case !strings.HasPrefix(text, "["):
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
		}
		return strings.ReplaceAll(text, "OTHER", "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1))
	})
}

func (p *project) withoutBrowser() *project {
	p.env = []string{"PATH="}
	return p
}

const quickSite = "site { delay = 0, timeout = 5, retry = { attempts = 2, backoff = 0 } }\n"

func TestTabActsWithRealEvents(t *testing.T) {
	Slow(t)
	site := serveApp(t, map[string]string{
		"/": `<!DOCTYPE html><style>#menu a { display: none } #menu:hover a { display: inline }</style><p id=log></p>
<form action=/found><input name=q id=q value=old><select name=s id=s><option value=a>Ant<option value=b>Bee<option value=c>Cat</select>
<input type=date name=d id=d><textarea name=t id=t></textarea><label><input type=checkbox name=c hidden id=c>Tick</label><button>Go</button></form>
<div id=menu>Menu <a href=/second>Second</a></div><button id=off disabled>Off</button><a id=new href=/third target=_blank>New</a>
<x-a id=host></x-a><div style="height:3000px"></div><iframe id=far src=OTHER/frame></iframe>
<script>const seen = new Set(); for (const name of ["keydown", "input", "change", "click"]) addEventListener(name, e => { if (e.isTrusted) log.textContent = [...seen.add(name)].sort() })
host.attachShadow({ mode: "closed" }).innerHTML = "<button class=in onclick='this.textContent = confirm(1)'>Inner</button>"</script>`,
		"/found":  `<h1></h1><script>document.querySelector("h1").append(decodeURIComponent(location.search))</script>`,
		"/second": "<h1>second</h1>", "/third": "<h1>third</h1>",
		"/frame": `<input id=f><button onclick="out.append(f.value, ' ', event.isTrusted)">Send</button><p id=out></p>`,
	}, nil)
	p := newProject(t, quickSite+`local function say(value) emit { h = tostring(value) } end
say(select("#", browse("$1/", function(tab)
  tab:fill("#q", 'é"x') tab:select("#s", "Cat") tab:fill("#d", "2026-03-04") tab:fill("#t", "a\nb")
  say(tab:click("#c")) say(tab:click("#off")) say(tab:click("#none")) say(tab:click("#menu a"))
  say(tab:page():text("#log"))
  tab:click(".in") say(tab:page():text("#host .in"))
  local frame = tab:frame("#far")
  frame:fill("#f", "framed") frame:click("button:contains('Send')") say(frame:page():text("#out"))
  say(tab:eval("(a, b) => a.n + b", { n = 1 }, 2)) say(tab:eval("document.querySelector('nothing')"))
  tab:fill("#q", "lamp") tab:press("Enter") say(tab:page():text("h1"))
  tab:back() tab:hover("#menu") tab:click("#menu a") say(tab:page().url:match("%a+$"))
  tab:go("/") tab:click("#new") say(tab:page():text("h1"))
  tab:back() say(tab:page():text("#new"))
  return nil, nil
end)))`, site)
	var want []string
	for _, text := range []string{
		"true", "false", "false", "false", "change,click,input,keydown", "true", "framed true", "3", "nil",
		"?q=lamp&s=c&d=2026-03-04&t=a b&c=on", "second", "third", "New", "2",
	} {
		want = append(want, item(text))
	}
	p.run(0).prints(want...)
	requests := site.Total()
	p.withoutBrowser().run(0).prints(want...)
	p.do(0, "test", "site.lua", "--record")
	p.do(0, "test", "site.lua")
	Equal(t, "requests", site.Total(), requests)
}

const pagedList = `<ul></ul><button id=next onclick=load()>Next</button><button id=skip onclick="n++; load()">Skip</button><script>let n = 0
async function load() { const rows = await (await fetch("/rows?" + ++n)).json()
  document.querySelector("ul").innerHTML = rows.map(r => "<li><b>" + r + "</b><i>" + r.toUpperCase()).join(""); next.disabled = skip.disabled = n >= 3 }
load()</script>`

func rowsOf(_ http.ResponseWriter, r *http.Request, _ Hit) string {
	return `["row` + r.URL.RawQuery + `"]`
}

func TestCallsAreCachedAndRunAgainFromTheFirstThatDiffers(t *testing.T) {
	Slow(t)
	site := serveApp(t, map[string]string{"/": pagedList}, rowsOf)
	p := newProject(t, quickSite+`local count, names, before = 0, {}, state.get("n") or 0
browse("$1/", function(tab)
  local function read()
    repeat
      local page = tab:page()
      count, total, names[#names + 1] = count + 1, (total or 0) + 1, page.replies[1].json[1]
      state.incr("n")
      emit { h = page:text("li b") }
    until not tab:click("#next")
  end
  assert(pcall(read))
end)
emit { h = count .. total .. state.get("n") - before .. table.concat(names) }`, site)
	p.run(0).prints(item("row1"), item("row2"), item("row3"), item("333row1row2row3")).says("pages    1 (")
	p.edit("li b", "li i")
	p.withoutBrowser().run(0).prints(item("ROW1"), item("ROW2"), item("ROW3"), item("333row1row2row3"))
	Equal(t, "requests", site.Targets(), "/ /rows?1 /rows?2 /rows?3")

	p.edit("#next", "#skip")
	p.edit("assert(pcall(read))", "read()")
	p.run(1, "--offline").says(`tab:click("#skip"): not in the cache`)
	p.edit("  read()", "  pcall(read)")
	p.env = nil
	p.run(0).prints(item("ROW1"), item("ROW3"), item("222row1row3"))
	p.withoutBrowser().run(0, "--offline").prints(item("ROW1"), item("ROW3"), item("222row1row3"))
}

func TestTabWritesFiles(t *testing.T) {
	Slow(t)
	site := serveApp(t, map[string]string{"/": `<!DOCTYPE html><body style=margin:0><img id=red src=/red.svg style=display:block><div style="height:2000px"></div>
<a id=link href=/report>1</a> <a id=named href=/plain.txt download>2</a> <a id=window href=/report target=_blank>3</a>
<form method=post action=/report><button id=post name=year value=2026>4</button></form>
<button id=blob onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['made'])), download: '../made.txt' }).click()">5</button>`,
	}, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch r.URL.Path {
		case "/red.svg":
			w.Header().Set("Content-Type", "image/svg+xml")
			return `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><rect width="40" height="30" fill="red"/></svg>`
		case "/report":
			w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
		}
		return r.Method + hit.Body
	})
	p := newProject(t, quickSite+`local function shoot(tab) tab:screenshot("out/red.png", { css = "#red" }) tab:screenshot("out/all.png", { full = true }) end
browse("$1/", function(tab)
  shoot(tab) tab:pdf("out/page.pdf")
  for css, path in pairs { ["#link"] = "out/", ["#named"] = "out/", ["#window"] = "out/3", ["#post"] = "out/4", ["#blob"] = "out/" } do
    emit { h = tab:download(css, path) }
  end
end)`, site)
	pictures := func() {
		red, err := png.Decode(strings.NewReader(p.read("out/red.png")))
		Must(t, err)
		Equal(t, "the element", fmt.Sprint(red.Bounds(), red.At(5, 5)), "(0,0)-(40,30) {255 0 0 255}")
		all, err := png.Decode(strings.NewReader(p.read("out/all.png")))
		Must(t, err)
		Equal(t, "the whole page is taller than its spacer", all.Bounds().Dy() > 2030, true)
		Holds(t, p.read("out/page.pdf"), "%PDF-")
	}
	paths := []string{item("out/report.csv"), item("out/plain.txt"), item("out/3"), item("out/4"), item("out/_made.txt")}
	p.run(0).prints(paths...)
	pictures()
	Equal(t, "files", p.read("out/report.csv")+p.read("out/plain.txt")+p.read("out/3")+p.read("out/4")+p.read("out/_made.txt"), "GETGETGETPOSTyear=2026made")
	for _, name := range []string{"red.png", "all.png", "page.pdf"} {
		Must(t, os.Remove(filepath.Join(p.dir, "out", name)))
	}
	p.withoutBrowser().run(0).prints(paths...)
	pictures()
}

func TestTabFailsLoudly(t *testing.T) {
	Slow(t)
	site := serveApp(t, map[string]string{
		"/":      `<button id=b>B</button><div id=veil style="position:fixed;inset:0"></div>`,
		"/links": `<a id=gone href=/gone>1</a><a id=private href=/private>2</a><h1>links</h1>`, "/list": pagedList,
		"/guest": `<h1>guest</h1><input id=user><script>fetch("/me")</script>`,
	}, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch {
		case hit.Target == "/rows?1" && hit.Nth == 1, hit.Target == "/rows?3":
			return Status(w, http.StatusServiceUnavailable)
		case hit.Target == "/me":
			return Status(w, http.StatusUnauthorized)
		case r.URL.Path == "/rows":
			return rowsOf(w, r, hit)
		}
		return Status(w, http.StatusNotFound)
	}).SetRobots("User-agent: *\nDisallow: /private")
	browsing := func(path, body string) *project {
		return newProject(t, quickSite+`browse("$1`+path+`", function(tab) `+body+` end, { timeout = 1 })`, site)
	}
	for _, c := range []struct{ path, body, message string }{
		{"/list", `repeat tab:page() until not tab:click("#next")`, "/rows has failed: HTTP 503"},
		{"/list", `tab:click("#skip")`, "/rows has failed: HTTP 503"},
		{"/", `tab:click("#b")`, `waiting for "#b", which is covered by div#veil`},
		{"/gone", ``, "HTTP 404 Not Found"},
		{"/links", `tab:click("#gone")`, "HTTP 404 Not Found for " + site.URL + "/gone"},
		{"/links", `tab:click("#private")`, "disallowed by robots.txt"},
		{"/guest", `tab:page()`, "/me has failed: HTTP 401"},
		{"/links", `tab:eval("nope()")`, "tab:eval: ReferenceError: nope is not defined"},
		{"/links", `tab:click("a", 1)`, "tab:click takes at most 1 argument"},
		{"/links", `tab:press("Entr")`, "did you mean Enter?"},
	} {
		p := browsing(c.path, c.body)
		p.run(1).says(c.message)
		if c.path == "/list" { // nor does the cache hide it
			p.edit("site {", "\nsite {")
			p.run(1).says(c.message)
		}
	}
	browsing("/guest", `tab:fill("#user", "a") emit { h = tab:page():text("h1") }`).run(0).prints(item("guest"))
	browsing("/guest", `tab:wait_for("h1") emit { h = tab:page():text("h1") }`).run(0).prints(item("guest"))

	p := browsing("/links", `local _, err = pcall(tab.fill, tab, "#late", "x") emit { h = err.kind .. " " .. tab:page():text("h1") }`)
	p.run(0).prints(item("timeout links")).says("timeout-1.png")
	Holds(t, p.read(".scrape/site/screenshots/timeout-1.png"), "\x89PNG")
	p.withoutBrowser().run(0, "--offline").prints(item("timeout links"))
}

func TestCheckKnowsTheTab(t *testing.T) {
	t.Parallel()
	newProject(t, `browse("http://a.test/", function(tab)
  tab:clik("a") tab.click("a") tab:fill("a[", "x") tab:press("Retrun")
  local frame = tab:frame("iframe") frame:text("p") print(tab:page().bodi)
  tab:screenshot("a.png", { ful = true })
end, { method = "POST" })`).do(1, "check", "site.lua").shows(
		"clik", "tab:click is a method", `"a["`, `"Retrun" is no key`, "text", "bodi", "unknown key ful", "unknown key method")
}

func TestTabShowsThePageAsItIsNow(t *testing.T) {
	Slow(t)
	site := serveApp(t, map[string]string{
		"/": `<title>Form</title><form><select name=s id=s><option selected>USD<option>EUR</select><input name=q id=q value=old>
<input type=checkbox name=c id=c><textarea name=t id=t>old</textarea><input type=password name=p id=p></form>
<div id=box oninput="box.innerHTML = '<input id=re value=' + re.value + '>'"><input id=re></div>
<button id=send onclick="f.contentWindow.postMessage(1, '*')">Send</button><iframe id=f src=/frame></iframe>`,
		"/frame": `<p id=o>old</p><a href=/gone>Next</a><script>onmessage = () => setTimeout(() => o.textContent = "new", 300)</script>`,
	}, nil)
	p := newProject(t, quickSite+`browse("$1/", function(tab)
  tab:select("#s", "EUR") tab:fill("#q", "new") tab:click("#c") tab:fill("#t", "note") tab:fill("#p", "hidden") tab:fill("#re", "lamp")
  local fields = tab:page():form().fields
  emit { h = table.concat({ fields.s, fields.q, fields.c, fields.t, fields.p }, " ") }
  emit { h = tab:eval("() => [document.title, s.value, q.defaultValue, p.value, re.value, prompt('?', 'yes')].join(' ')") }
  local frame = tab:frame("#f")
  tab:click("#send") emit { h = frame:page():text("#o") }
  frame:click("a") frame:page()
end)`, site)
	p.run(1).prints(item("EUR new on note "), item("Form EUR old hidden lamp yes"), item("new")).says("/gone has failed: HTTP 404")
}

func TestBrowseRefusesWhatItCouldNotUndo(t *testing.T) {
	for _, made := range []string{`("a b"):gmatch("%a")`, `coroutine.wrap(print)`, `coroutine.create(function() end)`, `io.open("site.lua")`, `io.lines("site.lua")`} {
		newProject(t, `local outside = `+made+` browse("http://demo.scrape.test/", function() return outside end)`).withoutBrowser().run(1).says("read what it needs into a table")
	}
	newProject(t, `local floor, log = math.floor, io.open("log", "w")
browse("http://demo.scrape.test/", function() log:write(floor(1.5), json.encode {}) io.stderr:write(("a"):gmatch("%a")()) end)`).withoutBrowser().run(3).says("needs Chromium")
}
