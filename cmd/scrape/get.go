package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/app/urllist"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
)

type getFlags struct {
	engine.Options
	scriptFlags
	outputFlags
	lists  []string
	column string
	folder string
	mode   urllist.Mode
}

func getCommand() *cobra.Command {
	f := &getFlags{}
	command := &cobra.Command{
		Use:   "get [URL...]",
		Short: "Download a list of URLs, politely and resumably, with no script",
		Long: `Download URLs into a folder, many hosts at once and each at a polite pace.

A list has a URL on each line, or is a CSV, xlsx or JSON Lines file with a column of them.
Each URL gives one item: url, status, and file or error. The same command resumes, and fetches no file twice.

Exit codes are those of run; a bad line counts as a failure.`,
		Example: "  scrape get https://example.com/report.pdf\n  scrape get -i urls.csv -O pages -o results.csv\n  scrape get --article -i urls.txt -o articles.jsonl\n" +
			"  scrape get https://example.com/docs/ --crawl --markdown -O docs",
		RunE: func(_ *cobra.Command, args []string) error { return f.get(args) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.lists, "input", "i", nil, "read URLs from `FILE`, or with - from standard input")
	flags.StringVar(&f.column, "column", "", "take a table's URLs from the column with this `HEADING`, or position from 1")
	flags.StringVarP(&f.folder, "output-dir", "O", "downloads", "save the files in `DIR`")
	flags.BoolVar(&f.mode.Article, "article", false, "add each page's title, author, date, lang, text and markdown to its item")
	flags.BoolVar(&f.mode.Markdown, "markdown", false, "save each page or PDF as Markdown; with --article, only its main text")
	flags.BoolVar(&f.mode.Crawl, "crawl", false, "with --markdown, also save each page under the URLs")
	f.addOutputsTo(command)
	flags.BoolVar(&f.Offline, "offline", false, "only report what has been downloaded")
	flags.BoolVar(&f.Refresh, "refresh", false, "ask again whether each file has changed")
	flags.BoolVar(&f.Fresh, "fresh", false, "drop the unfinished run, and keep the files")
	flags.IntVar(&f.Limit, "limit", 0, "make a trial of at most so many `URLS`")
	f.addSettingsTo(command)
	return command
}

func (f *getFlags) readLines(urls []string) (lines []urllist.Line, err error) {
	for i, url := range urls {
		line := urllist.NewLine(fmt.Sprint("argument ", i+1), url)
		if info, err := os.Stat(url); err == nil && !info.IsDir() && slices.Contains([]string{".txt", ".csv", ".tsv", ".xlsx", ".jsonl"}, filepath.Ext(url)) {
			return nil, fmt.Errorf("%s is a file; for the URLs in it, write -i %[1]s", url)
		}
		lines = append(lines, line)
	}
	for _, path := range f.lists {
		name, content, err := readInput(path)
		listed, listErr := urllist.Read(name, content, f.column)
		if err := cmp.Or(err, listErr); err != nil {
			return nil, err
		}
		lines = append(lines, listed...)
	}
	if len(lines) == 0 {
		return nil, errors.New("there is no URL to get; give some, or a list with -i FILE")
	}
	return lines, nil
}

func (f *getFlags) get(urls []string) error {
	if f.Limit < 0 || f.folder == "" {
		return errors.New("--limit must be 1 or more, and -O a folder")
	}
	if f.mode.Crawl && !f.mode.Markdown {
		return errors.New("--crawl needs --markdown; to save a site's files as they are, write a script with follow and download")
	}
	lines, err := f.readLines(urls)
	if err != nil {
		return err
	}
	f.Outputs, err = f.targets()
	if err := cmp.Or(err, f.Check(), output.CheckAll(f.Outputs, "get")); err != nil {
		return err
	}
	return f.inSession(f.Options, slog.LevelInfo, func(s *session) error {
		job, err := s.DownloadJob(lines, f.folder, f.mode)
		if err != nil {
			return err
		}
		s.retryAdvice = "The same command tries again what has failed, and keeps the rest."
		code := s.runAll(untilInterrupted(s.Options.Log), []*app.Job{job})
		if bad := slices.DeleteFunc(lines, func(line urllist.Line) bool { return line.Err == nil }); len(bad) > 0 && code <= exitFailures {
			s.Options.Log.Error(fmt.Sprintf("lines with no usable URL: %d, the first at %s", len(bad), bad[0].Place))
			code = exitFailures
		}
		return exit(code)
	})
}
