package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"scrape/luabind"
	"scrape/runtime/engine"
	"scrape/runtime/engine/script"
)

type workerFlags struct {
	scriptFlags
	storeFlags
}

func workerCommand() *cobra.Command {
	f := &workerFlags{}
	command := &cobra.Command{
		Use:   "worker --store URL",
		Short: "Work on the runs in a PostgreSQL database, beside other machines",
		Long: `Work on every run that scrape run --store starts in a database, until interrupted.

A worker needs no files, and may join and leave at any time. Scripts see its own
environment. Whoever can write to the database can run code on it.`,
		Example: "  scrape worker --store postgres://scrape@db.example.com/scrape",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return f.work() },
	}
	command.Flags().SortFlags = false
	f.addWorkingTo(command)
	f.log.addTo(command)
	return command
}

func (f *workerFlags) work() error {
	if f.store == "" {
		return errors.New("worker needs a database: --store postgres://user@host/database")
	}
	s, err := f.begin(engine.Options{}, slog.LevelInfo)
	if err != nil {
		return err
	}
	defer s.end()
	_, leave, err := f.join(s)
	if err != nil {
		return err
	}
	defer leave()
	ctx := untilInterrupted(s.options.Log)
	defer f.giveUpAfter(ctx)()
	return f.cluster.Work(ctx, s.options, func(ctx context.Context, packed *script.Package, opts *engine.Options) (script.Script, func(), error) {
		script, err := luabind.Unpack(packed)
		if err != nil {
			return nil, nil, err
		}
		env := s.environment(opts)
		env.Overrides = packed.Overrides
		return script, script.Close, script.Load(ctx, env)
	})
}
