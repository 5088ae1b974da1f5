// Package e2e tests the real binary against real servers and stores, one file a scenario.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	_ "modernc.org/sqlite"

	. "scrape/runtime/testenv"
)

// binary is the real program, built with the race detector if the tests are.
var binary string

func TestMain(m *testing.M) {
	if !Thorough() {
		_ = flag.Set("test.parallel", fmt.Sprint(2*runtime.GOMAXPROCS(0))) // most tests wait half of their time
	}
	dir, err := os.MkdirTemp("", "scrape-test")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "scrape")
	args := []string{"build", "-ldflags=-w", "-o", binary}
	if isRaceBuild() {
		args = append(args, "-race")
	}
	code := 1
	if out, err := exec.Command("go", append(args, "..")...).CombinedOutput(); err != nil {
		fmt.Printf("building scrape: %v\n%s", err, out)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func isRaceBuild() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// TestCommandLine runs testdata/cli. "exits N ARGS" runs scrape and checks its exit code.
func TestCommandLine(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "cli"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", raceOptions)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "exit status 0"
				if err := ts.Exec(binary, args[1:]...); err != nil {
					got = err.Error()
				}
				if got != "exit status "+args[0] {
					ts.Fatalf("%s, want %s", got, args[0])
				}
			},
		},
	})
}

const raceOptions = "atexit_sleep_ms=0"

// project is a folder with site.lua.
type project struct {
	t   *testing.T
	dir string
	env []string
	// timeout replaces the usual bound on a command.
	timeout time.Duration
}

// newProject writes the script, with $1, $2... standing for the servers' URLs.
func newProject(t *testing.T, script string, servers ...*Server) *project {
	for i, server := range servers {
		script = strings.ReplaceAll(script, fmt.Sprint("$", i+1), server.URL)
	}
	p := &project{t: t, dir: t.TempDir()}
	p.write("site.lua", script)
	return p
}

func (p *project) write(name, content string) {
	Must(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o777))
	Must(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o666))
}

func (p *project) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	Must(p.t, err)
	return string(content)
}

// sqlite runs a statement on a file, and returns the first value of its result.
func (p *project) sqlite(name, statement string) (value string) {
	p.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(p.dir, name)+"?_pragma=busy_timeout(5000)")
	Must(p.t, err)
	defer db.Close()
	if err := db.QueryRow(statement).Scan(&value); !errors.Is(err, sql.ErrNoRows) {
		Must(p.t, err)
	}
	return value
}

func (p *project) edit(old, replacement string) {
	p.write("site.lua", strings.Replace(p.read("site.lua"), old, replacement, 1))
}

// lockedBuffer can be read while a process writes to it.
type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// process is one command of scrape.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr lockedBuffer
}

func (p *project) command(args ...string) *process {
	return p.tool(append([]string{"run", "site.lua"}, args...)...)
}

// do runs any of scrape's commands.
func (p *project) do(code int, args ...string) *process {
	p.t.Helper()
	return p.tool(args...).started().exits(code)
}

func (r *process) started() *process {
	Must(r.t, r.Start())
	return r
}

func (p *project) tool(args ...string) *process {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(p.timeout, time.Duration(Size(40, 180))*time.Second))
	p.t.Cleanup(cancel)
	args = p.withStore(args)
	run := &process{t: p.t, Cmd: exec.CommandContext(ctx, binary, args...)}
	run.Dir, run.Stdout, run.Stderr = p.dir, &run.stdout, &run.stderr
	run.Env = append(os.Environ(), "GORACE="+raceOptions, "SCRAPE_DIR=", "SCRAPE_TOKEN=")
	run.Env = append(run.Env, p.env...)
	return run
}

func (p *project) start(args ...string) *process { return p.command(args...).started() }

func (p *project) run(code int, args ...string) *process {
	p.t.Helper()
	return p.start(args...).exits(code)
}

func (r *process) exits(code int) *process {
	r.t.Helper()
	_ = r.Wait()
	if got := r.ProcessState.ExitCode(); got != code || strings.Contains(r.stderr.String(), "goroutine ") {
		r.t.Fatalf("exit code %d, want %d; stderr:\n%.4000s", got, code, r.stderr.String())
	}
	return r
}

func (r *process) kill() {
	r.t.Helper()
	_ = r.Process.Kill()
	r.exits(-1)
}

func (r *process) says(texts ...string) *process {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stderr.String(), text) {
			r.t.Errorf("stderr lacks %q:\n%.4000s", text, r.stderr.String())
		}
	}
	return r
}

// shows checks that standard output holds the texts.
func (r *process) shows(texts ...string) *process {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stdout.String(), text) {
			r.t.Errorf("stdout lacks %q:\n%.4000s\nstderr:\n%.2000s", text, r.stdout.String(), r.stderr.String())
		}
	}
	return r
}

// prints checks the items on standard output, in order.
func (r *process) prints(items ...string) *process {
	r.t.Helper()
	Equal(r.t, "items", strings.TrimSpace(r.stdout.String()), strings.Join(items, "\n"))
	return r
}

func (r *process) printsInAnyOrder(items ...string) *process {
	r.t.Helper()
	Equal(r.t, "items", sortedLines(r.stdout.String()), sortedLines(strings.Join(items, "\n")+"\n"))
	return r
}

func (r *process) itemCount() int { return strings.Count(r.stdout.String(), "\n") }

func sortedLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

// followAll is the rest of a script that follows every link and emits each page's h1.
const followAll = `
function on.start(page)
  page:follow("a")
  if page:find("h1") then emit { h = page:text("h1") } end
end`

func item(target string) string { return `{"h":"` + target + `"}` }
