package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "scrape/runtime/testenv"
)

func TestSessionIDsAreIgnoredOnlyOnEvidence(t *testing.T) {
	t.Parallel()
	const id = "5f1d7a3b9c2e4d0012ab34c"
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		fresh := id + strings.Repeat("0", len(hit.Target))
		switch r.URL.Path {
		case "/stories":
			return Links(Numbered("/story?sid="+id, 3)...)
		case "/forum", "/topic":
			return Links("/forum?sid="+fresh, "/topic?sid="+fresh)
		case "/cart":
			w.Header().Set("Set-Cookie", "session="+fresh)
			return Links("/cart?sid=" + fresh)
		}
		return Heading(hit)
	})
	newProject(t, `site { start = { "$1/stories", "$1/forum", "$1/cart" }, delay = 0 }`+followAll, site).run(0).
		prints(itemsFor(Numbered("/story?sid="+id, 3))...).says("pages    7 ")
}

func TestLinksThatOnlyLookLikeMediaAreFollowed(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/" {
			return Links("/blob/a.png", "/raw/a.png", "/blob/b.png", "/raw/b.png")
		} else if strings.HasPrefix(hit.Target, "/raw") {
			w.Header().Set("Content-Type", "image/png")
		}
		return Heading(hit)
	})
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, site)
	for _, flags := range [][]string{nil, {"--offline"}} {
		p.run(0, flags...).printsInAnyOrder(item("/blob/a.png"), item("/blob/b.png")).says("2 archives and media", "such as "+site.URL+"/raw/")
	}
	Equal(t, "requests for the second picture", site.Count("/raw/b.png"), 0)
}

func TestVisitsWithOtherData(t *testing.T) {
	t.Parallel()
	site := catalogue(t, 0)
	p := newProject(t, `site { delay = 0, start = function()
  for _, row in ipairs { "1", "2", "2" } do visit("$1/row", "start", { data = row }) end
end }
function on.start(page)
  emit { h = page.data }
  visit("/shared", "more", { data = "shared" })
  visit("/seller", "more", { data = "seller of " .. page.data, key = args.apart and page.data })
end
function on.more(page) emit { h = page.data } end`, site)
	p.run(0).says("1 visited before with other data", "such as "+site.URL+"/seller", "items    4")
	p.run(0, "-a", "apart=yes").printsInAnyOrder(item("1"), item("2"), item("shared"), item("seller of 1"), item("seller of 2"))
	Equal(t, "requests", len(site.Hits()), 3)
}

func TestMaxDepthGoesByTheShortestPath(t *testing.T) {
	t.Parallel()
	links := map[string][]string{"/": {"/short", "/long"}, "/short": {"/x"}, "/long": {"/longer"}, "/longer": {"/x"}, "/x": {"/y"}, "/y": {"/z"}}
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/short" && hit.Nth == 1 {
			return Status(w, http.StatusInternalServerError)
		}
		return Heading(hit) + Links(links[hit.Target]...)
	})
	newProject(t, `site { start = "$1/", delay = 0, max_depth = 3, retry = { backoff = 0.5 } }`+followAll, site).run(0).
		printsInAnyOrder(itemsFor([]string{"/", "/short", "/long", "/longer", "/x", "/y"})...)
}

func TestEmptyKeyIsMissing(t *testing.T) {
	t.Parallel()
	for _, empty := range []string{`""`, `json.null`, `{}`} {
		newProject(t, `site { key = "sku" } emit { sku = `+empty+` }`).run(1).says("the item has no sku")
	}
}

func TestWhenAPagesItemsCountAsRemoved(t *testing.T) {
	t.Parallel()
	var hasTurned atomic.Bool
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if status := map[string]int{"/1": 404, "/2": 410}[hit.Target]; status != 0 && hasTurned.Load() {
			return Status(w, status)
		} else if hit.Target == "/" {
			return Links(Numbered("/", 9)...)
		}
		return Heading(hit)
	})
	p := newProject(t, `site { start = "$1/", delay = 0, key = "h" }`+followAll, site)
	p.run(0)
	hasTurned.Store(true)
	site.SetRobots("User-agent: *\nDisallow: /3")
	p.run(1, "--changed").prints(`{"h":"/2","_change":"removed"}`).says("2 more are missing")
	p.run(1, "--changed").prints(`{"h":"/1","_change":"removed"}`).says("1 more are missing")
}

func TestPageTooLargeForAnArticleIsAFailure(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string {
		return "<html>" + strings.Repeat("<p>Text.", 500)
	})
	newProject(t, "").do(1, "get", site.URL, "--article", "--set", "max_body=1000").shows("too large to take an article from")
}
