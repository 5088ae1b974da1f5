package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

const killedCrawl = `
site { start = "$1/1", delay = 0, concurrency = 4 }
function on.start(page)
  page:follow("a")
  state.incr("pages")
  emit { h = page:text("h1"), missing = page:text("h2") }
  emit { h = page:text("h1"), links = #page:all("a") }
end`

const killedPlain = `
site { delay = 0 }
state.set("attempts", 0)
local number = 1
while number do
  local page = retry { wait = 0, try = function()
    state.incr("attempts")
    return fetch("$1/" .. number)
  end }
  emit { h = page:text("h1"), nth = state.get("attempts") }
  number = page:find("p.more") and number + 1
end`

func TestKilledAtRandomMoments(t *testing.T) {
	pages, kills := Sizes(400, 1000, 5000), Sizes(5, 15, 50)
	for _, c := range []struct{ name, script, output string }{
		{"crawl to JSON Lines", killedCrawl, "out.jsonl"}, {"crawl to CSV", killedCrawl, "out.csv"},
		{"plain to JSON Lines", killedPlain, "out.jsonl"}, {"plain to CSV", killedPlain, "out.csv"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var served atomic.Int64
			server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
				served.Add(1)
				n, _ := strconv.Atoi(hit.Target[1:])
				page := Heading(hit) + Links("/1", fmt.Sprint("/", min(2*n, pages)), fmt.Sprint("/", min(2*n+1, pages)))
				if n < pages {
					page += `<p class="more">`
				}
				return page
			})
			calm := newProject(t, c.script, server)
			calm.run(0, "-o", c.output)
			want := sortedLines(calm.read(c.output))
			Equal(t, "pages of the undisturbed run", served.Swap(0), int64(pages))

			p := newProject(t, c.script, server)
			seed := rand.Uint64()
			random := rand.New(rand.NewPCG(seed, 0))
			const atShutdown = 4
			for kill := range kills - atShutdown {
				run := p.start("-o", c.output)
				if goal := int64(pages * (kill + 1) / kills); kill%3 != 0 {
					Await(t, "progress", func() bool { return served.Load() >= goal })
					time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
				} else { // while it starts
					time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
				}
				run.kill()
			}
			for landed, tries := 0, 0; landed < atShutdown; tries++ {
				if tries == 40 {
					t.Fatal("no kill lands while the run shuts down")
				}
				landed += killWhileClosing(t, p, c.output, want, random)
			}
			p.run(0, "-o", c.output)
			repeats := served.Load() - int64(pages)
			if sortedLines(p.read(c.output)) != want {
				t.Errorf("seed %d: the output differs from an undisturbed run's", seed)
			}
			t.Logf("%d kills in %d pages: %d requests repeated", kills, pages, repeats)
			if repeats > int64(4*kills) {
				t.Errorf("%d requests were repeated, more than can have been in flight", repeats)
			}
		})
	}
}

// killWhileClosing kills a run between the closing of its cache and its exit, and returns 1 if that succeeded.
// The run may have finished by then, in which case the next one is a new run that gives the same items.
func killWhileClosing(t *testing.T, p *project, output, want string, random *rand.Rand) int {
	closed := filepath.Join(p.dir, ".scrape", "site", "cache", "CLOSED")
	_ = os.Remove(closed)
	run := p.start("-o", output)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Microsecond) {
		if _, err := os.Stat(closed); err == nil {
			break
		}
	}
	time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
	_ = run.Process.Kill()
	_ = run.Wait()
	if content, err := os.ReadFile(filepath.Join(p.dir, output)); err == nil && sortedLines(string(content)) != want {
		t.Fatalf("a published output is not whole:\n%s", run.stderr.String())
	}
	if code := run.ProcessState.ExitCode(); code == 0 {
		return 0
	} else if code != -1 || strings.Contains(run.stderr.String(), "goroutine ") {
		t.Fatalf("exit code %d:\n%s", code, run.stderr.String())
	}
	return 1
}
