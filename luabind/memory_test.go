package luabind

import (
	"net/http"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

func TestAHandlerThatHoldsTooMuchFailsOnlyItsPage(t *testing.T) {
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, _ Hit) string { return strings.Repeat("<p>text", 20_000) })
	run := func(body string) (items, problems string) {
		return runScript(t, "site.lua", []byte(`site { max_memory = "8MB", start = { args.url .. "/1", args.url .. "/2" } }
local function big(i) return ("x"):rep(1e5) .. i end
function on.start(page) if page.url:find("1$") then `+body+` end emit { done = page.url:sub(-1) } end`), map[string]string{"url": server.URL})
	}
	// Each would end by itself, at some hundred MB.
	for name, body := range map[string]string{
		"strings":            `local t = {} for i = 1, 2000 do t[i] = big(i) end`,
		"tables in a global": `list = nil for i = 1, 1e6 do list = { next = list } end`,
		"closures":           `local f for i = 1, 2000 do local g, s = f, big(i) f = function() return g, s end end`,
		"under pcall":        `pcall(function() local t = {} for i = 1, 2000 do t[big(i)] = true end end)`,
		"coroutines":         `for i = 1, 2000 do coroutine.wrap(function() local s = big(i) coroutine.yield() end)() end`,
		"documents":          `local t = {} for i = 1, 200 do t[i] = html.parse(page.body):find("p") end`,
		"items":              `for i = 1, 2000 do emit { s = big(i) } end`,
		"visits":             `for i = 1, 3e5 do visit("/page/" .. i) end error("not stopped")`,
	} {
		items, problems := run(body)
		Equal(t, name+": items", items[:min(len(items), 100)], `{"done":"2"}`+"\n")
		Holds(t, name+": "+problems, "the script held more than 8 MB (max_memory)")
	}
	for name, body := range map[string]string{
		"garbage":          `for i = 1, 2000 do local s = big(i) end`,
		"one string often": `local t, s = {}, big(0) for i = 1, 2000 do t[i] = s big(i) end`,
	} {
		_, problems := run(body)
		Equal(t, name, problems, "")
	}
}

func TestCountingDoesNotStarveAScript(t *testing.T) {
	_, problems := runScript(t, "site.lua", []byte(`site { max_memory = "100MB", max_compute = 30 } local t = {} for i = 1, 2e6 do t[i] = {} end`), nil)
	Holds(t, problems, "the script held more than 100 MB")
}
