package e2e

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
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

// pattern is endless contents in which each byte depends on its place and the version.
type pattern struct{ version *atomic.Int64 }

func (p pattern) ReadAt(into []byte, at int64) (int, error) {
	version := p.version.Load()
	for i := range into {
		into[i] = byte((at+int64(i))/251 + version)
	}
	return len(into), nil
}

// cutShort drops the connection, or hangs, after some bytes.
type cutShort struct {
	http.ResponseWriter
	left int
	then func()
}

func (c *cutShort) Write(data []byte) (int, error) {
	c.left -= len(data)
	if c.left < 0 {
		c.ResponseWriter.(http.Flusher).Flush()
		c.then()
		panic(http.ErrAbortHandler)
	}
	return c.ResponseWriter.Write(data)
}

func TestDownloadIsAtomicAndResumes(t *testing.T) {
	t.Parallel()
	const size = 1 << 20
	for name, changes := range map[string]bool{"the same file": false, "a file that changes, with no validator": true} {
		contents := pattern{new(atomic.Int64)}
		server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
			if !changes {
				w.Header().Set("ETag", `"1"`)
			}
			switch hit.Nth {
			case 1:
				w = &cutShort{w, size / 4, func() { <-r.Context().Done() }}
			case 2:
				w = &cutShort{w, size / 4, func() {}}
			}
			http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(contents, 0, size))
			return ""
		})
		p := newProject(t, `site { delay = 0, retry = { attempts = 2, backoff = 0.01 }, max_body = "1KB" }
local path, size = download("$1/big.bin", "files/")
emit { path = path, size = size }`, server)
		run := p.start()
		Await(t, "a quarter of the file", func() bool {
			parts, _ := filepath.Glob(filepath.Join(p.dir, "files", ".*.part"))
			info, err := os.Stat(append(parts, "")[0])
			return err == nil && info.Size() == size/4
		})
		run.kill()
		_, err := os.Stat(filepath.Join(p.dir, "files", "big.bin"))
		Equal(t, "half a file is visible", err == nil, false)
		if changes {
			contents.version.Add(1)
		}
		for range 2 {
			p.run(0).prints(`{"path":"files/big.bin","size":1048576}`)
		}
		want, _ := io.ReadAll(io.NewSectionReader(contents, 0, size))
		Equal(t, name+": right contents", p.read("files/big.bin") == string(want), true)
		var ranges []string
		for _, hit := range server.Hits() {
			ranges = append(ranges, hit.Header.Get("Range"))
		}
		Equal(t, name, strings.Join(ranges, ","), map[bool]string{false: ",bytes=245760-,bytes=491520-", true: ",bytes=245760-,"}[changes])

		Must(t, os.Remove(filepath.Join(p.dir, "files", "big.bin")))
		p.run(0).says("requests 1")
	}
}

func TestDownloadStaysInItsFolder(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string {
		w.Header().Set("Content-Disposition", `attachment; filename="../site.lua"`)
		return "theirs"
	})
	p := newProject(t, `site { delay = 0 }
emit { h = download("$1/a", "./") ~= "site.lua" and download("$1/a", "files/") }
download("$1/a", "files/" .. "../site.lua")`, server)
	p.run(1).prints(item("files/site.lua")).says("leads out of its folder")
	Holds(t, p.read("site.lua"), "site { delay")
}

func TestLargeDownloadTakesLittleMemory(t *testing.T) {
	if isRaceBuild() {
		t.Skip("the race detector multiplies memory")
	}
	size := int64(Size(256<<20, 2<<30))
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/big" {
			http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(pattern{new(atomic.Int64)}, 0, size))
		}
		return ""
	})
	// The kernel's count for a child includes this process's, so the script reads its own.
	run := newProject(t, `print(select(2, download("$1/big", "big")), io.open("/proc/self/status"):read("*a"):match("VmHWM:%s*(%d+)"))`, server).run(0, "-q")
	figures := strings.Fields(run.stderr.String())
	Equal(t, "size", figures[0], fmt.Sprint(size))
	peak, err := strconv.Atoi(figures[1])
	Must(t, err)
	t.Logf("%d MB were downloaded in a peak of %d MB", size>>20, peak>>10)
	Equal(t, "under 100 MB", peak < 100<<10, true)
}

func TestDownloadOverAnotherIsNotTakenForIt(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return hit.Target })
	p := newProject(t, `site { delay = 0 } download("$1/" .. args.name, "latest")`, server)
	for _, name := range []string{"a", "b", "a", "a"} {
		p.run(0, "-a", "name="+name)
		Equal(t, "the file", p.read("latest"), "/"+name)
	}
	Equal(t, "requests", server.Targets(), "/a /b /a")
}

func TestDownloadKeepsAGzipFilePacked(t *testing.T) {
	t.Parallel()
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte("contents"))
	Must(t, errors.Join(err, writer.Close()))
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string {
		w.Header().Set("Content-Encoding", "gzip")
		return packed.String()
	})
	p := newProject(t, `site { delay = 0 } download("$1/a.tar.gz", "./") download("$1/a.txt", "./")`, server)
	p.run(0)
	Equal(t, "the archive", p.read("a.tar.gz"), packed.String())
	Equal(t, "the text", p.read("a.txt"), "contents")
}
