//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// dev times scrape dev from a save to its result, on a hundred cached pages of the catalogue.
func (b *bench) dev() error {
	start, err := b.makeCatalogue()
	if err != nil {
		return err
	}
	job, err := os.ReadFile(filepath.Join(source, "jobs", "catalogue.lua"))
	if err != nil {
		return err
	}
	script := b.path("dev", "catalogue.lua")
	if err := writeFile(script, string(job)); err != nil {
		return err
	}
	// The first list leads to a hundred products.
	args := []string{script, "-a", "start=" + b.server.url + strings.Replace(start, "index", "list-0", 1)}
	if _, err := b.measure(b.command(b.path("scrape"), append([]string{"run"}, args...)...)); err != nil {
		return err
	}
	watching := b.command(b.path("scrape"), append([]string{"dev"}, args...)...)
	out, err := watching.StdoutPipe()
	if err != nil {
		return err
	}
	if err := watching.Start(); err != nil {
		return err
	}
	defer func() {
		_ = watching.Process.Kill()
		_ = watching.Wait() // it says only that the program was killed
	}()
	lines, saved := bufio.NewScanner(out), time.Now()
	var milliseconds []float64
	for save := range 1 + 10*b.rounds {
		result := ""
		for !strings.Contains(result, "Watching") && lines.Scan() {
			result += lines.Text()
		}
		milliseconds = append(milliseconds, time.Since(saved).Seconds()*1000)
		if !strings.Contains(result, "100 items") || !strings.Contains(result, "(0 requests") {
			return errors.New("dev did not take 100 cached pages: " + result)
		}
		time.Sleep(time.Duration(save) * time.Millisecond) // saves fall anywhere between two looks at the file
		saved = time.Now()
		if err := writeFile(script, fmt.Sprint(string(job), "-- ", save)); err != nil {
			return err
		}
	}
	fmt.Printf("\ndev: from a save to the result on 100 cached pages takes %s ms, the median of %d\n",
		spread("%.0f", milliseconds[1:]), len(milliseconds)-1)
	return nil
}
