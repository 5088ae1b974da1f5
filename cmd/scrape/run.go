package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"scrape/luabind"
	"scrape/runtime"
	"scrape/runtime/demosite"
	"scrape/runtime/output"
	"scrape/runtime/polite"
)

type runFlags struct {
	runtime.Options
	args, overrides []string
	dir             string
	log             logFlags
}

func runCommand() *cobra.Command {
	f := &runFlags{}
	command := &cobra.Command{
		Use:   "run SCRIPT",
		Short: "Run a scraper, or resume its unfinished run",
		Long: `Run a scraper, or resume its unfinished run.

Items go to standard output as JSON Lines, or to the file given with -o. Pages are cached
in .scrape/ beside the script, so a second run sends no request.

Exit codes: 0 finished; 1 finished with failures; 2 wrong usage, or the script does not
load; 3 stopped and resumable; 130 or 143 interrupted and resumable.`,
		Example: `  scrape run site.lua -o items.csv
  scrape run site.lua --limit 20               a trial on 20 pages
  scrape run site.lua --offline                re-parse the cache
  scrape run site.lua -a city=Oslo --set delay=2`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("run takes one script, and got %d; try scrape run %sbooks", len(args), examplePrefix)
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"lua"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("limit") && f.Limit < 1 {
				return errors.New("--limit must be 1 or more")
			}
			return f.run(args[0])
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.Output.File, "output", "o", "", "write the items to `FILE`, in the format of its extension")
	flags.StringVar(&f.Output.Format, "format", "", "the output's `FORMAT`: "+strings.Join(output.Formats(), ", "))
	flags.BoolVar(&f.Output.RawCells, "raw-cells", false, "in CSV and TSV, add no ' before formulas and no byte order mark")
	flags.StringArrayVarP(&f.args, "arg", "a", nil, "put `NAME=VALUE` into the script's table args")
	flags.StringArrayVar(&f.overrides, "set", nil, "override a setting with `KEY=VALUE`, such as retry.attempts=2")
	flags.BoolVar(&f.Offline, "offline", false, "use only the cache, whatever its age")
	flags.BoolVar(&f.Refresh, "refresh", false, "revalidate every cached page")
	flags.BoolVar(&f.Fresh, "fresh", false, "drop the unfinished run, and keep the cache")
	flags.BoolVar(&f.Resume, "resume", false, "carry on the unfinished run even if the script was edited")
	flags.BoolVar(&f.RetryFailed, "retry-failed", false, "reopen the last run for its failed pages")
	flags.IntVar(&f.Limit, "limit", 0, "make a trial of at most so many `PAGES`")
	flags.StringVar(&f.dir, "dir", "", "keep the cache and checkpoints in `DIR` (or SCRAPE_DIR), not in .scrape")
	f.log.addTo(command)
	completeFlag(command, "format", 0, output.Formats()...)
	completeFlag(command, "set", cobra.ShellCompDirectiveNoSpace, runtime.SettingNames()...)
	return command
}

func (f *runFlags) readArgs() error {
	f.Args = map[string]string{}
	for _, assignment := range f.args {
		name, value, found := strings.Cut(assignment, "=")
		if !found || name == "" {
			return fmt.Errorf("-a: got %q, want NAME=VALUE", assignment)
		}
		f.Args[name] = value
	}
	return nil
}

func (f *runFlags) run(path string) error {
	if err := f.readArgs(); err != nil {
		return err
	}
	if err := f.Check(); err != nil {
		return err
	}
	script, site, err := openScript(path, f.dir)
	if err != nil {
		return err
	}
	defer site.Close()
	f.Output.File, f.Output.Stdout = strings.ReplaceAll(f.Output.File, "{site}", site.Name), os.Stdout
	if err := f.Output.Check(); err != nil {
		return err
	}
	log, closeLog, err := f.log.open()
	if err != nil {
		return err
	}
	defer closeLog()
	var practice demosite.Server
	defer practice.Close()
	f.Site, f.Log, f.Gates, f.Network.Builtin = site, log, &polite.Gates{}, practice.Address

	ctx := untilInterrupted(log)
	err = script.Load(ctx, luabind.Environment{Args: f.Args, Overrides: f.overrides, StartState: f.StartState, Log: log, Stderr: os.Stderr})
	if signal := interruption(0); errors.As(err, &signal) {
		return exit(signal.exitCode())
	} else if err != nil {
		return err
	}
	defer script.Close()
	summary, err := runtime.Run(ctx, script, &f.Options)
	if err != nil {
		return err
	}
	return exit(f.report(summary))
}
