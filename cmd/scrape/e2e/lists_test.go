package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

func gzipped(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return out.String()
}

func urlset(targets ...string) string {
	return "<urlset><url><loc>" + strings.Join(targets, "</loc></url>\n<url><loc>") + "</loc></url></urlset>"
}

func TestSitemapsAndFeeds(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch hit.Target {
		case "/index.xml":
			return "\n<?xml version=\"1.0\"?><sitemapindex><sitemap><loc>/index.xml</loc></sitemap><sitemap><loc>/a.xml.gz</loc></sitemap>" +
				"<sitemap><loc>/old.xml</loc><lastmod>2001</lastmod></sitemap><sitemap><loc>/cut.xml</loc></sitemap></sitemapindex>"
		case "/a.xml.gz":
			w.Header().Set("Content-Encoding", "gzip")
			return gzipped(gzipped(urlset("/p/1", "/about", "/p/private", "mailto:x")))
		case "/cut.xml":
			return "<urlset><url><loc>/p/2</loc></url><url>"
		case "/feed":
			return `<feed><entry><link href="/p/3"/></entry><entry><link href="/p/1"/></entry></feed>`
		}
		return Heading(hit)
	}).SetRobots("User-agent: *\nDisallow: /p/private\nSitemap: /index.xml")
	p := newProject(t, `site { delay = 0, start = function()
  sitemap("$1", "page", { pattern = "/p/", lastmod = "2020-01-01", data = "!" })
  sitemap("$1/feed", "page", { data = "!" })
end }
function on.page(page) emit { h = page:text("h1") .. page.data } end`, server)
	for _, args := range [][]string{nil, {"--offline"}} {
		p.run(1, args...).printsInAnyOrder(item("/p/1!"), item("/p/2!"), item("/p/3!")).says(
			"cut or malformed", "failed   1", "1 disallowed by robots.txt", "1 in a sitemap, modified before", "1 in a sitemap, not matching")
	}
}

func TestLargeSitemapSurvivesKills(t *testing.T) {
	t.Parallel()
	count := Size(5000, 50_000)
	list := urlset(Numbered("/", count)...)
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/sitemap.xml" {
			return list
		}
		return Heading(hit)
	})
	p := newProject(t, `site { delay = 0, concurrency = 16, start = function() sitemap("$1/sitemap.xml") end }
function on.start(page) emit { h = page:text("h1") } end`, server)
	reading := p.start()
	Await(t, "a part of the sitemap", func() bool { return server.Count("/sitemap.xml") > 0 && statusOf(p).Queued > 1 })
	reading.kill()
	crawling := p.start()
	Await(t, "items", func() bool { return crawling.itemCount() > count/10 })
	crawling.kill()
	p.run(0).printsInAnyOrder(itemsFor(Numbered("/", count))...)
}

func TestTrapsAreCutOffAndCounted(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch {
		case r.URL.Path == "/":
			return Links("/p?id=1&utm_source=a", "/p?id=1&PHPSESSID=7", "/p?id=1", "/deep/", "/q?a", "/film.mp4", "/other.mp4")
		case strings.HasSuffix(hit.Target, ".mp4"):
			w.Header().Set("Content-Type", "video/mp4")
		case r.URL.Path == "/q":
			return Links(hit.Target + "&a")
		case strings.HasPrefix(hit.Target, "/deep"):
			return Links("deep/")
		}
		return Heading(hit)
	})
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, server)
	p.run(0).says("1 with a path that repeats", "1 with a query that keeps growing", "2 archives and media")
	Equal(t, "requests", server.Targets(),
		"/ /p?id=1&utm_source=a /deep/ /q?a /film.mp4 /deep/deep/ /q?a&a /deep/deep/deep/ /q?a&a&a /deep/deep/deep/deep/ /q?a&a&a&a")
	p.edit(`follow("a")`, `follow("a", { all = true })`)
	p.run(0, "--set", "traps=false", "--set", "max_depth=5").shows("/film.mp4", "PHPSESSID").says("2 beyond max_depth")
}

func TestGetTakesAnUntidyListAndResumes(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	missing := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string { return Status(w, 404) })
	p := newProject(t, "")
	bare := strings.TrimPrefix(server.URL, "http://")
	p.write("urls.txt", "\ufeff# list\r\n"+bare+"/a\r\n\r\nnot a url\r\n"+server.URL+"/a\r\n"+bare+"/x/a\r\n"+bare+"/b\r\n"+missing.URL+"/gone\r\n")
	args := []string{"get", "-i", "urls.txt", "-O", "out", "--set", "delay=0"}
	first := p.tool(args...).started()
	Await(t, "the request for /b", func() bool { return server.Count("/b") > 0 && first.itemCount() == 4 })
	first.kill()
	first.says(`urls.txt:4: "not a url" is not a URL`)
	letGo.Store(true)
	for range 2 {
		run := p.do(1, args...).shows(`{"url":"`+server.URL+`/a","status":200,"file":"out/a.html"}`, `"file":"out/a-`, `"file":"out/b.html"`,
			`/gone","status":404,"error":"HTTP 404 Not Found"}`, `"error":"urls.txt:4: `)
		Equal(t, "items", run.itemCount(), 5)
	}
	Holds(t, p.read("out/a.html"), "<h1>/a</h1>")
	Equal(t, "requests", server.Targets(), "/a /x/a /b /b")
	p.do(0, "get", server.URL+"/c", "--format", "csv").prints("url,status,file,error", server.URL+"/c,200,downloads/c.html,")
	p.do(2, "get", "urls.txt").says("write -i urls.txt")
}

func TestGetAddsArticles(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, _ Hit) string {
		w.Header().Set("Content-Type", map[string]string{"/a": "text/html; charset=latin1", "/b.pdf": "application/pdf", "/c.zip": "application/zip"}[r.URL.Path])
		if r.URL.Path == "/b.pdf" {
			return string(NewPDF("", PDFText(10, 700, "The quay leaks.")))
		}
		return "<h1>Caf\xe9</h1><p>A <a href=x>sentence</a> that is long enough to be prose."
	})
	p := newProject(t, "")
	p.write("urls.txt", server.URL+"/a\n"+server.URL+"/b.pdf\n"+server.URL+"/c.zip\n")
	p.do(0, "get", "-i", "urls.txt", "--set", "delay=0")
	p.do(0, "get", "--article", "-i", "urls.txt", "--format", "csv").printsInAnyOrder("url,status,file,error,title,author,date,lang,text,markdown",
		server.URL+"/a,200,downloads/a.html,,Café,,,,A sentence that is long enough to be prose.,A [sentence]("+server.URL+"/x) that is long enough to be prose.",
		server.URL+"/b.pdf,200,downloads/b.pdf,,Harbour plan,The Council,2024-03-05,,The quay leaks.,The quay leaks.", server.URL+"/c.zip,200,downloads/c.zip,,,,,,,")
	Equal(t, "requests", server.Targets(), "/a /b.pdf /c.zip")
}

func TestScriptsShareTheirHostsDelay(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) + Links("1", "2") })
	p := newProject(t, `site { start = "$1/a/", delay = 0.2 }`+followAll, server)
	p.write("other.lua", strings.Replace(p.read("site.lua"), "/a/", "/b/", 1))
	p.run(2, "other.lua", "-o", "one.csv").says("{site}")
	p.run(2, "site.lua").says("are both the site site")
	p.run(0, "other.lua", "-o", "{site}.csv").says("site finished", "other finished")
	Equal(t, "the other's file", p.read("other.csv"), "h\n/b/\n/b/1\n/b/2\n")
	hits := server.Hits()
	Equal(t, "requests", len(hits), 6)
	for i := 1; i < len(hits); i++ {
		gap := hits[i].At.Sub(hits[i-1].At)
		Equal(t, fmt.Sprint("a gap of ", gap), gap > 190*time.Millisecond, true)
	}
	p.write("other.lua", `emit { h = "x" } error("no")`)
	p.run(1, "other.lua").printsInAnyOrder(item("x"), item("/a/"), item("/a/1"), item("/a/2"))
}
