package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	. "scrape/runtime/testenv"
)

var harbourPDF = string(NewPDF("", PDFText(20, 700, "Plan")+PDFText(10, 680, "The *old* quay")+PDFText(10, 668, "leaks."), PDFText(10, 700, "<b>End</b>")))

// serveFiles answers each path with its body, as bare bytes unless the body is HTML. A body "→ path" redirects.
func serveFiles(t *testing.T, files map[string]string) *Server {
	return Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		body, found := files[hit.Target]
		if to, redirects := strings.CutPrefix(body, "→ "); redirects {
			return Redirect(w, to)
		} else if !found {
			return Status(w, http.StatusNotFound)
		}
		w.Header().Set("Content-Type", map[bool]string{true: "text/html", false: "application/octet-stream"}[strings.HasPrefix(body, "<")])
		return body
	})
}

func TestDocuments(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	Must(t, book.SetSheetRow("Sheet1", "A1", &[]any{"Name", "Price"}))
	Must(t, book.SetSheetRow("Sheet1", "A2", &[]any{"Thé", 3.5}))
	workbook, err := book.WriteToBuffer()
	Must(t, err)
	site := serveFiles(t, map[string]string{
		"/plan": harbourPDF, "/scan": string(NewPDF("", PDFPicture)), "/book": workbook.String(), "/a.csv": "\ufeffName;Price\r\nThé;3.5\r\n", "/b.csv": "<p>Sign in",
	})
	p := newProject(t, `local plan = fetch("$1/plan")
emit { pages = plan:pages(), text = plan:text(), markdown = plan:markdown(), links = plan:all("b") }
local a = plan:article()
emit { title = a.title, date = a.date, text = a.text }
emit(fetch("$1/book"):table { sheet = "Sheet1" }[1])
emit(fetch("$1/a.csv"):table("table")[1])
emit { markdown = fetch("$1/book"):markdown(), rows = #fetch("$1/a.csv"):table { header = false } }`, site)
	p.run(0).prints(
		`{"pages":["Plan\n\nThe *old* quay\nleaks.","<b>End</b>"],"text":"Plan The *old* quay leaks. <b>End</b>",`+
			`"markdown":"# Plan\n\nThe \\*old\\* quay  \nleaks.\n\n\\<b>End\\</b>","links":[]}`,
		`{"title":"Harbour plan","date":"2024-03-05","text":"Plan\n\nThe *old* quay leaks.\n\n<b>End</b>"}`,
		`{"Name":"Thé","Price":"3.5"}`, `{"Name":"Thé","Price":"3.5"}`,
		`{"markdown":"## Sheet1\n\n| Name | Price |\n|---|---|\n| Thé | 3.5 |","rows":2}`)

	p = newProject(t, `local calls = { ["/scan"] = "article", ["/b.csv"] = "table", ["/plan"] = "table", ["/a.csv"] = "pages" }
site { start = function() for path, name in pairs(calls) do visit("$1" .. path, { data = name }) end visit("$1/book", { data = "text" }) end }
function on.start(page) emit { v = page[page.data](page) } end`, site)
	p.run(1).prints(`{"v":"Sheet1 Name Price Thé 3.5"}`).
		says("the PDF is scanned", "is a web page with no table", "a PDF's tables cannot be read", "a CSV file, not a PDF")
}

func TestCrawlToMarkdown(t *testing.T) {
	t.Parallel()
	site := serveFiles(t, map[string]string{
		"/old":            "→ /docs/",
		"/docs/":          "<title>A <b></title><h1>Docs</h1>" + Links("a.html", "sub/b?p=1", "plan.pdf", "data", "moved", "/docs2/", "/", "#top"),
		"/docs/a.html":    "<p>A " + Links("a", "..%2F..%2Fup"),
		"/docs/a":         "<p>Another",
		"/docs/sub/b?p=1": "<p>B", "/docs/..%2F..%2Fup": "<p>Up", "/docs/plan.pdf": harbourPDF, "/docs/data": "\x00", "/docs/moved": "→ /blog", "/blog": "<p>Blog",
	})
	p := newProject(t, "")
	folder := "out/" + strings.Replace(strings.TrimPrefix(site.URL, "http://"), ":", "_", 1) + "/docs/"
	p.write(folder+"plan.pdf.md", "the user's own")
	saved := func() (names []string) {
		Must(t, fs.WalkDir(os.DirFS(p.dir), "out", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				name, _, isHashed := strings.Cut(strings.TrimPrefix(path, folder), "-")
				names = append(names, name+map[bool]string{true: "-hash"}[isHashed])
			}
			return err
		}))
		return names
	}
	for range 2 {
		run := p.do(0, "get", site.URL+"/old", "--crawl", "--markdown", "-O", "out", "--set", "delay=0")
		Equal(t, "items", run.itemCount(), 8)
		Equal(t, "files", strings.Join(saved(), " "), "_.._up.md a-hash a.md index.md plan.pdf-hash plan.pdf.md sub/b_p=1.md")
	}
	Holds(t, p.read(folder+"index.md"), "---\nurl: \""+site.URL+"/docs/\"\ntitle: \"A \\u003cb>\"\n---\n\n# Docs\n", "("+site.URL+"/docs/a.html)")
	Equal(t, "the user's file", p.read(folder+"plan.pdf.md"), "the user's own")
	Equal(t, "requests outside", site.Count("/docs2/")+site.Count("/"), 0)
	p.do(2, "get", site.URL, "--crawl").says("--crawl needs --markdown")
}

// randomTable has spans that are too large or overlap, hidden parts, empty rows, and its groups in any order.
func randomTable(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	hidden := func() string { return pick("", "", "", "", "", "", "", "", " hidden", ` style="display: none"`) }
	table, cells := "<table>", 0
	for range 1 + random.IntN(3) {
		table += "<" + pick("tbody", "tbody", "thead", "tfoot") + hidden() + ">"
		for range 1 + random.IntN(4) {
			table += "<tr" + hidden() + ">"
			for range random.IntN(5) {
				cells++
				table += fmt.Sprintf("<%s%s colspan='%s' rowspan='%s'>c%d", pick("td", "th"), hidden(),
					pick("", "1", "1", "1", "0", "2", "+2", "3x", "99", "-1"), pick("", "1", "1", "1", "1", "0", "2", "3", "99", "-1"), cells)
			}
		}
	}
	return table + "</table>"
}

// coveringCells lists, for each table, the cells whose boxes cover each crossing of a cell's top edge and a cell's left edge.
const coveringCells = `[...document.querySelectorAll("table")].map(table => {
	const cells = [...table.querySelectorAll("td, th")].filter(c => c.getClientRects().length).map(c => [c.textContent, c.getBoundingClientRect()]);
	const edges = side => [...new Set(cells.map(([, box]) => box[side]))].sort((a, b) => a - b);
	return edges("top").map(y => edges("left").map(x =>
		cells.filter(([, box]) => box.left <= x && x < box.right && box.top <= y && y < box.bottom).map(([text]) => text)));
})`

func TestTablesLayOutAsInChromium(t *testing.T) {
	w := openWindow(t)
	tables := make([]string, Sizes(200, 1000, 5000))
	for seed := range tables {
		tables[seed] = randomTable(rand.New(rand.NewPCG(uint64(seed), 0)))
	}
	site := serveFiles(t, map[string]string{"/": "<!doctype html><style>table { table-layout: fixed; width: 20000px } tr { height: 20px }</style>" + strings.Join(tables, "")})
	w.do(chromedp.Navigate(site.URL))
	layouts, err := chromedp.Run(w.ctx, chromedp.Evaluate[[][][][]string](coveringCells))
	Must(t, err)
	run := newProject(t, `for _, t in ipairs(fetch("$1"):all("table")) do emit { rows = t:table { header = false } } end`, site).run(0)
	Equal(t, "tables", run.itemCount(), len(layouts))
	for seed, line := range strings.Split(strings.TrimSpace(run.stdout.String()), "\n") {
		var got struct{ Rows []map[string]string }
		Must(t, json.Unmarshal([]byte(line), &got))
		isSame := len(got.Rows) == len(layouts[seed])
		for y := 0; isSame && y < len(got.Rows); y++ {
			isSame = len(got.Rows[y]) <= len(layouts[seed][y])
			for x, covering := range layouts[seed][y] {
				cell := got.Rows[y][fmt.Sprint(x+1)]
				isSame = isSame && (slices.Contains(covering, cell) || (cell == "" && len(covering) == 0))
			}
		}
		if !isSame {
			t.Fatalf("%s\n got %v\nwant %v", tables[seed], got.Rows, layouts[seed])
		}
	}
}
