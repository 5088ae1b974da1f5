//go:build linux

package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// million crawls a tenth of a million pages and then a million, kills the second crawl, and times its resume.
func (b *bench) million() error {
	digits := b.size(2, 5)
	fmt.Println("\nmillion: small pages, live, each crawl killed at its count")
	var perPage [2]time.Duration
	for i := range perPage {
		pages := int(math.Pow10(digits + i))
		command := func() *exec.Cmd {
			return b.scrape("tree", fmt.Sprintf("%s/tree/%d/", b.server.url, digits+i), b.path("store", strconv.Itoa(i)))
		}
		taken, heapMB, err := crawlUntil(command(), pages)
		if err != nil {
			return err
		}
		perPage[i] = taken.wall / time.Duration(pages)
		fmt.Printf("  %9d pages  wall %6.1f s   %s a page %4.2f×   heap %d MB   peak %d MB with mapped files\n", pages,
			taken.wall.Seconds(), perPage[i].Round(time.Microsecond), float64(perPage[i])/float64(perPage[0]), heapMB, taken.peakMB)
		if i == 1 && !b.small {
			wait, err := firstAnswer(command())
			if err != nil {
				return err
			}
			fmt.Printf("  the resumed crawl had its first answer after %s\n", wait.Round(time.Millisecond))
		}
	}
	return os.RemoveAll(b.path("store"))
}

// heapSizes finds the heap's size at the end of each collection's marking, which is its peak, in a gctrace.
var heapSizes = regexp.MustCompile(`\d+->(\d+)->\d+ MB`)

// crawlUntil kills a crawl once it has printed so many items.
func crawlUntil(command *exec.Cmd, items int) (taken sample, heapMB int, err error) {
	var log strings.Builder
	command.Env, command.Stderr = append(command.Env, "GODEBUG=gctrace=1"), &log
	taken, found, err := killAt(command, command.StdoutPipe, func(string) bool {
		items--
		return items == 0
	})
	if err == nil && !found {
		err = fmt.Errorf("the crawl ended %d items early:\n%s", items, &log)
	}
	for _, match := range heapSizes.FindAllStringSubmatch(log.String(), -1) {
		size, _ := strconv.Atoi(match[1])
		heapMB = max(heapMB, size)
	}
	return taken, heapMB, err
}

func firstAnswer(command *exec.Cmd) (time.Duration, error) {
	command.Args = append(command.Args, "-v")
	resumed := false
	taken, found, err := killAt(command, command.StderrPipe, func(line string) bool {
		resumed = resumed || strings.Contains(line, "resuming")
		return strings.Contains(line, " fetched ")
	})
	if err == nil && (!found || !resumed) {
		err = errors.New("the crawl did not resume")
	}
	return taken.wall, err
}

// killAt runs a command until a line of one of its outputs is the last that is wanted.
func killAt(command *exec.Cmd, pipe func() (io.ReadCloser, error), isLast func(line string) bool) (taken sample, found bool, err error) {
	out, err := pipe()
	if err != nil {
		return sample{}, false, err
	}
	started := time.Now()
	if err := command.Start(); err != nil {
		return sample{}, false, err
	}
	for lines := bufio.NewScanner(out); !found && lines.Scan(); {
		found = isLast(lines.Text())
	}
	wall := time.Since(started)
	_ = command.Process.Kill()
	_ = command.Wait() // it says only that the program was killed
	taken = sampleOf(command, started)
	taken.wall = wall
	return taken, found, nil
}

// startUp times a script of one cached page, from start to exit.
func (b *bench) startUp() error {
	var samples []sample
	for range 1 + 10*b.rounds {
		taken, err := b.measure(b.scrape("tree", b.server.url+"/tree/2/00", b.path("store")))
		items, itemsErr := b.items()
		if err := cmp.Or(err, itemsErr, sameItems(items, []string{`{"heading":"/tree/2/00"}`})); err != nil {
			return err
		}
		samples = append(samples, taken)
	}
	var milliseconds []float64
	for _, s := range samples[1:] {
		milliseconds = append(milliseconds, s.wall.Seconds()*1000)
	}
	fmt.Printf("\nstart: one cached page takes %s ms, the median of %d\n", spread("%.1f", milliseconds), len(milliseconds))
	return os.RemoveAll(b.path("store"))
}
