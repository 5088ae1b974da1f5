package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"scrape/cache"
	"scrape/runtime/app/logging"
	"scrape/runtime/app/report"
	"scrape/runtime/app/terminal"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/web/weburl"
)

// cacheFlags are shared by the subcommands of cache.
type cacheFlags struct {
	placeFlags
	asJSON bool
}

func cacheCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cache",
		Short: "Look at a site's cached pages, remove them, and import or export WARC",
		Long: `Look at a site's cached pages and remove them, also while it runs. Only import executes the script.

A PATTERN is a URL, or has * for any text: '*/books/*'.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	f := &cacheFlags{}
	command.AddCommand(f.listCommand(), f.showCommand(), f.statsCommand(), f.removeCommand(), f.pruneCommand(), f.clearCommand(), importCommand(), f.exportCommand())
	return command
}

// subcommand takes a script and from least to most further arguments; most is negative for any number.
func (f *cacheFlags) subcommand(use, short string, least, most int, run func(*cobra.Command, []string) error) *cobra.Command {
	command := takesScript(&cobra.Command{Use: use, Short: short, RunE: run})
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) < 1+least || (most >= 0 && len(args) > 1+most) {
			return errors.New("usage: scrape cache " + use)
		}
		return nil
	}
	f.addPlaceTo(command)
	return command
}

func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if _, err := weburl.ParseHTTP(nil, pattern); err != nil && !strings.Contains(pattern, "*") {
			return fmt.Errorf("%q is neither a whole URL nor a pattern such as '*%[1]s*'", pattern)
		}
	}
	return nil
}

// ask treats a site that has never run as one with an empty cache.
func (f *cacheFlags) ask(path string, question inspect.Question, receive func(inspect.Answer)) error {
	if err := checkPatterns(question.Patterns); err != nil {
		return err
	}
	_, err := f.place().Ask(path, question, func(answer inspect.Answer) error {
		receive(answer)
		return nil
	})
	if errors.Is(err, inspect.ErrNeverRun) {
		return nil
	}
	return afterReading(err)
}

func (f *cacheFlags) listCommand() *cobra.Command {
	command := f.subcommand("ls SCRIPT [PATTERN...]", "List the cached pages", 0, -1, func(command *cobra.Command, args []string) error {
		var listings []cache.Listing
		err := f.ask(args[0], inspect.Question{Kind: inspect.ListCache, Patterns: args[1:]}, func(answer inspect.Answer) {
			if answer.Listing != nil {
				listings = append(listings, *answer.Listing)
			}
		})
		slices.SortFunc(listings, func(a, b cache.Listing) int {
			return cmp.Or(cmp.Compare(a.URL, b.URL), a.FetchedAt.Compare(b.FetchedAt))
		})
		for _, l := range listings {
			if !f.asJSON {
				command.Println(listingLine(l))
			} else if err := printJSON(command, l); err != nil {
				return err
			}
		}
		return err
	})
	command.Flags().BoolVar(&f.asJSON, "json", false, "print JSON Lines")
	return command
}

func listingLine(l cache.Listing) string {
	request := l.URL
	if l.Method != http.MethodGet {
		request = l.Method + " " + request
	}
	if l.FinalURL != l.URL {
		request += " → " + l.FinalURL
	}
	return logging.Clean(fmt.Sprintf("%d  %s  %8s  %s", l.Status, l.FetchedAt.Local().Format(time.DateTime), byteSize(int64(l.Size)), request))
}

func (f *cacheFlags) showCommand() *cobra.Command {
	var headers bool
	command := f.subcommand("show SCRIPT URL", "Print a cached page's body", 1, 1, func(command *cobra.Command, args []string) error {
		var entry *cache.Entry
		err := f.ask(args[0], inspect.Question{Kind: inspect.ShowCache, Patterns: args[1:]}, func(answer inspect.Answer) { entry = answer.Entry })
		if err != nil {
			return err
		}
		if entry == nil {
			printError(fmt.Errorf("%s is not cached; scrape cache ls %s lists what is", args[1], args[0]))
			return exit(exitFailures)
		}
		out := command.OutOrStdout()
		if terminal.Is(os.Stdout) {
			out = terminal.Harmless(out)
		}
		if headers {
			var head strings.Builder
			fmt.Fprintf(&head, "%d %s\n", entry.Status, entry.FinalURL())
			_ = entry.Header.Write(&head) // a Builder cannot fail
			_, _ = fmt.Fprintln(out, strings.ReplaceAll(head.String(), "\r", ""))
		}
		_, err = out.Write(entry.Body)
		return err
	})
	command.Flags().BoolVarP(&headers, "headers", "i", false, "print the status and headers first")
	return command
}

// cacheStats is the output of cache stats --json.
type cacheStats struct {
	Pages     int         `json:"pages"`
	BodyBytes int64       `json:"body_bytes"`
	DiskBytes int64       `json:"disk_bytes"`
	Oldest    time.Time   `json:"oldest,omitzero"`
	Newest    time.Time   `json:"newest,omitzero"`
	Statuses  map[int]int `json:"statuses"`
}

func (s *cacheStats) add(answer inspect.Answer) {
	l := answer.Listing
	if l == nil {
		s.DiskBytes = answer.CacheSize
		return
	}
	s.Pages++
	s.Statuses[l.Status]++
	s.BodyBytes += int64(l.Size)
	if s.Oldest.IsZero() || l.FetchedAt.Before(s.Oldest) {
		s.Oldest = l.FetchedAt
	}
	if l.FetchedAt.After(s.Newest) {
		s.Newest = l.FetchedAt
	}
}

func (f *cacheFlags) statsCommand() *cobra.Command {
	command := f.subcommand("stats SCRIPT", "Count the cached pages and their size", 0, 0, func(command *cobra.Command, args []string) error {
		stats := &cacheStats{Statuses: map[int]int{}}
		if err := f.ask(args[0], inspect.Question{Kind: inspect.ListCache}, stats.add); err != nil {
			return err
		}
		if f.asJSON {
			return printJSON(command, stats)
		}
		command.Printf("pages    %d\nbodies   %s\non disk  %s\n", stats.Pages, byteSize(stats.BodyBytes), byteSize(stats.DiskBytes))
		if stats.Pages > 0 {
			command.Printf("oldest   %s ago\nnewest   %s ago\n", report.Brief(time.Since(stats.Oldest)), report.Brief(time.Since(stats.Newest)))
		}
		return nil
	})
	command.Flags().BoolVar(&f.asJSON, "json", false, "print one JSON object")
	return command
}

func (f *cacheFlags) removeCommand() *cobra.Command {
	return f.subcommand("rm SCRIPT PATTERN...", "Remove cached pages", 1, -1, func(command *cobra.Command, args []string) error {
		removed := 0
		if err := f.ask(args[0], inspect.Question{Kind: inspect.RemoveURLs, Patterns: args[1:]}, func(inspect.Answer) { removed++ }); err != nil {
			return err
		}
		if removed == 0 {
			printError(fmt.Errorf("no cached page matches; scrape cache ls %s lists them", args[0]))
			return exit(exitFailures)
		}
		command.Println("removed", removed)
		return nil
	})
}

func (f *cacheFlags) clearCommand() *cobra.Command {
	return f.subcommand("clear SCRIPT", "Remove every cached page, and keep the runs and state", 0, 0, func(command *cobra.Command, args []string) error {
		if err := f.ask(args[0], inspect.Question{Kind: inspect.ClearCache}, nil); err != nil {
			return err
		}
		command.Println("the cache is empty")
		return nil
	})
}
