package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

// footprint is what a server holds.
type footprint struct{ goroutines, files, heapMB, residentMB, diskMB float64 }

func footprintOf(s *service, dir string) (f footprint) {
	metrics := s.send("GET /metrics")
	metric := func(name string) float64 {
		value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindStringSubmatch(metrics)[1], 64)
		Must(s.t, err)
		return value
	}
	f = footprint{metric("go_goroutines"), metric("process_open_fds"), metric("go_memstats_next_gc_bytes") / 1e6, metric("process_resident_memory_bytes") / 1e6, 0}
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // files come and go
			f.diskMB += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / 1e6
		}
		return nil
	})
	return f
}

func (f footprint) max(g footprint) footprint {
	return footprint{max(f.goroutines, g.goroutines), max(f.files, g.files), max(f.heapMB, g.heapMB), max(f.residentMB, g.residentMB), max(f.diskMB, g.diskMB)}
}

// TestManyRunsLeaveTheServerFlat compares the peaks of the second and the last quarter of the runs.
func TestManyRunsLeaveTheServerFlat(t *testing.T) {
	Slow(t)
	runs := int64(Size(60, 2000))
	site := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return Heading(hit) + Links("/1", "/2") + fmt.Sprintf("%x", hit.At.UnixNano()) + strings.Repeat(hit.At.String(), 100)
	})
	p := newProject(t, `site { start = "$1/", delay = 0, key = "h", schedule = 0.01, output = "{site}.csv", keep = { runs = 10 } }
function on.start(page) page:follow("a") emit { h = page:text("h1"), n = state.incr("n") } end`, site)
	p.timeout = 15 * time.Minute
	s := p.serve()
	var peaks [4]footprint
	for number := int64(0); number < runs; {
		number = s.awaitRun("site", number+1).Number
		quarter := min(4*number/runs, 3)
		peaks[quarter] = peaks[quarter].max(footprintOf(s, p.dir))
	}
	t.Logf("the peaks of each quarter: %+.1f", peaks)
	early, late := peaks[0].max(peaks[1]), peaks[3]
	if late.goroutines > early.goroutines+25 || late.files > early.files+15 || late.heapMB > 1.5*early.heapMB || late.residentMB > 1.5*early.residentMB ||
		late.diskMB > early.diskMB+2 {
		t.Errorf("from %+.1f to %+.1f", early, late)
	}
	Holds(t, s.send("GET /metrics"), `scrape_runs_total{outcome="failed",site="site"} 0`)
}
