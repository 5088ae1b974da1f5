package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	. "scrape/runtime/testenv"
)

func TestHostilePagesAndRunawayScriptsEndOnlyTheirPage(t *testing.T) {
	Slow(t)
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, _ = packer.Write(make([]byte, 10<<20))
	Must(t, packer.Close())
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch r.URL.Path {
		case "/endless":
			for i := 0; i < 2000 && r.Context().Err() == nil; i++ {
				_, _ = w.Write(make([]byte, 1<<20))
			}
		case "/bomb": // 5 GB
			w.Header().Set("Content-Encoding", "gzip")
			return strings.Repeat(member.String(), 512)
		case "/loop":
			return Redirect(w, "/loop")
		case "/json":
			return strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)
		case "/html":
			return strings.Repeat("<div>", 100_000) + Heading(hit)
		}
		return Heading(hit)
	})
	p := newProject(t, `
site { delay = 0, concurrency = 32, start = function()
  for name in args.pages:gmatch("%a+") do visit("$1/" .. name) end for i = 1, args.endless or 0 do visit("$1/endless?" .. i) end
end }
local tricks = {
  json = function(page) page:json() end,
  spin = function() while true do pcall(function() while true do end end) end end,
  pattern = function() assert(not ("a"):rep(300):match(("a*"):rep(40) .. "b")) end,
  backtrack = function() ("a"):rep(300):match("(a*)" .. ("a*"):rep(40) .. "%1b") end,
  rep = function() ("x"):rep(1e12) end,
  double = function() local s = "x" while true do s = s .. s end end,
  recurse = function() local function f() return 1 + f() end f() end,
  hoard = function() local t = {} for i = 1, 2000 do t[i] = ("x"):rep(1e6) .. i end end,
  hide = function() local t = {} for i = 1, 2000 do t[i] = (("x"):rep(1e6) .. i):gmatch(".") end end,
}
function on.start(page)
  local trick = tricks[page.url:match("%a+$")]
  if trick then trick(page) end
  emit { h = page:text("h1") }
end`, server)
	p.run(1, "-a", "pages=spin backtrack", "--set", "max_compute=0.5").says("site.lua:7: the script computed for more than", "site.lua:9: the script computed")
	run := p.start("-a", "pages=endless bomb loop json html pattern rep double recurse fine", "-a", "endless=30")
	if !isRaceBuild() { // the race detector needs several times the memory
		Must(t, unix.Prlimit(run.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 1 << 30, Max: 1 << 30}, nil))
	}
	run.exits(1).says("32 × body larger than 64 MB (max_body)", "more than 20 redirects", "exceeded max depth",
		"site.lua:10: string too large", "site.lua:12: stack overflow")
	// Which limit the doubling string meets first depends on when the heap is collected.
	if !regexp.MustCompile(`site.lua:11: (string too large|memory ran short|the script held more)`).MatchString(run.stderr.String()) {
		t.Errorf("no limit ended the doubling string:\n%s", run.stderr.String())
	}
	Equal(t, "items", sortedLines(run.stdout.String()), item("/fine")+"\n"+item("/html")+"\n"+item("/pattern")+"\n")
	t.Logf("peak memory %d MB", run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	if !isRaceBuild() {
		for trick, message := range map[string]string{"hoard": ":13: the script held more than 256 MB", "hide": ":14: memory ran short"} {
			run = p.command("-a", "pages=fine "+trick)
			run.Path, run.Args = Tool(t, "sh"), append([]string{"sh", "-c", `ulimit -d 1048576; exec "$@"`, "sh"}, run.Args...)
			run.started().exits(1).says(message).prints(item("/fine"))
		}
	}
}

func TestFullDiskStopsTheRun(t *testing.T) {
	if !Long() || os.Geteuid() != 0 {
		t.Skip("mounting a tmpfs needs SCRAPE_LONG=1 and root")
	}
	const pages = 600
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		noise := make([]byte, 50_000)
		_, _ = rand.Read(noise)
		return Heading(hit) + Links(Numbered("/", pages)...) + fmt.Sprintf("<!--%x-->", noise)
	})
	p, disk := newProject(t, `site { start = "$1/1", delay = 0, concurrency = 8 }`+followAll, server), t.TempDir()
	Must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=4m"))
	defer func() { Must(t, syscall.Unmount(disk, 0)) }()
	for _, size := range []string{"4m", "48m", "48m", "64m"} {
		Must(t, syscall.Mount("tmpfs", disk, "tmpfs", syscall.MS_REMOUNT, "size="+size))
		p.run(3, "--dir", disk).says("low disk space")
	}
	Must(t, syscall.Mount("tmpfs", disk, "tmpfs", syscall.MS_REMOUNT, "size=200m"))
	p.run(3, "--dir", disk, "-o", "/dev/full", "--format", "csv").says("low disk space")
	Equal(t, "items", p.run(0, "--dir", disk).says("delivering the last run").itemCount(), pages)
	Equal(t, "most pages were asked for once", len(server.Hits()) < pages+40, true)
}
