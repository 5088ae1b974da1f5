package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/app/terminal"
	"scrape/runtime/app/workbench"
	"scrape/runtime/engine"
)

func devCommand() *cobra.Command {
	var f scriptFlags
	var options engine.Options
	var pages int
	command := takesScript(&cobra.Command{
		Use:   "dev SCRIPT",
		Short: "Re-run a script on cached pages at each save",
		Long: `Re-run a script on a sample of pages whenever it, or a file that it requires, is saved.

The sample comes from the cache at any age. A handler with fewer than 5 cached pages
fetches more. Each result shows the items, each field's fill rate, what has changed since
the last save, and the selectors that never matched.`,
		RunE: func(_ *cobra.Command, args []string) error {
			if pages < 1 {
				return errors.New("--pages must be 1 or more")
			}
			if _, err := app.Locate(args[0], f.dir); err != nil {
				return err
			}
			return f.inSession(options, slog.LevelWarn, func(s *session) error {
				const fetched = 5
				dev := &workbench.Dev{
					Bench: s.bench(args[0]), Size: engine.Sample{Cached: pages, Fetched: min(pages, fetched)},
					Width: func() int { return terminal.Width(os.Stdout) }, Redraws: terminal.Is(os.Stdout) && f.log.verbosity == 0,
				}
				ctx := untilInterrupted(s.Options.Log)
				dev.Watch(ctx)
				return context.Cause(ctx)
			})
		},
	})
	command.Flags().IntVar(&pages, "pages", 100, "take at most so many `PAGES` for each handler")
	command.Flags().BoolVar(&options.Refresh, "refresh", false, "revalidate the pages of the first sample")
	f.addTo(command)
	return command
}
