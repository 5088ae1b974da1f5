//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// source is this command's folder, from the top of the project.
const source = "scripts/bench"

// tool is one of the scrapers that are compared.
type tool struct {
	name string
	// command runs a job from a start URL, and prints its items as JSON Lines. With a store, it caches there.
	command func(job, start, store string) *exec.Cmd
	// alwaysCaches is set where a live run keeps its cache on.
	alwaysCaches bool
}

func (b *bench) prepareTools(names []string) error {
	if _, err := os.Stat(source); err != nil {
		return errors.New("run this from the top of the project")
	}
	if err := b.build("scrape", "cmd/scrape"); err != nil {
		return err
	}
	b.tools = []tool{{name: "scrape", command: b.scrape, alwaysCaches: true}}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "scrape" }) {
		switch name {
		case "colly":
			if err := b.build("colly", filepath.Join(source, "colly")); err != nil {
				return err
			}
			b.tools = append(b.tools, tool{name: "Colly", command: func(job, start, store string) *exec.Cmd {
				return b.command(b.path("colly"), job, start, store)
			}})
		case "scrapy":
			if _, err := exec.LookPath("scrapy"); err != nil {
				return errors.New("scrapy is not on PATH; install conda-forge's scrapy or Debian's python3-scrapy, or pass -tools scrape,colly")
			}
			b.tools = append(b.tools, tool{name: "Scrapy", command: b.scrapy})
		default:
			if !filepath.IsAbs(name) {
				return fmt.Errorf("-tools: got %q, want scrape, colly, scrapy, or the absolute path of another build of scrape", name)
			}
			b.tools = append(b.tools, tool{name: filepath.Base(name), alwaysCaches: true, command: func(job, start, store string) *exec.Cmd {
				return b.command(name, b.scrape(job, start, store).Args[1:]...)
			}})
		}
	}
	return nil
}

func (b *bench) build(name, folder string) error {
	build := b.command("go", "build", "-o", b.path(name), ".")
	build.Dir = folder
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return nil
}

func (b *bench) scrape(job, start, store string) *exec.Cmd {
	return b.command(b.path("scrape"), "run", filepath.Join(source, "jobs", job+".lua"), "-a", "start="+start, "--dir", store)
}

func (b *bench) scrapy(job, start, store string) *exec.Cmd {
	args := []string{"runspider", filepath.Join(source, "jobs", "spider.py"), "-a", "job=" + job, "-a", "start_url=" + start, "-o", "-:jsonlines"}
	if store != "" {
		args = append(args, "-s", "HTTPCACHE_ENABLED=1", "-s", "HTTPCACHE_DIR="+store)
	}
	return b.command("scrapy", args...)
}
