package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"scrape/runtime/app/learn"
	"scrape/runtime/engine"
)

type learnFlags struct {
	engine.Options
	scriptFlags
	lists  []string
	repair string
}

func learnCommand() *cobra.Command {
	f := &learnFlags{}
	command := &cobra.Command{
		Use:   "learn [URL NAME=VALUE...]...",
		Short: "Write a scraper from examples, or repair one after a redesign",
		Long: `Print a script that gets the values of some examples, and the like from other pages.

Give each value as the page shows it. One example of a list is enough to learn the list and
its next link; for pages that each hold one item, three examples make the script much surer.

With --repair, print a diff that makes a script's selectors find the values of its last
good run again.`,
		Example: `  scrape learn http://demo.scrape.test/books/ title=Dracula price=£15.99 > books.lua
  scrape learn -i examples.jsonl > site.lua
  scrape learn --repair site.lua | patch -p0`,
		RunE: func(_ *cobra.Command, args []string) error {
			if f.repair != "" && len(args)+len(f.lists) > 0 {
				return errors.New("--repair takes no examples: it uses the script's last good run")
			}
			if err := f.Check(); err != nil {
				return err
			}
			return f.inSession(f.Options, slog.LevelWarn, func(s *session) error {
				if f.repair != "" {
					return s.repair(untilInterrupted(s.Options.Log), f.repair)
				}
				return f.learn(untilInterrupted(s.Options.Log), s, args)
			})
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.lists, "input", "i", nil, `read lines of {"url": ..., "item": {...}} from `+"`FILE`, or with - from standard input")
	flags.StringVar(&f.repair, "repair", "", "find the values of `SCRIPT`'s last good run in its pages as they are now")
	flags.BoolVar(&f.Refresh, "refresh", false, "revalidate cached pages")
	flags.BoolVar(&f.Offline, "offline", false, "use only the cache")
	f.addTo(command)
	return command
}

// readInput reads a file, or for "-" standard input, and returns its name for messages.
func readInput(path string) (name string, content []byte, err error) {
	if path == "-" {
		content, err = io.ReadAll(os.Stdin)
		return "stdin", content, err
	}
	content, err = os.ReadFile(path)
	return path, content, err
}

func (f *learnFlags) readExamples(args []string) ([]learn.Example, error) {
	examples, err := learn.ReadArguments(args)
	for i := 0; i < len(f.lists) && err == nil; i++ {
		name, content, readErr := readInput(f.lists[i])
		listed, listErr := learn.ReadFile(name, content)
		examples, err = append(examples, listed...), cmp.Or(readErr, listErr)
	}
	if len(examples) == 0 && err == nil {
		err = errors.New(`learn needs an example, as in: scrape learn URL title="Dune" price="£9.99"`)
	}
	return examples, err
}

func (f *learnFlags) learn(ctx context.Context, s *session, args []string) error {
	examples, err := f.readExamples(args)
	if err != nil {
		return err
	}
	scraper, err := s.Learn(ctx, examples)
	s.clearStatus()
	if err != nil {
		return err
	}
	for _, line := range scraper.Report() {
		s.tell("%s", line)
	}
	if scraper.IsEmpty() {
		s.tell("Nothing was learnt. If the values are made by JavaScript, add --set render=true.")
		return exit(exitFailures)
	}
	_, err = io.WriteString(s.stdout, scraper.Script())
	return err
}
