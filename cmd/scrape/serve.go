package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"scrape/luabind"
	"scrape/runtime/app/server"
	"scrape/runtime/engine"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/settings/option"
)

const tokenVariable = "SCRAPE_TOKEN"

type serveFlags struct {
	server.Options
	scriptFlags
	storeFlags
	listen, teamMaxAge, teamMaxSize string
}

func serveCommand() *cobra.Command {
	f := &serveFlags{}
	command := &cobra.Command{
		Use:   "serve DIR",
		Short: "Run a folder's scripts on their schedules, with a dashboard and a team cache",
		Long: `Run each script in a folder by its schedule, and write its items to its output:

  site { start = "...", schedule = "30 3 * * *", output = "out/{site}-{date}.csv" }

New and edited scripts are picked up, and interrupted runs resume. The address serves a
dashboard, an API under /api/, /metrics, and a cache for scrape run --cache.

With SCRAPE_TOKEN set, everything but /healthz needs that token. Without it, only a
loopback address can be listened on.`,
		Example: "  scrape serve scrapers\n  SCRAPE_TOKEN=... scrape serve scrapers --listen :8700 --host scrape.example.com",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("serve takes one folder of scripts; try scrape serve scrapers")
			}
			return f.serve(args[0])
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8700", "listen on `ADDRESS`")
	flags.StringArrayVar(&f.Access.Hosts, "host", nil, "also answer to the host `NAME`")
	flags.IntVar(&f.Parallel, "parallel", 16, "make at most so many `RUNS` at once")
	flags.StringVar(&f.teamMaxAge, "team-max-age", "30d", "drop pages from the team cache after `DURATION`")
	flags.StringVar(&f.teamMaxSize, "team-max-size", "10GB", "keep the team cache within `SIZE`")
	f.addWorkingTo(command)
	f.addTo(command)
	return command
}

func (f *serveFlags) check(dir string) (err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s; serve takes the folder that holds the scripts", dir)
	}
	if f.TeamMaxAge, err = option.PositiveDuration(option.Typed(f.teamMaxAge)); err != nil {
		return fmt.Errorf("--team-max-age: %w", err)
	}
	if f.TeamMaxSize, err = option.Size(option.Typed(f.teamMaxSize)); err != nil || f.TeamMaxSize < 1<<20 {
		return fmt.Errorf("--team-max-size: %w", cmp.Or(err, errors.New("the least is 1MB")))
	}
	if f.Parallel < 1 {
		return errors.New("--parallel must be 1 or more")
	}
	for _, assignment := range f.overrides {
		if err := settings.Default(dir).Override(assignment); err != nil {
			return fmt.Errorf("--set: %w", err)
		}
	}
	return nil
}

// open judges the address that a name comes to, not the name.
func (f *serveFlags) open() (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; want HOST:PORT, such as 127.0.0.1:8700", err)
	}
	if f.Access.Token = strings.TrimSpace(os.Getenv(tokenVariable)); f.Access.Token == "" && (!address.IP.IsLoopback() || len(f.Access.Hosts) > 0) {
		return nil, fmt.Errorf("with this --listen or --host, other machines could reach the server; set %s to a long random secret", tokenVariable)
	}
	host, _, _ := net.SplitHostPort(f.listen)
	if f.Access.Hosts = append(f.Access.Hosts, cmp.Or(host, "localhost")); f.Access.Token != "" {
		machine, _ := os.Hostname() // without it, there is --host
		f.Access.Hosts = append(f.Access.Hosts, cmp.Or(machine, "localhost"))
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return listener, nil
}

func (f *serveFlags) serve(dir string) error {
	if err := f.check(dir); err != nil {
		return err
	}
	s, err := f.begin(engine.Options{}, slog.LevelInfo)
	if err != nil {
		return err
	}
	defer s.end()
	listener, err := f.open()
	if err != nil {
		return err
	}
	defer listener.Close()
	var leave func()
	if f.Remote, leave, err = f.join(s); err != nil {
		return err
	}
	defer leave()
	f.Dir, f.Root, f.Runs = dir, cmp.Or(f.dir, os.Getenv("SCRAPE_DIR"), filepath.Join(dir, ".scrape")), s.options
	f.Compile = func(path string, source []byte) (server.Script, string, error) {
		script, err := luabind.Compile(path, source)
		if err != nil {
			name, _ := luabind.NameOf(path, source)
			return nil, name, err
		}
		return servedScript{script, s}, script.Name(), nil
	}
	ctx := untilInterrupted(s.options.Log)
	defer f.giveUpAfter(ctx)()
	return server.Serve(ctx, listener, f.Options)
}

// servedScript loads with the session's environment.
type servedScript struct {
	*luabind.Script
	session *session
}

func (s servedScript) Preview(ctx context.Context, opts *engine.Options) error {
	return s.Script.Preview(ctx, s.session.environment(opts))
}

func (s servedScript) Load(ctx context.Context, opts *engine.Options) error {
	return s.Script.Load(ctx, s.session.environment(opts))
}
