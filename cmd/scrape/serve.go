package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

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
	return settings.Default(dir).OverrideAll(f.overrides)
}

// open judges the address that a name comes to, not the name.
func (f *serveFlags) open() (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; want HOST:PORT, such as 127.0.0.1:8700", err)
	}
	f.Access.Token = strings.TrimSpace(os.Getenv(tokenVariable))
	if f.Access.Token == "" && (!address.IP.IsLoopback() || len(f.Access.Hosts) > 0) {
		return nil, fmt.Errorf("with this --listen or --host, other machines could reach the server; set %s to a long random secret", tokenVariable)
	}
	host, _, _ := net.SplitHostPort(f.listen)
	f.Access.Hosts = append(f.Access.Hosts, cmp.Or(host, "localhost"))
	if f.Access.Token != "" {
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
	return f.inSession(engine.Options{}, slog.LevelInfo, func(s *session) error {
		listener, err := f.open()
		if err != nil {
			return err
		}
		defer listener.Close()
		if err := f.join(s); err != nil {
			return err
		}
		f.Dir, f.Session = dir, s.Session
		ctx := untilInterrupted(s.Options.Log)
		defer s.GiveUpAfter(ctx)()
		return server.Serve(ctx, listener, f.Options)
	})
}
