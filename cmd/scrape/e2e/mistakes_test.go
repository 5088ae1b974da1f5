package e2e

import (
	"fmt"
	"regexp"
	"testing"
)

// A mistake is a handler's body, which begins on line 3, or a whole script if it has "site" in front.
var beginnersMistakes = []struct {
	script string
	line   int
	// cure is what run says, and found what check says; "" means the same, and "-" that only running shows it.
	cure, found string
}{
	{`emit { t = page:txet("h1") }`, 3, "did you mean text?", ""},
	{`emit { t = page.text("h1") }`, 3, "call it with a colon, not a dot", ""},
	{`emit { u = page:url() }`, 3, "it is a field: write page.url", "page.url is a field"},
	{`emit { u = page.ulr }`, 3, "did you mean url?", ""},
	{`emit { t = page:css("h1") }`, 3, "use :find, :all or :text", ""},
	{`emit { t = page:text("h1::text") }`, 3, "use :text(css) or :attr(css, name)", ""},
	{`emit { t = page:text("//h1") }`, 3, "XPath, which goes to :xpath", ""},
	{`page:follow("http://demo.scrape.test/books/2")`, 3, "use visit or fetch for that", ""},
	{`page:follow("a", "bok")`, 3, "there is no function on.bok", ""},
	{`page:follow("a", on.start)`, 3, `want the name of a handler`, `write "start"`},
	{`emti { a = 1 }`, 3, "did you mean emit?", ""},
	{`emit { n = len(page.url) }`, 3, "write #value", ""},
	{`emit { t = page:text("h1"):strip() }`, 3, "write text.trim(s)", ""},
	{`emit { t = json.decod("1") }`, 3, "did you mean decode?", ""},
	{`fetch("/books/2", { header = {} })`, 3, "did you mean headers?", ""},
	{`emit { t = page:text(".cost"):upper() }`, 3, `the selector ".cost" on line 3 matched nothing`, "-"},
	{"local cost = page:text('.cost')\nemit { t = 'at ' .. cost }", 4, `the selector ".cost" on line 3 matched nothing`, "-"},
	{`emit { t = page:all("li"):text() }`, 3, "a list has no methods", "-"},
	{`emit { t = page:all("li")[0]:text() }`, 3, "lists count from 1", "-"},
	{`for li in page:all("li") do end`, 3, "ipairs(list)", ""},
	{`emit { t = "Title: " + page:text("h1") }`, 3, "joined with .., not +", "-"},
	{`emit { p = page:text(".price") * 2 }`, 3, "take a number out of text with tonumber", "-"},
	{`if page:text(".price") > 5 then end`, 3, "convert it with tonumber", "-"},
	{`emit { t = page:find("h1") }`, 3, "take its :text()", "-"},
	{`local r = json.decode('{"a":null}') emit { t = r.a.b }`, 3, "index field 'a' (a JSON null value); JSON's null is not nil", "-"},
	{`local n = json.null n.b = 1`, 3, "index local 'n' (a JSON null value)", "-"},
	{`emit { t = "a" .. json.null }`, 3, "(a JSON null value)", "-"},
	{`emit { t = 2 * json.null }`, 3, "(a JSON null value)", "-"},
	{`emit { t = json.null > 2 }`, 3, "compare number with JSON null", "-"},
	{`for _ in ipairs(json.null) do end`, 3, "table expected, got JSON null", "-"},
	{`emit { t = math.abs(json.null) }`, 3, "number expected, got JSON null", "-"},
	{`emit { t = "a" .. page:find("h1") }`, 3, "a node value; take a node's :text()", "-"},
	{`for _ in io.lines("urls.txt") do end`, 3, "urls.txt: No such file or directory", "-"},
	{"emit {\u00a0t = 1 }", 3, "U+00A0 (no-break space)", ""},
	{`emit(page:texts("li"))`, 3, "emit each of its members", "-"},
	{`visit("/books/" .. args.id)`, 3, "pass it with -a id=VALUE", "-"},
	{`return { title = page:text("h1") }`, 2, "give an item with emit", "-"},
	{`if page.status != 200 then end`, 3, "is written ~=", ""},
	{`if page.status = 200 then end`, 3, "compare with ==", ""},
	{"if page.status == 200\nemit { a = 1 }\nend", 4, "then is missing", ""},
	{"  if page.status == 200 then\n    emit { a = 1 }", 5, "an end or a closing bracket is missing, probably for line 3", ""},
	{"emit {\n  a = 1\n  b = 2\n}", 5, "a comma is missing at the end of line 4", ""},
	{`emit { title: page:text("h1") }`, 3, "written name = value", ""},
	{`emit { "title": "x" }`, 3, "written name = value", ""},
	{`// the title`, 3, "a comment begins with --", ""},
	{"local n = 0\nn += 1", 4, "write n = n + 1", ""},
	{"site { start = 'http://demo.scrape.test/',\n dealy = 2 }\nfunction on.start() end", 2, "did you mean delay?", ""},
	{"site { start = 'demo.scrape.test' }\nfunction on.start() end", 1, "begin it with https:// or http://", ""},
	{"site { headers = { User-Agent = 'me' } }", 1, `["User-Agent"] = value`, ""},
	{"site { start = 'http://demo.scrape.test/' }\nfunction start(page) end", 1, "add function on.start(page)", ""},
	{"site {}\nfunction on.start(page) end", 1, "add site { start", ""},
	{"site { start = 'http://demo.scrape.test/' }\nfunction on.start() end\nemit { a = 1 }", 3, "move it into a handler", ""},
	{"site { start = 'http://demo.scrape.test/' }\nlocal n = 0\nfunction on.start() n = n + 1 end", 3, "keep it in state", ""},
	{"site { start = 'http://demo.scrape.test/' }\nfunction on.start() emit { t = page.url } end", 2, "name it as the handler's parameter", "unknown global page"},
}

func TestBeginnersMistakesNameTheLineAndTheCure(t *testing.T) {
	t.Parallel()
	for _, mistake := range beginnersMistakes {
		script := mistake.script
		if script[:4] != "site" {
			script = "site { start = 'http://demo.scrape.test/books/1', delay = 0 }\nfunction on.start(page)\n" + script + "\nend"
		}
		p := newProject(t, script)
		expect := func(command, cure string) {
			run := p.tool(command, "site.lua").started()
			_ = run.Wait()
			said := run.stdout.String() + run.stderr.String()
			if !regexp.MustCompile(fmt.Sprintf(`site\.lua:%d: .*%s`, mistake.line, regexp.QuoteMeta(cure))).MatchString(said) {
				t.Errorf("%s on %q does not say %q for line %d:\n%s", command, mistake.script, cure, mistake.line, said)
			}
		}
		expect("run", mistake.cure)
		switch mistake.found {
		case "-":
		case "":
			expect("check", mistake.cure)
		default:
			expect("check", mistake.found)
		}
	}
}
