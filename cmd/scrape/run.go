package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"scrape/luabind"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/site"
	"scrape/runtime/fetch/team"
)

type runFlags struct {
	engine.Options
	scriptFlags
	teamCache string
	storeFlags
}

func runCommand() *cobra.Command {
	f := &runFlags{}
	command := takesScript(&cobra.Command{
		Use:   "run SCRIPT...",
		Short: "Run a scraper, or resume its unfinished run",
		Long: `Run a scraper, or resume its unfinished run.

Items go to standard output as JSON Lines, or to the file given with -o. Pages are cached
in .scrape/ beside the script, so a run after an edit sends no request; the same job again
asks the site what has changed. Several scripts run side by side, and keep
one delay for each host between them; {site} in -o names each one's file.

Exit codes: 0 finished; 1 finished with failures, or in doubt; 2 wrong usage, or the
script does not load; 3 stopped and resumable; 130 or 143 interrupted and resumable.`,
		Example: `  scrape run site.lua -o items.csv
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
			return fmt.Errorf("run takes one script or more; try scrape run %sbooks", examplePrefix)
		}
		return nil
	}
	flags := command.Flags()
	addOutputFlags(command, &f.Output)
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

// job is one script's run.
type job struct {
	script script.Script
	opts   engine.Options
}

// run loads every script before any of them sends a request.
func (f *runFlags) run(paths []string) error {
	if err := cmp.Or(f.Check(), f.checkSharedOutput(len(paths))); err != nil {
		return err
	}
	if f.store != "" && f.teamCache != "" {
		return errors.New("with --store the cache is shared already, so it cannot go with --cache")
	}
	var scripts []*luabind.Script
	var sites []*site.Site
	for _, path := range paths {
		script, folder, err := openScript(path, f.dir)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(sites, func(other *site.Site) bool { return other.Name == folder.Name }); i >= 0 {
			return fmt.Errorf("%s and %s are both the site %s; give one a name of its own in site { }", paths[i], path, folder.Name)
		}
		if err := f.outputOf(folder).Check(); err != nil {
			return err
		}
		scripts, sites = append(scripts, script), append(sites, folder)
	}
	s, err := f.begin(f.Options, slog.LevelInfo)
	if err != nil {
		return err
	}
	defer s.end()
	remote, leave, err := f.join(s)
	if err != nil {
		return err
	}
	defer leave()
	if f.teamCache != "" {
		if s.options.Shared, err = team.NewClient(f.teamCache, os.Getenv(tokenVariable), s.options.Log); err != nil {
			return fmt.Errorf("--cache: %w", err)
		}
	}
	ctx := untilInterrupted(s.options.Log)
	defer f.giveUpAfter(ctx)()
	var jobs []*job
	for i, script := range scripts {
		j := &job{script, s.options}
		sites[i].Remote = remote
		defer sites[i].Close()
		j.opts.Site, j.opts.Output, j.opts.Beside = sites[i], f.outputOf(sites[i]), len(scripts)-1
		if j.opts.Output.Stdout = s.stdout; len(scripts) > 1 {
			s.share(&j.opts)
		}
		if err := script.Load(ctx, s.environment(&j.opts)); err != nil {
			return err
		}
		defer script.Close()
		jobs = append(jobs, j)
	}
	return exit(s.runAll(ctx, jobs))
}

func (f *runFlags) outputOf(site *site.Site) output.Target {
	target := f.Output
	target.File = strings.ReplaceAll(target.File, "{site}", site.Name)
	return target
}

func (f *runFlags) checkSharedOutput(scripts int) error {
	if scripts == 1 || strings.Contains(f.Output.File, "{site}") {
		return nil
	}
	if !f.Output.IsStdout() || !slices.Contains([]string{"", "jsonl"}, strings.ToLower(f.Output.Format)) {
		return errors.New("several scripts share only JSON Lines on standard output; give each a file, as in -o '{site}.csv'")
	}
	return nil
}

// runAll runs jobs side by side, and returns the highest of their exit codes.
func (s *session) runAll(ctx context.Context, jobs []*job) int {
	codes := make([]int, len(jobs))
	var running sync.WaitGroup
	var reporting sync.Mutex
	for i, j := range jobs {
		running.Go(func() {
			summary, err := engine.Run(ctx, j.script, &j.opts)
			reporting.Lock()
			defer reporting.Unlock()
			if err != nil {
				codes[i] = explain(err)
			} else {
				codes[i] = s.report(&j.opts, summary)
			}
		})
	}
	running.Wait()
	return slices.Max(codes)
}
