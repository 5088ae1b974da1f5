package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"scrape/runtime/app/server"
	"scrape/runtime/engine/deliver/output"
	. "scrape/runtime/testenv"
)

func (w window) text(expression string) string {
	w.t.Helper()
	text, err := chromedp.Run(w.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	Must(w.t, err)
	return text
}

func (w window) says(text string) {
	w.t.Helper()
	w.await(fmt.Sprintf(`document.body.innerText.includes(%q)`, text))
}

func (w window) open(address string) {
	w.t.Helper()
	w.await(fmt.Sprintf(`location.hash = %q`, address))
}

// press sends real keys to an element.
func (w window) press(selector, keys string) {
	w.t.Helper()
	w.await(fmt.Sprintf(`(e => e && !e.focus())(document.querySelector(%q))`, selector))
	w.do(chromedp.KeyEvent(keys))
}

// faintBadges lists the kinds of badge whose contrast is below 4.5:1, on a card or on the page.
const faintBadges = `["idle", "ok", "running", "drifted", "failed"].filter(state => ["card", "page"].some(ground => {
  const badge = Object.assign(document.body.appendChild(document.createElement("span")), { className: "badge " + state });
  badge.style.borderColor = "var(--" + ground + ")";
  const { color, backgroundColor, borderColor } = getComputedStyle(badge), canvas = new OffscreenCanvas(1, 1).getContext("2d");
  badge.remove();
  const luminance = (...layers) => {
    for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(c => c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return luminance(borderColor, backgroundColor) / luminance(color) < 4.5;
}))`

func TestDashboardInUse(t *testing.T) {
	w := openWindow(t)
	var trouble atomic.Value
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch {
		case trouble.Load() == "error":
			return Status(w, 500) + "out of order"
		case trouble.Load() == "drift":
			return "<b>1</b>"
		}
		return "<b>100</b>"
	})
	down := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string { return Status(w, 503) })
	p := newProject(t, `site { start = "$1/", delay = 0, retry = false }
function on.start(page) for i = 1, 120 do emit { title = "lamp " .. i, price = i <= tonumber(page:text("b")) and i or nil } end end`, site)
	p.write("slow.lua", `fetch("`+site.URL+`/slow") sleep(100)`)
	p.write("wide.lua", `local item = {} for i = 1, 17000 do item["c" .. i] = i end emit(item)`)
	for _, name := range []string{"tripping", "waiting"} {
		p.write(name+".lua", `site { start = "`+down.URL+`/", delay = 0, retry = { backoff = 0 }, breaker = { failures = 1 } }`+followAll)
	}
	s := p.serve()
	w.do(chromedp.Navigate(s.url))
	focus := func() string { return w.text(`document.activeElement.name || document.activeElement.innerText`) }
	part := func(name string, test func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			w.t = t
			test(t)
		})
	}

	part("a double click runs once", func(t *testing.T) {
		const button = `tr:has(a[href$=slow]) button`
		w.click(button)
		w.await(`document.querySelector("` + button + `").innerText == "Stop"`)
		w.text(`document.querySelector("` + button + `").dispatchEvent(new MouseEvent("click", { detail: 2 }))`)
		Await(t, "its page", func() bool { return s.site("slow").Progress != nil && s.site("slow").Progress.Pages == 1 })
		Equal(t, "state", s.site("slow").State, server.Running)
	})
	part("the focus stays with its site", func(t *testing.T) {
		w.await(`!document.querySelector("tr:has(a[href$=wide]) button").focus()`)
		p.write("added.lua", "emit {}")
		w.says("added")
		Equal(t, "its row", w.text(`document.activeElement.closest("tr").querySelector("a").innerText`), "wide")
	})
	part("a resume after an edit is announced", func(t *testing.T) {
		s.send("POST /api/sites/slow/stop")
		s.awaitRun("slow", 1)
		p.write("slow.lua", p.read("slow.lua")+" -- edited")
		w.says("the stopped run starts over")
	})
	part("a site says that it waits for another's breaker", func(t *testing.T) {
		s.send("POST /api/sites/tripping/run")
		w.says("breaker open")
		s.send("POST /api/sites/waiting/run")
		w.await(`document.querySelector("tr:has(a[href$=waiting])").innerText.includes("breaker open after HTTP 503")`)
	})
	part("older runs", func(t *testing.T) {
		for range 21 {
			s.command("added", "run")
		}
		w.open("#/sites/added")
		w.says("20 of 21")
		w.press(".pager a", kb.Enter)
		w.await(`document.querySelectorAll("tbody tr").length == 21`)
	})
	part("search", func(t *testing.T) {
		s.command("site", "run")
		w.open("#/sites/site/items")
		w.press("[name=q]", "lamp 11"+kb.Enter)
		w.says("11 of 120 items match")
		Equal(t, "the focus", focus(), "q")
		w.do(chromedp.KeyEvent(kb.Escape))
		w.await(`document.querySelectorAll("tbody tr").length == 50 && !document.querySelector("[download]").href.includes("lamp")`)
		w.do(chromedp.KeyEvent("title" + kb.Enter))
		w.says("0 of 120 items match")
		w.await(`!history.back()`)
		w.await(`document.querySelector("[name=q]").value == ""`)
	})
	part("paging", func(t *testing.T) {
		w.press("[data-key=next]", kb.Enter)
		w.says("lamp 51")
		Equal(t, "the focus", focus(), "Next")
		w.do(chromedp.KeyEvent(kb.Enter))
		w.says("lamp 101")
		Equal(t, "the focus on the last page", focus(), "First")
	})
	part("colours and sizes", func(t *testing.T) {
		Equal(t, "faint badges", w.text(faintBadges), "")
		w.do(chromedp.EmulateViewport(375, 600))
		Equal(t, "small controls", w.text(`[...document.querySelectorAll("button, .button, input, nav a")]
			.filter(e => e.offsetHeight && Math.min(e.offsetHeight, e.offsetWidth) < 44).map(e => e.innerText)`), "")
	})
	part("export", func(t *testing.T) {
		formats := strings.Split(w.text(`[...document.querySelectorAll("[download]")].map(a => a.innerText)`), ",")
		Equal(t, "formats", fmt.Sprint(slices.Sorted(slices.Values(formats))), fmt.Sprint(output.Formats()))
		s.command("wide", "run")
		w.open("#/sites/wide/items")
		w.click(`[download][href*=wide][href*=xlsx]`)
		w.says("The export has failed: ")
	})
	part("a drift is accepted", func(t *testing.T) {
		trouble.Store("drift")
		Equal(t, "outcome", s.command("site", "run").Outcome, server.Drifted)
		requests := site.Total()
		w.open("#/sites/site")
		w.click("[data-command=accept]")
		Equal(t, "accepted", fmt.Sprint(s.awaitRun("site", 3).Outcome, site.Total()), fmt.Sprint(server.OK, requests))
		Equal(t, "the next run", s.command("site", "run").Outcome, server.OK)
	})
	part("the response of a failed page", func(t *testing.T) {
		trouble.Store("error")
		s.command("site", "run")
		w.open("#/sites/site/failures")
		w.click(`a[href*="/page"]`)
		w.says("Status 500")
		w.says("out of order")
	})
}
