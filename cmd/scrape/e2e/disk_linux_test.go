package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "scrape/runtime/testenv"
)

// diskUse is what du counts.
func diskUse(t *testing.T, dir string) (size int64) {
	Must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return err
	}))
	return size
}

// noise is text that does not compress.
func noise(seed, size int) string {
	content := make([]byte, size/2)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(content)
	return fmt.Sprintf("%x", content)
}

func TestDiskLevelsOff(t *testing.T) {
	t.Parallel()
	const crawl = `site { start = "$1/", delay = 0, concurrency = 4 } function on.start(page) page:follow("a") emit { text = page:text("p") } end`
	for name, job := range map[string]struct {
		script          string
		changes, hasTag bool
		flag            func(run int) string
	}{
		"a plain script":      {script: `site { delay = 0 } for i = 1, 20 do emit { n = #fetch("$1/" .. i).body } end`, flag: func(int) string { return "--quiet" }},
		"a revalidated crawl": {script: crawl, hasTag: true, flag: func(int) string { return "--refresh" }},
		"pages that change":   {script: crawl, changes: true, flag: func(int) string { return "--refresh" }},
		"new values for -a":   {script: crawl, flag: func(run int) string { return fmt.Sprint("-aday=", run) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
				seed := 0
				if _, err := fmt.Sscanf(hit.Target, "/%d", &seed); err != nil {
					return Links(Numbered("/", 20)...)
				} else if job.changes {
					seed += 100 * hit.Nth
				} else if job.hasTag {
					w.Header().Set("ETag", `"1"`)
				}
				if hit.Header.Get("If-None-Match") != "" {
					return Status(w, 304)
				}
				return "<p>" + noise(seed, 50_000)
			})
			p := newProject(t, job.script, server)
			var second, most int64
			runs := Sizes(9, 20, 200)
			for run := 1; run <= runs; run++ {
				Equal(t, "items, to the nearest twenty", p.run(0, job.flag(run)).itemCount()/20, 1)
				size := diskUse(t, filepath.Join(p.dir, ".scrape"))
				most = max(most, size)
				if run == 2 {
					second = size
				}
			}
			t.Logf("%d KB after the second run, and at most %d KB (%.2f times that) in %d", second>>10, most>>10, float64(most)/float64(second), runs)
			if most > 3*second {
				t.Error("that is more than three times as much")
			}
		})
	}
}

func TestReadingWritesNothing(t *testing.T) {
	t.Parallel()
	server := catalogue(t, 5)
	p := newProject(t, `site { start = "$1/", delay = 0.2 }`+followAll, server)
	run := p.start()
	Await(t, "three pages", func() bool { return server.Count("/3") > 0 })
	run.kill()
	listing := func() string {
		out, err := exec.Command("ls", "-lR", "--full-time", filepath.Join(p.dir, ".scrape")).Output()
		Must(t, err)
		return string(out)
	}
	before := listing()
	p.env = []string{"TMPDIR=" + filepath.Join(p.dir, "absent")}
	p.do(0, "export", "site.lua").shows(item("/1"))
	p.do(0, "status", "site.lua").shows("is unfinished")
	p.do(0, "cache", "ls", "site.lua").shows(server.URL + "/1")
	Equal(t, "the files", listing(), before)
}

func TestExportOnAFullOrReadOnlyDisk(t *testing.T) {
	if !Long() || os.Geteuid() != 0 {
		t.Skip("mounting a tmpfs needs SCRAPE_LONG=1 and root")
	}
	p, disk := newProject(t, `for i = 1, 3000 do emit { text = ("x"):rep(1000) } end`), t.TempDir()
	Must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=80m"))
	defer func() { Must(t, syscall.Unmount(disk, 0)) }()
	p.env = []string{"TMPDIR=" + disk}
	p.run(0, "--dir", disk)
	Holds(t, fmt.Sprint(os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 80<<20), 0o600)), "no space")
	for _, flags := range []uintptr{0, syscall.MS_RDONLY} {
		Must(t, syscall.Mount("tmpfs", disk, "tmpfs", syscall.MS_REMOUNT|flags, "size=80m"))
		Equal(t, "items", p.do(0, "export", "site.lua", "--dir", disk).itemCount(), 3000)
		p.do(0, "status", "site.lua", "--dir", disk).shows("finished")
	}
}

func TestFewFileDescriptorsAreNoDamage(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { delay = 0 } emit { h = fetch("$1/1"):text("h1") }`, catalogue(t, 1))
	p.run(0)
	refusals := 0
	for limit := 8; limit < 24; limit += Sizes(3, 1, 1) {
		run := p.command()
		run.Path, run.Args = Tool(t, "sh"), append([]string{"sh", "-c", fmt.Sprint("ulimit -n ", limit, `; exec "$@"`), "sh"}, run.Args...)
		if run.Run() != nil {
			refusals++
		}
		if said := run.stderr.String(); strings.Contains(said, "damaged") || strings.Contains(said, "goroutine ") {
			t.Errorf("with %d: %.500s", limit, said)
		}
	}
	t.Log(refusals, "runs were refused")
	p.run(0, "--offline").prints(item("/1"))
}
