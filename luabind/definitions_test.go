package luabind

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings"
	. "scrape/runtime/testenv"
)

func manual(t *testing.T, pages ...string) (text string) {
	for _, page := range pages {
		content, err := os.ReadFile(filepath.Join(Root(), "docs", page))
		Must(t, err)
		text += string(content)
	}
	return text
}

func sameNames(t *testing.T, what string, got, want []string) {
	t.Helper()
	Equal(t, what, strings.Join(slices.Compact(slices.Sorted(slices.Values(got))), " "), strings.Join(slices.Compact(slices.Sorted(slices.Values(want))), " "))
}

func captures(pattern, text string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// boundNames lists the API as "emit", "fetch.try" and ":text".
func boundNames() []string {
	names := append(slices.DeleteFunc(globalFunctions().names(), func(name string) bool { return name == "require" }), ":call", ":state", ":submit")
	for module, members := range moduleFunctions() {
		for name := range members {
			names = append(names, module+"."+name)
		}
	}
	for _, name := range append(pageMethodNames(), tabMethods().names()...) {
		names = append(names, ":"+name)
	}
	return names
}

func TestDefinitionsReferenceAndBindingsAgree(t *testing.T) {
	definitions := Definitions + HTTPDefinitions
	for _, source := range []string{Definitions, HTTPDefinitions} {
		_, err := lua51.Compile(source, "definitions")
		Must(t, err)
	}
	defined := captures(`(?m)^function ([\w.]+)\(`, definitions)
	sameNames(t, "defined functions", append(defined, captures(`(?m)^function \w+(:\w+)\(`, definitions)...), boundNames())
	sameNames(t, "defined settings", api().FieldsOfClass("Site"), settings.Names())
	sameNames(t, "defined fields of a page", api().FieldsOfClass("Page"), slices.Collect(maps.Keys(pageFields)))

	reference := manual(t, "lua.md", "scripts.md", "browser.md")
	for _, name := range slices.Concat(boundNames(), settings.Names(), api().FieldsOfClass("Page"), api().FieldsOfClass("VisitOptions"), api().FieldsOfClass("Loop")) {
		if !regexp.MustCompile("`(\\w*|\\.)" + regexp.QuoteMeta(strings.TrimPrefix(name, "http.")) + "[`({ ]").MatchString(reference) {
			t.Errorf("the reference lacks %s", name)
		}
	}
	modules := strings.Join(slices.Collect(maps.Keys(moduleFunctions())), "|")
	for _, name := range captures("`((?:(?:"+modules+")\\.|:)\\w+)\\(", manual(t, "lua.md")) {
		if !slices.Contains(boundNames(), name) && name != ":contains" {
			t.Errorf("the reference has %s, which is not bound", name)
		}
	}
}

// An unknown key's error lists the keys that the binding takes.
func TestDefinedOptionsAreTheBoundOnes(t *testing.T) {
	const handler = "site { start = function() %s end } function on.start() end"
	for class, source := range map[string]string{
		"FetchOptions": `fetch("http://a.test/", { zzzzzzzz = 1 })`, "Loop": `retry { zzzzzzzz = 1 }`, "BreakerOptions": `breaker.new { zzzzzzzz = 1 }`,
		"VisitOptions":   strings.Replace(handler, "%s", `visit("http://a.test/", { zzzzzzzz = 1 })`, 1),
		"SitemapOptions": strings.Replace(handler, "%s", `sitemap("http://a.test/", { zzzzzzzz = 1 })`, 1),
		"SubmitOptions":  `html.parse("<form>"):form():submit({}, { zzzzzzzz = 1 })`,
		"DateOptions":    `parse.date("", { zzzzzzzz = 1 })`, "PriceOptions": `parse.price("", { zzzzzzzz = 1 })`,
		"FuzzyOptions": `fuzzy.ratio("", "", { zzzzzzzz = 1 })`, "BestOptions": `fuzzy.best("", {}, { zzzzzzzz = 1 })`,
		"TableOptions":  `html.parse(""):table { zzzzzzzz = 1 }`,
		"BrowseOptions": `browse("http://a.test/", print, { zzzzzzzz = 1 })`,
		"KeepSettings":  `site { keep = { zzzzzzzz = 1 } }`,
		"Upload":        `html.parse("<form>"):form():submit { a = { zzzzzzzz = 1 } }`,
		"Render":        `site { render = { zzzzzzzz = 1 } }`, "TrapSettings": `site { traps = { zzzzzzzz = 1 } }`,
		"RetrySettings": `site { retry = { zzzzzzzz = 1 } }`, "BreakerSettings": `site { breaker = { zzzzzzzz = 1 } }`,
		"CacheSettings": `site { cache = { zzzzzzzz = 1 } }`, "TLSSettings": `site { tls = { zzzzzzzz = 1 } }`, "Expect": `site { expect = { zzzzzzzz = 1 } }`,
	} {
		_, problems := runScript(t, "options.lua", []byte(source), nil)
		sameNames(t, class, api().FieldsOfClass(class), strings.Split(strings.Join(captures(`known: ([\w, ]+)`, problems), ", "), ", "))
	}
}

func TestCompletion(t *testing.T) {
	shell := NewShell(emptyScript(t), Environment{Stderr: io.Discard}, nil)
	Must(t, shell.Eval(t.Context(), `local doc, lib = html.parse(""), { inner = { first = 1 } }`, true))
	for line, want := range map[string]string{
		"x = js": "x = |json", "json.de": "json.|decode", "doc:te": "doc:|text text_after texts", "lib.inner.": "lib.inner.|first",
		`doc:find("a"):li`: `doc:find("a"):|link links`, "nothing.": "nothing.|",
	} {
		head, names := shell.Complete(line)
		Equal(t, line, head+"|"+strings.Join(names, " "), want)
	}
}

func emptyScript(t *testing.T) *Script {
	t.Helper()
	script, err := Compile("empty.lua", nil)
	Must(t, err)
	Must(t, script.Load(t.Context(), Environment{}))
	return script
}
