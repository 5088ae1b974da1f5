//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// contender is one way of doing a job.
type contender struct {
	name string
	// command may clear a store first.
	command func() (*exec.Cmd, error)
	samples []sample
}

// race runs each contender once a round, and fails unless all give the same items. It returns their count.
func (b *bench) race(contenders []*contender) (int, error) {
	var want []string
	for range b.rounds {
		for _, c := range contenders {
			command, err := c.command()
			if err != nil {
				return 0, fmt.Errorf("%s: %w", c.name, err)
			}
			taken, runErr := b.measure(command)
			got, readErr := b.items()
			if want == nil {
				want = got
			}
			if err := cmp.Or(runErr, readErr, sameItems(got, want)); err != nil {
				return 0, fmt.Errorf("%s: %w", c.name, err)
			}
			c.samples = append(c.samples, taken)
		}
	}
	return len(want), os.RemoveAll(b.path("store"))
}

// raceAndPrint compares each with the first.
func (b *bench) raceAndPrint(job string, contenders ...*contender) error {
	items, err := b.race(contenders)
	if err == nil {
		b.printHeading(job, items)
		printRatios(contenders)
	}
	return err
}

func (b *bench) printHeading(job string, items int) {
	fmt.Printf("\n%s: %d items, the same in every run; medians of %d with their range, and each round's ratio to scrape\n", job, items, b.rounds)
}

func printRatios(contenders []*contender) {
	for _, c := range contenders {
		var seconds, ratios []float64
		for round, s := range c.samples {
			seconds, ratios = append(seconds, s.wall.Seconds()), append(ratios, s.wall.Seconds()/contenders[0].samples[round].wall.Seconds())
		}
		m := median(c.samples)
		fmt.Printf("  %-24s %-24s s  %-22s ×   CPU %6.2f s   peak %4d MB\n", c.name, spread("%.2f", seconds), spread("%.2f", ratios), m.cpu.Seconds(), m.peakMB)
	}
}

// spread gives the median of some figures, and their range.
func spread(format string, figures []float64) string {
	slices.Sort(figures)
	middle := (figures[len(figures)/2] + figures[(len(figures)-1)/2]) / 2
	return fmt.Sprintf(format+" ("+format+" to "+format+")", middle, figures[0], figures[len(figures)-1])
}

// installWithNPM copies a folder of the benchmark's, and installs what its package.json names.
func (b *bench) installWithNPM(folder string) error {
	if err := os.CopyFS(b.path(folder), os.DirFS(source+"/"+folder)); err != nil {
		return err
	}
	install := b.command("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = b.path(folder)
	if out, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("installing %s with npm: %w\n%s", folder, err, out)
	}
	return nil
}
