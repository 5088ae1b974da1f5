//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// sample is what one run of a program took.
type sample struct {
	wall, cpu time.Duration
	peakMB    int64
}

func sampleOf(command *exec.Cmd, started time.Time) sample {
	state := command.ProcessState
	return sample{time.Since(started), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss >> 10}
}

// measure runs a command with its output in the file items.
func (b *bench) measure(command *exec.Cmd) (sample, error) {
	out, err := os.Create(b.path("items"))
	if err != nil {
		return sample{}, err
	}
	defer out.Close()
	var log bytes.Buffer
	command.Stdout, command.Stderr = out, &log
	syscall.Sync() // or the last program's files would be written in this one's time
	started := time.Now()
	err = command.Run()
	// Exit code 1 is scrape's for failed pages, and the manual links to one that is missing. The items tell the rest.
	if failed := (*exec.ExitError)(nil); err != nil && (!errors.As(err, &failed) || failed.ExitCode() != 1) {
		return sample{}, fmt.Errorf("%s: %w\n%s", command, err, &log)
	}
	return sampleOf(command, started), nil
}

// items returns the last program's items in one spelling and order.
func (b *bench) items() (items []string, err error) {
	file, err := os.Open(b.path("items"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(bufio.NewReader(file)); decoder.More(); {
		var item map[string]any
		if err := decoder.Decode(&item); err != nil {
			return nil, err
		}
		text, _ := json.Marshal(item) // it was JSON a moment ago
		items = append(items, string(text))
	}
	slices.Sort(items)
	return items, nil
}

func sameItems(got, want []string) error {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("an item differs from scrape's:\n  %.600s\n  %.600s", got[i], want[i])
		}
	}
	if len(got) != len(want) || len(got) == 0 {
		return fmt.Errorf("%d items, and scrape gave %d", len(got), len(want))
	}
	return nil
}

// compare runs a job in each tool in turn, live and then from its cache.
func (b *bench) compare(job string, makeSite func() (string, error)) error {
	start, err := makeSite()
	if err != nil {
		return err
	}
	var live, cached, all []*contender
	for _, t := range b.tools {
		store, isFilled := b.path("store", t.name), t.alwaysCaches
		live = append(live, &contender{name: "live " + t.name, command: func() (*exec.Cmd, error) {
			if t.alwaysCaches {
				return t.command(job, b.server.url+start, store), os.RemoveAll(store)
			}
			return t.command(job, b.server.url+start, ""), nil
		}})
		cached = append(cached, &contender{name: "cached " + t.name, command: func() (_ *exec.Cmd, err error) {
			if !isFilled {
				isFilled = true
				_, err = b.measure(t.command(job, b.server.url+start, store))
			}
			return t.command(job, b.server.url+start, store), err
		}})
		all = append(all, live[len(live)-1], cached[len(cached)-1])
	}
	items, err := b.race(all)
	if err == nil {
		b.printHeading(job, items)
		printRatios(live)
		printRatios(cached)
	}
	return err
}

// links follows every link of the catalogue, beside spider-rs, which does nothing else.
func (b *bench) links() error {
	start, err := b.makeCatalogue()
	if err := cmp.Or(err, b.installWithNPM("spider")); err != nil {
		return err
	}
	return b.raceAndPrint("links",
		&contender{name: "scrape", command: func() (*exec.Cmd, error) {
			return b.scrape("links", b.server.url+start, b.path("store")), os.RemoveAll(b.path("store"))
		}},
		&contender{name: "spider-rs", command: func() (*exec.Cmd, error) {
			return b.command("node", b.path("spider", "links.cjs"), b.server.url+start), nil
		}})
}

func median(samples []sample) sample {
	middle := func(figure func(sample) int64) int64 {
		var figures []int64
		for _, s := range samples {
			figures = append(figures, figure(s))
		}
		slices.Sort(figures)
		return (figures[len(figures)/2] + figures[(len(figures)-1)/2]) / 2
	}
	return sample{
		time.Duration(middle(func(s sample) int64 { return int64(s.wall) })),
		time.Duration(middle(func(s sample) int64 { return int64(s.cpu) })),
		middle(func(s sample) int64 { return s.peakMB }),
	}
}
