package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	. "scrape/runtime/testenv"
)

// club is a site whose sessions end after some pages, and whose form's token works once.
type club struct {
	*Server
	mu                   sync.Mutex
	token, logins, pages int
}

func newClub(t *testing.T, pages, perSession int) *club {
	c := &club{}
	c.Server = Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		c.mu.Lock()
		defer c.mu.Unlock()
		switch {
		case hit.Method == "POST" && hit.Body == fmt.Sprint("token=", c.token, "&password=sesame"):
			c.token, c.logins, c.pages = c.token+1, c.logins+1, 0
			w.Header().Set("Set-Cookie", fmt.Sprint("sid=", c.logins))
			return "welcome"
		case hit.Target == "/login":
			return fmt.Sprintf(`<form method=post><input type=hidden name=token value=%d><input type=password name=password>`, c.token)
		case r.Header.Get("Cookie") != fmt.Sprint("sid=", c.logins) || c.pages == perSession:
			return Redirect(w, "/login")
		}
		c.pages++
		return Heading(hit) + Links(Numbered("/", pages)...)
	})
	return c
}

const memberScript = `site {
  start = "$1/1", delay = 0, concurrency = 8,
  login = function() fetch("$1/login"):form():submit { password = os.getenv("CLUB_PASSWORD") } end,
  logged_out = function(page) return page:find("[type=password]") end,
}` + followAll

func member(t *testing.T, script string, c *club) *project {
	p := newProject(t, script, c.Server)
	p.env = []string{"CLUB_PASSWORD=sesame"}
	return p
}

func itemsFor(targets []string) (items []string) {
	for _, target := range targets {
		items = append(items, item(target))
	}
	return items
}

func TestExpiringSessionAndKillsGiveEveryItemOnce(t *testing.T) {
	t.Parallel()
	pages := Size(300, 3000)
	c := newClub(t, pages, 40)
	p := member(t, memberScript, c)
	for _, items := range []int{pages / 6, pages / 3} {
		run := p.start("--set", "delay=0.002")
		Await(t, "items", func() bool { return run.itemCount() >= items })
		run.kill()
	}
	p.run(0).printsInAnyOrder(itemsFor(Numbered("/", pages))...)
	Equal(t, fmt.Sprint("one login a session, with ", c.logins), c.logins <= pages/40+5, true)

	requests := c.Total()
	p.edit("emit {", "emit  {")
	Equal(t, "items from the cache", p.run(0).itemCount(), pages)
	Equal(t, "requests", c.Total(), requests)
}

func TestLoginThatFailsStopsTheRun(t *testing.T) {
	t.Parallel()
	c := newClub(t, 20, 1000)
	p := member(t, memberScript, c)
	p.env = nil
	p.run(3).says("site.lua:3: form:submit: the value of password is nil", "login has failed")
	p.env = []string{"CLUB_PASSWORD=wrong-guess"}
	run := p.run(3, "--set", "retry.backoff=0.01").says("still logged out after 4 logins", "failed   0")
	Equal(t, "the password in the log", strings.Contains(run.stderr.String(), "wrong-guess"), false)
	p.env = []string{"CLUB_PASSWORD=sesame"}
	Equal(t, "items", p.run(0).itemCount(), 20)
}

func TestCookieFileAndSessions(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, _ Hit) string {
		w.Header().Set("Set-Cookie", "sid=renewed")
		return "<h1>" + r.Header.Get("Cookie") + "</h1>"
	})
	p := newProject(t, `site { start = "$1/", cookies = "cookies.txt", session = args.who, delay = 0 }`+followAll, server)
	p.run(2).says("cookies.txt")
	p.write("cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\timported\n")
	p.run(0).prints(item("sid=imported"))
	p.run(0, "--refresh").prints(item("sid=renewed"))
	p.run(0, "-a", "who=other").prints(item("sid=imported"))
}

func TestCachedFormIsFetchedAgainForANewSubmit(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		w.Header().Set("Content-Type", "text/html")
		if hit.Method == "POST" {
			return "<h1>" + strings.ReplaceAll(hit.Body, "&", " ") + " " + strings.TrimPrefix(r.Referer(), "http://"+r.Host) + "</h1>"
		}
		return fmt.Sprintf(`<meta charset=koi8-r><form method=post action=/find><input type=hidden name=token value=%d><input name=q>`, hit.Nth)
	})
	p := newProject(t, `site { delay = 0 }
emit { h = fetch("$1/form"):form():submit { q = args.q }:text("h1") }`, server)
	p.run(0, "-a", "q=я").prints(item("token=1 q=%D1 /form"))
	p.run(0, "-a", "q=я").prints(item("token=1 q=%D1 /form"))
	p.run(0, "-a", "q=b").prints(item("token=2 q=b /form"))
	Equal(t, "requests", server.Targets(), "/form /find /form /find")
}

func TestFormWarnsOfWhatItDoesNotOffer(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string {
		return `<form><input name=query><select name=size><option value=1>Large</select><input type=radio name=order value=new>`
	})
	p := newProject(t, `site { delay = 0 } fetch("$1/"):form():submit { qeury = "x", size = "Larg", order = "old" }`, server)
	p.run(0).says("no field qeury; did you mean query?", `size has no choice "Larg"`, `order has no choice "old"`)
	p.edit(`qeury = "x", size = "Larg", order = "old"`, `query = "x", size = "Large", order = "new"`)
	Equal(t, "a warning", strings.Contains(p.run(0).stderr.String(), "as given"), false)
}
