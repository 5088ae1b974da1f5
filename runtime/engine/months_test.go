package engine_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"scrape/runtime/engine"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch/polite"
	. "scrape/runtime/testenv"
	"scrape/runtime/testenv/sim"
)

func withDay(day string) func(*engine.Options) {
	return func(o *engine.Options) { o.Args = map[string]string{"day": day} }
}

// daysKept lists those of some days whose runs can still be exported.
func daysKept(t *testing.T, w *sim.World, days string) (kept []string) {
	for day := range strings.FieldsSeq(days) {
		question := inspect.Question{Kind: inspect.RunItems, ByArgs: true, Args: map[string]string{"day": day}}
		if err := w.Site().Ask(question, func(inspect.Answer) error { return nil }); !errors.Is(err, inspect.ErrNeverRun) {
			Must(t, err)
			kept = append(kept, day)
		}
	}
	return kept
}

func TestRunsWithOtherArgumentsAreDropped(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		run := func(day, settings string, changes ...func(*engine.Options)) string {
			time.Sleep(time.Second)
			return w.Run(`site { `+settings+` } emit { h = tostring(state.incr("runs")), filler = ("x"):rep(args.day:find("small") and 1 or 1.1e6) }
				assert(args.day ~= "failed") if args.day == "unfinished" then sleep(60) end`, append(changes, withDay(day))...).Values
		}
		run("twice", "")
		run("twice", "")
		run("failed", "")
		run("unfinished", "max_time = 1")
		run("keyed", `key = "h"`)
		run("compared", `key = "h"`, func(o *engine.Options) { o.Changed = true })
		const all = "twice failed unfinished keyed compared a b c d e small1 small2 small3 small4 small5"
		for day := range strings.FieldsSeq("a b c d e") {
			run(day, "")
		}
		Equal(t, "kept", fmt.Sprint(daysKept(t, w, all)), "[twice failed unfinished keyed compared c d e]")
		Equal(t, "the state of dropped arguments", run("a", "keep = { args = 4 }"), "2")
		Equal(t, "kept with keep.args", fmt.Sprint(daysKept(t, w, "a b c d e")), "[a c d e]")
		for i := range 5 {
			run(fmt.Sprint("small", i+1), "")
		}
		Equal(t, "kept of small runs", fmt.Sprint(daysKept(t, w, all)), "[twice failed unfinished keyed compared a small1 small2 small3 small4 small5]")
		time.Sleep(101 * 24 * time.Hour)
		run("small1", "")
		Equal(t, "kept after months", fmt.Sprint(daysKept(t, w, all)), "[unfinished compared small1 small4 small5]")
		Equal(t, "state after months", run("twice", ""), "3")
	})
}

const catalogue = `site { start = "$1/", key = "h" } function on.start(page) page:follow("a") if page:find("h1") then emit { h = page:text("h1") } end end`

func serveCatalogue(w *sim.World) *Server {
	return w.Serve(func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/" {
			return Links(Numbered("/", 5)...)
		}
		return Heading(hit)
	})
}

func TestAnEditKeepsWhatARevalidatingRunHasFetched(t *testing.T) {
	for name, change := range map[string]func(*engine.Options){
		"--changed": func(o *engine.Options) { o.Changed = true },
		"serve":     func(o *engine.Options) { o.Revalidates = true },
	} {
		sim.Test(t, func(t *testing.T, w *sim.World) {
			server := serveCatalogue(w)
			w.Run(catalogue)
			time.Sleep(time.Hour)
			w.Run(strings.Replace(catalogue, "key", "max_time = 2.5, key", 1), change)
			Equal(t, name+": pages", w.Run(catalogue, change).Pages, 6)
			Equal(t, name+": requests", server.Targets(), "/ /1 /2 /3 /4 /5 / /1 /2 /3 /4 /5")
		})
	}
}

func TestARunSaysWhenItWaitsForAnothersBreaker(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server, waiting := serveCatalogue(w), make(chan string, 10_000)
		w.Run(catalogue, func(o *engine.Options) {
			o.Gates.For(strings.TrimPrefix(server.URL, "http://")).Trip(polite.DefaultBreaker())
			o.ShowProgress = func(p engine.Progress) { waiting <- p.Waiting }
		})
		Holds(t, <-waiting, "breaker open")
	})
}

func TestAFailedPageShowsWhatItsRequestGot(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		isWell := true
		server := w.Serve(func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			switch {
			case isWell || hit.Target == "/outer":
				return "well"
			case hit.Target == "/cut":
				panic(http.ErrAbortHandler)
			case hit.Target == "/blocked":
				return "captcha"
			case hit.Target == "/missing":
				return Status(w, 404) + "no such page"
			}
			return Status(w, 500) + "trouble at " + hit.Target
		})
		const names = "error cut blocked missing outer"
		const script = `site { retry = false, breaker = { failures = 99 }, blocked = function(page) return page.body == "captcha" end,
			start = function() for name in ("` + names + `"):gmatch("%a+") do visit("$1/" .. name) end end }
			function on.start(page) if page.url:find("outer") then fetch("/inner") end end`
		shown := func() (all []string) {
			for name := range strings.FieldsSeq(names) {
				Must(t, w.Site().Ask(inspect.Question{Kind: inspect.ShowResponse, Patterns: []string{server.URL + "/" + name}}, func(answer inspect.Answer) error {
					if answer.Entry == nil {
						all = append(all, answer.NoResponse)
					} else {
						all = append(all, fmt.Sprint(answer.Entry.Status, " ", string(answer.Entry.Body)))
					}
					return nil
				}))
			}
			return all
		}
		w.Run(script)
		isWell = false
		w.Run(script, func(o *engine.Options) { o.Refresh = true })
		Equal(t, "shown", strings.Join(shown(), "; "), "500 trouble at /error; connection closed with no answer; 200 captcha; 404 no such page; 500 trouble at /inner")
		isWell = true
		w.Run(script, func(o *engine.Options) { o.RetryFailed = true })
		Equal(t, "shown after a retry", strings.Join(shown(), "; "), "200 well; 200 well; 200 well; 200 well; 200 well")
	})
}
