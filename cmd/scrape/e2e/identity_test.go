package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "scrape/runtime/testenv"
)

const emitHeading = `
function on.start(page) emit { h = page:text("h1") } end`

// mirror shows who asks.
func mirror(t *testing.T) *Server {
	return Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/login" {
			w.Header().Set("Set-Cookie", hit.Body)
		}
		agent := strings.TrimPrefix(r.UserAgent(), "scrape/0.1.0")
		return "<h1>" + r.Header.Get("Authorization") + r.Header.Get("Accept-Language") + r.Header.Get("Cookie") + agent + "</h1>"
	})
}

func TestEachIdentityHasItsOwnPages(t *testing.T) {
	t.Parallel()
	logIn := func(user string) string {
		return `login = function() fetch("$1/login", { form = { u = ` + user + ` } }) end`
	}
	for setting, shown := range map[string]string{
		`headers = { Authorization = os.getenv("WHO") }`: "", `headers = { ["Accept-Language"] = args.who }`: "", `user_agent = args.who`: "",
		`cookies = "cookies.txt"`: "u=", logIn(`args.who`): "u=", logIn(`os.getenv("WHO")`): "u=", logIn(`os.getenv("W" .. "HO")`): "u=",
		logIn(`io.open("who.txt"):read()`): "u=", logIn("io.popen('echo $WHO'):read()"): "u=", logIn(`config.user`): "u=", logIn(`require("account").user`): "u=",
	} {
		t.Run(setting, func(t *testing.T) {
			site := mirror(t)
			p := newProject(t, `local config = { user = args.who }
site { start = "$1/me", delay = 0, `+setting+` }`+emitHeading, site)
			as := func(who string, code int, flags ...string) *process {
				p.env = []string{"WHO=" + who}
				p.write("who.txt", who)
				p.write("account.lua", `return { user = "`+who+`" }`)
				p.write("cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tu\t"+who+"\n")
				return p.run(code, append(flags, "-a", "who="+who)...)
			}
			as("ann", 0).prints(item(shown + "ann"))
			as("bob", 1, "--offline").says("cached only under another identity")
			as("bob", 0).prints(item(shown + "bob"))
			as("ann", 0).prints(item(shown + "ann"))
			Equal(t, "requests for the page", site.Count("/me"), 2)
		})
	}
}

func TestProxyIsPartOfTheIdentityUnlessASessionIsNamed(t *testing.T) {
	t.Parallel()
	proxy := func(name string) string {
		return "proxies=" + Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "<h1>" + name + "</h1>" }).URL
	}
	p, north, south := newProject(t, `site { start = "http://shop.test/", delay = 0, session = args.session }`+emitHeading), proxy("north"), proxy("south")
	p.run(0, "--set", north).prints(item("north"))
	p.run(0, "--set", south).prints(item("south"))
	p.run(0, "--set", north, "-a", "session=any").prints(item("north"))
	p.run(0, "--set", south, "-a", "session=any").prints(item("north")).says("requests 0")
}

func TestResumeUnderAnotherIdentityIsRefused(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	p := newProject(t, `site { start = "$1/", delay = 0 }`+followAll, server)
	startUntilStuck(p, server).kill()
	letGo.Store(true)
	p.run(2, "--set", "headers.Authorization=other").says("another identity", "--resume", "--fresh")
	p.run(0, "--set", "headers.Authorization=other", "--resume").prints(item("/"), item("/a"), item("/b"))
	Equal(t, "requests", server.Targets(), "/ /a /b /b")
}

func TestAnotherScriptCannotTakeASitesName(t *testing.T) {
	t.Parallel()
	p, first, second := newProject(t, ""), mirror(t), mirror(t)
	p.write("a/main.lua", `site { start = "`+first.URL+`" }`+emitHeading)
	p.write("b/main.lua", `site { start = "`+second.URL+`" }`+emitHeading)
	p.do(0, "run", "a/main.lua", "--dir", "data")
	p.do(2, "run", "b/main.lua", "--dir", "data").says("belongs to another script, a/main.lua")
	p.write("moved/main.lua", p.read("a/main.lua")+" -- edited")
	p.do(0, "run", "moved/main.lua", "--dir", "data")
	p.write("moved/main.lua", p.read("b/main.lua"))
	p.do(0, "run", "moved/main.lua", "--dir", "data")
}

func TestChoicesAndCursors(t *testing.T) {
	t.Parallel()
	const prologue = `site { delay = 0 } local function show(path, options) emit { h = fetch("$1" .. path, options):text("h1") } end `
	site := newModelSite(t)
	p := newProject(t, prologue+`for _, c in ipairs { "EUR", "USD" } do fetch("$1/currency/" .. c) show "/p/1" end
show("/search", { form = { q = "q" } })
for _ = 1, tonumber(args.pages) do show("/next", { form = { go = "on" } }) end`, site.Server)
	want := []string{item("1|||EUR||"), item("1|||USD||"), item("|q1||USD||"), item("|q2||USD||"), item("|q3||USD||")}
	p.run(0, "-a", "pages=2").prints(want...)
	p.run(0, "-a", "pages=2", "--offline").prints(want...)
	p.run(0, "-a", "pages=3").prints(append(want, item("|q4||USD||"))...)
	p.write("site.lua", strings.ReplaceAll(prologue, "$1", site.URL)+`show "/p/1"`)
	p.run(0).prints(item("1|||||"))
}

func TestVisitsKeepTheirChoicesThoughALaterOneIsMade(t *testing.T) {
	t.Parallel()
	newProject(t, `site { delay = 0, login = function() fetch("$1/login"):form():submit { user = "ann" } end, start = function()
  fetch("$1/currency/EUR") visit("$1/p/1") fetch("$1/region/north") visit("$1/p/2")
end }`+emitHeading, newModelSite(t).Server).run(0).printsInAnyOrder(item("1||ann|EUR||"), item("2||ann|EUR||north"))
}

func TestHTTPModuleSendsEachPost(t *testing.T) {
	t.Parallel()
	site := catalogue(t, 0)
	p := newProject(t, `site { delay = 0 } local http = require "http"
http.get("$1/get") http.post("$1/post") http.put("$1/put") http.post("$1/kept", { cache = true })`, site)
	p.run(0)
	p.run(0)
	Equal(t, "requests", site.Targets(), "/get /post /put /kept /post /put")
}

func TestLoginWorksOnLaterRunsWhereMembersAreSentAway(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { start = "$1/p/1", delay = 0, login = function() fetch("$1/login"):login_form():submit { user = "ann" } end }`+emitHeading,
		newModelSite(t).Server)
	for range 3 {
		p.run(0, "--refresh").prints(item("1||ann|||"))
	}
}

func TestLoginSuppliesAnExpiringToken(t *testing.T) {
	t.Parallel()
	var token, uses atomic.Int64
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/token" {
			uses.Store(0)
			return fmt.Sprintf(`{"access":"token-%d"}`, token.Add(1))
		} else if r.Header.Get("Authorization") != fmt.Sprint("Bearer token-", token.Load()) || uses.Add(1) > 2 {
			return Status(w, http.StatusUnauthorized)
		}
		return Heading(hit) + Links(Numbered("/", 5)...)
	})
	p := newProject(t, `site { start = "$1/1", delay = 0, logged_out = function(page) return page.status == 401 end,
  login = function() return { headers = { Authorization = "Bearer " .. fetch("$1/token"):json().access } } end }`+followAll, site)
	items := itemsFor(Numbered("/", 5))
	p.run(0).prints(items...)
	p.run(0, "--offline").prints(items...)
	Equal(t, "logins", token.Load(), 3)
	p.edit(`"Bearer " .. fetch("`+site.URL+`/token"):json().access`, "missing")
	p.run(3).says("site.lua:2: login: the header Authorization is nil")
	p.edit("{ headers =", "{ header =")
	p.run(3).says("a table with header but no headers")
}

func TestMissingPageIsNotKeptUntilTheLoginHasWorked(t *testing.T) {
	t.Parallel()
	var isMember atomic.Bool
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/private" && !isMember.Load() {
			return Status(w, http.StatusNotFound)
		}
		return Heading(hit)
	})
	p := newProject(t, `site { start = "$1/private", delay = 0, login = function() fetch("$1/login") end }`+emitHeading, site)
	p.run(1)
	isMember.Store(true)
	p.run(0).prints(item("/private"))
}

func TestRetryFailedAsksAgainForAPageThatRaisesAgain(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return []string{`{"errors":["locked"]}`, `{"data":{"h":"right"}}`}[min(hit.Nth, 2)-1]
	})
	crawl := newProject(t, `site { start = "$1/crawl", delay = 0 } function on.start(page) emit { h = page:json().data.h } end`, site)
	for _, p := range []*project{crawl, newProject(t, `site { delay = 0 } emit { h = fetch("$1/plain"):json().data.h }`, site)} {
		p.run(1)
		p.run(0, "--retry-failed").prints(item("right"))
	}
}
