package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

// why checks a URL's outcome, and that its story has the texts in this order.
func (p *project) why(url, outcome string, texts ...string) string {
	p.t.Helper()
	story := p.do(map[bool]int{true: 1}[outcome == "never seen"], "why", "site.lua", url).stdout.String()
	heading, rest, _ := strings.Cut(story, "\n")
	Equal(p.t, url, heading[strings.LastIndex(heading, ": ")+2:], outcome)
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			p.t.Errorf("%q is missing or out of order in:\n%s", text, story)
			break
		}
	}
	return story
}

func everyEnding(w http.ResponseWriter, r *http.Request, hit Hit) string {
	w.Header().Set("Content-Type", "text/html")
	switch r.URL.Path {
	case "/":
		return Links("/good?utm_source=x", "/flaky", "/gone", "/down", "/raises", "/excused", "/private/a", "/moved", "/again", "/leaves", "/hides", "/big",
			"http://other.test/x", "/file.zip", "/shell", "/guarded", "/captcha", "/twin", "/deep", "/a/b/a/b/a/b/a/b/a/b/")
	case "/flaky", "/down":
		if hit.Nth == 1 || r.URL.Path == "/down" {
			w.WriteHeader(http.StatusInternalServerError)
			return "<title>x</title><h1>The database is away</h1>"
		}
	case "/gone", "/excused":
		return Status(w, http.StatusNotFound)
	case "/moved", "/again":
		return Redirect(w, "/target")
	case "/leaves":
		return Redirect(w, "http://other.test/y")
	case "/hides":
		return Redirect(w, "/private/b")
	case "/big":
		return strings.Repeat("x", 5000)
	case "/file.zip":
		w.Header().Set("Content-Type", "application/zip")
	case "/shell":
		return `<div id="root"></div><script src="/app.js"></script>`
	case "/guarded":
		w.WriteHeader(http.StatusForbidden)
		return `<title>Just a moment...</title><script src="/cdn-cgi/challenge-platform/x"></script>`
	case "/captcha":
		return "<p class=stop>Are you a robot?"
	case "/twin":
		return "<h1>/good?utm_source=x</h1><p class=price>1"
	case "/deep":
		return Heading(hit) + Links("/deeper")
	case "/raises":
		return Links("/lost")
	}
	return Heading(hit) + "<li><b>1</b><li>2"
}

func TestWhyTellsEveryEndingOfACrawl(t *testing.T) {
	t.Parallel()
	server := Serve(t, everyEnding).SetRobots("# rules\r\nUser-agent: *\r\n\r\nDisallow: /private/\r\n")
	p := newProject(t, `site { start = "$1/", delay = 0, concurrency = 1, retry = { attempts = 2, backoff = "1ms" }, breaker = { failures = 99, wait = false }, max_body = 4000, max_depth = 1, key = "h",
  blocked = function(page) return page:find(".stop") end, failed = function(request) return request.url:find("excused") end }
function on.start(page) page:follow("a", "item") end
function on.item(page)
  if page.url:find("raises") then visit("/lost", "start") error("no good") end
  page:follow("a")
  for _, li in ipairs(page:all("li")) do li:text("b") end
  if page.url:find("good") then fetch("/side"):text(".stock") end
  if page:text("h1") then emit { h = page:text("h1"), price = page:text(".price") } end
end`, server)
	p.do(2, "why", "site.lua", server.URL).says("has not run yet")
	p.run(1)
	at := server.URL
	p.why(at, "handled", "linked   from the script's start, for on.start", "HTTP 200 OK", "from the site", "handled  by on.start", "items    0")
	p.why(at+"/flaky", "handled", "linked   from "+at+"/, for on.item", "HTTP 500", "body     The database is away", "HTTP 200", "items    1", `{"h":"/flaky"}`,
		`site.lua:7: the selector "b" found nothing in 1 of 2 tries`, `site.lua:9: the selector ".price" found nothing`+"\n")
	p.why(at+"/good", "handled", "same as  "+at+"/good?utm_source=x")
	p.why(at+"/twin", "handled", "items    1", "dropped  1 of the first 1, for a key")
	p.why(at+"/side", "fetched", "asked for by on.item for "+at+"/good", `".stock" found nothing`)
	p.why(at+"/gone", "failed", "HTTP 404", "failed   HTTP 404 Not Found")
	p.why(at+"/down", "failed", "HTTP 500", "HTTP 500", "failed   HTTP 500")
	p.why(at+"/big", "failed", "max_body")
	p.why(at+"/raises", "failed", "HTTP 200", "failed   site.lua:5: no good")
	p.why(at+"/excused", "failed", "the hook failed has dealt with that")
	p.why(at+"/private/a", "skipped", "rule     "+at+"/robots.txt, line 4, Disallow: /private/", "skipped  disallowed by robots.txt")
	p.why(at+"/hides", "skipped", "redirect to "+at+"/private/b", "line 4")
	p.why(at+"/moved", "handled", "redirect to "+at+"/target", "handled")
	p.why(at+"/target", "handled", "same as  "+at+"/moved")
	p.why(at+"/again", "skipped", "redirect to "+at+"/target", "already handled")
	p.why(at+"/leaves", "skipped", "to http://other.test/y", "outside hosts")
	p.why("http://other.test/x", "skipped", "the link from "+at+"/: outside hosts", "setting hosts")
	p.why(at+"/file.zip", "skipped", "archives and media")
	p.why(at+"/deeper", "skipped", "the link from "+at+"/deep: beyond max_depth")
	p.why(at+"/shell", "handled", "items    0", "JavaScript shell", "render = true")
	p.why(at+"/guarded", "failed", "HTTP 403", "block page by Cloudflare")
	p.why(at+"/captcha", "failed", "a block page", "body     Are you a robot?")
	p.why(at+"/Flaky/", "never seen", "nearest  "+at+"/flaky\n", "nearest")
	p.do(0, "why", "site.lua", at+"/gone", "--json").shows(`"outcome":"failed"`, `{"label":"failed","text":"HTTP 404 Not Found"}`)

	p.edit(".price", "b")
	p.run(1, "--offline")
	Equal(t, "an old miss is told", strings.Contains(p.why(at+"/flaky", "handled", "the trial", "from the cache", `"price":"1"`), ".price"), false)
	p.why(at+"/down", "failed", "not in the cache")
}

func TestWhyTellsOfLinksThatWereNeverTried(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch r.URL.Path {
		case "/map.xml":
			return `<urlset><url><loc>/p/1</loc></url><url><loc>/about</loc></url><url><loc>/p/old</loc><lastmod>2001-01-01</lastmod></url></urlset>`
		case "/paused":
			w.Header().Set("Retry-After", "3600")
			return Status(w, http.StatusTooManyRequests)
		}
		return Links("x/y/")
	})
	p := newProject(t, `site { delay = 0, concurrency = 1, start = function()
  if args.mode == "map" then return sitemap("$1/map.xml", "leaf", { pattern = "/p/", lastmod = "2020-01-01" }) end
  visit("$1/" .. (args.mode or "")) end }
function on.start(page)
  visit("/leaf", "leaf", { data = 1 }) visit("/leaf", "leaf", { data = 2 }) visit("/raises", "raises")
  page:follow("a", "loop")
end
function on.loop(page) page:follow("a") end
function on.raises() visit("/lost", "leaf") error("no good") end
function on.leaf() end`, server)
	at := server.URL
	p.run(1, "-v").says(`skipped url=` + at + `/leaf reason="visited before with other data`)
	p.why(at+"/leaf", "handled", "linked", "other data", "handled")
	p.why(at+"/lost", "skipped", "the link from "+at+"/raises: the function that asked for it has raised")
	looped := server.Hits()[len(server.Hits())-1].Target
	p.why(at+looped+"x/y/", "skipped", "a path that repeats itself")
	p.run(0, "--set", "max_pages=1")
	p.why(at+"/leaf", "skipped", "linked", "a page limit")
	p.run(0, "-a", "mode=map")
	p.why(at+"/map.xml", "handled", "handled  by sitemap")
	p.why(at+"/p/1", "handled", "linked   from "+at+"/map.xml, for on.leaf")
	p.why(at+"/about", "skipped", "not matching the pattern")
	p.why(at+"/p/old", "skipped", "before lastmod")
	p.run(3, "-a", "mode=paused", "--set", "retry.max_wait=1m")
	p.why(at+"/paused", "queued", "unfinished", "HTTP 429")
}

func TestWhyFollowsAPlainScriptThroughAReplay(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if r.URL.Path == "/graphql" {
			w.WriteHeader(http.StatusBadRequest)
			return `{"errors":[{"message":"no field colour"}]}`
		} else if r.URL.Path == "/later" && hit.Nth == 1 {
			return Status(w, http.StatusForbidden)
		}
		return Heading(hit)
	})
	p := newProject(t, `site { delay = 0, max_pages_per_host = 4 }
for _, page in ipairs(fetch.all { "$1/a?k=" .. os.getenv("SHOP_KEY"), "$1/b" }) do emit { h = page:text("h1"):sub(1, 2) } end
local _, err = fetch.try("$1/graphql", { json = { query = "{colour}", password = "swordfish" } })
emit { h = err.page:json().errors[1].message, status = err.page.status, err = json.decode(json.encode(err)).kind }
local page = fetch("$1/later")
fetch.try("$1/beyond")
page:text(".name"):upper()`, server)
	p.env = []string{"SHOP_KEY=opensesame"}
	at, items := server.URL, []string{item("/a"), item("/b"), `{"h":"no field colour","status":400,"err":"http"}`}
	said := p.run(1, "-vv").prints(items...).says(`refused url=`+at+`/graphql status=400 body="{"errors":[{"message":"no field colour"}]}"`,
		"debug curl "+at+"/graphql -X POST --compressed -H 'Accept: */*'", `--data-raw '{"query":"{colour}","password":"***"}'`).stderr.String()
	said += p.run(1, "--retry-failed", "-v").prints(items...).stderr.String()
	said += p.why(at+"/a?k=opensesame", "fetched", "asked for by the script", "items    1\n", item("/a"))
	Equal(t, "requests shown by -vv, robots.txt's too", strings.Count(said, "debug curl "), 5)
	Equal(t, "a secret is shown", strings.Contains(said, "opensesame") || strings.Contains(said, "swordfish"), false)
	p.why(at+"/graphql", "failed", "POST: HTTP 400", "no field colour", "items    1\n")
	p.why(at+"/later", "failed", "HTTP 403", "HTTP 200", "failed   site.lua:7:", `".name" found nothing`)
	p.why(at+"/beyond", "skipped", "max_pages_per_host")
}

func TestAnAPIsListEndsWithNullOrItsLinkHeader(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch hit.Target {
		case "/1":
			w.Header().Set("Link", `</9>; rel="last", </2>; rel="next"`)
		case "/2":
			return `{"next":"/3"}`
		case "/3":
			w.WriteHeader(http.StatusUnprocessableEntity)
			return `{"next":"why not"}`
		}
		return `{"next":null}`
	})
	newProject(t, `site { start = "$1/1", delay = 0, failed = function(_, err) emit { h = err.page:json().next } return true end }
function on.start(page) visit(page:json().next) visit(page:next_page() or json.null) end`, server).run(0).prints(item("why not"))
	Equal(t, "requests", server.Targets(), "/1 /2 /3")
}

func TestWhyGivesEachPageItsOwnOutcome(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch hit.Target {
		case "/moved":
			return Redirect(w, "/target")
		case "/bad":
			return Status(w, http.StatusBadRequest)
		}
		return Heading(hit)
	})
	at := server.URL
	p := newProject(t, `site { delay = 0, concurrency = 1, max_depth = 0, start = function() visit("$1/two", "bad") visit("$1/two", "good") visit("$1/moved", "good") end }
function on.bad() error("no good") end
function on.good(page) visit("/target") end`, server)
	p.run(1)
	p.why(at+"/two", "failed", "no good")
	p.why(at+"/target", "handled", "same as  "+at+"/moved", "beyond max_depth")

	p = newProject(t, `site { delay = 0 } emit { h = fetch("$1/last"):text("h1") } sleep(args.wait) fetch("$1/bad")`, server)
	p.run(1, "-a", "wait=0")
	p.why(at+"/last", "fetched", "items    1")
	live := p.start("-a", "wait=30")
	Await(t, "the item", func() bool { return live.itemCount() == 1 })
	Await(t, "its story", func() bool { return strings.Contains(p.why(at+"/last", "fetched", "is running"), item("/last")) })
	live.kill()
}

func TestWhyKnowsAPageThatAClickHasReached(t *testing.T) {
	Slow(t)
	Tool(t, "chromium")
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) + Links("/deeper") })
	p := newProject(t, `site { delay = 0 } browse("$1/", function(tab) tab:click("a") emit { h = tab:page():text("h1") } end)`, server)
	p.run(0)
	p.why(server.URL+"/deeper", "fetched", "in a tab", item("/deeper"))
}
