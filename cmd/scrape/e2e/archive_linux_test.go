package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nlnwa/gowarc/v3"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/warc"
)

// wget has it crawl a server into crawl.warc.gz.
func (p *project) wget(url string) {
	command := exec.CommandContext(p.t.Context(), Tool(p.t, "wget"), "-q", "--no-proxy", "-r", "-l", "inf", "--tries=1", "--delete-after", "--warc-file=crawl", url)
	command.Dir = p.dir
	const someLinkIsDead = 8
	if err := command.Run(); err != nil && command.ProcessState.ExitCode() != someLinkIsDead {
		p.t.Fatal(err)
	}
}

// checkedByGowarc has another project's reader check an archive strictly, and returns its count of responses.
func checkedByGowarc(t *testing.T, path string) (responses int) {
	reader, err := gowarc.NewWarcFileReader(path, 0, gowarc.WithStrictValidation())
	Must(t, err)
	defer reader.Close()
	for record, err := range reader.Records() {
		Must(t, err)
		Equal(t, "findings", len(record.Validation), 0)
		if record.WarcRecord.Type() == gowarc.Response {
			responses++
		}
		Must(t, record.Close())
	}
	return responses
}

// sameOffline checks that wget's archive, and then our export of the live cache, each give the live crawl's items.
func sameOffline(t *testing.T, p *project, server *Server, code int) (live *process) {
	live = p.run(code, "--dir", "live")
	p.wget(server.URL + "/")
	p.do(0, "cache", "export", "site.lua", "--dir", "live", "-o", "ours.warc.gz")
	requests := server.Total()
	for _, archive := range []string{"crawl.warc.gz", "ours.warc.gz"} {
		p.do(0, "cache", "import", "site.lua", archive, "--dir", archive+".d")
		Equal(t, archive, sortedLines(p.run(code, "--offline", "--dir", archive+".d").stdout.String()), sortedLines(live.stdout.String()))
	}
	Equal(t, "requests", server.Total(), requests)
	return live
}

func TestAnArchiveGivesTheLiveItems(t *testing.T) {
	t.Parallel()
	other := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return Heading(hit) })
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
		w.Header().Set("Set-Cookie", "sid=opensesame")
		switch r.URL.Path {
		case "/":
			return Links("/a?utm_source=x", "/moved", "/refreshes", "/leaves", "/private", "/chunked", "/packed")
		case "/moved":
			return Redirect(w, "/further")
		case "/further":
			return Redirect(w, "/b")
		case "/refreshes":
			return `<meta http-equiv="refresh" content="0; url=/c">`
		case "/leaves":
			return Redirect(w, other.URL)
		case "/chunked":
			_, _ = io.WriteString(w, "<h1>caf")
			w.(http.Flusher).Flush()
			return "\xe9"
		case "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			_, _ = io.WriteString(packer, Heading(hit))
			_ = packer.Close()
			return ""
		}
		return Heading(hit)
	}).SetRobots("User-agent: *\nDisallow: /private\n")
	p := newProject(t, `site { start = "$1/", delay = 0, headers = { ["X-Team"] = "a" } }`+followAll, server)
	sameOffline(t, p, server, 0).printsInAnyOrder(item("/a?utm_source=x"), item("/b"), item("/c"), item("café"), item("/packed"))
	Equal(t, "responses", checkedByGowarc(t, filepath.Join(p.dir, "ours.warc.gz")), 6)
	Equal(t, "a cookie is exported", bytes.Contains(Gunzip(t, filepath.Join(p.dir, "ours.warc.gz")), []byte("opensesame")), false)
	p.do(1, "cache", "export", "site.lua", "*/none", "--dir", "live", "-o", "ours.warc.gz").says("no page to export")
	p.do(2, "cache", "export", "site.lua", "-o", "ours.csv").says("ends in .warc.gz")
	p.do(2, "cache", "import", "site.lua", "site.lua").says("not a WARC file")
}

func TestAnArchiveOfPythonsManualGivesTheLiveItems(t *testing.T) {
	Slow(t)
	t.Parallel()
	const manual = "/usr/share/doc/python3.11/html"
	if _, err := os.Stat(manual); err != nil {
		Missing(t, "python3.11-doc")
	}
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, _ Hit) string {
		http.FileServer(http.Dir(manual)).ServeHTTP(w, r)
		return ""
	})
	p := newProject(t, `site { start = "$1/", delay = 0, failed = function(_, err) return err.status == 404 end }
function on.start(page)
  page:follow("a")
  emit { url = page.url, title = page:text("title"), functions = page:attrs("dl.function > dt", "id"), size = #page.bytes }
end`, server)
	items := sameOffline(t, p, server, 0).itemCount()
	if responses := checkedByGowarc(t, filepath.Join(p.dir, "ours.warc.gz")); items < 526 || responses < items {
		t.Errorf("%d items and %d responses, want the manual's 526 or more", items, responses)
	}
}

func TestArchivesOfOtherTools(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"example.warc": "Example Domain", "example.warc.gz": "Example Domain", "example-resource.warc.gz": "Example Domain",
		"example-wget-bad-target-uri.warc.gz": "Example Domain", "example-iana.org-chunked.warc": "Internet Assigned Numbers Authority",
	} {
		p := newProject(t, `emit { h = (fetch.try("http://example.com/") or fetch("http://www.iana.org/")):text("title") }`)
		p.do(0, "cache", "import", "site.lua", Corpus(t, "warc", name))
		p.run(0, "--offline").prints(item(want))
	}
	newProject(t, "").do(1, "cache", "import", "site.lua", Corpus(t, "warc", "example-trunc.warc")).says("record 3, of http://example.com/, is cut short")
}

// record returns one for a path of a.test on a day, with further lines of its header.
func record(kind, path string, day int, block string, fields ...string) string {
	return fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\nWARC-Target-URI: http://a.test%s\r\nWARC-Date: 2020-01-%02dT00:00:00Z\r\n%sContent-Length: %d\r\n\r\n%s\r\n\r\n",
		kind, path, day, strings.Join(append(fields, ""), "\r\n"), len(block), block)
}

func digest(payload string) string {
	return fmt.Sprintf("WARC-Payload-Digest: sha1:%x", sha1.Sum([]byte(payload)))
}

func TestCapturesAreToldApart(t *testing.T) {
	t.Parallel()
	const ok, post = "HTTP/1.1 200 OK\r\n\r\n", "POST /q HTTP/1.1\r\nHost: a.test\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 3\r\n\r\n"
	p := newProject(t, `for _, path in ipairs { "/new", "/same", "/a b", "/unchunked", "/cut", "/short", "/q", "/orphan", "/down", "/back", "/twin", "/altered", "/stale" } do
  local page = fetch.try("http://a.test" .. path) emit { h = page and page.body or "-" }
end
for n = 1, 2 do emit { h = fetch("http://a.test/q", { form = { n = n } }).body } end`)
	p.write("1.warc", record("response", "/new", 2, ok+"new")+
		record("resource", "/new", 3, "a screenshot")+
		record("revisit", "/same", 3, ok, digest("first"))+
		record("revisit", "/orphan", 3, ok, digest("lost"))+
		record("response", "/back", 1, ok+"A", digest("A"))+record("response", "/back", 2, ok+"B")+record("revisit", "/back", 4, ok, digest("A"))+
		record("response", "/back", 3, "HTTP/1.1 302 Found\r\nLocation: /new\r\n\r\n")+
		record("revisit", "/twin", 4, "", "WARC-Refers-To-Target-URI: http://a.test/back", "WARC-Refers-To-Date: 2020-01-02T00:00:00Z")+
		record("response", "/altered", 1, ok+"C", digest("D"))+
		record("response", "/stale", 1, ok+"E")+record("revisit", "/stale", 2, ok, digest("F"))+
		record("response", "/unchunked", 1, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: gzip\r\nContent-Length: 2\r\n\r\n<p>plain")+
		record("response", "/cut", 1, ok+"half", "WARC-Truncated: length")+
		record("response", "/short", 1, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf")+
		record("response", "/down", 1, "HTTP/1.1 503 Down\r\n\r\n")+
		record("request", "/q", 1, post+"n=1")+record("response", "/q", 1, ok+"one")+
		record("response", "/q", 1, ok+"two", "WARC-Record-ID: <urn:2>")+record("request", "/q", 1, post+"n=2", "WARC-Concurrent-To: <urn:2>"))
	p.write("2.warc", record("response", "/new", 1, ok+"old")+record("response", "/a b", 1, ok+"first", digest("first")))
	p.do(1, "cache", "import", "site.lua", "1.warc", "2.warc").says("/cut, was cut short by its crawler", "/short, has a body that is cut short", "/orphan, repeats a capture",
		"/altered, is damaged", "/stale, repeats", "older    3", "errors   1", "lost     5")
	var want []string
	for _, body := range strings.Fields("new first first <p>plain - - - - - A B - E one two") {
		want = append(want, item(body))
	}
	p.run(0, "--offline").prints(want...)
}

func TestALargeArchiveImportsInLittleMemory(t *testing.T) {
	Slow(t)
	p := newProject(t, "")
	file, err := os.Create(filepath.Join(p.dir, "large.warc.gz"))
	Must(t, err)
	writer, noise, pages := warc.NewWriter(file, true), rand.NewChaCha8([32]byte{}), Size(2_000, 22_000)
	for n := range pages {
		body := make([]byte, 50_000)
		_, _ = noise.Read(body)
		Must(t, writer.Write(warc.Entry{
			Type: "response", URL: fmt.Sprint("http://a.test/", n), ContentType: "application/http", Date: time.Now(), Head: []byte("HTTP/1.1 200 OK\r\n\r\n"), Payload: body,
		}))
	}
	Must(t, file.Close())
	done := p.do(0, "cache", "import", "site.lua", "large.warc.gz").says(fmt.Sprint("pages    ", pages))
	peak := done.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	t.Logf("%d MB are imported in %d MB", pages/20, peak)
	if peak > 300 {
		t.Errorf("the peak memory is %d MB", peak)
	}
}

func TestAnExportHoldsNoSecretOfTheRun(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "" })
	p := newProject(t, `site { delay = 0 } fetch("$1/" .. os.getenv("K")) fetch("$1/?a=" .. args.api_key) fetch("$1/?access_token=hidden3")`, server)
	p.env = []string{"K=hidden1"}
	p.run(0, "-a", "api_key=hidden2")
	p.env = nil
	p.do(0, "cache", "export", "site.lua", "-o", "a.warc").says("3 pages")
	if shown := p.read("a.warc") + p.do(0, "cache", "ls", "site.lua").stdout.String(); strings.Contains(shown, "hidden") {
		t.Error(shown)
	}
}
