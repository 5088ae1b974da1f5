package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"scrape/runtime/app/logging"
	"scrape/runtime/app/terminal"
	"scrape/runtime/fetch"
	"scrape/runtime/suggest"
)

// explainFlagError suggests the nearest flag for an unknown one.
func explainFlagError(command *cobra.Command, err error) error {
	hint := ""
	if unknown, found := strings.CutPrefix(err.Error(), "unknown flag: "); found {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		hint = suggest.Hint(unknown, names)
	}
	if hint == "" {
		hint = "; see " + command.CommandPath() + " --help"
	}
	return fmt.Errorf("%w%s", err, hint)
}

// completeFlag offers fixed words for a flag's value.
func completeFlag(command *cobra.Command, flag string, directive cobra.ShellCompDirective, words ...string) {
	if err := command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, directive|cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err) // the flag does not exist
	}
}

type logFlags struct {
	file, format string
	verbosity    int
	quiet        bool
}

func (f *logFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.file, "log-file", "", "also append the log, with debug records, to `FILE`")
	flags.StringVar(&f.format, "log-format", "text", "log as `text` or json")
	flags.CountVarP(&f.verbosity, "verbose", "v", "log every request, skipped link and refused body; twice, each request as a curl command")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "log only errors")
	completeFlag(command, "log-format", 0, "text", "json")
}

func (f *logFlags) isJSON() bool { return f.format == "json" }

// open returns the logger, and the function that closes its file.
func (f *logFlags) open(console io.Writer, least slog.Level) (*slog.Logger, func(), error) {
	opts := logging.Options{Console: console, ConsoleLevel: least, JSON: f.isJSON(), Colours: terminal.ColoursOf(os.Stderr)}
	switch {
	case f.format != "text" && !f.isJSON():
		return nil, nil, fmt.Errorf("--log-format: got %q, want text or json", f.format)
	case f.verbosity > 0 && f.quiet:
		return nil, nil, fmt.Errorf("-v and -q contradict each other")
	case f.verbosity > 1:
		opts.ConsoleLevel = fetch.LevelWire
	case f.verbosity > 0:
		opts.ConsoleLevel = slog.LevelDebug
	case f.quiet:
		opts.ConsoleLevel = slog.LevelError
	}
	if f.file == "" {
		return logging.New(opts), func() {}, nil
	}
	file, err := os.OpenFile(f.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, nil, fmt.Errorf("--log-file: %w", err)
	}
	opts.File = file
	return logging.New(opts), func() { _ = file.Close() }, nil
}
