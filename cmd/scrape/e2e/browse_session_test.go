package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "scrape/runtime/testenv"
)

// memberApp shows its form only to a guest. A member has a token in each of the three stores.
const memberApp = `<body><script>
async function show() {
  const reply = await fetch("/api/me?" + location.hash.slice(2), { headers: { Authorization: localStorage.token + " " + sessionStorage.token } })
  document.body.innerHTML = reply.ok ? "<h1>" + await reply.text() : "<input id=user><input id=pass type=password><button onclick=logIn()>Log in</button>"
}
async function logIn() {
  localStorage.token = sessionStorage.token = await (await fetch("/api/login", { method: "POST", body: user.value + pass.value })).text()
  show()
}
(onhashchange = show)()</script>`

// serveMembers ends a session at the request for a page named in ending, once. before is called for each page.
func serveMembers(t *testing.T, before func(*http.Request, Hit)) *Server {
	var logins atomic.Int64
	return serveApp(t, map[string]string{"/": memberApp}, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if r.URL.Path == "/api/login" {
			token := fmt.Sprint(strings.TrimSuffix(hit.Body, "secret"), logins.Add(1))
			w.Header().Set("Set-Cookie", "sid="+token+"; HttpOnly; Path=/")
			return token
		}
		cookie, err := r.Cookie("sid")
		if err != nil || r.Header.Get("Authorization") != cookie.Value+" "+cookie.Value || (r.URL.RawQuery == "expire" && hit.Nth == 1) {
			return Status(w, http.StatusUnauthorized)
		}
		if before != nil {
			before(r, hit)
		}
		return strings.TrimRight(cookie.Value, "0123456789") + " " + r.URL.RawQuery
	})
}

const logsIn = `tab:fill("#user", args.user or "ann") tab:fill("#pass", "secret") tab:click("button") `

func TestLoginInATabLastsAcrossPagesAndRuns(t *testing.T) {
	Slow(t)
	site := serveMembers(t, nil)
	p := newProject(t, quickSite+`if args.user then browse("$1/", function(tab) `+logsIn+` end) end
emit { h = fetch("$1/#/" .. args.page, { render = { wait_for = "h1, input" } }):text("h1") or "guest" }`, site)
	p.run(0, "-a", "user=ann", "-a", "page=a").prints(item("ann a"))
	p.run(0, "-a", "page=b").prints(item("ann b"))
	Equal(t, "logins", site.Count("/api/login"), 1)
	p.run(0, "-a", "page=c", "--set", "session=other").prints(item("guest"))
	p.run(0, "-a", "user=bob", "-a", "page=a").prints(item("bob a"))
	p.run(0, "-a", "user=ann", "-a", "page=a").prints(item("ann a"))
	p.run(0, "-a", "user=ann", "-a", "page=d").prints(item("ann d"))
}

func TestLoginHookBrowsesAgainWhenTheSessionEnds(t *testing.T) {
	Slow(t)
	site := serveMembers(t, nil)
	p := newProject(t, `site { start = { "$1/#/a", "$1/#/expire", "$1/#/b" }, delay = 0, concurrency = 1, render = true,
  login = function() browse("$1/", function(tab) `+logsIn+` end) end, logged_out = function(page) return page:find("#pass") end }
function on.start(page)
  emit { h = page:text("h1") }
  if page.url:find("b$") then browse("#/c", function(tab) tab:go("#/expire") emit { h = tab:page():text("h1") } end) end
end`, site)
	p.run(0).prints(item("ann a"), item("ann expire"), item("ann b"), item("ann expire"))
	Equal(t, "logins", site.Count("/api/login"), 2)

	site = serveMembers(t, nil)
	newProject(t, `site { delay = 0, login = function() browse("$1/", function(tab) `+logsIn+` end) end, logged_out = function(page) return page:find("#pass") end }
browse("$1/#/a", function(tab) for _, name in ipairs { "b", "expire", "c" } do tab:go("#/" .. name) emit { h = tab:page():text("h1") } end end)`, site).
		run(0).prints(item("ann b"), item("ann expire"), item("ann c"))
	Equal(t, "logins", site.Count("/api/login"), 2)
}

func TestKilledTabGivesEveryItemOnce(t *testing.T) {
	Slow(t)
	site := serveMembers(t, func(r *http.Request, hit Hit) {
		if (r.URL.RawQuery == "2" && hit.Nth == 1) || (r.URL.RawQuery == "4" && hit.Nth == 1) {
			<-r.Context().Done()
		}
	})
	p := newProject(t, quickSite+`browse("$1/", function(tab) `+logsIn+`
  for n = 1, 5 do tab:go("#/" .. n) emit { h = tab:page():text("h1") } end
end)`, site)
	for _, target := range []string{"/api/me?2", "/api/me?4"} {
		run := p.start("-o", "out.csv")
		Await(t, target, func() bool { return site.Count(target) > 0 })
		run.kill()
	}
	p.run(0, "-o", "out.csv").says("resuming")
	Equal(t, "items", p.read("out.csv"), "h\nann 1\nann 2\nann 3\nann 4\nann 5\n")
}

func TestChoiceInATabKeysThePagesAfterIt(t *testing.T) {
	Slow(t)
	for _, store := range []string{`document.cookie = "cur=" + this.value`, `localStorage.cur = this.value`} {
		site := serveApp(t, map[string]string{
			"/":      `<select onchange='` + store + `'><option>GBP<option>EUR<option>USD</select>`,
			"/price": `<h1></h1><script>document.querySelector("h1").append(document.cookie.slice(4) || localStorage.cur || "GBP")</script>`,
		}, nil)
		p := newProject(t, quickSite+`if args.cur then browse("$1/", function(tab) tab:select("select", args.cur) tab:page() end) end
emit { h = fetch("$1/price?" .. args.n, { render = true }):text("h1") }`, site)
		p.run(0, "-a", "n=1", "-a", "cur=EUR").prints(item("EUR"))
		p.run(0, "-a", "n=1", "-a", "cur=USD").prints(item("USD"))
		p.run(0, "-a", "n=2", "-a", "cur=EUR").prints(item("EUR"))
		p.run(0, "-a", "n=1").prints(item("GBP"))
	}
}

// rememberingList has three pages, and opens at the one that it has shown last.
const rememberingList = `<ul id=l></ul><button id=n onclick="page++; show()">Next</button><script>
let page = +STORE.page || 1
async function show() { l.innerHTML = "<li>" + await (await fetch("/rows?" + page)).text(); n.disabled = page == 3; STORE.page = page }
show()</script>`

const pagesThrough = `function(tab) local rows = {}
  repeat rows[#rows + 1] = tab:page():text("li") until #rows == tonumber(args.most) or not tab:click("#n")
  emit { h = table.concat(rows, " ") }
end`

func TestTabBeginsWhereTheFirstDid(t *testing.T) {
	Slow(t)
	for _, store := range []string{"sessionStorage", "localStorage"} {
		site := serveApp(t, map[string]string{"/": strings.ReplaceAll(rememberingList, "STORE", store)}, func(_ http.ResponseWriter, r *http.Request, hit Hit) string {
			if r.URL.RawQuery == "3" && hit.Nth == 1 {
				<-r.Context().Done()
			}
			return r.URL.RawQuery
		})
		p := newProject(t, quickSite+`for _, list in ipairs { "a", "b" } do browse("$1/?" .. list, `+pagesThrough+`) end`, site)
		run := p.start()
		Await(t, "the last page", func() bool { return site.Count("/rows?3") > 0 })
		run.kill()
		p.run(0).prints(item("1 2 3"), item("1 2 3"))
		p.run(0, "--refresh").prints(item("1 2 3"), item("1 2 3"))
	}
}

func TestCachedCallsAreOfOneStateOfTheSite(t *testing.T) {
	Slow(t)
	var state atomic.Value
	state.Store("old")
	site := serveApp(t, map[string]string{"/": strings.ReplaceAll(rememberingList, "STORE", "window")}, func(_ http.ResponseWriter, r *http.Request, _ Hit) string {
		return state.Load().(string) + r.URL.RawQuery
	})
	p := newProject(t, quickSite+`browse("$1/", `+pagesThrough+`)`, site)
	p.run(0).prints(item("old1 old2 old3"))
	state.Store("new")
	p.run(0, "-a", "most=2", "--refresh").prints(item("new1 new2"))
	p.run(0).prints(item("new1 new2 new3"))
}

func TestAccountsInATabsOptionsShareNoStorage(t *testing.T) {
	Slow(t)
	site := serveApp(t, map[string]string{"/": `<h1 id=h></h1><script>fetch("/me").then(r => r.text()).then(name => h.append(localStorage.me ||= name))</script>`},
		func(_ http.ResponseWriter, r *http.Request, _ Hit) string { return r.Header.Get("Cookie") })
	newProject(t, quickSite+`for _, user in ipairs { "ann", "bob" } do
  browse("$1/", function(tab) emit { h = tab:page():text("h1") } end, { cookies = { sid = user } })
end`, site).run(0).prints(item("sid=ann"), item("sid=bob"))
}

func TestCaughtOutageIsNotCachedAsAnAnswer(t *testing.T) {
	Slow(t)
	site := serveApp(t, map[string]string{"/": `<button onclick="fetch('/rows').then(r => r.ok && document.body.append(document.createElement('hr')))">Go</button>`},
		func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			if hit.Nth <= 2 {
				return Status(w, http.StatusInternalServerError)
			}
			return "[]"
		})
	p := newProject(t, quickSite+`browse("$1/", function(tab) tab:click("button") emit { h = tostring((pcall(tab.wait_for, tab, "hr"))) } end, { timeout = 1 })`, site)
	p.run(0).prints(item("false"))
	p.run(0).prints(item("true"))
}
