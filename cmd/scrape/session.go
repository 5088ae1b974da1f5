package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"scrape/luabind"
	"scrape/runtime/app/terminal"
	"scrape/runtime/app/workbench"
	"scrape/runtime/demosite"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/settings"
	"scrape/runtime/fetch/polite"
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
			return fmt.Errorf("%s takes one script, and got %d; try %s %sbooks", command.Name(), len(args), command.CommandPath(), examplePrefix)
		}
		return nil
	}
	return command
}

// session is what a command's runs share: the console, the log, the host gates and the practice site.
type session struct {
	*scriptFlags
	// options is the template for the runs.
	options        engine.Options
	stdout, stderr io.Writer
	// status is nil unless progress is drawn.
	status   *terminal.StatusLine
	practice demosite.Server
	closeLog func()
	// lines and progress join the items and the progress of several runs.
	lines    output.SharedLines
	progress sync.Map
	// retryAdvice is what to say where pages have failed, and doubtAdvice where the run is in doubt.
	retryAdvice, doubtAdvice string
	// latest is the script that was compiled last.
	latest atomic.Pointer[luabind.Script]
}

// begin opens a session, which must be ended. Its console shows records from least on, unless a flag says otherwise.
func (f *scriptFlags) begin(options engine.Options, least slog.Level) (s *session, err error) {
	s = &session{scriptFlags: f, options: options, stdout: os.Stdout, stderr: os.Stderr, retryAdvice: "Add --retry-failed to try only what failed again."}
	s.doubtAdvice = "The run is in doubt, so it replaces nothing; if its result is right, add --accept."
	if s.options.Args, err = readArgs(f.args); err != nil {
		return nil, err
	}
	if terminal.Is(os.Stderr) && !f.log.quiet && !f.log.isJSON() {
		s.status = terminal.NewStatusLine(os.Stderr)
		if s.stderr = s.status.Above(os.Stderr); terminal.Is(os.Stdout) {
			s.stdout = s.status.Above(os.Stdout)
		}
		s.options.ShowProgress = func(p engine.Progress) { s.status.Show(progressLine(p)) }
	}
	if s.options.Log, s.closeLog, err = f.log.open(s.stderr, least); err != nil {
		return nil, err
	}
	s.options.Gates, s.options.Network.Builtin = &polite.Gates{}, s.practice.Address
	return s, nil
}

// share makes a run one of several: its records name its site, and its progress is added to theirs.
func (s *session) share(opts *engine.Options) {
	name := opts.Site.Name
	s.lines.Out = s.stdout
	opts.Output.Stdout, opts.Log = s.lines.Writer(), opts.Log.With("site", name)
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

func (s *session) end() {
	if s.status != nil {
		s.status.Show("")
	}
	s.practice.Close()
	s.closeLog()
}

func (s *session) environment(opts *engine.Options) luabind.Environment {
	return luabind.Environment{Args: opts.Args, Overrides: s.overrides, StartState: opts.StartState, Log: opts.Log, Stderr: s.stderr}
}

// bench returns the workbench for a script. Its offline loads are replays, which have no site.
func (s *session) bench(path string) *workbench.Bench {
	return &workbench.Bench{
		Path: path, Options: s.options, Out: s.stdout, Colours: terminal.ColoursOf(os.Stdout),
		Load: func(ctx context.Context, opts *engine.Options, world luabind.World) (workbench.Script, error) {
			script, site, err := openScript(path, s.dir)
			if err != nil {
				return nil, err
			}
			s.latest.Store(script)
			env := s.environment(opts)
			if env.World, opts.Site = world, site; opts.Offline {
				env.StartState = func(string) ([]byte, error) { return nil, nil }
			}
			if err := script.Load(ctx, env); err != nil {
				_ = site.Close() // the first fault is the one to report
				return nil, err
			}
			return script, nil
		},
		Required: func() map[string]string {
			if script := s.latest.Load(); script != nil {
				return script.Sought()
			}
			return nil
		},
	}
}
