package e2e

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "scrape/runtime/testenv"
)

// readStores returns the files of a site's stores, without the zeros that pad Badger's logs.
func readStores(t *testing.T, site string) map[string][]byte {
	paths, err := filepath.Glob(filepath.Join(site, "*", "*"))
	Must(t, err)
	files := map[string][]byte{}
	for _, path := range paths {
		file, err := os.Open(path)
		Must(t, err)
		content, err := io.ReadAll(io.LimitReader(file, 2<<20))
		Must(t, err)
		Must(t, file.Close())
		if ext := filepath.Ext(path); len(content) == 2<<20 && (ext == ".mem" || ext == ".vlog") {
			content = content[:len(bytes.TrimRight(content, "\x00"))+32]
		}
		files[path] = content
	}
	return files
}

func TestDamagedStoresGiveNoWrongItem(t *testing.T) {
	var stall atomic.Bool
	server := Serve(t, func(_ http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/30" && stall.Load() {
			<-r.Context().Done()
		}
		return Heading(hit) + Links(Numbered("/", 40)...)
	})
	script := `site { start = "$1/1", delay = 0 }` + followAll
	want := newProject(t, script, server).run(0).stdout.String()
	random := rand.New(rand.NewPCG(3, 3))
	outcomes := map[string]int{}
	for _, killed := range []bool{false, true} {
		p := newProject(t, script, server)
		stall.Store(true)
		if before := server.Count("/30"); killed {
			run := p.start()
			Await(t, "the stall", func() bool { return server.Count("/30") > before })
			run.kill()
		} else {
			p.run(3, "--set", "max_time=1")
		}
		stall.Store(false)
		site := filepath.Join(p.dir, ".scrape", "site")
		files := readStores(t, site)
		for damaged, original := range files {
			for round := range Sizes(1, 2, 12) {
				if len(original) == 0 {
					break
				}
				Must(t, os.RemoveAll(site))
				for path, content := range files {
					if at := random.IntN(len(original)); path == damaged && round%2 == 0 {
						content = content[:at]
					} else if path == damaged {
						content = bytes.Clone(content)
						content[at] ^= 1 << random.IntN(8)
					}
					Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
					Must(t, os.WriteFile(path, content, 0o600))
				}
				// Starting over reads the cache; resuming reads the checkpoints.
				run := p.start(map[bool]string{true: "--fresh", false: "--resume"}[strings.Contains(damaged, "cache")])
				_ = run.Wait()
				switch code, said := run.ProcessState.ExitCode(), run.stderr.String(); {
				case code == 0 && sortedLines(run.stdout.String()) == sortedLines(want):
					outcomes["the right items"]++
				case code >= 2 && !strings.Contains(said, "goroutine ") && (strings.Contains(said, "is damaged") || strings.Contains(said, "has format")):
					outcomes["a clear error"]++
				default:
					t.Errorf("killed %t, %s, round %d: exit code %d, %d items:\n%.1500s", killed, damaged[len(site):], round, code, run.itemCount(), said)
				}
			}
		}
	}
	t.Log(outcomes)
}

func TestExportGivesWhatIsReadable(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { delay = 0 } fetch("$1/1") for i = 1, 1000 do emit { h = "item " .. i } end`, catalogue(t, 1))
	whole := p.run(0).stdout.String()
	p.write("items.jsonl", "earlier")
	const table = ".scrape/site/checkpoints/000001.sst"
	sound := p.read(table)
	for text, lost := range map[string]string{"item 500": `{"h":"item 500"}` + "\n", `"main":`: "", `"sequence":`: ""} {
		p.write(table, strings.ReplaceAll(sound, text, "?"+text[1:]))
		Equal(t, "without "+text, p.do(1, "export", "site.lua").says("is damaged").stdout.String(), strings.Replace(whole, lost, "", 1))
	}
	p.do(1, "export", "site.lua", "-o", "items.jsonl").says("items.jsonl is not replaced", "items.jsonl.part")
	Equal(t, "the earlier output", p.read("items.jsonl"), "earlier")
	p.do(1, "status", "site.lua").says("is damaged")
	p.run(2).says("scrape export gives the items that are readable")

	p.write(table, sound)
	p.write(".scrape/site/cache/000001.sst", "cut")
	Equal(t, "with a damaged cache", p.do(0, "export", "site.lua").stdout.String(), whole)
	Equal(t, "a run with it", p.run(0).says("set aside as cache.damaged").stdout.String(), whole)
}
