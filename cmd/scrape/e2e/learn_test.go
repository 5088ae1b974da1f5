package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"scrape/scripts"

	. "scrape/runtime/testenv"
)

func TestLearnAListAndItsNextLink(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	learnt := p.do(0, "learn", "http://demo.scrape.test/books/", "title=Dracula", "price=£15.99", "other=Dracula's Guest", "--set", "delay=0").
		says("other: not learnt", `"Dracula"`).shows(`row:text(".price")`, `title = row:text("`)
	p.write("site.lua", learnt.stdout.String())
	p.do(0, "check", "site.lua")
	run := p.run(0, "--set", "delay=0").shows(`{"title":"Flatland","price":"£4.99"`)
	Equal(t, "items", run.itemCount(), 24)
}

func TestLearnFromThreePages(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		n := len(hit.Target)
		return fmt.Sprintf(`<h1 class="css-%dx9f3k">Lamp %s</h1><meta itemprop="sku" content="S-%d"><table>%s<tr><th>Weight</th><td>%d kg</td></tr></table>
<p class="stock">Only %d1 left</p>`, n, hit.Target[1:], n, strings.Repeat("<tr><th>Note</th><td>none</td></tr>", n), 3*n, n)
	})
	p := newProject(t, "")
	examples := "\uFEFF"
	for _, name := range []string{"a", "bb", "ccc"} {
		n := len(name) + 1
		examples += fmt.Sprintf(`{"url": "%s/%s", "item": {"name": "Lamp %[2]s", "sku": "S-%d", "weight": "%d kg", "left": "%[3]d1"}}`+"\r\n", server.URL, name, n, 3*n)
	}
	p.write("examples.jsonl", examples)
	script := p.do(0, "learn", "-i", "examples.jsonl", "--set", "delay=0").says("weight: tried on no other page").shows("Weight").stdout.String()
	Equal(t, "it uses a generated class or a position", strings.Contains(script, "css-") || strings.Contains(script, "nth-"), false)
	p.write("site.lua", script)
	Equal(t, "items", p.run(0, "--set", "delay=0").itemCount(), 3)
	p.run(0, "-a", "url="+server.URL+"/ddddd").shows(`"name":"Lamp ddddd","sku":"S-6","weight":"18 kg","left":"61"`)
}

func TestLearnRefusesBadInput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("bad.jsonl", "\n{\"url\": 1}\n")
	p.do(2, "learn").says("needs an example")
	p.do(2, "learn", "-i", "bad.jsonl").says("bad.jsonl:2")
	p.do(2, "learn", "--repair", "site.lua").says("no good run")
	p.do(1, "learn", "http://demo.scrape.test/books/", "title=Xyzzy", "--set", "delay=0").says("Nothing was learnt")
}

func TestRepairAfterARedesign(t *testing.T) {
	t.Parallel()
	source, err := scripts.Source("books")
	Must(t, err)
	p := newProject(t, string(source))
	good := sortedLines(p.run(0, "--set", "delay=0").stdout.String())
	Equal(t, "the diff of a sound script", p.do(0, "learn", "--repair", "site.lua", "--set", "delay=0").says("Nothing needs repair").stdout.String(), "")

	p.env = []string{"SCRAPE_DEMO_REDESIGN=1"}
	p.run(1, "--refresh", "--set", "delay=0").says("never matched")
	patch := exec.CommandContext(t.Context(), Tool(t, "patch"), "-p0")
	patch.Dir, patch.Stdin = p.dir, strings.NewReader(p.do(0, "learn", "--repair", "site.lua", "--set", "delay=0").shows(".cost").stdout.String())
	Must(t, patch.Run())
	Equal(t, "the items", sortedLines(p.run(0, "--set", "delay=0").stdout.String()), good)
}

func TestTrainAndUseAModel(t *testing.T) {
	t.Parallel()
	p := newProject(t, `for _, e in ipairs(html.parse("<p>We hire.</p><p>Role: Harbour Pilot, for $88,000 a year.</p>"):entities(args.model)) do emit(e) end`)
	p.write("pages/empty.txt", "")
	p.do(2, "train", "pages", "-o", "jobs.model").says("pages")
	for i, role := range []string{"Night Baker", "Bus Driver", "Tree Surgeon", "Data Clerk", "Piano Tuner", "Park Ranger", "Line Cook", "Glass Blower"} {
		p.write(fmt.Sprintf("pages/site%d/%d.html", i%4, i), fmt.Sprintf(`<p>We hire.</p>
<p>Role: <span data-entity="ROLE">%s</span>, for <span data-entity="PAY">$%d,000</span> a year.</p>`, role, 40+i))
	}
	p.do(2, "train", "pages", "-o", "site.lua").says("is no model")
	p.do(0, "train", "pages", "-o", "jobs.model").says("training: 100%").shows("precision", "ROLE", "PAY")
	p.run(0, "-a", "model=jobs.model").prints(`{"type":"ROLE","text":"Harbour Pilot"}`, `{"type":"PAY","text":"$88,000"}`)

	model := p.read("jobs.model")
	Must(t, os.Mkdir(filepath.Join(p.dir, "unwritten.model.tmp"), 0o777))
	p.do(2, "train", "pages", "-o", "unwritten.model", "--folds", "0").says("unwritten.model.tmp")
	_, err := os.Stat(filepath.Join(p.dir, "unwritten.model"))
	Equal(t, "what a failed write has put in place", errors.Unwrap(err), error(syscall.ENOENT))
	p.write("newer.model", strings.Replace(model, "model 2", "model 3", 1))
	p.write("cut.model", model[:len(model)/2])
	for name, want := range map[string]string{"newer.model": "upgrade scrape", "cut.model": "damaged", "site.lua": "no model from scrape train", "none": "there is no model"} {
		p.run(1, "--fresh", "-a", "model="+name).says(want)
	}
}

func TestLearnATableFromOneRow(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string {
		return `<table><thead><tr><th>Model<th>Year<th>Price<tbody><tr><td>Golf<td>2019<td>$950
<tr><td>Fiat 500<td>2018<td>$7,000<tr><td>Polo<td>2015<td>$400.50</table>`
	})
	p := newProject(t, "")
	p.write("examples.jsonl", `{"url": "`+server.URL+`/", "item": {"model": "Golf", "year": "2019", "price": 950}}`)
	p.write("site.lua", p.do(0, "learn", "-i", "examples.jsonl", "--set", "delay=0").stdout.String())
	p.run(0, "--set", "delay=0").prints(`{"model":"Golf","year":"2019","price":950}`,
		`{"model":"Fiat 500","year":"2018","price":7000}`, `{"model":"Polo","year":"2015","price":400.5}`)
}

func TestRepairFindsRowsThatHaveGrown(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) (page string) {
		row := `<div class="card"><h4>Desk %s</h4><p class="price">$%d</p></div>`
		if hit.Nth > 1 {
			row = `<li class="tile"><a href="/cart">Add to cart</a><h4>Desk %s</h4><p class="price">$%d</p></li>`
		}
		for i, name := range []string{"lamp", "fan", "mat"} {
			page += fmt.Sprintf(row, name, 10+i)
		}
		return page
	})
	p := newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page)
  for _, row in ipairs(page:all(".card")) do emit { price = row:text(".price") } end
end`, server)
	p.run(0)
	p.do(0, "learn", "--repair", "site.lua").shows(`page:all(".tile")`)
}

func TestLearnTriesItsRulesOnSiblingsAndRepairOwnsUpToDoubt(t *testing.T) {
	t.Parallel()
	var isOnSale atomic.Bool
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/p/" {
			return Links(Numbered("/p/", 4)...)
		} else if isOnSale.Load() {
			return Heading(hit) + `<s>$9.50</s> <b class="cost">$7.00</b>`
		}
		return `<a href="/p/">All</a>` + Heading(hit) + `<b class="price">$9.50</b>`
	})
	p := newProject(t, "")
	p.write("site.lua", p.do(0, "learn", server.URL+"/p/1", "name=/p/1", "price=$9.50", "--set", "delay=0").says("price: a like value on 3 of 3 other pages").stdout.String())
	p.run(0, "--set", "delay=0")
	isOnSale.Store(true)
	Equal(t, "the diff", p.do(1, "learn", "--repair", "site.lua", "--set", "delay=0").says(`".price" is left as it is`).stdout.String(), "")
}
