package main

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"scrape/runtime/engine"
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
	return f.inSession(engine.Options{}, slog.LevelInfo, func(s *session) error {
		if err := f.join(s); err != nil {
			return err
		}
		ctx := untilInterrupted(s.Options.Log)
		defer s.GiveUpAfter(ctx)()
		return s.Work(ctx)
	})
}
