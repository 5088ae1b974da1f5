//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/scripts"
)

type codeBlock struct{ language, text string }

func codeBlocks(t *testing.T, path string) (blocks []codeBlock) {
	page, err := os.ReadFile(path)
	Must(t, err)
	for _, match := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, codeBlock{match[1], match[2]})
	}
	return blocks
}

func TestEveryLuaSnippetRuns(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(filepath.Join(Root(), "docs", "*.md"))
	Must(t, err)
	snippets := 0
	for _, page := range append(pages, filepath.Join(Root(), "README.md")) {
		for _, block := range codeBlocks(t, page) {
			if block.language != "lua" {
				continue
			}
			snippets++
			t.Run(filepath.Base(page), func(t *testing.T) {
				if strings.Contains(block.text, "browse(") {
					Tool(t, "chromium")
				}
				p := newProject(t, block.text)
				p.do(0, "check", "site.lua")
				const score = "http://demo.scrape.test/mirror/scores/1"
				run := p.run(0, "--set", "delay=0", "-a", "url="+score, "-a", "mirror="+score)
				Equal(t, "items, and no warning in "+run.stderr.String(), run.itemCount() > 0 && !strings.Contains(run.stderr.String(), "warning"), true)
			})
		}
	}
	Equal(t, "snippets found", snippets >= 7, true)
}

// followTutorial does what the tutorial says with the program in a folder: it saves each script, runs each command,
// and waits for each line of the output that is shown.
func followTutorial(t *testing.T, tutorial, programFolder string) {
	p := &project{t: t, dir: t.TempDir(), env: []string{"PATH=" + programFolder + ":" + os.Getenv("PATH")}}
	var output lockedBuffer
	var watching *process
	seen := 0
	for _, block := range codeBlocks(t, tutorial) {
		switch block.language {
		case "lua":
			p.write("books.lua", block.text)
		case "text":
			for line := range strings.Lines(block.text) {
				Await(t, line, func() bool { return strings.Contains(output.String()[seen:], strings.TrimSpace(line)) })
			}
			seen = len(output.String())
		case "sh":
			if watching != nil {
				Must(t, watching.Process.Signal(os.Interrupt))
				watching.exits(130)
				watching = nil
			}
			isDev := strings.HasPrefix(block.text, "scrape dev")
			run := p.tool()
			run.Path, run.Args, run.Stdout, run.Stderr = "/bin/sh", []string{"sh", "-ec", block.text}, &output, &output
			if isDev {
				run.Args[2] = "exec " + block.text
				watching = run.started()
			} else if err := run.Run(); err != nil {
				t.Fatalf("%s: %v\n%s", block.text, err, output.String())
			}
		}
	}
	Equal(t, "rows", strings.Count(p.read("books.csv"), "£"), 24)
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	tutorial := filepath.Join(Root(), "docs", "tutorial.md")
	Equal(t, "the script shown for new", codeBlocks(t, tutorial)[2].text, string(scripts.Starter("")))
	followTutorial(t, tutorial, filepath.Dir(binary))
}

func TestReleaseRunsTheTutorial(t *testing.T) {
	if !Long() {
		t.Skip("building six archives takes minutes; set SCRAPE_LONG=1")
	}
	out := t.TempDir()
	in := func(folder string, command ...string) {
		run := exec.Command(command[0], command[1:]...)
		run.Dir = folder
		if output, err := run.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
	in(Root(), "go", "run", "./scripts/release", "-out", out)
	archives, _ := filepath.Glob(filepath.Join(out, "scrape-*"))
	Equal(t, "archives", len(archives), 6)
	own, _ := filepath.Glob(filepath.Join(out, "*"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz"))
	in(out, "tar", "xzf", own[0])
	unpacked := strings.TrimSuffix(own[0], ".tar.gz")
	followTutorial(t, filepath.Join(unpacked, "docs", "tutorial.md"), unpacked)

	p := newProject(t, `emit { faces = #fetch("$1/png"):image().faces }`, servePictures(t))
	released := func(code int) *process {
		run := p.command()
		run.Path = filepath.Join(unpacked, "scrape")
		return run.started().exits(code)
	}
	released(0).prints(`{"faces":0}`)
	Must(t, os.Remove(filepath.Join(unpacked, "facefinder")))
	released(1).says("finding faces needs the file facefinder")
}
