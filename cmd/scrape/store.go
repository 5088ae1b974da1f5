package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"scrape/runtime/engine/cluster"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/site"
)

// storeFlags choose PostgreSQL in place of a site's folder.
type storeFlags struct {
	store       string
	connections int
	cluster     *cluster.Cluster
}

func (f *storeFlags) addStoreTo(command *cobra.Command) {
	command.Flags().StringVar(&f.store, "store", "", "the cache and checkpoints are in the PostgreSQL database at `URL`")
}

// addWorkingTo is for the commands that work on runs.
func (f *storeFlags) addWorkingTo(command *cobra.Command) {
	f.addStoreTo(command)
	command.Flags().IntVar(&f.connections, "connections", cluster.DefaultConnections(), "with --store, make at most so many `REQUESTS` at once")
}

// join equips a session for the cluster. Without --store it returns a nil remote.
func (f *storeFlags) join(s *session) (remote site.Remote, leave func(), err error) {
	const most = 10_000 // River's limit
	if f.store == "" {
		return nil, func() {}, nil
	} else if f.connections < 1 || f.connections > most {
		return nil, nil, errors.New("--connections must be from 1 to 10000")
	}
	if f.cluster, err = cluster.Connect(f.store, f.connections, s.options.Log); err != nil {
		return nil, nil, fmt.Errorf("--store: %w", err)
	}
	f.cluster.Configure(&s.options)
	return f.cluster, f.cluster.Close, nil
}

// giveUpAfter keeps a database that is away from holding up an interrupted command, until it is called off.
func (f *storeFlags) giveUpAfter(interrupted context.Context) (callOff func()) {
	ctx, callOff := context.WithCancel(context.Background())
	go func() {
		for f.cluster != nil && ctx.Err() == nil {
			if time.Sleep(500 * time.Millisecond); interrupted.Err() != nil {
				f.cluster.GiveUpIfAway()
			}
		}
	}()
	return callOff
}

// askAt puts a question to a site, wherever it is kept.
func (f *storeFlags) askAt(site *site.Site, question inspect.Question, receive func(inspect.Answer) error) error {
	if f.store != "" {
		remote, err := cluster.Connect(f.store, 1, slog.New(slog.DiscardHandler))
		if err != nil {
			return fmt.Errorf("--store: %w", err)
		}
		defer remote.Close()
		site.Remote = remote
	}
	return site.Ask(question, receive)
}
