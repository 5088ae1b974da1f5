package e2e

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"

	. "scrape/runtime/testenv"
)

func TestChangedGivesOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	// A price of "" is a page that fails.
	prices, listFails := map[string]string{"/a": "1", "/b": "2", "/c": "3", "/d": "4"}, false
	change := func(edit func()) {
		mu.Lock()
		defer mu.Unlock()
		edit()
	}
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case hit.Target == "/":
			return `<a class=list href=/list>`
		case hit.Target == "/list" && !listFails:
			return Links(slices.Sorted(maps.Keys(prices))...)
		case prices[hit.Target] == "":
			return Status(w, 500)
		}
		return Heading(hit) + "<p>" + prices[hit.Target]
	})
	p := newProject(t, `site { start = "$1/", delay = 0, key = "id", retry = false }
function on.start(page) page:follow("a.list"); page:follow("a:not(.list)", "item") end
function on.item(page) for _ = 1, 2 do emit { id = page:text("h1"), price = page:text("p") } end end`, server)
	marked := func(id, price, change string) string {
		return `{"id":"` + id + `","price":"` + price + `","_change":"` + change + `"}`
	}
	Equal(t, "items", p.run(0).says("repeats  4").itemCount(), 4)
	p.run(0, "--changed").prints().says("0 added, 0 changed, 0 removed")

	change(func() {
		prices["/a"], prices["/c"], prices["/e"] = "9", "", "5"
		delete(prices, "/b")
	})
	want := []string{`{"id":"/a","price":"9","_change":"changed","_before":{"price":"1"}}`, marked("/e", "5", "added"), marked("/b", "2", "removed")}
	p.run(1, "--changed", "--limit", "99").printsInAnyOrder(want...)
	p.run(1, "--changed").printsInAnyOrder(want...).says("1 more are missing")

	change(func() { listFails = true })
	p.run(1, "--changed").prints().says("4 more are missing")
	change(func() {
		listFails, prices["/c"] = false, "3"
		delete(prices, "/d")
	})
	p.run(0, "--changed", "--format", "csv").prints("id,price,_change,_before", "/d,4,removed,")

	p.edit("id = page", "name = page")
	p.run(1).says("site.lua:3: emit: the item has no id, which is the site's key")
	p.edit(`key = "id",`, "")
	p.run(2, "--changed").says("site { key")
}

func TestChangedSurvivesAKill(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	p := newProject(t, `site { start = "$1/", delay = 0, key = "h" }`+followAll, server)
	startUntilStuck(p, server, "--changed").kill()
	letGo.Store(true)
	Equal(t, "items", p.run(0, "--changed").says("3 added").itemCount(), 3)
	p.run(0, "--changed").prints()
}

func TestPagesThatLastmodLeavesOutAreNotRemoved(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/map" {
			return `<urlset><url><loc>/old</loc><lastmod>2001-01-01</lastmod></url><url><loc>/new</loc></url></urlset>`
		}
		return Heading(hit)
	})
	p := newProject(t, `site { delay = 0, key = "h", start = function() sitemap("$1/map", "start", { lastmod = os.getenv("SINCE") }) end }`+followAll, server)
	Equal(t, "items", p.run(0).itemCount(), 2)
	p.env = []string{"SINCE=2020-01-01"}
	p.run(0, "--changed").prints().says("0 removed", "1 more are missing")
}
