//go:build linux

// Command bench measures scrape beside Colly, Scrapy, spider-rs and Playwright, on sites that it makes and serves with nginx on loopback.
// Run it from the top of the project; docs/figures.md describes the workloads.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// bench is one invocation's settings and its temporary folder.
type bench struct {
	ctx    context.Context
	dir    string
	rounds int
	small  bool
	corpus string
	tools  []tool
	server *nginx
}

type workload struct {
	name string
	run  func(*bench) error
}

var workloads = []workload{
	{"memory", (*bench).memory}, // first, while this process is small
	{"catalogue", func(b *bench) error { return b.compare("catalogue", b.makeCatalogue) }},
	{"docs", func(b *bench) error { return b.compare("docs", b.makeDocs) }},
	{"articles", func(b *bench) error { return b.compare("articles", b.makeArticles) }},
	{"links", (*bench).links},
	{"render", (*bench).render},
	{"million", (*bench).million},
	{"start", (*bench).startUp},
	{"dev", (*bench).dev},
	{"hosts", (*bench).hosts},
	{"databases", (*bench).databases},
	{"cluster", (*bench).cluster},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	b := &bench{}
	flag.IntVar(&b.rounds, "rounds", 5, "how many times each tool runs")
	flag.BoolVar(&b.small, "small", false, "use small sites, only to check that the tools agree")
	flag.StringVar(&b.corpus, "corpus", corpusFolder(), "the folder that holds article/")
	tools := flag.String("tools", "scrape,colly,scrapy", "the tools to run; an absolute path is another build of scrape")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go run ./scripts/bench [flags] [%s]...\n", strings.Join(names, "|"))
		flag.PrintDefaults()
	}
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no workload %s; choose from %s", name, strings.Join(names, ", "))
		}
	}
	if b.rounds < 1 {
		return errors.New("-rounds must be 1 or more")
	}

	var stop context.CancelFunc
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.dir, err = os.MkdirTemp("", "scrape-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := b.prepareTools(strings.Split(*tools, ",")); err != nil {
		return err
	}
	if b.server, err = startNginx(b.dir); err != nil {
		return err
	}
	defer b.server.stop()
	for _, w := range workloads {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), w.name) {
			if err := w.run(b); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}

func corpusFolder() string {
	if folder := os.Getenv("SCRAPE_CORPUS"); folder != "" {
		return folder
	}
	return filepath.Join("..", "shared", "corpus")
}

func (b *bench) path(names ...string) string {
	return filepath.Join(append([]string{b.dir}, names...)...)
}

func (b *bench) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(b.ctx, program, args...)
	command.Env = append(os.Environ(), "no_proxy=*", "NO_PROXY=*", "PYTHONDONTWRITEBYTECODE=1")
	return command
}

func (b *bench) size(small, full int) int {
	if b.small {
		return small
	}
	return full
}
