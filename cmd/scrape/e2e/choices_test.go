package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

const modelPrologue = `site { delay = 0 } local http = require "http"
local function at(path) return "$1" .. path end
local function show(page) emit { h = page:text("h1") } end
`

func TestChoiceIsKnownHoweverItsReplyIsChecked(t *testing.T) {
	t.Parallel()
	for _, choosing := range []string{
		`assert(fetch(at("/currency/" .. c)).status == 200)`, `local reply = fetch(at("/currency/" .. c)) print(reply.status)`,
		`assert(fetch(at("/currency/" .. c)):find("h1"))`, `local reply, err = http.get(at("/currency/" .. c)) assert(reply, err)`,
	} {
		t.Run(choosing, func(t *testing.T) {
			p := newProject(t, modelPrologue+`for _, c in ipairs { "EUR", "USD" } do `+choosing+` show(fetch(at "/p/1")) end`, newModelSite(t).Server)
			p.run(0).prints(item("1|||EUR||"), item("1|||USD||"))
			p.run(0, "--offline").prints(item("1|||EUR||"), item("1|||USD||"))
		})
	}
	p := newProject(t, modelPrologue+`fetch(at "/p/0"):text("h1")
for _, r in ipairs { "north", "south" } do assert(fetch(at("/region/" .. r)).status == 200) show(fetch(at "/p/1")) end`, newModelSite(t).Server)
	p.run(0).prints(item("1|||||north"), item("1|||||south"))
}

func TestPageThatIsReadLaterIsNoChoice(t *testing.T) {
	t.Parallel()
	for _, reading := range []string{
		`local a = fetch(at(args.first)) local b = fetch(at "/p/9") show(a) show(b)`,
		`local all = {} for _, path in ipairs { args.first, "/p/9" } do all[#all + 1] = fetch(at(path)) end for _, page in ipairs(all) do show(page) end`,
		`local all = {} for _, path in ipairs { args.first, "/p/9" } do table.insert(all, fetch(at(path))) end show(all[1]) show(all[2])`,
		`local a, b = fetch(at(args.first)), fetch(at "/p/9") show(a) show(b)`,
		`for _, path in ipairs { args.first, "/p/9" } do emit { h = http.get(at(path)).body:match("<h1>(.-)</h1>") } end`,
	} {
		t.Run(reading, func(t *testing.T) {
			site := newModelSite(t)
			p := newProject(t, modelPrologue+reading, site.Server)
			p.run(0, "-a", "first=/p/1").prints(item("1|||||"), item("9|||||"))
			p.run(0, "-a", "first=/p/2").prints(item("2|||||"), item("9|||||"))
			Equal(t, "requests for the second page", site.Count("/p/9"), 1)
		})
	}
}

func TestCookieOfACachedEntranceIsFetchedBeforeItIsNeeded(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch {
		case hit.Target == "/":
			w.Header().Set("Set-Cookie", "ticket=f81d4fae7dec; Path=/")
		case strings.HasPrefix(hit.Target, "/note"):
			w.Header().Set("Set-Cookie", "note=1; Path=/")
		case cookieOf(r, "ticket") == "":
			return "<h1>come in by the front door</h1>"
		}
		return Heading(hit)
	})
	p := newProject(t, modelPrologue+`show(fetch(at "/")) if args.note then fetch(at "/note") end show(fetch(at(args.path)))`, site)
	p.run(0, "-a", "path=/a", "-a", "note=yes").prints(item("/"), item("/a"))
	p.run(0, "-a", "path=/b").prints(item("/"), item("/b"))
}

func TestLoginInAHandlerKeepsAccountsApart(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { start = "$1/p/0", delay = 0 }
function on.start(page) visit("/login", "login") end
function on.login(page)
  assert(page:form():submit({ user = args.who, password = "x" }):find("h1"))
  visit("/p/1", "item")
end
function on.item(page) emit { h = page:text("h1") } end`, newModelSite(t).Server)
	p.run(0, "-a", "who=ann").prints(item("1||ann|||"))
	p.run(0, "-a", "who=bob").prints(item("1||bob|||"))
}

func TestHandlerVisitsOnePageUnderEachOfItsChoices(t *testing.T) {
	t.Parallel()
	newProject(t, `site { start = "$1/p/0", delay = 0 }
function on.start(page) page:text("h1") for _, c in ipairs { "EUR", "USD" } do fetch("/currency/" .. c) visit("/p/1", "item") end end
function on.item(page) emit { h = page:text("h1") } end`, newModelSite(t).Server).run(0).printsInAnyOrder(item("1|||EUR||"), item("1|||USD||"))
}

func TestPageFetchedWithoutTheHeadersIsAskedForAgainOnceItsHostIsNamed(t *testing.T) {
	t.Parallel()
	other := mirror(t)
	home := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return Links(other.URL + "/me") })
	p := newProject(t, `site { delay = 0, headers = { Authorization = "key" } } emit { h = fetch(fetch("$1/"):link("a")):text("h1") }`, home)
	p.run(0).says("list it in hosts").prints(item(""))
	p.run(0, "--set", "hosts="+other.URL).prints(item("key"))
}
