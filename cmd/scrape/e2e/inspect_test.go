package e2e

import (
	"crypto/rand"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scrape/runtime/engine/inspect"
	. "scrape/runtime/testenv"
)

func statusOf(p *project, args ...string) (status inspect.Status) {
	Must(p.t, json.Unmarshal([]byte(p.do(0, append([]string{"status", "site.lua", "--json"}, args...)...).stdout.String()), &status))
	return status
}

func TestInspectingALiveRun(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		switch hit.Target {
		case "/gone":
			return Status(w, 404)
		case "/busy":
			w.Header().Set("Retry-After", "600")
			return Status(w, 429)
		}
		return Heading(hit) + Links("/a", "/gone", "/busy")
	})
	p := newProject(t, `site { name = "shop", start = "$1/", delay = 0 }`+followAll, server)
	// The folder's path is too long for a socket.
	p.env = []string{"SCRAPE_DIR=" + filepath.Join(p.dir, strings.Repeat("long", 30)), "TMPDIR=" + os.TempDir()}
	Equal(t, "before any run", statusOf(p).State, inspect.NeverRun)
	p.do(2, "export", "site.lua").says("shop has not run yet")
	run := p.start("-a", "city=Oslo")
	Await(t, "the pause", func() bool { return strings.Contains(run.stderr.String(), "retrying") })

	p.write("site.lua", p.read("site.lua")+"\nthis does not compile")
	for _, state := range []string{"is running", "is unfinished"} {
		p.do(0, "status", "site.lua").shows("shop -a city=Oslo "+state, server.URL+"/gone  HTTP 404", "is waiting until", "(429)")
		p.do(0, "export", "site.lua", "--format", "csv").prints("h", "/", "/a").says(state)
		p.do(0, "cache", "show", "site.lua", server.URL+"/a", "-i").shows("200 ", "<h1>/a</h1>")
		Equal(t, "pages listed", p.do(0, "cache", "ls", "site.lua", "*/a", "*/gone").itemCount(), 2)
		if state == "is running" {
			p.do(0, "cache", "rm", "site.lua", server.URL).shows("removed 1")
			p.do(0, "cache", "prune", "site.lua", "--older-than", "1h").shows("removed 0 and kept 3")
			run.kill()
		}
	}
	p.do(0, "cache", "stats", "site.lua", "--json").shows(`"pages":2`)
	p.do(1, "cache", "show", "site.lua", server.URL+"/").says("is not cached")
	p.do(2, "cache", "rm", "site.lua", "gone").says("'*gone*'")
	Equal(t, "other arguments", statusOf(p, "-a", "city=Rome").State, inspect.NeverRun)
	p.do(0, "cache", "clear", "site.lua")
	p.do(0, "cache", "ls", "site.lua").prints()
	Equal(t, "items after clearing the cache", statusOf(p).Items, 2)

	// The next run removes the socket that the kill has left.
	p.write("site.lua", `site { name = "shop" }`)
	p.run(0)
}

func cacheSize(p *project) (size int64) {
	Must(p.t, filepath.WalkDir(filepath.Join(p.dir, ".scrape"), func(path string, entry fs.DirEntry, err error) error {
		// DISCARD is a sparse file of a fixed size.
		if info, _ := entry.Info(); err == nil && strings.Contains(path, "cache") && !entry.IsDir() && entry.Name() != "DISCARD" {
			size += info.Size()
		}
		return err
	}))
	return size
}

func TestPruningGivesSpaceBack(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		noise := make([]byte, 100<<10)
		_, _ = rand.Read(noise)
		return Heading(hit) + Links(Numbered("/", 59)...) + "<script>" + string(noise)
	})
	p := newProject(t, `site { start = "$1/", delay = 0, concurrency = 4 }`+followAll, server)
	p.run(0)
	Equal(t, "a full cache", cacheSize(p) > 6_000_000, true)
	p.do(0, "cache", "prune", "site.lua").shows("removed 0")
	p.do(0, "cache", "prune", "site.lua", "--max-size", "3MB").shows("kept 30")
	Equal(t, "after prune", cacheSize(p) < 3<<20, true)
	p.run(1, "--offline").says("pages    1 ") // the start page was the oldest

	Equal(t, "items", p.run(0, "--set", "cache.max_size=1MB").itemCount(), 60)
	Equal(t, "with max_size", cacheSize(p) < 1<<20 && cacheSize(p) > 500_000, true)
	p.edit("delay = 0", "delay = 0, cache = { max_age = args.age }")
	p.do(2, "cache", "prune", "site.lua").says("give --older-than")
	p.edit("args.age", "0")
	p.do(0, "cache", "prune", "site.lua").shows("kept 0")
	Equal(t, "when all has expired", cacheSize(p) < 10_000, true)
}
