package main

import (
	"errors"
	"log/slog"
	"strings"

	"scrape/runtime/app"
	"scrape/runtime/engine"

	"github.com/spf13/cobra"
)

func testCommand() *cobra.Command {
	var f scriptFlags
	var record, update bool
	var pages int
	command := takesScript(&cobra.Command{
		Use:   "test SCRIPT",
		Short: "Replay a script on recorded pages, and compare its items",
		Long: `Replay a script on its recorded pages, with no network, and show each field that differs.

--record saves a few pages of each handler, with their items, in the folder SCRIPT.tests.
The files hold no cookies, and secrets are masked. Recording again asks the site anew, and
fails if a selector has stopped matching.

Exit codes: 0 passed; 1 failed; 2 wrong usage, or the script does not load.`,
		Example: "  scrape test site.lua --record\n  scrape test site.lua",
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case record && update:
				return errors.New("--record fetches new pages and --update keeps the old ones; give one of them")
			case pages < 1:
				return errors.New("--pages must be 1 or more")
			case !record && (len(f.args) > 0 || command.Flags().Changed("pages")):
				return errors.New("-a and --pages go with --record; a replay uses what was recorded")
			case strings.HasPrefix(args[0], app.ExamplePrefix):
				return errors.New("an example has no folder for tests; copy it first, as in scrape examples books > books.lua")
			}
			if _, err := app.Locate(args[0], f.dir); err != nil {
				return err
			}
			return f.inSession(engine.Options{}, slog.LevelWarn, func(s *session) error {
				ctx, bench := untilInterrupted(s.Options.Log), s.bench(args[0])
				var passed bool
				var err error
				if record {
					passed, err = bench.Record(ctx, pages)
				} else {
					passed, err = bench.Test(ctx, update)
				}
				if err == nil && !passed {
					return exit(exitFailures)
				}
				return err
			})
		},
	})
	command.Flags().BoolVar(&record, "record", false, "save pages and their items as the tests")
	command.Flags().BoolVar(&update, "update", false, "accept the present items for the recorded pages")
	command.Flags().IntVar(&pages, "pages", 3, "record so many `PAGES` for each handler")
	f.addTo(command)
	return command
}
