package e2e

import (
	"net/http"
	"testing"

	. "scrape/runtime/testenv"
)

func teamOf(t *testing.T, script string, site *Server) (s *service, member func() *project) {
	member = func() *project {
		p := newProject(t, script, site)
		p.env = []string{"SCRAPE_TOKEN=sesame"}
		return p
	}
	return member().serve(), member
}

func TestTeamFetchesEachPageOnce(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		w.Header().Set("Set-Cookie", "visitor=1")
		if hit.Target == "/" {
			return Links(Numbered("/", 30)...)
		}
		return Heading(hit)
	})
	s, member := teamOf(t, `site { start = "$1/", delay = 0.01, cache = { share = true } }`+followAll, site)
	items := itemsFor(Numbered("/", 30))
	for _, run := range []*process{member().start("--cache", s.url), member().start("--cache", s.url)} {
		run.exits(0).printsInAnyOrder(items...)
	}
	Equal(t, "requests", len(site.Hits()), 31)

	late, before := member(), site.Total()
	late.run(0, "--cache", s.url, "--offline").printsInAnyOrder(items...)
	late.run(0).printsInAnyOrder(items...)
	cookies := member()
	cookies.write("site.lua", `emit { cookie = fetch("`+site.URL+`/").headers["Set-Cookie"] }`)
	cookies.run(0, "--cache", s.url).prints("{}")
	Equal(t, "later requests", site.Total(), before)

	member().run(0, "--cache", s.url, "--set", "headers.Accept-Language=de", "--limit", "1")
	member().run(0, "--cache", s.url, "--refresh", "--limit", "1")
	Equal(t, "requests for another language, and a fresh copy", site.Count("/"), 3)
}

func TestTeamHasTheScheduledRunsPages(t *testing.T) {
	t.Parallel()
	site := catalogue(t, 2)
	s, member := teamOf(t, `site { start = "$1/", delay = 0, schedule = "1h" }`+followAll, site)
	s.awaitRun("site", 1)
	member().run(0, "--cache", s.url).says("3 from the cache")
	stranger := member()
	stranger.env = nil
	stranger.run(0, "--cache", s.url).says("refuses the token").printsInAnyOrder(item("/1"), item("/2"))
	s.terminate()
	member().run(0, "--cache", s.url).says("carrying on without it").printsInAnyOrder(item("/1"), item("/2"))
	member().run(2, "--cache", "host:1").says("want the address of scrape serve")
}

func TestPersonalPagesAreNotShared(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch r.URL.Path {
		case "/enter":
			w.Header().Set("Set-Cookie", "id=1")
		case "/open":
			w.Header().Set("Set-Cookie", "__cf_bm=1")
		}
		return Heading(hit)
	})
	s, member := teamOf(t, "", site)
	scripts := map[string][]string{
		"/a":         {`site { headers = { ["X-Client"] = "me" } } fetch(page)`},
		"/b":         {`fetch(page, { headers = { Authorization = "Basic x" } })`},
		"/c":         {`fetch(page, { cookies = { id = "1" } })`},
		"/d":         {`site { session = "me" } fetch(page)`},
		"/e":         {`site { login = function() end } fetch(page)`},
		"/f":         {`fetch(url.join(page, "/enter"), { form = { a = 1 } })`, `fetch(page)`},
		"/g":         {`fetch(url.join(page, "/enter?u=me")) fetch(page)`},
		"/h":         {`site { cache = { share = false } } fetch(page)`},
		"/i?token=1": {`fetch(page)`},
		"/enter?v":   {`fetch(page)`},
	}
	for target, steps := range scripts {
		for range 2 {
			p := member()
			for _, step := range steps {
				p.write("site.lua", `local page = "`+site.URL+target+`" `+step)
				p.run(0, "--cache", s.url, "--set", "delay=0")
			}
		}
		Equal(t, "requests for "+target, site.Count(target), 2)
	}
	for range 2 {
		p := member()
		p.write("site.lua", `fetch("`+site.URL+`/open")`)
		p.run(0, "--cache", s.url)
	}
	Equal(t, "requests for a page with a CDN's cookie", site.Count("/open"), 1)
}
