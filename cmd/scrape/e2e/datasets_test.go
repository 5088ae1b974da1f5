package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "scrape/runtime/testenv"
)

// reviewedShop serves two products with a review each. trouble may hold "fail", "redesign" or "sale".
func reviewedShop(t *testing.T, trouble *atomic.Value) *Server {
	return Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch {
		case hit.Target == "/":
			return Links("/a", "/b")
		case trouble.Load() == "fail" && hit.Target == "/b":
			return Status(w, 500)
		case trouble.Load() == "redesign":
			return Heading(hit) + "<b>5</b><div>4</div>"
		case trouble.Load() == "sale" && hit.Target == "/a":
			return Heading(hit) + "<b>3</b><p>4</p>"
		}
		return Heading(hit) + "<b>5</b><p>4</p>"
	})
}

const reviewsScript = `site { start = "$1/", delay = 0, retry = false, key = "id", datasets = { reviews = { key = "id" } } }
function on.start(page) page:follow("a", "product") end
function on.product(page)
  emit { id = page:text("h1"), price = tonumber(page:text("b")) }
  for _, review in ipairs(page:all("p")) do emit({ id = page:text("h1"), stars = tonumber(review:text()) }, "reviews") end
end`

func TestDatasetsInEveryKindOfOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, reviewsScript, reviewedShop(t, &atomic.Value{}))
	p.run(0, "-o", "-", "-o", "all.csv", "-o", "{date}/{site}-{dataset}.jsonl", "-o", "{dataset}.csv", "-o", "shop.db").says("2 in items, 2 in reviews").prints(
		`{"id":"/a","price":5,"_dataset":"items"}`, `{"id":"/a","stars":4,"_dataset":"reviews"}`,
		`{"id":"/b","price":5,"_dataset":"items"}`, `{"id":"/b","stars":4,"_dataset":"reviews"}`)
	Equal(t, "one file", p.read("all.csv"), "_dataset,id,price,stars\nitems,/a,5,\nreviews,/a,,4\nitems,/b,5,\nreviews,/b,,4\n")
	Equal(t, "a file each", p.read("items.csv")+p.read("reviews.csv"), "id,price\n/a,5\n/b,5\nid,stars\n/a,4\n/b,4\n")
	dated, err := filepath.Glob(filepath.Join(p.dir, "20??-??-??", "site-reviews.jsonl"))
	Must(t, err)
	Equal(t, "dated files", len(dated), 1)
	Equal(t, "a table each", p.sqlite("shop.db", "SELECT group_concat(id || price || stars) FROM items JOIN reviews USING (id)"), "/a54,/b54")

	p.do(0, "export", "site.lua", "--dataset", "reviews").prints(`{"id":"/a","stars":4}`, `{"id":"/b","stars":4}`)
	p.do(2, "export", "site.lua", "--dataset", "review").says("no dataset review", "reviews")
	p.do(0, "export", "site.lua", "-o", "again.csv")
	Equal(t, "the export", p.read("again.csv"), p.read("all.csv"))
	p.do(0, "status", "site.lua").shows("2 in items, 2 in reviews")
	p.run(2, "-o", "a.csv", "-o", "./a.csv").says("twice")
	p.run(2, "-o", "a.csv", "--append").says("are for a database")
	p.run(2, "-o", "{day}.csv").says("{day} is unknown")
}

func TestEachDatasetIsJudgedForDoubt(t *testing.T) {
	t.Parallel()
	var trouble atomic.Value
	p := newProject(t, reviewsScript, reviewedShop(t, &trouble))
	p.run(0, "-o", "shop.db", "--append")
	p.run(1, "--set", "datasets.reviews.expect.items=3", "-o", "shop.db", "--append").says("expect: 2 reviews, and at least 3", "nothing is written to shop.db")
	p.run(0, "--limit", "9", "-o", "shop.db", "--append").says("because this is a trial")
	p.run(0, "--offline", "-o", "shop.db", "--append").says("because this is a trial")
	trouble.Store("redesign")
	p.run(1, "--refresh", "-o", "shop.db", "--append").says("the reviews fell from 2 to 0")
	p.do(1, "export", "site.lua", "-o", "shop.db", "--append")
	Equal(t, "rows", p.sqlite("shop.db", "SELECT count(*) FROM items"), "2")
	p.run(0, "--accept", "-o", "shop.db", "--append")
	Equal(t, "rows once it is accepted", p.sqlite("shop.db", "SELECT count(*) FROM items"), "4")
}

func TestChangedGivesOldValuesAndKeepsColumns(t *testing.T) {
	t.Parallel()
	var trouble atomic.Value
	p := newProject(t, reviewsScript, reviewedShop(t, &trouble))
	p.edit(`key = "id", datasets`, `key = "id", ignore = "_change", datasets`)
	p.edit(`price =`, `_change = math.random(), price =`)
	p.run(0, "--changed").says("4 added")
	p.run(0, "--changed", "-o", "{dataset}.csv")
	Equal(t, "no changes", p.read("items.csv")+p.read("reviews.csv"), "id,__change,price,_change,_before\nid,stars,_change,_before\n")
	trouble.Store("sale")
	Holds(t, p.run(0, "--changed").says("0 added, 1 changed").stdout.String(), `,"price":3,"_change":"changed","_before":{"price":5},"_dataset":"items"}`)
	p.edit(`{ reviews = { key = "id" } }`, "{}")
	p.run(2, "--changed").says("reviews has none")
}

const totalScript = `site { start = "$1/", delay = 0, retry = false, key = "id", finish = function()
  local total = 0
  for item in items() do total = total + item.price end
  emit { id = "total", price = total, nth = state.incr("finished") }
end }
function on.start(page) page:follow("a", "product") end
function on.product(page) emit { id = page:text("h1"), price = tonumber(page:text("b")) } end`

func TestFinishRunsAgainAfterRetryFailed(t *testing.T) {
	t.Parallel()
	plain := totalScript[:strings.Index(totalScript, "function on")] + `for _, id in ipairs { "/a", "/b" } do emit { id = id, price = tonumber(fetch("$1" .. id):text("b")) } end`
	for _, script := range []string{totalScript, strings.Replace(plain, `start = "$1/", `, "", 1)} {
		var trouble atomic.Value
		trouble.Store("fail")
		p := newProject(t, script, reviewedShop(t, &trouble))
		p.run(1, "-o", "-", "-o", "shop.db", "--append").prints(`{"id":"/a","price":5}`, `{"id":"total","price":5,"nth":1}`)
		trouble.Store("")
		p.run(0, "--retry-failed", "-o", "-", "-o", "shop.db", "--append").prints(`{"id":"/a","price":5}`, `{"id":"/b","price":5}`, `{"id":"total","price":10,"nth":1}`)
		Equal(t, "rows", p.sqlite("shop.db", "SELECT group_concat(price) FROM items"), "5,5,10")
		Holds(t, p.run(0).stdout.String(), `"nth":2}`)
	}
}

func TestFinishThatRaisesPutsTheRunInDoubt(t *testing.T) {
	t.Parallel()
	p := newProject(t, totalScript, reviewedShop(t, &atomic.Value{}))
	p.run(0, "-o", "out.csv")
	good := p.read("out.csv")
	for mistake, message := range map[string]string{
		`visit("/a")`: "cannot be called in finish", `items("item")`: "emits nothing to item", `error("no")`: "site.lua:5: no",
		`for item in items() do emit(item) end`: "a dataset of its own",
	} {
		p.write("site.lua", strings.Replace(p.read("site.lua"), "end }", mistake+" end }", 1))
		p.run(1, "-o", "out.csv").says("in doubt: finish has failed", message)
		Equal(t, "the file", p.read("out.csv"), good)
		p.edit(mistake+" ", "")
	}
	newProject(t, `for item in items() do end`).run(1).says("items can be called only in finish")
}

func TestRowsAndSave(t *testing.T) {
	t.Parallel()
	p := newProject(t, `for row, line in rows("list.csv") do emit { code = row.Code, line = line } end
for row in rows("list.csv", { header = false }) do emit(assert({ first = row[1] }, "a message")) break end
save("out/note.jsonl", '{"n": 1}')
for record in rows("out/note.jsonl") do emit(record) end`)
	p.write("list.csv", "\ufeffCode;Name\r\n;\r\n007;Tea, green\r\n")
	want := []string{`{"code":"007","line":3}`, `{"first":"Code"}`, `{"n":1}`}
	p.run(0).prints(want...)
	elsewhere := p.tool("run", filepath.Join(p.dir, "site.lua"))
	elsewhere.Dir = t.TempDir()
	elsewhere.started().exits(0).prints(want...)
	p.write("list.csv", "Code,Name\n007,Tea\n008,Tea, green\n")
	p.run(1).prints().says("list.csv: line 3 has 3 cells")
	Must(t, os.Remove(filepath.Join(p.dir, "list.csv")))
	p.run(1).says("site.lua:1: rows: open list.csv")
}

func TestAHandlerMayUseTheNewGlobalsNamesAsScratch(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page)
  items, rows, hash = {}, page:all("a"), "h"
  items[1] = #rows
  emit { n = items[1], hash = hash }
end`, reviewedShop(t, &atomic.Value{}))
	p.do(0, "check", "site.lua")
	p.run(0).prints(`{"n":2,"hash":"h"}`)
}

func TestTheWorkbenchKnowsDatasets(t *testing.T) {
	t.Parallel()
	p := newProject(t, reviewsScript, reviewedShop(t, &atomic.Value{}))
	p.edit("retry = false,", `finish = function() emit({ n = 1 }, "totals") end,`)
	p.do(0, "test", "site.lua", "--record")
	p.do(0, "test", "site.lua")
	dev := p.tool("dev", "site.lua").started()
	Await(t, "the tables", func() bool { return strings.Contains(dev.stdout.String(), "Watching") })
	dev.kill()
	dev.shows("items: 2 items", "reviews: 2 items", "filled: id 100%, stars 100%", "totals: 1 item")
	p.edit(`}, "reviews")`, `}, "opinions")`)
	p.do(1, "test", "site.lua").shows(`_dataset: "reviews" → "opinions"`)
	p.edit(`"opinions"`, `"my opinions"`)
	p.do(1, "check", "site.lua").shows("cannot name a dataset")
}

func TestAMonitorPostsWhatHasChanged(t *testing.T) {
	t.Parallel()
	var trouble atomic.Value
	hook := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "" })
	p := newProject(t, strings.Replace(reviewsScript, "retry = false,", `changed = true, notify = "$2/hook", keep = { outputs = 1 },
  output = { "out/{time}-{dataset}.csv", { to = "shop.db", mode = "append" } },`, 1), reviewedShop(t, &trouble), hook)
	s := p.serve()
	s.awaitState("site", "idle")
	Equal(t, "the first", s.command("site", "run").Changes.IsFirst, true)
	trouble.Store("sale")
	p.run(0, "--refresh")   // it must not use up the change
	time.Sleep(time.Second) // for another {time}
	run := s.command("site", "run")
	Await(t, "the alert", func() bool { return hook.Count("/hook") > 0 })
	Holds(t, hook.Hits()[0].Body, `"event":"changed"`, `0 added, 1 changed, 0 removed\nchanged /a: price 5 → 3`,
		`"items":[{"change":"changed","dataset":"items","key":{"id":"/a"},"before":{"price":5},"after":{"price":3}}]`)
	Equal(t, "the history", p.sqlite("shop.db", "SELECT group_concat(id || ' ' || price || ' ' || _change) FROM items"), "/a 5 added,/b 5 added,/a 3 changed")
	files, err := os.ReadDir(filepath.Join(p.dir, "out"))
	Must(t, err)
	Equal(t, "files kept, outputs and counts", fmt.Sprint(len(files), len(run.Outputs), run.Datasets), "2 3 map[items:2 reviews:2]")
	s.command("site", "run")
	Equal(t, "alerts", hook.Count("/hook"), 1)
	Holds(t, s.send("GET /api/sites/site/items?dataset=reviews&limit=1"), `"items":[{"id":"/a","stars":4}],"datasets":["items","reviews"],"matches":2,"next":3`)
	Equal(t, "an export", s.send("GET /api/sites/site/export?dataset=reviews&format=csv"), "200 id,stars\n/a,4\n/b,4\n")
	Holds(t, s.send("GET /api/sites/site/items?dataset=none"), "404 ")
	Holds(t, s.send("GET /metrics"), `field="reviews.stars",site="site"} 1`)
}

func TestDashboardShowsChangesAndDatasets(t *testing.T) {
	w := openWindow(t)
	var trouble atomic.Value
	s := newProject(t, strings.Replace(reviewsScript, "retry = false,", "changed = true,", 1), reviewedShop(t, &trouble)).serve()
	s.awaitState("site", "idle")
	s.command("site", "run")
	trouble.Store("sale")
	s.command("site", "run")
	w.do(chromedp.Navigate(s.url + "/#/sites/site"))
	w.shows("monitor", "0 added, 1 changed, 0 removed", "reviews.stars 100%")
	w.click(`a[href$="/changes"]`)
	w.shows("changes", "price 5 → 3", "the first, with 4 items")
	w.click(`a[href$="/items"]`)
	w.click(`a[href$="dataset=reviews"]`)
	w.shows("datasets", "2 of 4 items are in reviews")
	Equal(t, "headings", w.text(`[...document.querySelectorAll("th")].map(th => th.textContent)`), "id,stars")
}

func TestARunOfChangesStaysOne(t *testing.T) {
	t.Parallel()
	var trouble atomic.Value
	trouble.Store("fail")
	p := newProject(t, reviewsScript, reviewedShop(t, &trouble))
	p.run(1, "--changed", "-o", "shop.db", "--append")
	trouble.Store("")
	p.run(2, "--retry-failed", "-o", "shop.db", "--append").says("add --changed")
	p.run(0, "--retry-failed", "--changed", "-o", "shop.db", "--append")
	p.run(0, "--changed", "-o", "shop.db", "--append")
	p.do(0, "export", "site.lua", "-o", "shop.db", "--append")
	Equal(t, "rows", p.sqlite("shop.db", "SELECT count(*) || ' ' || count(_change) FROM items"), "2 2")
}

func TestNoTableIsSharedOrLeftStale(t *testing.T) {
	t.Parallel()
	p := newProject(t, `local give = emit
give { n = 1 }
if not os.getenv("NONE") then give({ n = 2 }, "reviews") end`)
	p.run(0, "-o", "shop.db", "--table", "a")
	p.write("other.lua", `emit { n = 3 } emit({ n = 4 }, "reviews")`)
	p.do(2, "run", "other.lua", "-o", "shop.db", "--table", "b").says("holds the rows of the site site")
	p.write("third.lua", p.read("other.lua"))
	p.do(2, "run", "third.lua", "other.lua", "-o", "both.db", "--table", "{site}").says("the table reviews of both.db would be written twice")
	p.do(0, "run", "other.lua", "-o", "shop.db", "--table", "b_{dataset}")
	p.do(0, "export", "other.lua", "--dataset", "reviews", "-o", "shop.db", "--table", "mine")
	p.env = []string{"NONE=1"}
	p.run(0, "-o", "shop.db", "--table", "a")
	Equal(t, "rows", p.sqlite("shop.db", "SELECT (SELECT count(*) FROM reviews) || ' ' || b_reviews.n || mine.n FROM b_reviews, mine"), "0 44")
	Equal(t, "a password is shown", strings.Contains(p.run(2, "-o", "host=db password=hunter22").says("postgres://").stderr.String(), "hunter22"), false)
}

func TestSettingsForTheWrongDatasetAreRefused(t *testing.T) {
	t.Parallel()
	for settings, message := range map[string]string{`key = "id"`: "put them into datasets = { reviews", `datasets = { review = { key = "id" } }`: "did you mean reviews?"} {
		p := newProject(t, "site { "+settings+` } emit({ id = 1 }, "reviews")`)
		p.run(2).says(message)
		p.do(1, "check", "site.lua").shows(message)
	}
}
