package sim

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"scrape/runtime/engine/task"
	. "scrape/runtime/testenv"
)

// troubles are what a seed makes of a members' site. The zero value is one that works, and whose sessions last.
type troubles struct {
	seed  uint64
	begun time.Time
	// outages are times since begun, from and until.
	outages [][2]time.Duration

	mu sync.Mutex
	// session numbers the latest login, which is good for so many more pages.
	session, pagesLeft int
	expiries, refusals int
}

// draw gives the same number for the same things, whatever the order of the requests.
func (tr *troubles) draw(below int, things ...any) int {
	if tr.seed == 0 {
		return below - 1
	}
	hash := fnv.New64()
	_, _ = fmt.Fprint(hash, things...)
	return rand.New(rand.NewPCG(tr.seed, hash.Sum64())).IntN(below)
}

// fail reports whether it has refused a request, cut it off, or let it time out.
func (tr *troubles) fail(w http.ResponseWriter, r *http.Request, hit Hit) bool {
	time.Sleep(time.Duration(tr.draw(8, "latency", hit.Target, hit.Nth)) * 40 * time.Millisecond)
	now := time.Since(tr.begun)
	isOut := slices.ContainsFunc(tr.outages, func(outage [2]time.Duration) bool { return now >= outage[0] && now < outage[1] })
	if !isOut && (hit.Nth > 3 || tr.draw(7, "fails", hit.Target, hit.Nth) > 0) {
		return false
	}
	switch tr.draw(5, "how", hit.Target, hit.Nth) {
	case 0:
		panic(http.ErrAbortHandler)
	case 1:
		<-r.Context().Done()
	case 2:
		w.Header().Set("Retry-After", "1")
		Status(w, 429)
	default:
		Status(w, 503)
	}
	return true
}

func (tr *troubles) members(w http.ResponseWriter, r *http.Request, hit Hit) string {
	hasFailed := tr.fail(w, r, hit)
	tr.mu.Lock()
	defer tr.mu.Unlock()
	switch {
	case hasFailed:
		tr.refusals++
		return ""
	case hit.Target == "/login":
		// No session is so short that the pages in flight could use up two in a row, which is a failure by design.
		tr.session++
		tr.pagesLeft = []int{1, 2, 9, 9, 12, 1000}[tr.draw(6, "session", tr.session)]
		if tr.session%2 == 0 {
			tr.pagesLeft += 8
		}
		w.Header().Set("Set-Cookie", fmt.Sprint("session=", tr.session))
		return "<p>Welcome"
	case hit.Header.Get("Cookie") != fmt.Sprint("session=", tr.session) || tr.pagesLeft == 0:
		tr.expiries++
		return "<form id=login></form>"
	}
	tr.pagesLeft--
	return Heading(hit)
}

func (tr *troubles) public(w http.ResponseWriter, r *http.Request, hit Hit) string {
	if tr.fail(w, r, hit) {
		return ""
	}
	return Heading(hit)
}

// Both kinds of script do the same for each of four products. The order of a crawl's pages may vary, so a count stands
// in an item of its own.
const commonPart = `
site {
  delay = %s, concurrency = %d, timeout = 2, retry = { attempts = 40, wait = 0.3 }, breaker = { failures = 3, reset = 1.5, give_up = 100 },
  login = function() fetch("$1/login", { method = "POST", body = "me" }) end,
  logged_out = function(page) return page:find("#login") end,
  %s
}
local function product(page)
  local name = page:text("h1")
  local parts, errors = fetch.all { "$1" .. name .. "/a", "$1" .. name .. "/b", "$2" .. name .. "/c", "$1" .. name .. "/d" }
  for i = 1, 4 do emit { h = assert(parts[i], errors and errors[i]):text("h1") } end
  retry { attempts = 40, try = function()
    emit { h = "n" .. state.incr("products") }
    emit { h = fetch("$1" .. name .. "/stock"):text("h1") }
  end }
  sleep(0.2)
end
`

func scriptFor(isPlain bool, delay string, concurrency int) string {
	if isPlain {
		return fmt.Sprintf(commonPart, delay, concurrency, "") + `for i = 1, 4 do product(fetch("$1/" .. i)) end`
	}
	return fmt.Sprintf(commonPart, delay, concurrency, `start = function() for i = 1, 4 do visit("$1/" .. i) end end`) + `function on.start(page) product(page) end`
}

func itemsOf(result Result, isPlain bool) string {
	if isPlain {
		return result.Values
	}
	return strings.Join(slices.Sorted(strings.FieldsSeq(result.Values)), " ")
}

// simulate runs a script again and again, as cron would, until its run is finished.
func simulate(t *testing.T, tr *troubles, isPlain bool) (items string, restarts int) {
	// A deadlock on a mutex stops the fake clock, so only the real one can tell.
	watchdog := time.AfterFunc(time.Minute, func() {
		debug.SetTraceback("all")
		panic(t.Name() + " hangs")
	})
	defer watchdog.Stop()
	Test(t, func(t *testing.T, w *World) {
		tr.begun = time.Now()
		for i := range tr.draw(3, "outages") * int(min(tr.seed, 1)) {
			from := time.Duration(tr.draw(12_000, "from", i)) * time.Millisecond
			tr.outages = append(tr.outages, [2]time.Duration{from, from + time.Duration(tr.draw(6000, "until", i))*time.Millisecond})
		}
		w.Serve(tr.members)
		w.Serve(tr.public)
		script := scriptFor(isPlain, []string{"0", "0.1", "{ 0.05, 0.3 }"}[tr.draw(3, "delay")], 1+tr.draw(3, "concurrency"))
		ended := tr.draw(4, "restarts") * int(min(tr.seed, 1))
		for ; restarts < 50; restarts++ {
			length := 10 * time.Minute
			if restarts < ended {
				length = time.Duration(1+tr.draw(8000, "length", restarts)) * time.Millisecond
			}
			result := w.RunFor(length, tr.draw(3, "kill", restarts) > 0, script)
			var stop *task.Stop
			switch {
			case result.Stopped == nil:
				Equal(t, "failures", result.Causes(), "")
				items = itemsOf(result, isPlain)
				return
			case errors.Is(result.Stopped, ErrKilled) && restarts < ended:
			case errors.As(result.Stopped, &stop) && strings.HasPrefix(stop.Reason, "login has failed"): // a POST is not repeated
			default:
				t.Fatalf("process %d: %v\n%s", restarts+1, result.Stopped, result.Log)
			}
			time.Sleep(time.Second)
		}
		t.Fatal("the run never finishes")
	})
	return items, restarts
}

// TestTroublesChangeNoItem mixes logins that expire, fetch.all, state, retries, outages and restarts. SCRAPE_SEEDS
// replaces the count of seeds.
func TestTroublesChangeNoItem(t *testing.T) {
	want := map[bool]string{}
	for _, isPlain := range []bool{false, true} {
		want[isPlain], _ = simulate(t, &troubles{}, isPlain)
		Equal(t, "items of an undisturbed run", len(strings.Fields(want[isPlain])), 24)
	}
	Holds(t, want[true], "/1/a /1/b /1/c /1/d n1 /1/stock /2/a")
	seeds, err := strconv.Atoi(os.Getenv("SCRAPE_SEEDS"))
	if err != nil {
		seeds = Sizes(12, 300, 1000)
	}
	var mu sync.Mutex
	var expiries, refusals, restarts int
	t.Run("seed", func(t *testing.T) {
		for seed := 1; seed <= seeds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				tr, isPlain := &troubles{seed: uint64(seed)}, seed%2 == 0
				items, ownRestarts := simulate(t, tr, isPlain)
				Equal(t, "items", items, want[isPlain])
				mu.Lock()
				defer mu.Unlock()
				expiries, refusals, restarts = expiries+tr.expiries, refusals+tr.refusals, restarts+ownRestarts
			})
		}
	})
	t.Logf("%d seeds: %d pages were logged out, %d requests refused, and %d processes restarted", seeds, expiries, refusals, restarts)
}
