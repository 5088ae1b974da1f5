package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "scrape/runtime/testenv"
)

// teacher uses scrape teach with a real mouse and keyboard.
type teacher struct {
	window
	url    string
	clicks int
}

func (p *project) teach(args ...string) *teacher {
	p.t.Helper()
	te := &teacher{window: openWindow(p.t)}
	server := p.tool(append([]string{"teach", "--set", "delay=0"}, args...)...).started()
	p.t.Cleanup(func() {
		Must(p.t, server.Process.Signal(syscall.SIGINT))
		server.exits(0)
	})
	Await(p.t, "the page's address", func() bool {
		te.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/ `).FindString(server.stdout.String() + server.stderr.String())
		return te.url != ""
	})
	te.url = strings.TrimSpace(te.url)
	te.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(te.url))
	te.await(`copy.dataset.page == "0"`)
	return te
}

// inCopy gives the expression for the first element of the site's page that matches and holds a text.
func inCopy(selector, text string) string {
	return fmt.Sprintf(`[...copy.contentDocument.querySelectorAll(%q)].find(e => e.textContent.includes(%q))`, selector, text)
}

func (te *teacher) place(element string) (x, y float64) {
	te.t.Helper()
	te.await(element + ` && !` + element + `.disabled`)
	at, err := chromedp.Run(te.ctx, chromedp.Evaluate[[]float64](`(e => {
		e.scrollIntoView({ block: "center", behavior: "instant" });
		const box = e.getClientRects()[0], frame = e.ownerDocument == document ? { x: 0, y: 0 } : copy.getBoundingClientRect();
		return [frame.x + box.x + Math.min(box.width / 2, 20), frame.y + box.y + box.height / 2];
	})(`+element+`)`))
	Must(te.t, err)
	return at[0], at[1]
}

func (te *teacher) clickOn(element string) {
	te.t.Helper()
	te.do(chromedp.MouseClickXY(te.place(element)))
	te.clicks++
}

func (te *teacher) button(selector string) {
	te.t.Helper()
	te.clickOn(fmt.Sprintf(`document.querySelector(%q)`, selector))
}

func (te *teacher) choose(selector, text string) {
	te.t.Helper()
	te.await(`!window.field`)
	te.clickOn(inCopy(selector, text))
	te.await(`document.activeElement.id == "name"`)
}

// enterInCopy leaves out the character, as a browser does when the page has taken the key.
var enterInCopy = chromedp.KeyEvent(kb.Enter, func(event *input.DispatchKeyEventParams) {
	if event.Type == input.DispatchKeyEventTypeChar {
		event.Type = input.DispatchKeyEventTypeKeyUp
	}
})

func (te *teacher) name(name string) {
	te.t.Helper()
	te.do(chromedp.KeyEvent(name + kb.Enter))
	te.await(`!window.field`)
}

func (te *teacher) sees(view string, texts ...string) {
	te.t.Helper()
	for _, text := range texts {
		te.await(fmt.Sprintf(`document.body.innerText.includes(%q)`, text))
	}
	if folder := os.Getenv("SCRAPE_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(te.ctx, chromedp.CaptureScreenshot())
		Must(te.t, err)
		Must(te.t, os.WriteFile(filepath.Join(folder, "teach-"+view+".png"), picture, 0o666))
	}
}

func (te *teacher) hasRows(count int) {
	te.t.Helper()
	te.await(fmt.Sprint(`document.querySelectorAll("#results tbody tr").length == `, count))
}

func TestTeachThePracticeShopInEightClicks(t *testing.T) {
	example, err := os.ReadFile(filepath.Join(Root(), "scripts", "books.lua"))
	Must(t, err)
	p := newProject(t, string(example))
	te := p.teach("books", "http://demo.scrape.test/books/")
	te.sees("start", "Click a value", "not saved")
	te.choose("a.next", "")
	te.sees("link", "To the next page")
	te.button("#next")
	te.choose("article h3 a", "")
	te.button("#link")
	te.await(`copy.contentDocument.querySelector(".tag") && copy.contentDocument.URL.endsWith("/" + copy.dataset.page)`)
	for _, field := range [][2]string{{"h1", "title"}, {".price", "price"}, {".tag", "tags"}} {
		te.choose(field[0], "")
		te.name(field[1])
	}
	te.hasRows(6)
	te.sees("shop", "Les Misérables")
	te.button("#save")
	te.sees("saved", "Saved books.lua", "scrape run books.lua")
	Equal(t, "clicks", te.clicks, 8)
	if lines := strings.Count(p.read("books.lua"), "\n"); lines > 16 {
		t.Errorf("the script has %d lines", lines)
	}
	Equal(t, "items", sortedLines(p.do(0, "run", "books.lua", "--set", "delay=0").stdout.String()), sortedLines(p.run(0, "--set", "delay=0").stdout.String()))
	p.do(0, "test", "books.lua")

	edited := p.read("books.lua") + "-- mine\n"
	p.write("books.lua", edited)
	te.button("#undo")
	te.sees("undone", "not saved")
	te.do(chromedp.KeyEvent("s", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	te.sees("conflict", "Replace what is there?")
	Equal(t, "the script", p.read("books.lua"), edited)
	te.button("#replace")
	te.sees("replaced", "Saved books.lua")
	if script := p.read("books.lua"); strings.Contains(script, "mine") || strings.Contains(script, "tags") {
		t.Errorf("after replacing:\n%s", script)
	}
	p.do(0, "test", "books.lua")
}

func TestTeachOnThePythonManual(t *testing.T) {
	p := newProject(t, "")
	te := p.teach("modules", pythonManual(t).URL+"/library/text.html")
	te.await(`getComputedStyle(` + inCopy("div.sphinxsidebar", "") + `).position == "sticky"`)
	te.await(`copy.contentDocument.querySelector(".related img").naturalWidth`)
	te.choose("li.toctree-l1 > a", "difflib")
	te.button("#link")
	te.await(inCopy("h1", "Common string operations") + ` && copy.contentDocument.URL.endsWith("/" + copy.dataset.page)`)
	te.choose("h1 code span", "")
	te.name("module")
	te.choose("section > p a", "Lib/string.py")
	te.button("#address")
	te.await(`!window.field`)
	te.hasRows(5)
	te.sees("manual", "difflib", "textwrap")
	te.button("#save")
	te.sees("manual-saved", "Saved modules.lua")
	run := p.do(0, "run", "modules.lua", "--set", "delay=0").shows(`"module":"rlcompleter"`, `"module":"re"`, "Lib/textwrap.py")
	Equal(t, "items", run.itemCount(), 8)
}

func TestTeachByKeyboardOnARenderedList(t *testing.T) {
	site := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string {
		return `<div id=app></div><script>app.innerHTML = ["Oak", "Elm", "Sponsored", "Ash"].map((name, i) =>
			"<div class='card" + (i == 2 ? " ad" : "") + "'><h2>" + name + "</h2><p>Only £" + (i + 5) + ".50 today</p></div>").join("")</script>`
	})
	p := newProject(t, "")
	te := p.teach("trees", site.URL+"/", "--render")
	te.do(chromedp.KeyEvent(kb.Escape + kb.ArrowDown))
	te.await(`window.field?.elements.value.value == "Oak"`)
	te.do(enterInCopy)
	te.name("tree")
	te.hasRows(4)
	te.do(chromedp.KeyEvent(kb.ArrowDown))
	te.await(`window.field?.elements.value.value == "Only £5.50 today"`)
	te.do(enterInCopy, chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(chromedp.ModifierShift)), chromedp.KeyEvent("£9"+kb.Tab+"price"+kb.Enter))
	te.sees("refused", "a part of it")
	te.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(chromedp.ModifierShift)), chromedp.KeyEvent("£5.50"+kb.Enter))
	te.sees("list", "£8.50", `re.match(row:text("p")`)
	te.choose("h2", "Sponsored")
	te.sees("wrong", "Not a tree")
	te.button(".reject")
	te.hasRows(3)
	te.await(`!window.field`)
	te.do(chromedp.KeyEvent("z", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	te.hasRows(4)
	te.do(chromedp.KeyEvent("z", chromedp.KeyModifiers(chromedp.ModifierCtrl, chromedp.ModifierShift)))
	te.hasRows(3)
	te.do(chromedp.KeyEvent("s", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	te.sees("rejected", "Saved trees.lua")
	p.do(0, "run", "trees.lua").prints(`{"tree":"Oak","price":"£5.50"}`, `{"tree":"Elm","price":"£6.50"}`, `{"tree":"Ash","price":"£8.50"}`)
}

func TestTeachShowsAPageWithoutLettingItActOrLoad(t *testing.T) {
	const dot = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"
	var byBrowser atomic.Int64
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if strings.Contains(r.UserAgent(), "Chrome") {
			byBrowser.Add(1)
		}
		switch hit.Target {
		case "/a.css":
			w.Header().Set("Content-Type", "text/css")
			return `@import "b.css"; p { background: image-set("http://` + r.Host + `/beacon" 1x) }`
		case "/b.css":
			w.Header().Set("Content-Type", "text/css")
			return `h1 { color: rgb(1, 2, 3) }`
		case "/dot.gif":
			return dot
		}
		return strings.ReplaceAll(`<!DOCTYPE html><link rel=stylesheet href=a.css><link rel=prefetch href=BEACON><meta http-equiv=refresh content="60;url=BEACON">
			<h1>&lt;img src=x onerror="top.attacked=1"&gt;</h1><p>Text</p><img id=dot src=dot.gif onload="top.attacked=1"><img src=private.gif>
			<script>top.attacked=1</script><iframe src=BEACON></iframe><object data=BEACON></object><video src=BEACON autoplay></video>
			<svg><image href=BEACON /><script>top.attacked=1</script></svg><a href=BEACON ping=BEACON target=_top>Away</a>
			<form action=BEACON><button>Send</button></form><noscript><img srcset="BEACON 1x"><link rel=preconnect href=BEACON></noscript>
			<div><template shadowrootmode=open><link rel=preconnect href=BEACON><script>top.attacked=1</script><iframe src=BEACON></iframe></template></div>`, "BEACON", "http://"+r.Host+"/beacon")
	}).SetRobots("User-agent: *\nDisallow: /private\nDisallow: /beacon")
	te := newProject(t, "").teach("page", site.URL+"/")
	te.await(`getComputedStyle(` + inCopy("h1", "") + `).color == "rgb(1, 2, 3)" && copy.contentDocument.getElementById("dot").naturalWidth == 1`)
	for _, selector := range []string{"a", "button", "h1"} {
		te.choose(selector, "")
		te.name(selector)
	}
	te.await(`results.innerText.includes("<img src=x") && copy.contentDocument.readyState == "complete" && !window.attacked && !document.querySelector("main img")`)
	te.await(`fetch("/copy/0").then(r => r.text()).then(text => window.source = text) && window.source && !source.includes("preconnect")`)
	Equal(t, "requests by the browser", byBrowser.Load(), 0)
	Equal(t, "requests that robots.txt forbids", site.Count("/private.gif")+site.Count("/beacon"), 0)

	for _, header := range [][2]string{{"Host", "evil.example"}, {"Origin", "http://evil.example"}, {"Sec-Fetch-Site", "cross-site"}} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, te.url+"api/save", nil)
		Must(t, err)
		request.Header.Set(header[0], header[1])
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		Must(t, err)
		Must(t, response.Body.Close())
		Equal(t, "the status with another "+header[0], response.StatusCode, http.StatusForbidden)
	}
}

func TestTeachEntitiesForTrain(t *testing.T) {
	site := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string {
		return `<title>Contact us</title><h1>Contact us</h1><p>Phone: (312) 555-0142<br>Email: desk@example.com</p><p>We sell <b>Blue Kettle</b> Pro and more.</p>`
	})
	p := newProject(t, "")
	te := p.teach("--entities", "pages", site.URL+"/contact")
	te.sees("guesses", "(312) 555-0142", "desk@example.com")
	te.clickOn(inCopy("scrape-token", "desk"))
	te.do(chromedp.KeyEvent(kb.Delete))
	te.await(`!panel.innerText.includes("desk@")`)
	x, y := te.place(inCopy("scrape-token", "Blue"))
	te.do(chromedp.MouseEvent(chromedp.MousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	x, y = te.place(inCopy("scrape-token", "Kettle"))
	te.do(chromedp.MouseEvent(chromedp.MouseReleased, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.KeyEvent(kb.ArrowRight, chromedp.KeyModifiers(chromedp.ModifierShift)), enterInCopy, chromedp.KeyEvent("PRODUCT"+kb.Enter))
	te.sees("marked", "Blue Kettle Pro")
	te.button("#save")
	te.sees("entities-saved", "Saved pages")

	p.do(0, "train", "pages", "-o", "kettles.model")
	p.write("site.lua", `site { start = "`+site.URL+`/contact", delay = 0 }
function on.start(page) for _, e in ipairs(page:entities("kettles.model")) do emit { [e.type] = e.text } end end`)
	p.run(0).prints(`{"TEL":"(312) 555-0142"}`, `{"PRODUCT":"Blue Kettle Pro"}`)
	again := p.teach("--entities", "pages", site.URL+"/contact")
	again.await(`panel.innerText.includes("Blue Kettle Pro") && !panel.innerText.includes("desk@") && document.querySelector(".badge.ok")`)
}

func TestTeachRefuses(t *testing.T) {
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/gone" {
			return Status(w, 404)
		}
		w.Header().Set("Content-Type", "application/json")
		return "{}"
	})
	p := newProject(t, "")
	p.do(2, "teach", site.URL).says("a name and a URL")
	p.do(2, "teach", "shop", site.URL, "--model", "m").says("--entities")
	p.do(2, "teach", "shop", site.URL+"/gone").says("404")
	p.do(2, "teach", "shop", site.URL+"/data").says("only HTML")
}
