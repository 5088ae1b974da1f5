package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"scrape/runtime/app"
	"scrape/runtime/app/logging"
	"scrape/runtime/app/terminal"
	"scrape/runtime/app/workbench"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/settings"
)

// scriptFlags are those of every command that executes a script.
type scriptFlags struct {
	args, overrides []string
	dir             string
	log             logFlags
}

func (f *scriptFlags) addTo(command *cobra.Command) {
	command.Flags().StringArrayVarP(&f.args, "arg", "a", nil, "put `NAME=VALUE` into the script's table args")
	f.addSettingsTo(command)
}

func (f *scriptFlags) addSettingsTo(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.overrides, "set", nil, "override a setting with `KEY=VALUE`, such as retry.attempts=2")
	addDirFlag(command, &f.dir)
	f.log.addTo(command)
	completeFlag(command, "set", cobra.ShellCompDirectiveNoSpace, settings.Names()...)
}

func addDirFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVar(dir, "dir", "", "the cache and checkpoints are in `DIR` (or SCRAPE_DIR), not in .scrape")
}

func readArgs(assignments []string) (map[string]string, error) {
	args := map[string]string{}
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("-a: got %q, want NAME=VALUE", assignment)
		}
		args[name] = value
	}
	return args, nil
}

// takesScript sets a command to take one script.
func takesScript(command *cobra.Command) *cobra.Command {
	command.Flags().SortFlags = false
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"lua"}, cobra.ShellCompDirectiveFilterFileExt)
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one script, and got %d; try %s %sbooks", command.Name(), len(args), command.CommandPath(), app.ExamplePrefix)
		}
		return nil
	}
	return command
}

// session is an app.Session with its console.
type session struct {
	*app.Session
	log            logFlags
	stdout, stderr io.Writer
	// status is nil unless progress is drawn.
	status *terminal.StatusLine
	// lines and progress join the items and the progress of several runs.
	lines    output.SharedLines
	progress sync.Map
	// retryAdvice is what to say where pages have failed, and doubtAdvice where the run is in doubt.
	retryAdvice, doubtAdvice string
}

// inSession opens a session for the length of a command. Its console shows records from least on, unless a flag says otherwise.
func (f *scriptFlags) inSession(options engine.Options, least slog.Level, command func(*session) error) (err error) {
	s := &session{Session: &app.Session{Options: options, Dir: f.dir, Overrides: f.overrides}, log: f.log, stdout: os.Stdout, stderr: os.Stderr, retryAdvice: "Add --retry-failed to try only what failed again."}
	s.doubtAdvice = "The run is in doubt, so it replaces nothing; if its result is right, add --accept."
	if s.Options.Args, err = readArgs(f.args); err != nil {
		return err
	}
	if terminal.Is(os.Stderr) && !f.log.quiet && !f.log.isJSON() {
		s.status = terminal.NewStatusLine(os.Stderr)
		s.stderr = s.status.Above(os.Stderr)
		if terminal.Is(os.Stdout) {
			s.stdout = s.status.Above(os.Stdout)
		}
		s.Options.ShowProgress = func(p engine.Progress) { s.status.Show(progressLine(p)) }
	}
	log, closeLog, err := f.log.open(s.stderr, least)
	if err != nil {
		return err
	}
	defer closeLog()
	defer s.clearStatus()
	s.Options.Log, s.Options.Stdout, s.Stderr = log, s.stdout, s.stderr
	s.Open()
	defer s.Close()
	return command(s)
}

// share makes a run one of several: its records name its site, and its progress is added to theirs.
func (s *session) share(opts *engine.Options) {
	name := opts.Site.Name
	s.lines.Out = s.stdout
	opts.Stdout, opts.Log = s.lines.Writer(), opts.Log.With("site", name)
	if s.status == nil {
		return
	}
	opts.ShowProgress = func(own engine.Progress) {
		s.progress.Store(name, own)
		var all engine.Progress
		for _, each := range s.progress.Range {
			all.Include(each.(engine.Progress))
		}
		s.status.Show(progressLine(all))
	}
}

// clearStatus removes the progress line.
func (s *session) clearStatus() {
	if s.status != nil {
		s.status.Show("")
	}
}

// tell writes a line of a report, which may hold a page's text.
func (s *session) tell(format string, args ...any) {
	_, _ = fmt.Fprintln(s.stderr, logging.Clean(fmt.Sprintf(format, args...))) // there is nobody to tell
}

// bench returns the workbench for a script.
func (s *session) bench(path string) *workbench.Bench {
	return &workbench.Bench{Session: s.Session, Path: path, Out: s.stdout, Colours: terminal.ColoursOf(os.Stdout)}
}
