package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"scrape/runtime/app/report"
	"scrape/runtime/app/terminal"
	"scrape/runtime/engine"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/weburl"
)

func shellCommand() *cobra.Command {
	var f scriptFlags
	var options engine.Options
	var script string
	command := &cobra.Command{
		Use:   "shell [URL]",
		Short: "Try selectors on a page at a Lua prompt",
		Long: `Open a Lua prompt in which page is the page at URL, from the cache at any age.

Tab completes, and page:suggest("some visible text") proposes selectors. From a pipe, each
statement is run and each expression's value is printed; an error makes the exit code 1.`,
		Example: `  scrape shell http://demo.scrape.test/books/
  echo 'page:texts("h3")' | scrape shell http://demo.scrape.test/books/`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := options.Check(); err != nil {
				return err
			}
			return f.inSession(options, slog.LevelWarn, func(s *session) error {
				out := s.stdout
				if terminal.Is(os.Stdout) {
					out = terminal.Harmless(out)
				}
				shell, folder, err := s.OpenShell(script, out, s.clearStatus)
				if err != nil {
					return err
				}
				prompt := &prompt{shell: shell, history: filepath.Join(folder, "history")}
				if len(args) == 1 {
					if err := prompt.open(args[0]); err != nil {
						return err
					}
				}
				return prompt.loop()
			})
		},
	}
	command.Flags().SortFlags = false
	command.Flags().StringVar(&script, "script", "", "use the settings, cookies and cache of `SCRIPT`")
	command.Flags().BoolVar(&options.Refresh, "refresh", false, "revalidate cached pages")
	command.Flags().BoolVar(&options.Offline, "offline", false, "use only the cache")
	f.addTo(command)
	return command
}

// interruptibly runs one statement, which Ctrl-C ends without ending the shell.
func interruptibly(run func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err := run(ctx)
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

var errInterrupted = errors.New("interrupted")

func (p *prompt) open(typed string) error {
	if strings.HasSuffix(typed, ".lua") && !strings.Contains(typed, "://") {
		return fmt.Errorf("shell takes a URL; for a script's settings, add --script %s", typed)
	}
	url, err := weburl.ParseTyped(typed)
	if err != nil {
		return err
	}
	var page *task.Page
	if err := interruptibly(func(ctx context.Context) (err error) {
		page, err = p.shell.Open(ctx, url.String())
		return err
	}); err != nil {
		printError(err)
		return exit(exitFailures)
	}
	if isInteractive() {
		origin := ""
		if page.FromCache {
			origin = fmt.Sprintf(", cached %s ago; --refresh asks again", report.Brief(time.Since(page.FetchedAt)))
		}
		fmt.Printf("page is %s (%d, %s%s)\n", weburl.Redact(page.Final.String()), page.Status, byteSize(int64(len(page.Body))), origin)
		fmt.Println(`Try page:suggest("some visible text") or page:all("a"). Tab completes; Ctrl-D leaves.`)
	}
	return nil
}
