package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"scrape/runtime/app/server"
	. "scrape/runtime/testenv"
)

// turningShop has eight products until it is given another mood.
func turningShop(t *testing.T) (*project, *atomic.Value) {
	var mood atomic.Value
	mood.Store("well")
	site := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch mood, isList := mood.Load(), hit.Target == "/"; {
		case mood == "closed":
			return "Back soon"
		case mood == "failing" && hit.Target > "/2":
			return Status(w, http.StatusBadRequest)
		case mood == "small" && isList:
			return Links("/1", "/2")
		case isList:
			return Links(Numbered("/", 8)...)
		case mood == "redesigned":
			return Heading(hit) + "<i>9</i>"
		}
		return Heading(hit) + "<b>9</b>"
	})
	return newProject(t, `site { start = "$1/", delay = 0, key = "h", output = "served.csv" }
function on.start(page) page:follow("a", "product") end
function on.product(page) emit { h = page:text("h1"), price = page:text("b") } end`, site), &mood
}

func TestRunInDoubtReplacesNothing(t *testing.T) {
	t.Parallel()
	for turn, reason := range map[string]string{
		"closed": "the items fell from 8 to 0", "failing": "from 8 to 2 since the last good run, and there were failures", "redesigned": "price is empty",
	} {
		t.Run(turn, func(t *testing.T) {
			p, mood := turningShop(t)
			p.run(0, "-o", "out.csv")
			good := p.read("out.csv")
			mood.Store(turn)
			p.run(1, "-o", "out.csv", "--refresh").says(reason, "out.csv is not replaced", "--accept")
			p.edit("function on.start", "-- An edit changes nothing.\nfunction on.start")
			Equal(t, "removals", strings.Contains(p.run(1, "--changed").says(reason).stdout.String(), "removed"), false)
			p.do(0, "status", "site.lua", "--json").shows(`"in_doubt":true`)
			p.do(1, "export", "site.lua", "-o", "out.csv").says("the last good run")
			p.do(0, "export", "site.lua", "-o", "good.csv", "--good")
			Equal(t, "the files", p.read("out.csv")+p.read("good.csv"), good+good)

			mood.Store("well") // the suspect pages are asked for again with no flag
			p.run(0).says("the last run was in doubt", "items    8")
			p.run(0, "--changed").prints()
		})
	}
}

func TestWhatMakesASmallerResultNormal(t *testing.T) {
	t.Parallel()
	p, mood := turningShop(t)
	p.run(0)
	mood.Store("small")
	p.run(0, "--refresh").says("the items fell from 8 to 2")
	mood.Store("redesigned")
	p.run(1, "--refresh", "-o", "out.csv")
	p.run(0, "--accept", "-o", "out.csv").says("taking the last run as good", "requests 0", "8 in out.csv\n")
	p.run(0, "--refresh")
	mood.Store("closed")
	p.run(1, "--refresh")
	Equal(t, "removals", strings.Count(p.run(0, "--changed", "--set", "expect.items=0").stdout.String(), `"removed"`), 8)
}

func TestServerKeepsItsFileUntilARunIsAccepted(t *testing.T) {
	t.Parallel()
	p, mood := turningShop(t)
	s := p.serve()
	s.command("site", "run")
	Holds(t, s.send("POST /api/sites/site/accept"), "409 ")
	good := p.read("served.csv")
	mood.Store("redesigned")
	for range 12 {
		run := s.command("site", "run")
		Equal(t, "outcome and doubt", fmt.Sprint(run.Outcome, " ", run.InDoubt), "drifted true")
	}
	Equal(t, "the file", p.read("served.csv"), good)
	Holds(t, s.send("GET /api/sites/site/items"), `"price":"9"`, `"last_good":true`)
	Holds(t, s.send("GET /api/sites/site/items?run=latest"), `[{"h":"/1"},`)
	Holds(t, s.send("GET /api/sites/site/export?format=csv"), good)
	accepted := s.command("site", "accept")
	Equal(t, "outcome and requests", fmt.Sprint(accepted.Outcome, " ", accepted.Requests), "ok 0")
	Holds(t, p.read("served.csv"), "h,price\n/1,\n")
	Equal(t, "the next outcome", s.command("site", "run").Outcome, server.OK)
}

func TestStructuredDataThatVanishesIsADoubt(t *testing.T) {
	t.Parallel()
	site := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Nth > 1 {
			return "Back soon"
		}
		return `<script type="application/ld+json">{"@type":"Product","name":"Lamp"}</script>`
	})
	p := newProject(t, `site { delay = 0 } for _, p in ipairs(fetch("$1/"):schema("Product")) do emit { h = p.name } end`, site)
	p.run(0).prints(item("Lamp"))
	p.run(1, "--refresh").says("in doubt")
}

func TestTableOrAttributeThatVanishesIsADoubt(t *testing.T) {
	t.Parallel()
	for _, reading := range []string{`for _, row in ipairs(page:table()) do emit(row) end`, `emit { h = "lamp", sku = page:attr("p", "data-sku") }`} {
		site := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
			return []string{`<p data-sku=1><table><tr><th>h<tr><td>lamp</table>`, `<p>Back soon`}[min(hit.Nth, 2)-1]
		})
		p := newProject(t, `site { delay = 0 } local page = fetch("$1/") `+reading, site)
		p.run(0).shows("lamp")
		p.run(1, "--refresh").says("in doubt")
	}
}

func TestRenamedFieldIsNoDoubt(t *testing.T) {
	t.Parallel()
	p, _ := turningShop(t)
	p.run(0)
	p.edit(`price = page:text("b")`, `cost = page:text("b"), sale = page:text(".sale")`)
	p.run(0)
}
