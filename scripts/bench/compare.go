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
	var want []string
	take := func(t tool, store string, samples *[]sample) error {
		taken, err := b.measure(t.command(job, b.server.url+start, store))
		if err != nil {
			return err
		}
		*samples = append(*samples, taken)
		got, err := b.items()
		if want == nil {
			want = got
		}
		if err := cmp.Or(err, sameItems(got, want)); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		return nil
	}
	live, cached := make([][]sample, len(b.tools)), make([][]sample, len(b.tools))
	for round := range b.rounds {
		for i, t := range b.tools {
			store := b.path("store", job, t.name)
			if t.alwaysCaches {
				err = cmp.Or(os.RemoveAll(store), take(t, store, &live[i]))
			} else if err = take(t, "", &live[i]); err == nil && round == 0 {
				err = take(t, store, new([]sample)) // fills the cache
			}
			if err == nil {
				err = take(t, store, &cached[i])
			}
			if err != nil {
				return err
			}
		}
	}
	fmt.Printf("\n%s: %d items, the same in every run; medians of %d, and ratios to scrape\n", job, len(want), b.rounds)
	b.printSamples("live", live)
	b.printSamples("cached", cached)
	return os.RemoveAll(b.path("store"))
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

func (b *bench) printSamples(mode string, samples [][]sample) {
	own := median(samples[0])
	for i, t := range b.tools {
		m := median(samples[i])
		fmt.Printf("  %-7s%-7s wall %6.2f s %5.2f×   CPU %6.2f s %5.2f×   peak %4d MB %4.1f×\n", mode, t.name,
			m.wall.Seconds(), m.wall.Seconds()/own.wall.Seconds(), m.cpu.Seconds(), m.cpu.Seconds()/own.cpu.Seconds(),
			m.peakMB, float64(m.peakMB)/float64(own.peakMB))
	}
}
