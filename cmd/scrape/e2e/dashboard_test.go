package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"scrape/runtime/app/server"
	. "scrape/runtime/testenv"
)

// window is a page of Chromium.
type window struct {
	t   *testing.T
	ctx context.Context
}

func openWindow(t *testing.T) window {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(Tool(t, "chromium")),
		chromedp.Flag("host-resolver-rules", "MAP scrape.example.com 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.IgnoreCertErrors)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return window{t, ctx}
}

func (w window) do(steps ...chromedp.Action[chromedp.Void]) {
	w.t.Helper()
	Must(w.t, chromedp.Do(w.ctx, steps...))
}

func (w window) await(condition string) {
	w.t.Helper()
	Await(w.t, condition, func() bool {
		holds, err := chromedp.Run(w.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		return holds && err == nil // the page may be loading
	})
}

func (w window) click(selector string) {
	w.t.Helper()
	w.await(fmt.Sprintf(`(e => e && !e.click())(document.querySelector(%q))`, selector))
}

// shows checks a view at a desk's width and a phone's, and under SCRAPE_SCREENSHOTS saves both in that folder.
func (w window) shows(view string, texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		w.await(fmt.Sprintf(`document.body.innerText.includes(%q)`, text))
	}
	for _, width := range []int64{375, 1100} {
		w.do(chromedp.EmulateViewport(width, 480))
		w.await(`document.documentElement.scrollWidth <= innerWidth && !window.attacked && !document.querySelector("main img, main script")`)
		if folder := os.Getenv("SCRAPE_SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(w.ctx, chromedp.FullScreenshot(100))
			Must(w.t, err)
			Must(w.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", view, width)), picture, 0o666))
		}
	}
}

func TestDashboard(t *testing.T) {
	w := openWindow(t)
	const markup = `<img src=/beacon onerror="top.attacked=1"><script>top.attacked=1</script>`
	var round atomic.Int64
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch n := int(round.Load()); {
		case hit.Target == "/":
			return Links(Numbered("/", 52+n%3*4)...)
		case hit.Target == "/7" && n == 7:
			return Status(w, 404) + `<h1 style="color: maroon">Sold out</h1>` + markup + strings.ReplaceAll(
				`<img src=BEACON><link rel=stylesheet href=BEACON><iframe src=BEACON></iframe><script>fetch("BEACON")</script>
				<meta http-equiv=refresh content="0;url=BEACON">`, "BEACON", "http://"+r.Host+"/beacon")
		case n == 5 && len(hit.Target) > 2:
			return Heading(hit)
		}
		return Heading(hit) + "<b>4.99</b>"
	})
	down := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string { return Status(w, 503) })
	p := newProject(t, `site { name = "shop", start = "$1/", delay = 0, schedule = "0 3 1 1 * UTC" }
function on.start(page)
  page:follow("a")
  if page:find("h1") then emit { title = "Item " .. page:text("h1"), price = page:text("b"), ["<img src=x>"] = [[`+markup+`]], tags = { "a" } } end
end`, site)
	p.write("news.lua", `site { start = "http://demo.scrape.test/news/", delay = 0, schedule = "6h" }
function on.start(page) for _, story in ipairs(page:schema("Article")) do emit(story) end end`)
	p.write("scores.lua", `site { start = "`+down.URL+`/", delay = 0, schedule = "1h", retry = { backoff = 0 }, breaker = { failures = 1 } }`+followAll)
	p.write("jobs.lua", "site { start = 'http://demo.scrape.test/' }\nfunction on.start(page) page:follow('a', 'jbo') end")
	p.env, p.timeout = []string{"SCRAPE_TOKEN=sesame"}, 3*time.Minute
	s := p.serve()
	for ; round.Load() < 7; round.Add(1) {
		s.command("shop", "run")
	}

	signIn := func(token string) {
		w.await(fmt.Sprintf(`(token.value = %q)`, token))
		w.click("button")
	}
	w.do(chromedp.Navigate(s.url))
	signIn("wrong")
	w.shows("signin", "That is not the token")
	signIn("sesame")
	w.click(`tr:has(a[href$=shop]) [data-command=run]`)
	w.shows("sites", "Retry failed", "broken", "breaker open", "in 6 h")
	w.click("#to-hosts")
	w.shows("hosts", "open", "HTTP 503")
	w.await(`location.hash = "#/sites/jobs"`)
	w.shows("broken", `unknown handler "jbo"`)
	w.await(`location.hash = "#/sites/scores"`)
	w.shows("running", "Running for")
	w.click("[data-command=stop]")
	Equal(t, "outcome", s.awaitRun("scores", 1).Outcome, server.Stopped)

	w.await(`location.hash = "#/sites/shop"`)
	w.shows("runs", "the fill rate of price fell", "price 100%")
	w.await(`document.querySelectorAll(".chart rect").length == 8`)
	w.click(`a[href$=items]`)
	w.shows("items", markup, "<img src=x>", "Next")
	w.await(`(document.querySelector("[name=q]").value = "item /55") && !document.querySelector("main form").requestSubmit()`)
	w.await(`document.querySelectorAll("tbody tr").length == 1`)
	w.await(`fetch(document.querySelector("[download]").href).then(r => r.text()).then(text => window.exported = text) && window.exported?.includes("Item /55")`)
	w.click(`a[href$=failures]`)
	w.shows("failures", "HTTP 404")
	w.click(`a[href*="/page"]`)
	w.shows("page", markup, "Status 404")
	round.Add(1)
	w.click("[data-command=retry]")
	Equal(t, "outcome", s.awaitRun("shop", 9).Outcome, server.OK)
	w.click(".top form button")
	w.await(`window.token && !window.attacked`)
	Equal(t, "requests by the cached page", site.Count("/beacon"), 0)
}
