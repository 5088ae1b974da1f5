package main

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"scrape/cache/kv"
	"scrape/runtime/app/report"
	"scrape/runtime/engine"
	"scrape/runtime/fetch"
)

func importCommand() *cobra.Command {
	var f struct {
		scriptFlags
		storeFlags
	}
	command := &cobra.Command{
		Use:   "import SCRIPT FILE...",
		Short: "Add the pages of WARC files, for run --offline",
		Long: `Add the pages of WARC files, plain or gzipped, to a site's cache; - is standard input.
The script is loaded for its identity, so give it the -a and --set of its runs.

Exit codes: 0 all is read; 1 some records are lost, and the rest is kept; 2 a file is no WARC.`,
		Example: "  scrape cache import site.lua crawl.warc.gz\n  scrape run site.lua --offline",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("usage: scrape cache import SCRIPT FILE...") //nolint:staticcheck // the dots are the usage's
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			return f.inSession(engine.Options{}, slog.LevelWarn, func(s *session) error {
				f.connections = 1
				if err := f.join(s); err != nil {
					return err
				}
				return s.importArchives(args[0], args[1:])
			})
		},
	}
	f.addStoreTo(command)
	f.addTo(command)
	return command
}

func (s *session) importArchives(script string, paths []string) error {
	const faultsShown = 20
	log, faults := s.Options.Log, 0
	ctx := untilInterrupted(log)
	done, err := s.ImportArchives(ctx, script, paths, func(fault error) {
		faults++
		log.Log(ctx, map[bool]slog.Level{true: slog.LevelError, false: slog.LevelDebug}[faults <= faultsShown], fault.Error())
	})
	if err != nil && done == (fetch.Imported{}) {
		return err
	}
	s.tell("%s", report.FigureLine("pages", int64(done.Pages), "imported"))
	for _, line := range []struct {
		label string
		count int
		note  string
	}{
		{"moved", done.Redirects, "imported as redirects"},
		{"older", done.Older, "passed over for a later capture"},
		{"errors", done.Errors, "passed over, as a run caches none but 404 and 410"},
		{"lost", done.Faults, "for the reasons above; -v lists all"},
	} {
		if line.count > 0 {
			s.tell("%s", report.FigureLine(line.label, int64(line.count), line.note))
		}
	}
	switch {
	case err != nil || (done.Faults == 0 && done.Pages+done.Redirects+done.Older > 0):
		return err
	case done == fetch.Imported{}:
		s.tell("There is no response in it. Common Crawl's WET and WAT files have none.")
	}
	return exit(exitFailures)
}

func (f *cacheFlags) exportCommand() *cobra.Command {
	var path string
	command := f.subcommand("export SCRIPT [PATTERN...] -o FILE.warc.gz", "Write the cached pages as a WARC file", 0, -1, func(command *cobra.Command, args []string) error {
		if err := checkPatterns(args[1:]); err != nil {
			return err
		}
		done, err := f.place().ExportArchive(args[0], args[1:], path)
		if done == nil {
			return err
		}
		for _, what := range slices.Sorted(maps.Keys(done.LeftOut)) {
			command.PrintErrf("left out: %d %s\n", done.LeftOut[what], what)
		}
		if done.Pages == 0 && err == nil {
			printError(fmt.Errorf("there is no page to export; scrape cache ls %s lists what is cached", args[0]))
			return exit(exitFailures)
		} else if err == nil || kv.IsDamage(err) {
			command.PrintErrln(done.Pages, "pages in", path)
		}
		return afterReading(err)
	})
	command.Flags().StringVarP(&path, "output", "o", "", "write to `FILE`, which ends in .warc.gz or .warc")
	return command
}
