package e2e

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	. "scrape/runtime/testenv"
	"scrape/scripts"
)

// tables is an output database of either kind.
type tables struct {
	to    string
	query func(sql string) string
	// lock keeps others from writing until the function that it returns is called.
	lock func() (unlock func())
}

func inBothDatabases(t *testing.T, script string, test func(*testing.T, *project, *Server, tables)) {
	t.Parallel()
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			site := reviewedShop(t, &atomic.Value{})
			p := newProject(t, script, site)
			if kind == "sqlite" {
				test(t, p, site, sqliteTables(t, p))
			} else {
				test(t, p, site, postgresTables(t))
			}
		})
	}
}

func sqliteTables(t *testing.T, p *project) tables {
	return tables{"shop.db", func(sql string) string { return p.sqlite("shop.db", sql) }, func() func() {
		db, err := sql.Open("sqlite", filepath.Join(p.dir, "shop.db")+"?_txlock=exclusive")
		Must(t, err)
		tx, err := db.Begin()
		Must(t, err)
		return func() {
			Must(t, tx.Rollback())
			Must(t, db.Close())
		}
	}}
}

func postgresTables(t *testing.T) tables {
	db := Postgres(t)
	return tables{db.URL, func(sql string) string { return query(t, db, sql) }, func() func() {
		conn, err := pgx.Connect(t.Context(), db.URL)
		Must(t, err)
		_, err = conn.Exec(t.Context(), "BEGIN; LOCK TABLE reviews")
		Must(t, err)
		return func() { Must(t, conn.Close(t.Context())) }
	}}
}

// Each run numbers itself, so that a row which is lost or repeated shows in its run's count.
const numberedRuns = `site { start = "$1/", delay = 0, key = "id", datasets = { totals = {} }, finish = function()
  local count = 0
  for _ in items() do count = count + 1 end
  emit({ run = state.get("run"), count = count, nth = state.incr("finished") }, "totals")
end }
function on.start(page)
  local run = state.incr("run")
  for id = 1, 4000 do emit { id = id, run = run, text = ("x"):rep(200) } end
  print("handled")
end`

func TestKillsAroundDeliveryLeaveEachRunOnce(t *testing.T) {
	inBothDatabases(t, numberedRuns, func(t *testing.T, p *project, _ *Server, db tables) {
		args := []string{"-o", db.to, "--append"}
		p.run(0, args...)
		// Only kills that leave a run with all its items and not yet finished count. The wait homes in on that moment.
		wait, random, landed := 50*time.Millisecond, rand.New(rand.NewPCG(1, 2)), 0
		for kills, tries := 0, 0; kills < Sizes(5, 12, 50); tries++ {
			if tries == 600 {
				t.Fatal("the kills keep missing the delivery")
			}
			run := p.start(args...)
			begun := regexp.MustCompile("handled|delivering|resuming")
			for deadline := time.Now().Add(20 * time.Second); !begun.MatchString(run.stderr.String()) && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			time.Sleep(time.Duration((0.5 + random.Float64()) * float64(wait)))
			_, _ = run.Process.Kill(), run.Wait() // it may have ended by itself
			Equal(t, "runs that are there in part", db.query("SELECT count(*) FROM (SELECT run FROM items GROUP BY run HAVING count(*) <> 4000) AS parts"), "0")
			if !strings.Contains(p.do(0, "status", "site.lua").stdout.String(), "is unfinished") {
				wait = wait * 7 / 10
				continue
			}
			wait = wait * 11 / 10
			if total := p.do(0, "export", "site.lua", "--dataset", "totals").stdout.String(); total != "" {
				kills++
				landed += strings.Count(total, `{"run":`+db.query("SELECT max(run) FROM totals")+",")
			}
		}
		p.run(0, args...)
		p.do(0, append([]string{"export", "site.lua"}, args...)...)
		runs := db.query("SELECT max(run) FROM totals")
		t.Log(runs, "runs; after", landed, "kills the rows had landed and the run was not yet finished")
		Equal(t, "whole runs", db.query(`SELECT count(*) FROM (SELECT run FROM items GROUP BY run
			HAVING count(*) = 4000 AND count(DISTINCT id) = 4000 AND count(DISTINCT _run_at) = 1) AS whole`), runs)
		Equal(t, "totals", db.query("SELECT count(*) || ' ' || count(DISTINCT run) FROM totals"), runs+" "+runs)
		Equal(t, "wrong totals", db.query("SELECT count(*) FROM totals WHERE count <> 4000 OR nth <> run"), "0")
	})
}

func TestALockedDatabaseIsDeliveredToLater(t *testing.T) {
	inBothDatabases(t, reviewsScript, func(t *testing.T, p *project, site *Server, db tables) {
		args := []string{"-o", db.to, "--append", "--refresh"}
		p.run(0, args...)
		unlock := db.lock()
		p.run(3, args...).says("the database is not available", "Run the same command")
		unlock()
		p.run(2).says("has yet to reach")
		Equal(t, "rows meanwhile", db.query("SELECT count(*) FROM items"), "2")
		requests := site.Total()
		p.run(0, args...).says("delivering the last run")
		Equal(t, "requests", site.Total(), requests)
		Equal(t, "rows", db.query("SELECT (SELECT count(*) FROM items) + (SELECT count(*) FROM reviews)"), "8")
	})
}

func TestAValueThatDoesNotFitKeepsTheItems(t *testing.T) {
	inBothDatabases(t, reviewsScript, func(t *testing.T, p *project, site *Server, db tables) {
		p.run(0, "-o", db.to, "--upsert", "--table", "{site}s")
		p.edit(`tonumber(page:text("b"))`, `"£" .. page:text("b")`)
		requests := site.Total()
		p.run(3, "-o", db.to, "--upsert", "--table", "{site}s").says(`"£5", in item 1, does not fit the column price of the table sites`)
		db.query("ALTER TABLE sites DROP COLUMN price")
		p.run(0, "-o", db.to, "--upsert", "--table", "{site}s")
		Equal(t, "requests and prices", fmt.Sprint(site.Total(), db.query("SELECT count(*) || min(price) FROM sites")), fmt.Sprint(requests, "2£5"))
	})
}

func TestAPostgreSQLThatIsDownIsDeliveredToLater(t *testing.T) {
	t.Parallel()
	db, site := Postgres(t), reviewedShop(t, &atomic.Value{})
	url := db.URL
	config, err := pgx.ParseConfig(url)
	Must(t, err)
	p := newProject(t, `site { delay = 0, cache = false } print("the script runs") emit { price = fetch("$1/a"):text("b") } print("its end")`, site)
	db.Crash()
	down := p.run(3, "-o", url, "-o", "out.csv").says("the database is not available", "its end")
	Equal(t, "the file", p.read("out.csv"), "price\n5\n")
	p.do(3, "export", "site.lua", "-o", url)
	Must(t, db.Resume())
	requests := site.Total()
	log := down.stderr.String() + p.run(0, "-o", url, "-o", "out.csv").stderr.String()
	Equal(t, "requests, ends of the script, and passwords", fmt.Sprint(site.Total()-requests, strings.Count(log, "its end"), strings.Count(log, config.Password)), "0 1 0")
	Equal(t, "rows", query(t, db, "SELECT string_agg(price, ',') FROM items"), "5")
}

func TestClusterDeliversDatasetsToItsOwnDatabase(t *testing.T) {
	t.Parallel()
	db := Postgres(t)
	p := newProject(t, reviewsScript, reviewedShop(t, &atomic.Value{}))
	p.edit("retry = false,", `finish = function() local n = 0 for _ in items("reviews") do n = n + 1 end emit({ n = n }, "totals") end,`)
	startWorkers(t, db, 1, p)
	p.run(0, "--store", db.URL, "-o", db.URL)
	Equal(t, "rows", query(t, db, "SELECT count(*) || ' ' || min(n) FROM public.items JOIN public.reviews USING (id), public.totals"), "2 2")
}

func TestTheThreeJobsOfTheDocs(t *testing.T) {
	t.Parallel()
	blocks := codeBlocks(t, filepath.Join(Root(), "docs", "data.md"))
	for i, name := range []string{"codes", "related", "prices"} {
		source, err := scripts.Source(name)
		Must(t, err)
		Equal(t, "the script shown for "+name, blocks[i].text, string(source))
	}
	p := newProject(t, `for row in rows("results.xlsx") do emit { code = row.code, found = row.found } end`)
	p.do(0, "run", "example:codes", "-o", "results.xlsx")
	p.run(0).prints(`{"code":"007","found":"TRUE"}`, `{"code":"099","found":"FALSE"}`, `{"code":"024","found":"TRUE"}`)
	p.do(0, "run", "example:related", "-o", "shop.db")
	Equal(t, "a rating", p.sqlite("shop.db", "SELECT ratings.stars || ' ' || count(*) FROM ratings JOIN reviews USING (book) WHERE title = 'Frankenstein'"), "3.5 2")

	// The practice site's prices follow the clock, so the monitor watches one whose prices follow the test.
	offers := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return fmt.Sprintf("<table><tr><th>Title<th>Price<tr><td>Frankenstein<td>£%d.99<tr><td>Emma<td>£5</table>", 12-hit.Nth)
	})
	hook := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "" })
	monitor := newProject(t, strings.Replace(blocks[2].text, "http://demo.scrape.test", "$1", 1), offers)
	monitor.env = []string{"WEBHOOK=" + hook.URL + "/hook"}
	s := monitor.serve()
	s.awaitState("site", "idle")
	s.command("site", "run")
	s.command("site", "run")
	Await(t, "the alert", func() bool { return hook.Count("/hook") > 0 })
	Holds(t, hook.Hits()[0].Body, "0 added, 1 changed, 0 removed", "changed Frankenstein: price 11.99 → 10.99")
	history := strings.TrimSuffix(strings.TrimSpace(blocks[3].text), ";")
	Equal(t, "the history", monitor.sqlite("prices.db", "SELECT group_concat(concat_ws(' ', _change, price, was)) FROM ("+history+")"), "added 11.99,changed 10.99 11.99")
}
