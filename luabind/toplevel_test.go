package luabind

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"scrape/runtime/engine"
	"scrape/runtime/engine/site"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch/polite"
	. "scrape/runtime/testenv"
)

// stopOf crawls two pages with a top level on line 1 and a handler on line 2, and returns why that has stopped, or "".
func stopOf(t *testing.T, server *Server, topLevel, handler string, overrides ...string) string {
	t.Helper()
	source := topLevel + "\nfunction on.start(page) " + handler + " visit('/next', 'last') emit {} end\non.last = on.last or function() end\nsite { start = args.url, delay = 0 }"
	script, err := Compile("site.lua", []byte(source))
	Must(t, err)
	opts := &engine.Options{
		Args: map[string]string{"url": server.URL}, Site: &site.Site{Name: "site", Root: t.TempDir()}, Gates: &polite.Gates{},
		Log: slog.New(slog.DiscardHandler),
	}
	Must(t, script.Load(t.Context(), Environment{Args: opts.Args, Overrides: overrides, Log: opts.Log, Stderr: io.Discard}))
	summary, err := engine.Run(t.Context(), script, opts)
	Must(t, err)
	Equal(t, "failures of "+handler, summary.Failed, 0)
	if stop := (*task.Stop)(nil); errors.As(summary.Stopped, &stop) {
		reason, _, _ := strings.Cut(stop.Reason, ",")
		return reason
	}
	Must(t, summary.Stopped)
	return ""
}

func TestChangesToTheTopLevel(t *testing.T) {
	t.Chdir(t.TempDir())
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "<h1>x</h1>" })
	const table, variable, global = " is a top-level table", " is a top-level variable", " is a global that a handler reads before it has assigned it (is local missing?)"
	for _, c := range [][3]string{
		{`local n = 0`, `n = n + 1`, "2: n" + variable},
		{`local seen = {}`, `seen[page.url] = true`, "2: seen" + table},
		{`seen = { urls = {} }`, `local a = seen.urls a.x, a.y = 1, 2`, "2: seen" + table},
		{`local seen = {} local function add(set) set.x = 1 end`, `add(seen)`, "1: seen" + table},
		{`local all, push = {}, table.insert`, `pcall(push, all, 1)`, "all" + table},
		{`local all = { 2, 1 }`, `table.sort(all)`, "2: all" + table},
		{`local all = {}`, `rawset(all, 1, 1)`, "2: all" + table},
		{`local all = {}`, `local own = {} own = all own.x = 1`, "2: all" + table},
		{`local all = {}`, `function all:method() end`, "2: all" + table},
		{`local count = (function() local n = 0 return function() n = n + 1 end end)()`, `count()`, "1: n" + variable},
		{`local get = (function() local memo = {} return function() memo.x = 1 end end)()`, `get()`, "1: memo" + table},
		{`package.preload.lib = function() local n = 0 return function() n = 1 end end`, `local own = {} table.insert(own, 1) require("lib")()`, "1: n" + variable},
		{`count = 0`, `count = count + 1`, "2: count" + global},
		{``, `count = (count or 0) + 1`, "2: count" + global},
		{`function on.last() emit { section = section } end`, `section = page:text("h1")`, "2: section" + global},
		{`local function reset() n = 0 end reset()`, `n = n + 1`, "2: n" + global},
		{``, `state.total = 1`, "2: state" + table},
		{`local out = io.open("out.txt", "w")`, `out:write("x")`, "2: out.txt is opened at the top level"},
		{`io.output("out.txt")`, `io.write("x")`, "2: out.txt is opened at the top level"},

		{``, `title = page:text("h1") emit { title = title }`, ""},
		{`title = "none"`, `title = page:text("h1") emit { title = title }`, ""},
		{``, `row = {} table.insert(row, 1) row.x = 2`, ""},
		{`local function setup() BASE = { "x" } end setup()`, `emit { base = BASE[1] }`, ""},
		{`local function add(set) set.x = 1 end`, `add({}) add(page.headers)`, ""},
		{``, `local n, all = 0, {} local function more() n = n + 1 all[n] = n end more()`, ""},
		{`package.preload.lib = function() local M = {} M.x, VERSION = 1, 1 return M end`, `emit { x = require("lib").x, v = VERSION }`, ""},
		{`local Row = {} Row.__index = Row`, `setmetatable({}, Row).x = 1`, ""},
		{`local Row = {} function Row:new() self.__index = self return setmetatable({}, self) end`, `Row:new().x = 1`, ""},
		{``, `local f = io.open("out.txt", "a") f:write("x") f:close() io.write("")`, ""},
	} {
		Equal(t, c[0]+" | "+c[1], strings.TrimPrefix(stopOf(t, server, c[0], c[1]), "site.lua:"), c[2])
		Equal(t, c[1]+" with reset", stopOf(t, server, c[0], c[1], "reset=true"), "")
	}
}

func TestErrorsStillNameWhatIsWatched(t *testing.T) {
	for source, want := range map[string]string{
		`(function() missing() end)()`:       "attempt to call global 'missing' (a nil value)",
		`(function(row) row.x = 1 end)()`:    "attempt to index local 'row' (a nil value)",
		`(function() return "a" .. b end)()`: "attempt to concatenate global 'b' (a nil value)",
	} {
		if _, problems := runScript(t, "site.lua", []byte(source), nil); !strings.Contains(problems, want) {
			t.Errorf("%s: got %q, want %q", source, problems, want)
		}
	}
}
