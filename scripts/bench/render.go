//go:build linux

package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const appScript = `fetch(location.pathname.replace(".html", ".json")).then((reply) => reply.json()).then((product) => {
  const add = (tag, className, textContent) => document.body.append(Object.assign(document.createElement(tag), { className, textContent }));
  add("h1", "", product.name);
  for (const tag of product.tags) add("span", "tag", tag);
  add("p", "price", product.price);
});`

// makeApp writes pages that a shared script fills from JSON, and returns the URL of their index.
func (b *bench) makeApp(pages int) (string, error) {
	folder := "app" + strconv.Itoa(pages)
	var index strings.Builder
	err := writeFile(b.path("www", folder, "app.js"), appScript)
	for n := range pages {
		fmt.Fprintf(&index, `<a href="%d.html">Product</a>`, n)
		page := b.path("www", folder, strconv.Itoa(n))
		err = cmp.Or(err, writeFile(page+".html", `<!DOCTYPE html><title>Product</title><body><script src="app.js"></script>`),
			writeFile(page+".json", fmt.Sprintf(`{"name": "Lamp %d", "price": "%d.50", "tags": ["brass", "size %d"]}`, n, n%90, n%7)))
	}
	return b.server.url + "/" + folder + "/index.html", cmp.Or(err, writeFile(b.path("www", folder, "index.html"), index.String()))
}

// render compares with playwright-core on the same Chromium, four pages at once, and then follows a longer run's memory.
func (b *bench) render() error {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		return errors.New("chromium is not on PATH")
	}
	start, err := b.makeApp(b.size(10, 100))
	if err := cmp.Or(err, b.installWithNPM("playwright")); err != nil {
		return err
	}
	playwright := func(tabs string) *contender {
		return &contender{name: "Playwright, " + tabs + " tabs", command: func() (*exec.Cmd, error) {
			return b.command("node", b.path("playwright", "render.mjs"), chromium, start, tabs), nil
		}}
	}
	own := &contender{name: "scrape", command: func() (*exec.Cmd, error) { return b.renderJob(chromium, start), os.RemoveAll(b.path("store")) }}
	if err := b.raceAndPrint("render", own, playwright("new"), playwright("reused")); err != nil {
		return err
	}
	return b.renderMany(chromium, b.size(20, 1000))
}

func (b *bench) renderJob(chromium, start string) *exec.Cmd {
	command := b.scrape("render", start, b.path("store"))
	command.Args = append(command.Args, "--set", "browser="+chromium)
	return command
}

// renderMany prints the memory of scrape and its browser at each tenth of a run, and fails if a process outlives that.
func (b *bench) renderMany(chromium string, pages int) error {
	start, err := b.makeApp(pages)
	command := b.renderJob(chromium, start)
	items, pipeErr := command.StdoutPipe()
	if err := cmp.Or(err, pipeErr, command.Start()); err != nil {
		return err
	}
	var own, browsers []int
	group, count := 0, 0
	for lines := bufio.NewScanner(items); lines.Scan(); count++ {
		if count%(pages/10) == pages/20 {
			group = cmp.Or(group, childOf(command.Process.Pid))
			total := 0
			for _, id := range membersOf(group) {
				total += memoryMB(id)
			}
			own, browsers = append(own, memoryMB(command.Process.Pid)), append(browsers, total)
		}
	}
	if err := command.Wait(); err != nil || count != pages {
		return fmt.Errorf("%d items of %d: %w", count, pages, err)
	}
	left := membersOf(group)
	fmt.Printf("  %d pages, MB at each tenth: scrape %v, Chromium %v; %d processes left\n", pages, own, browsers, len(left))
	if len(left) > 0 {
		return fmt.Errorf("the processes %v outlive the run", left)
	}
	return os.RemoveAll(b.path("store"))
}

// eachProcess visits the living ones with their parent and their group.
func eachProcess(visit func(id, parent, group int)) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // it may have ended
		var state string
		var parent, group int
		id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if _, err := fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent, &group); err == nil && state != "Z" {
			visit(id, parent, group)
		}
	}
}

func childOf(wanted int) (child int) {
	eachProcess(func(id, parent, _ int) {
		if parent == wanted {
			child = id
		}
	})
	return child
}

func membersOf(wanted int) (ids []int) {
	eachProcess(func(id, _, group int) {
		if group == wanted && wanted != 0 {
			ids = append(ids, id)
		}
	})
	return ids
}

// memoryMB returns a process's proportional share, so that what Chromium's processes share counts once.
func memoryMB(id int) int {
	rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", id)) // it may have ended
	kilobytes := 0
	if match := regexp.MustCompile(`Pss:\s+(\d+)`).FindSubmatch(rollup); match != nil {
		kilobytes, _ = strconv.Atoi(string(match[1]))
	}
	return kilobytes >> 10
}
