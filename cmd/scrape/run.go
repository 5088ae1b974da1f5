package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/engine"
)

type runFlags struct {
	engine.Options
	scriptFlags
	outputFlags
	teamCache string
	storeFlags
}

func runCommand() *cobra.Command {
	f := &runFlags{}
	command := takesScript(&cobra.Command{
		Use:   "run SCRIPT...",
		Short: "Run a scraper, or resume its unfinished run",
		Long: `Run a scraper, or resume its unfinished run.

Items go to standard output as JSON Lines, or to each file or database given with -o. Pages are cached
in .scrape/ beside the script, so a run after an edit sends no request; the same job again
asks the site what has changed. Several scripts run side by side, and keep
one delay for each host between them; {site} in -o names each one's file.

Exit codes: 0 finished; 1 finished with failures, or in doubt; 2 wrong usage, or the
script does not load; 3 stopped and resumable; 130 or 143 interrupted and resumable.`,
		Example: `  scrape run site.lua -o items.csv
  scrape run site.lua -o shop.db --append      keep every run's rows
  scrape run site.lua --limit 20               a trial on 20 pages
  scrape run site.lua --offline                re-parse the cache
  scrape run site.lua -a city=Oslo --set delay=2`,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("limit") && f.Limit < 1 {
				return errors.New("--limit must be 1 or more")
			}
			return f.run(args)
		},
	})
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("run takes one script or more; try scrape run %sbooks", app.ExamplePrefix)
		}
		return nil
	}
	flags := command.Flags()
	f.addOutputsTo(command)
	flags.BoolVar(&f.Offline, "offline", false, "use only the cache, whatever its age")
	flags.BoolVar(&f.Refresh, "refresh", false, "revalidate every cached page")
	flags.BoolVar(&f.Fresh, "fresh", false, "drop the unfinished run, and keep the cache")
	flags.BoolVar(&f.Resume, "resume", false, "carry on the unfinished run even if the script was edited")
	flags.BoolVar(&f.RetryFailed, "retry-failed", false, "reopen the last run for its failed pages")
	flags.BoolVar(&f.Changed, "changed", false, "give only the items added, changed or removed since the last finished run")
	flags.BoolVar(&f.Accept, "accept", false, "take a run in doubt as good: the last one, or else this one")
	flags.IntVar(&f.Limit, "limit", 0, "make a trial of at most so many `PAGES`")
	flags.StringVar(&f.teamCache, "cache", "", "share pages through the scrape serve at `URL`, with the token in SCRAPE_TOKEN")
	f.addWorkingTo(command)
	f.addTo(command)
	return command
}

func (f *runFlags) run(paths []string) (err error) {
	f.Outputs, err = f.targets()
	if err := cmp.Or(err, f.Check()); err != nil {
		return err
	}
	if f.store != "" && f.teamCache != "" {
		return errors.New("with --store the cache is shared already, so it cannot go with --cache")
	}
	compiled, err := app.CompileAll(paths, f.dir, f.Outputs)
	if err != nil {
		return err
	}
	return f.inSession(f.Options, slog.LevelInfo, func(s *session) error {
		if err := f.join(s); err != nil {
			return err
		}
		if f.teamCache != "" {
			if err := s.UseTeamCache(f.teamCache, os.Getenv(tokenVariable)); err != nil {
				return fmt.Errorf("--cache: %w", err)
			}
		}
		ctx := untilInterrupted(s.Options.Log)
		defer s.GiveUpAfter(ctx)()
		jobs, free, err := s.Load(ctx, compiled, func(opts *engine.Options) {
			if len(compiled) > 1 {
				s.share(opts)
			}
		})
		defer free()
		if err != nil {
			return err
		}
		for _, job := range jobs {
			if serving := job.Script.Settings().Serving; len(serving.Outputs) > 0 && len(f.places) == 0 && !job.Options.IsTrial() {
				job.Options.Log.Info("the setting output is for scrape serve; run writes where -o says")
			}
		}
		return exit(s.runAll(ctx, jobs))
	})
}

// runAll runs jobs side by side, and returns the highest of their exit codes.
func (s *session) runAll(ctx context.Context, jobs []*app.Job) (code int) {
	app.RunAll(ctx, jobs, func(job *app.Job, summary *engine.Summary, err error) {
		if err != nil {
			code = max(code, explain(err))
		} else {
			code = max(code, s.report(&job.Options, summary))
		}
	})
	return code
}
