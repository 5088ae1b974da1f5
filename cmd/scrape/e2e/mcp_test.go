package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "scrape/runtime/testenv"
)

// agent is a client of scrape mcp.
type agent struct {
	*mcp.ClientSession
	t *testing.T
}

type arguments = map[string]any

func (p *project) agent(args ...string) agent {
	server := p.tool(append([]string{"mcp", "--set", "delay=0"}, args...)...)
	server.Stdout = nil
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(p.t.Context(), &mcp.CommandTransport{Command: server.Cmd}, nil)
	Must(p.t, err)
	p.t.Cleanup(func() { _ = session.Close() })
	return agent{session, p.t}
}

func (a agent) call(isError bool, tool string, args arguments, texts ...string) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	Must(a.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	Equal(a.t, fmt.Sprintf("%s is an error, with %.500q", tool, text), result.IsError, isError)
	Holds(a.t, text, texts...)
	if len(text) > 30_000 {
		a.t.Errorf("the reply of %s has %d bytes", tool, len(text))
	}
	return text
}

func (a agent) gets(tool string, args arguments, texts ...string) string {
	a.t.Helper()
	return a.call(false, tool, args, texts...)
}

func (a agent) isRefused(tool string, args arguments, texts ...string) {
	a.t.Helper()
	a.call(true, tool, args, texts...)
}

func TestAnAgentGoesFromAURLToItems(t *testing.T) {
	t.Parallel()
	const books = "http://demo.scrape.test/books/"
	p := newProject(t, `print("to the log") io.write(io.read("*a")) emit { h = page:txet() }`)
	a := p.agent()
	reference, err := a.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "scrape://docs/lua.md"})
	Must(t, err)
	Holds(t, reference.Contents[0].Text, "# Lua reference")
	a.gets("fetch", arguments{"url": books}, "from the site", "[Dracula](http://demo.scrape.test/books/")
	a.gets("fetch", arguments{"url": books, "format": "html"}, "from the cache", "<article")
	a.gets("suggest", arguments{"url": books, "text": "£15.99"}, ".price")
	a.gets("select", arguments{"url": books, "css": "h3 a", "limit": 1}, "matches: ", "link: "+books)
	a.isRefused("select", arguments{"url": books, "css": "h3::text"}, "use :text")
	examples := []arguments{{"url": books, "item": arguments{"title": "Dracula", "price": "£15.99"}}}
	a.gets("learn", arguments{"examples": examples, "script": "books"}, "Wrote books.lua", "title: a like value in 7 of 7 other rows")
	a.isRefused("learn", arguments{"examples": examples, "script": "site.lua"}, "exists already")
	a.gets("check", arguments{"script": "books.lua"}, "No mistake")
	a.isRefused("check", arguments{"script": "site.lua"}, "site.lua:1:")
	a.isRefused("run", arguments{"script": "site.lua"}, "with failures", "to the log")
	a.gets("run", arguments{"script": "books.lua", "limit": 1}, "The trial has finished")
	a.gets("run", arguments{"script": filepath.Join(p.dir, "books.lua"), "output": "books.csv"}, "The run has finished", "1 from the cache", "in books.csv")
	Holds(t, p.read("books.csv"), "Dracula")
	a.gets("items", arguments{"script": "books.lua", "limit": 2}, "is finished", "give the offset 2")
	a.gets("items", arguments{"script": "books.lua", "search": "dracula"}, `"title":"Dracula"`)
	a.isRefused("items", arguments{"script": "books.lua", "dataset": "reviews"}, "no dataset reviews; known: items")
	p.write("package.json", "{}")
	a.isRefused("run", arguments{"script": "books.lua", "output": "package.json"}, "exists already")
	a.gets("run", arguments{"script": "books.lua", "output": "books.csv"}, "in books.csv")
	a.gets("why", arguments{"script": "books.lua", "url": books}, "handled  by on.start")
	Must(t, a.Close())
}

func TestAnAgentIsKeptToItsFolderAndToPublicAddresses(t *testing.T) {
	t.Parallel()
	other := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "private" })
	allowed := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/on" {
			return Redirect(w, other.URL)
		}
		return "welcome"
	})
	p := newProject(t, "error('it has run')")
	p.write("in/own.lua", `emit { h = fetch("`+other.URL+`/").body }`)
	p.write("in/page.txt", "emit {}")
	p.do(0, "run", "in/own.lua")
	Must(t, os.Symlink("..", filepath.Join(p.dir, "in", "up")))
	Must(t, os.Symlink("../made.csv", filepath.Join(p.dir, "in", "link.csv")))
	a, before := p.agent("in", "--allow", allowed.URL), other.Total()
	for _, script := range []string{"../site.lua", "up/site.lua", filepath.Join(p.dir, "site.lua")} {
		for _, tool := range []string{"run", "check", "items"} {
			a.isRefused(tool, arguments{"script": script}, "not within the server's folder")
		}
		a.isRefused("fetch", arguments{"script": script, "url": allowed.URL}, "not within the server's folder")
	}
	a.isRefused("run", arguments{"script": "page.txt"}, "is no script")
	for _, output := range []string{"../a.csv", "up/a.csv", "link.csv"} {
		a.isRefused("run", arguments{"script": "own.lua", "output": output}, "not within")
	}
	a.gets("fetch", arguments{"url": allowed.URL}, "welcome")
	for _, url := range []string{other.URL, allowed.URL + "/on", strings.Replace(allowed.URL, "127.0.0.1", "localhost", 1)} {
		a.isRefused("fetch", arguments{"url": url}, "a private address", "--allow")
	}
	a.isRefused("run", arguments{"script": "own.lua"}, "a private address")
	Equal(t, "requests to the other host", other.Total(), before)
	p.do(2, "mcp", "--allow", "*").says("want one host")
}

func TestAnAgentsRepliesAreBoundedInSizeAndTime(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string {
		return strings.Repeat("<p>é word</p>", 20_000) + "<p>the end"
	})
	p := newProject(t, `for i = 1, 2000 do print("line " .. i) end
for i = 1, 30 do emit { h = ("x"):rep(i == 1 and 99999 or 9999) } end
sleep(3) emit { h = os.getenv("SHOP_KEY") }`)
	p.env = []string{"SHOP_KEY=opensesame"}
	a := p.agent("--allow", "127.0.0.1")
	a.gets("fetch", arguments{"url": server.URL}, "give the offset 20000")
	a.gets("fetch", arguments{"url": server.URL, "offset": 179_990}, "the end")
	a.gets("select", arguments{"url": server.URL, "css": "*", "limit": 99999}, "matches: 20004")
	a.gets("run", arguments{"script": "site.lua", "seconds": 1}, "unfinished", "line 2000")
	a.gets("run", arguments{"script": "site.lua"}, "has finished", "items    31")
	a.gets("items", arguments{"script": "site.lua"}, "give the offset 1.", "more bytes")
	a.gets("items", arguments{"script": "site.lua", "offset": 30}, item("***"))
	Equal(t, "requests", server.Targets(), "/")
}

func TestTheTypeScriptClientFinishesARun(t *testing.T) {
	if !Long() {
		t.Skip("it installs from npm, under SCRAPE_LONG=1")
	}
	dir := t.TempDir()
	Must(t, os.CopyFS(dir, os.DirFS("testdata/agent")))
	var out []byte
	for _, words := range [][]string{{"npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"}, {"node", "agent.mjs", binary}} {
		command := exec.CommandContext(t.Context(), Tool(t, words[0]), words[1:]...)
		command.Dir = dir
		var err error
		if out, err = command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", words[0], err, out)
		}
	}
	Holds(t, string(out), "check fetch items learn run select suggest why", "# Lua reference", "The run has finished", `{"title":"Dracula","price":"£15.99"}`)
}
