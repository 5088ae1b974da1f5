package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	. "scrape/runtime/testenv"
)

// screen is a terminal that a command runs in.
type screen struct {
	*process
	keys io.Writer
	seen int
}

func inTerminal(run *process, env ...string) *screen {
	run.Stdout, run.Stderr, run.Env = nil, nil, append(append(run.Env, "TERM=xterm", "NO_COLOR="), env...)
	terminal, err := pty.StartWithSize(run.Cmd, &pty.Winsize{Rows: 24, Cols: 100})
	Must(run.t, err)
	run.t.Cleanup(func() { _ = terminal.Close() })
	go func() { _, _ = io.Copy(&run.stdout, terminal) }()
	return &screen{process: run, keys: terminal}
}

// after types keys, and waits for a pattern in what follows.
func (s *screen) after(keys, pattern string) {
	s.t.Helper()
	_, err := io.WriteString(s.keys, keys)
	Must(s.t, err)
	wanted := regexp.MustCompile(pattern)
	Await(s.t, pattern, func() bool { return wanted.MatchString(s.stdout.String()[s.seen:]) })
	s.seen += wanted.FindStringIndex(s.stdout.String()[s.seen:])[1]
}

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	for env, coloured := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			if hit.Target == "/10" {
				w.Header().Set("Retry-After", "600")
				return Status(w, 429)
			}
			return Heading(hit) + Links(Numbered("/", 99)...)
		})
		s := inTerminal(newProject(t, `site { start = "$1/", delay = 0.1 }`+followAll, server).command(), env)
		s.after("", `\r\x1b\[K\d+ done, \d+ queued, 0 failed, \d+ items, [\d.]+ pages/s, \S+ left`)
		s.after("", `waiting until \d\d:\d\d \(429\); 10 done, 90 queued`)
		s.after("\x03", "Run the same command")
		s.exits(130)
		Equal(t, "colours with "+env, strings.Contains(s.stdout.String(), "\x1b[33m"), coloured)
		Equal(t, "an item behind the status line", regexp.MustCompile(`(left|/s)\{`).MatchString(s.stdout.String()), false)
	}
}

func TestShellOnATerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	s := inTerminal(p.tool("shell", "demo.scrape.test/books/1"))
	s.after("", "> $")
	s.after("page:sug\t('£11')\r", `(?s)"\.price".*> $`)
	s.after("print('be' .. 'gun') while true do end\r", "begun")
	s.after("\x03", "(?s)interrupted.*> $")
	s.after("page:text('.tag')\r", "(?s)gothic.*> $")
	s.after("\x04", "\n")
	s.exits(0)

	s = inTerminal(p.tool("shell", "demo.scrape.test/books/2"))
	s.after("", "> $")
	s.after("\x1b[A\r", "(?s)romance.*> $")
	s.after("exit\r", "\n")
	s.exits(0)
}
