package main

import (
	"errors"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"scrape/runtime"
)

type runFlags struct {
	runtime.Options
	scriptFlags
}

func runCommand() *cobra.Command {
	f := &runFlags{}
	command := takesScript(&cobra.Command{
		Use:   "run SCRIPT",
		Short: "Run a scraper, or resume its unfinished run",
		Long: `Run a scraper, or resume its unfinished run.

Items go to standard output as JSON Lines, or to the file given with -o. Pages are cached
in .scrape/ beside the script, so a second run sends no request.

Exit codes: 0 finished; 1 finished with failures, or missed expect; 2 wrong usage, or the
script does not load; 3 stopped and resumable; 130 or 143 interrupted and resumable.`,
		Example: `  scrape run site.lua -o items.csv
  scrape run site.lua --limit 20               a trial on 20 pages
  scrape run site.lua --offline                re-parse the cache
  scrape run site.lua -a city=Oslo --set delay=2`,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("limit") && f.Limit < 1 {
				return errors.New("--limit must be 1 or more")
			}
			return f.run(args[0])
		},
	})
	flags := command.Flags()
	addOutputFlags(command, &f.Output)
	flags.BoolVar(&f.Offline, "offline", false, "use only the cache, whatever its age")
	flags.BoolVar(&f.Refresh, "refresh", false, "revalidate every cached page")
	flags.BoolVar(&f.Fresh, "fresh", false, "drop the unfinished run, and keep the cache")
	flags.BoolVar(&f.Resume, "resume", false, "carry on the unfinished run even if the script was edited")
	flags.BoolVar(&f.RetryFailed, "retry-failed", false, "reopen the last run for its failed pages")
	flags.IntVar(&f.Limit, "limit", 0, "make a trial of at most so many `PAGES`")
	f.addTo(command)
	return command
}

func (f *runFlags) run(path string) error {
	if err := f.Check(); err != nil {
		return err
	}
	script, site, err := openScript(path, f.dir)
	if err != nil {
		return err
	}
	defer site.Close()
	f.Output.File = strings.ReplaceAll(f.Output.File, "{site}", site.Name)
	if err := f.Output.Check(); err != nil {
		return err
	}
	s, err := f.begin(f.Options, slog.LevelInfo)
	if err != nil {
		return err
	}
	defer s.end()
	opts := s.options
	opts.Site, opts.Output.Stdout = site, s.stdout

	ctx := untilInterrupted(opts.Log)
	if err := script.Load(ctx, s.environment(&opts)); err != nil {
		return err
	}
	defer script.Close()
	summary, err := runtime.Run(ctx, script, &opts)
	if err != nil {
		return err
	}
	return exit(s.report(&opts, summary))
}
