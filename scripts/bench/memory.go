//go:build linux

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// memory measures the peaks of one large page, and of one handler with many items.
func (b *bench) memory() error {
	fmt.Printf("\nmemory: the peak resident size; medians of %d with their range\n", b.rounds)
	rows, err := b.makeTable(b.size(1<<20, 30<<20))
	if err != nil {
		return err
	}
	items := b.size(1000, 1_000_000)
	for _, load := range []struct {
		name, job, path string
		items           int
	}{
		{"a 30 MB page's heading", "tree", "/table/index.html", 1},
		{"an item for each of its rows", "rows", "/table/index.html", rows},
		{"a million items from one handler", "items", "/tree/2/00", items},
	} {
		var peaks [2][]float64
		for i := range 2 * b.rounds {
			command := b.scrape(load.job, b.server.url+load.path, b.path("store"))
			if load.job == "items" {
				command.Args = append(command.Args, "-a", fmt.Sprint("items=", items))
			}
			taken, err := b.measure(command)
			lines, countErr := countLines(b.path("items"))
			if i%2 == 1 {
				err = cmp.Or(err, os.RemoveAll(b.path("store")))
			}
			if err := cmp.Or(err, countErr); err != nil || lines != load.items {
				return cmp.Or(err, fmt.Errorf("%s: %d items of %d", load.name, lines, load.items))
			}
			peaks[i%2] = append(peaks[i%2], float64(taken.peakMB))
		}
		fmt.Printf("  %-33s live %s MB, cached %s MB\n", load.name, spread("%.0f", peaks[0]), spread("%.0f", peaks[1]))
	}
	return nil
}

// makeTable writes a page of at least so many bytes, and returns its count of rows. Neither it nor countLines holds a
// file in memory, since a child's peak includes its parent's.
func (b *bench) makeTable(size int) (rows int, err error) {
	path := b.path("www", "table", "index.html")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return 0, err
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	page, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	written, _ := fmt.Fprint(page, "<!DOCTYPE html><title>Stock</title><h1>Stock</h1><table>\n") // Flush reports any error
	for ; written < size; rows++ {
		length, _ := fmt.Fprintf(page, "<tr class=\"row\"><td class=\"sku\">SKU-%06d</td><td><a href=\"#p%[1]d\">%s</a></td><td class=\"price\">%d.50</td><td>%s</td></tr>\n",
			rows, words(random, 3), random.IntN(500), words(random, 8))
		written += length
	}
	return rows, cmp.Or(page.Flush(), file.Close())
}

func countLines(path string) (count int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		count++
	}
	return count, lines.Err()
}
