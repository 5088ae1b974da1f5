package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "scrape/runtime/testenv"
)

// tenthSite has ten sections of ten lists of ten pages each, and the pages of one section hold items. Its 1,111 pages
// are linked in an order that favours no section.
func tenthSite(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
	sections := []string{"blog", "help", "forum", "people", "press", "shop", "legal", "events", "tags", "jobs"}
	var links []string
	for i, section := range sections {
		switch depth := strings.Count(hit.Target, "/"); {
		case hit.Target == "/":
			links = append(links, "/"+section)
		case depth < 3:
			links = append(links, fmt.Sprintf("%s/%d", hit.Target, i))
		}
	}
	if len(links) == 0 && strings.HasPrefix(hit.Target, "/shop/") {
		return Heading(hit) + Links("/")
	}
	return Links(append(links, "/")...)
}

const orderedCrawl = `site { start = "$1/", delay = 0, concurrency = 1, traps = false }
function on.start(page)
  page:follow("a")
  if page:find("h1") then emit { h = page:text("h1") } end
end`

var tenthItem = regexp.MustCompile(`^/shop/\d/\d$`).MatchString

// requestsFor returns how many requests it took to reach 80% of the pages with items.
func requestsFor(server *Server, hasItem func(target string) bool) int {
	var found []int
	for i, hit := range server.Hits() {
		if hasItem(hit.Target) {
			found = append(found, i+1)
		}
	}
	return found[(8*len(found)+9)/10-1]
}

func TestYieldOrderFindsItemsSooner(t *testing.T) {
	Slow(t)
	t.Parallel()
	needed := map[string]int{}
	for _, order := range []string{"breadth", "yield"} {
		server := Serve(t, tenthSite)
		Equal(t, "items", newProject(t, orderedCrawl, server).run(0, "--set", "order="+order).itemCount(), 100)
		needed[order] = requestsFor(server, tenthItem)
		t.Logf("%s: 80%% of the items after %d of %d requests", order, needed[order], server.Total())
	}
	Equal(t, "yield needs at most half the requests", 2*needed["yield"] <= needed["breadth"], true)
}

func TestYieldOrderOnPythonDocumentation(t *testing.T) {
	Slow(t)
	needed := map[string]int{}
	for _, order := range []string{"breadth", "yield", "importance"}[:Size(2, 3)] {
		server := pythonManual(t)
		run := newProject(t, `site { start = "$1/index.html", delay = 0, concurrency = 1, failed = function(_, err) return err.status == 404 end }
function on.start(page)
  page:follow('a[href$=".html"], a[href*=".html#"]')
  if page.url:find("/library/") and page:find("section[id^=module-] > h1") then emit { url = page.url } end
end`, server).run(0, "--set", "order="+order)
		items := run.stdout.String()
		Equal(t, "modules", run.itemCount(), 252)
		needed[order] = requestsFor(server, func(target string) bool { return strings.Contains(items, server.URL+target+`"`) })
		t.Logf("%s: 80%% of %d modules after %d of %d requests", order, run.itemCount(), needed[order], server.Total())
	}
	// The index of modules is one link from the start, which is breadth-first's best case.
	Equal(t, "yield needs at most a fifth more requests", 5*needed["yield"] <= 6*needed["breadth"], true)
}

func TestYieldOrderSurvivesAKill(t *testing.T) {
	t.Parallel()
	var items atomic.Int64
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if tenthItem(hit.Target) && items.Add(1) == 15 {
			<-r.Context().Done()
		}
		return tenthSite(w, r, hit)
	})
	p := newProject(t, orderedCrawl, server)
	run := p.start("--set", "order=yield")
	Await(t, "the fifteenth item", func() bool { return items.Load() == 15 })
	run.kill()
	before := server.Total()
	Equal(t, "items", p.run(0, "--set", "order=yield").itemCount(), 100)
	next := server.Hits()[before : before+40]
	Equal(t, "most of the next requests are for items", len(slices.DeleteFunc(next, func(h Hit) bool { return !tenthItem(h.Target) })) >= 30, true)
}

func TestImportanceOrderTakesTheMostLinkedFirst(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch {
		case hit.Target == "/":
			return Links(Numbered("/p", 12)...)
		case strings.HasPrefix(hit.Target, "/p"):
			return Links("/leaf"+hit.Target, "/hub")
		}
		return "the end"
	})
	newProject(t, orderedCrawl, server).run(0, "--set", "order=importance")
	hits := server.Hits()
	Equal(t, "pages", len(hits), 26)
	// Breadth-first, the hub would follow all twelve pages and a leaf.
	Equal(t, "the hub comes early", slices.IndexFunc(hits, func(h Hit) bool { return h.Target == "/hub" }) < 8, true)
}
