package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

// Every planted secret has this shape, and says where it was put.
var planted = regexp.MustCompile(`hush\w+7`)

func mustNotLeak(t *testing.T, place, text string) {
	t.Helper()
	if text == "" {
		t.Errorf("%s is empty, so it shows nothing", place)
	}
	if at := planted.FindStringIndex(text); at != nil {
		t.Errorf("%s holds a secret: %q", place, text[max(0, at[0]-100):min(len(text), at[1]+40)])
	}
}

const secretiveScript = `local base = "http://me:hushUserinfo7@$1/v1/" .. os.getenv("PATH_KEY") .. "/"
site {
  start = base .. "?q=" .. os.getenv("PLAIN") .. "&accessKey=hushParameter7&token=" .. args.token,
  delay = 0, retry = { attempts = 2, backoff = 0 }, cookies = "cookies.txt", hosts = "*", notify = os.getenv("HOOK"),
  headers = { ["X-Api-Key"] = "hushLiteral7", ["X-Tenant"] = os.getenv("TENANT") },
  login = function()
    local reply = fetch(base .. "login", { form = { password = os.getenv("PASSWORD") } })
    return { headers = { ["X-Grant"] = reply:json().grant } }
  end,
}

function on.start(page)
  log.warn("using", os.getenv("PLAIN"), page.url) print(os.getenv("TENANT")) io.write(os.getenv("PASSWORD"), "\n")
  os.execute("echo $PATH_KEY")
  page:follow("a", "other")
  fetch(page:attr("a", "href") .. "/fetched")
  fetch(base .. "away", { headers = { ["X-Own"] = os.getenv("OWN") } })
  download(page:link("img"))
  page:form():submit {}
  sitemap(page:link("link"), "other")
  if args.render then fetch(base .. "rendered", { render = true }) end
  visit(base .. "missing", "other") visit(base .. "failing", "other") visit(base .. "raising", "raise")
  emit { h = page:text("h1") }
end

function on.other(page) emit { h = page:text("h1") } end
function on.raise(page) error("cannot read " .. page.url .. " as " .. os.getenv("TENANT")) end`

// secretiveSite repeats what it is sent, and leads to a stranger in every way.
func secretiveSite(t *testing.T, stranger string) *Server {
	return Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		w.Header().Set("Content-Type", "text/html")
		switch filepath.Base(r.URL.Path) {
		case "login":
			w.Header().Set("Set-Cookie", "sid=hushSessionCookie7; Path=/")
			return `{"grant":"hushGrantedToken7"}`
		case "away":
			return Redirect(w, stranger+"/redirected")
		case "missing":
			return Status(w, http.StatusNotFound) + hit.Target
		case "failing":
			return Status(w, http.StatusInternalServerError)
		}
		return strings.ReplaceAll(`<h1>page</h1><a href=@/linked></a><img src=@/picture><link href=@/sitemap.xml><script src=@/script.js></script>
<form method=post action=@/posted></form>`, "@", stranger) + fmt.Sprintln(hit.Target, r.Header["X-Tenant"], r.Header["X-Grant"], r.Header["X-Api-Key"])
	})
}

func filesUnder(t *testing.T, folder string) string {
	var all strings.Builder
	Must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(filepath.Join(folder, name))
			all.WriteString(name + string(content))
		}
		return err
	}))
	return all.String()
}

func TestNoSecretLeaves(t *testing.T) {
	t.Parallel()
	Tool(t, "chromium")
	stranger := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/sitemap.xml" {
			return "<urlset></urlset>"
		}
		return "<h1>stranger</h1>"
	})
	var strangerSaw lockedBuffer
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		_, _ = strangerSaw.Write(dump)
		stranger.Config.Handler.ServeHTTP(w, r)
	}))
	defer front.Close()
	// Cookies go by a host's name, whatever the port.
	site := secretiveSite(t, strings.Replace(front.URL, "127.0.0.1", "localhost", 1))
	hook := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "" })
	p := newProject(t, strings.Replace(secretiveScript, "$1", site.Listener.Addr().String(), 1))
	p.write("cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\timported\thushCookieFile7\n")
	p.env = []string{
		"PATH_KEY=hushInPath7", "PLAIN=hushInQuery7", "TENANT=hushInHeader7", "PASSWORD=hushPassword7", "OWN=hushOwnHeader7",
		"HOOK=" + hook.URL + "/hushWebhook7", "SCRAPE_TOKEN=hushServerToken7",
	}
	flags := []string{"-a", "token=hushArgument7", "--set", "headers.Authorization=Bearer hushOverride7"}
	said := func(code int, args ...string) {
		t.Helper()
		run := p.do(code, args...)
		mustNotLeak(t, fmt.Sprint("the output of ", args[:3]), run.stdout.String()+run.stderr.String())
	}
	said(1, append([]string{"run", "site.lua", "-v", "--log-file", "text.log", "-a", "render=1"}, flags...)...)
	said(1, append([]string{"run", "site.lua", "--refresh", "--log-format", "json", "--log-file", "json.log"}, flags...)...)
	said(3, append([]string{"run", "site.lua", "-v", "--dir", "proxied", "--set", "proxies=http://me:hushProxy7@" + refusingAddress(t),
		"--set", "breaker.give_up=1", "--set", "breaker.reset=0.01"}, flags...)...)
	mustNotLeak(t, "the log files", p.read("text.log")+p.read("json.log"))
	said(0, "status", "site.lua", "--json")
	said(0, "cache", "ls", "site.lua")
	p.edit(`visit(base .. "missing", "other") visit(base .. "failing", "other") visit(base .. "raising", "raise")`, "-- fewer")
	p.edit(`function on.raise`, "local function raise")
	said(0, append([]string{"test", "site.lua", "--record"}, flags...)...)
	mustNotLeak(t, "the recording", filesUnder(t, filepath.Join(p.dir, "site.tests")))

	p.write("site.lua", strings.Replace(secretiveScript, "$1", site.Listener.Addr().String(), 1))
	s := p.serve(flags...)
	s.command("site", "run")
	Await(t, "the alert", func() bool { return len(hook.Hits()) > 0 })
	mustNotLeak(t, "the alert", hook.Hits()[0].Body)
	missing := url.QueryEscape("*missing")
	for _, route := range []string{"/metrics", "/api/hosts", "/api/sites", "/api/sites/site/runs", "/api/sites/site/log", "/api/sites/site/status", "/api/sites/site/page?url=" + missing} {
		reply := s.send("GET " + route)
		Holds(t, reply, "200 ")
		mustNotLeak(t, route, reply)
	}
	s.terminate()
	mustNotLeak(t, "the server's log", s.stderr.String())

	Holds(t, strangerSaw.String(), "/robots.txt", "/linked ", "/linked/fetched", "/redirected", "/picture", "POST /posted", "/sitemap.xml", "/script.js")
	mustNotLeak(t, "what the stranger was sent", strangerSaw.String())
	Holds(t, fmt.Sprint(site.Hits()), "hushLiteral7", "hushInHeader7", "hushGrantedToken7", "hushOverride7", "hushSessionCookie7", "hushCookieFile7", "hushOwnHeader7")
}

func TestNoSecretReachesTheTeamCache(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if control := r.URL.Query().Get("control"); control != "" {
			w.Header().Set("Cache-Control", control)
		}
		return Heading(hit)
	})
	s, member := teamOf(t, `site { delay = 0 }
for _, target in ipairs { "/public", "/?control=private", "/?control=no-store", "/" .. os.getenv("KEY"), "/?accessKey=hushParameter7" } do fetch("$1" .. target) end
fetch("$1/header", { headers = { ["X-Key"] = "hushOwnHeader7" } })
fetch("$1/posted", { form = { password = "hushPassword7" } })`, site)
	var stored lockedBuffer
	target, err := url.Parse(s.url)
	Must(t, err)
	tap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(io.TeeReader(r.Body, &stored))
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer tap.Close()
	p := member()
	p.env = append(p.env, "KEY=hushInPath7")
	p.run(0, "--cache", tap.URL)
	p.run(0, "--cache", tap.URL, "--set", "headers.X-Key=hushOverride7")
	mustNotLeak(t, "the team cache", stored.String())
	Equal(t, "pages stored", strings.Count(stored.String(), site.URL), 1)
}

func TestHostsThatAPageNamesCannotBePrivate(t *testing.T) {
	t.Parallel()
	inner := catalogue(t, 0)
	proxy := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if strings.HasSuffix(hit.Target, "/api") {
			return `{"next":"` + inner.URL + `"}`
		}
		return Links(inner.URL+"/x") + `<script>next = "` + inner.URL + `"</script>`
	})
	p := newProject(t, `site { delay = 0, proxies = "$1" }
local page = fetch("http://shop.test/")
for _, url in ipairs { page:link("a"), page:attr("a", "href") .. "?page=2", page:js("next"), fetch("http://shop.test/api"):json().next } do
  local _, err = fetch.try(url)
  emit { h = err and err.kind or "sent" }
end`, proxy)
	p.run(0).prints(itemsFor([]string{"limit", "limit", "limit", "limit"})...)
	p.run(0, "-a", "trusted="+inner.URL).prints(itemsFor([]string{"sent", "sent", "sent", "sent"})...)
}

func TestShellKeepsTheSitesHeadersFromLinkedHosts(t *testing.T) {
	t.Parallel()
	stranger := mirror(t)
	site := Serve(t, func(_ http.ResponseWriter, r *http.Request, _ Hit) string {
		return "<h1>" + r.Header.Get("Authorization") + "</h1>" + Links(stranger.URL)
	})
	p := newProject(t, `site { start = "$1/", delay = 0, headers = { Authorization = "mine" } }`+emitHeading, site)
	shell := p.tool("shell", site.URL, "--script", "site.lua")
	shell.Stdin = strings.NewReader("page:text('h1')\nfetch(page:link('a')):text('h1')\nfetch('/again'):text('h1')\n")
	shell.started().exits(0).prints("mine", "", "mine")
}
