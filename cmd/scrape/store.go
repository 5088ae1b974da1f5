package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"scrape/cache/kv"
	"scrape/runtime/app"
	"scrape/runtime/engine/cluster"
)

// storeFlags choose PostgreSQL in place of a site's folder.
type storeFlags struct {
	store       string
	connections int
}

func (f *storeFlags) addStoreTo(command *cobra.Command) {
	command.Flags().StringVar(&f.store, "store", "", "the cache and checkpoints are in the PostgreSQL database at `URL`")
}

// addWorkingTo is for the commands that work on runs.
func (f *storeFlags) addWorkingTo(command *cobra.Command) {
	f.addStoreTo(command)
	command.Flags().IntVar(&f.connections, "connections", cluster.DefaultConnections(), "with --store, make at most so many `REQUESTS` at once")
}

// join has a session work in the database, if one is given.
func (f *storeFlags) join(s *session) error {
	const most = 10_000 // River's limit
	if f.store == "" {
		return nil
	} else if f.connections < 1 || f.connections > most {
		return errors.New("--connections must be from 1 to 10000")
	}
	if err := s.JoinCluster(f.store, f.connections); err != nil {
		return fmt.Errorf("--store: %w", err)
	}
	return nil
}

// placeFlags say where a site is kept, for the commands that only look at it.
type placeFlags struct {
	dir string
	storeFlags
}

func (f *placeFlags) addPlaceTo(command *cobra.Command) {
	addDirFlag(command, &f.dir)
	f.addStoreTo(command)
}

func (f *placeFlags) place() app.Place { return app.Place{Dir: f.dir, Database: f.store} }

// afterReading ends a command that has shown what is readable of a store. Damage makes its exit code 1.
func afterReading(err error) error {
	if kv.IsDamage(err) {
		printError(err)
		return exit(exitFailures)
	}
	return err
}
