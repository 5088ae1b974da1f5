package e2e

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "scrape/runtime/testenv"
)

// modelScript is a generated scraper of the modelSite.
type modelScript struct {
	isPlain            bool
	identity, selector string
	steps              []string
}

var modelIdentities = []string{
	``,
	`headers = { Authorization = os.getenv("WHO") },`,
	`login = function() fetch(at "/login"):form():submit { user = os.getenv("WHO"), password = "x" } end,`,
	`login = function() fetch(at "/login"):form():submit { user = args.who, password = "x" } end,`,
	`login = function() return { headers = { Authorization = env("WHO") } } end,`,
}

func drawStep(t *rapid.T, isPlain bool) string {
	one := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
	kinds := []string{"read", "read", "late read", "currency", "language", "region", "cursor"}
	if !isPlain {
		kinds = append(kinds, "visit", "visit")
	}
	switch one(kinds...) {
	case "currency":
		return `fetch(at("/currency/" .. ` + one(`"EUR"`, `"USD"`, `args.currency`) + `))`
	case "language":
		return `fetch(at "/language", { form = { to = "` + one("de", "fr") + `" } })`
	case "region":
		return fmt.Sprintf(one(`%s`, `assert(%s.status == 200)`), `fetch(at "/region/`+one("north", "south")+`")`)
	case "late read":
		return `do local first = fetch(at "/p/` + one("1", "2", "3") + `") local second = fetch(at "/p/4") show(second) show(first) end`
	case "cursor":
		return `show(fetch(at "/search", { form = { q = "` + one("cat", "dog") + `" } })) for _ = 1, ` + one("1", "2", "3") +
			` do show(fetch(at "/next", { form = { go = "on" } })) end`
	case "visit":
		return `visit(at "/p/` + one("1", "2", "3") + `", "` + one("list", "item") + `", { data = { row = ` + one("1", "2") + ` } })`
	}
	return `show(fetch(at "/p/` + one("1", "2", "3") + `"))`
}

func (s modelScript) source(site string) string {
	head := fmt.Sprintf(`local env = os.getenv
local function at(path) return %q .. path end
local function show(page) emit { v = page:text(%q) } end
`, site, s.selector)
	// The last step reads, so that every choice shows.
	steps := strings.Join(s.steps, "\n") + "\nshow(fetch(at \"/p/1\"))\n"
	if s.isPlain {
		return head + "site { delay = 0, " + s.identity + " }\n" + steps
	}
	return head + "site { delay = 0, " + s.identity + " start = function()\n" + steps + `end }
function on.list(page) show(page) visit(page:link("a"), "item", { key = page:text("h1") }) end
function on.item(page) show(page) show(fetch("/stock/" .. page.url:match("%d$"))) end`
}

// modelUser works on one script in one folder.
type modelUser struct {
	*project
	site               *modelSite
	script             modelScript
	who, arg, currency string
	// isSettled says that the job as it is has run to its end.
	isSettled bool
}

func (u *modelUser) commandIn(p *project, flags ...string) *process {
	p.write("site.lua", u.script.source(u.site.URL))
	p.env = []string{"WHO=" + u.who}
	return p.command(append(flags, "-a", "who="+u.arg, "-a", "currency="+u.currency)...)
}

// finish runs the job, and holds its items against those of a first run with no cache. It returns its requests.
func (u *modelUser) finish(t *rapid.T) (requests int) {
	before := u.site.Total()
	run := u.commandIn(u.project)
	if run.Run() != nil && strings.Contains(run.stderr.String(), "another identity") {
		run = u.commandIn(u.project, "--fresh")
		_ = run.Run()
	}
	requests = u.site.Total() - before
	fresh := &project{t: u.t, dir: u.t.TempDir()}
	defer os.RemoveAll(fresh.dir)
	uncached := u.commandIn(fresh, "--set", "cache=false")
	_ = uncached.Run()
	got, want := sortedLines(run.stdout.String()), sortedLines(uncached.stdout.String())
	if got != want || want == "" || !run.ProcessState.Success() || !uncached.ProcessState.Success() {
		t.Fatalf("%s\nas %s, %s, %s gives\n%s%s\nand with no cache\n%s%s", u.read("site.lua"), u.who, u.arg, u.currency,
			got, run.stderr.String(), want, uncached.stderr.String())
	}
	u.isSettled = true
	return requests
}

func (u *modelUser) killMidway(t *rapid.T) {
	flags := rapid.SampledFrom([][]string{nil, nil, {"--fresh", "--refresh"}}).Draw(t, "flags")
	hung := u.site.hangAt(rapid.IntRange(1, 10).Draw(t, "request"), rapid.Bool().Draw(t, "after its effect"))
	run, ended := u.commandIn(u.project, slices.Clone(flags)...).started(), make(chan struct{})
	go func() {
		_ = run.Wait()
		close(ended)
	}()
	select {
	case <-hung:
		_ = run.Process.Kill()
		<-ended
	case <-ended:
	}
	u.site.hangAt(0, false)
	u.isSettled = false
}

func (u *modelUser) change(t *rapid.T) {
	s, pick := &u.script, func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
	at := rapid.IntRange(0, len(s.steps)).Draw(t, "position")
	switch pick("insert", "insert", "delete", "identity", "environment", "argument", "currency") {
	case "insert":
		s.steps = slices.Insert(s.steps, at, drawStep(t, s.isPlain))
	case "delete":
		s.steps = slices.Delete(s.steps, at, min(at+1, len(s.steps)))
	case "identity":
		s.identity = pick(modelIdentities...)
	case "environment":
		u.who = pick("alice", "bob")
	case "argument":
		u.arg = pick("alice", "bob")
	case "currency":
		u.currency = pick("EUR", "USD", "GBP")
	}
	u.isSettled = false
}

func (u *modelUser) editSelector(t *rapid.T) {
	if !u.isSettled {
		u.finish(t)
	}
	u.script.selector = map[string]string{"h1": "h2", "h2": "h1"}[u.script.selector]
	before := len(u.site.Hits())
	if requests := u.finish(t); requests > 0 {
		t.Fatalf("an edit of a selector has sent %d requests, the first for %s:\n%s", requests, u.site.Hits()[before].Target, u.read("site.lua"))
	}
}

// TestCacheNeverChangesTheAnswer takes rapid's flags, such as -rapid.seed and -rapid.checks.
func TestCacheNeverChangesTheAnswer(t *testing.T) {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]int{"rapid.seed": 1, "rapid.checks": Sizes(4, 12, 150)} {
		if !given[name] {
			Must(t, flag.Set(name, fmt.Sprint(value)))
		}
	}
	Must(t, flag.Set("rapid.nofailfile", "true"))
	t.Parallel()
	site, actions := newModelSite(t), map[string]int{}
	rapid.Check(t, func(r *rapid.T) {
		u := &modelUser{project: &project{t: t, dir: t.TempDir()}, site: site, who: "alice", arg: "alice", currency: "EUR"}
		defer os.RemoveAll(u.dir)
		u.script = modelScript{isPlain: rapid.Bool().Draw(r, "plain"), identity: rapid.SampledFrom(modelIdentities).Draw(r, "identity"), selector: "h1"}
		for range rapid.IntRange(2, 7).Draw(r, "steps") {
			u.script.steps = append(u.script.steps, drawStep(r, u.script.isPlain))
		}
		for range rapid.IntRange(6, 12).Draw(r, "actions") {
			action := rapid.SampledFrom([]string{"change and run", "change and kill", "kill", "selector", "change", "run"}).Draw(r, "action")
			actions[action]++
			if strings.HasPrefix(action, "change") {
				u.change(r)
			}
			switch {
			case strings.HasSuffix(action, "kill"):
				u.killMidway(r)
			case strings.HasSuffix(action, "run"):
				u.finish(r)
			case action == "selector":
				u.editSelector(r)
			}
		}
		u.editSelector(r)
	})
	t.Log(actions)
}
