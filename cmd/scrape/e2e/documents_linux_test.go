package e2e

import (
	"os"
	"syscall"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

func TestALongPDFTakesLittleMemory(t *testing.T) {
	if !Long() {
		t.Skip("it takes a minute; set SCRAPE_LONG=1")
	}
	const manual = "/usr/share/R/doc/manual/fullrefman.pdf"
	file, err := os.ReadFile(manual)
	if err != nil {
		Missing(t, "r-doc-pdf")
	}
	p := newProject(t, `local manual = fetch("$1/a.pdf")
emit { long = #manual:pages() > 2000, titled = manual:markdown():find("Reference Index") ~= nil }`, serveFiles(t, map[string]string{"/a.pdf": string(file)}))
	p.env, p.timeout = []string{"XDG_CACHE_HOME=" + t.TempDir()}, 6*time.Minute
	begun := time.Now()
	run := p.run(0).prints(`{"long":true,"titled":true}`)
	peak := run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	t.Logf("peak memory %d MB, in %.0f s", peak, time.Since(begun).Seconds())
	if peak >= 500 {
		t.Errorf("the peak memory is %d MB", peak)
	}
}
