// Command scrape runs web scrapers written in Lua.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/app/logging"
	"scrape/runtime/engine"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
)

// The exit codes. An interruption exits with 128 plus the signal's number.
const (
	exitOK = iota
	exitFailures
	exitUsage
	exitStopped
)

// exit ends a command that has said all there is to say.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollections()
	}
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	root := &cobra.Command{
		Use:   "scrape",
		Short: "Run web scrapers written in Lua: polite, cached and safe to kill",
		Long: `scrape runs web scrapers written in Lua. It waits between requests, obeys robots.txt,
retries, caches every page, and carries on where it was after being killed.`,
		Example: `  scrape run example:books             try it on the built-in practice site
  scrape new site https://example.com  write site.lua
  scrape dev site.lua                  see its items at each save
  scrape run site.lua -o items.csv`,
		Version:       settings.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("scrape {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.SetOut(os.Stdout)
	cobra.EnableCommandSorting = false
	root.AddCommand(
		runCommand(), getCommand(), newCommand(), devCommand(), shellCommand(), checkCommand(), testCommand(),
		statusCommand(), whyCommand(), exportCommand(), cacheCommand(), serveCommand(), workerCommand(), learnCommand(), teachCommand(), trainCommand(), mcpCommand(), examplesCommand(),
	)
	root.SetArgs(args)
	return explain(root.Execute())
}

// explain prints a command's error, if there is anything left to say, and returns the exit code.
func explain(err error) int {
	var code exit
	var signal interruption
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, app.ErrNoPages):
		return exitFailures
	case errors.As(err, &code):
		return int(code)
	case errors.As(err, &signal):
		return signal.exitCode()
	}
	printError(err)
	if engine.IsResumable(err) {
		return exitStopped
	}
	return exitUsage
}

func printError(err error) {
	text := "scrape: " + err.Error()
	if inScript, ok := errors.AsType[*task.ScriptError](err); ok {
		text = inScript.Message + "\n" + inScript.Detail
	}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		fmt.Fprintln(os.Stderr, logging.Clean(strings.TrimSuffix(line, "\n")))
	}
}
