package app

import (
	"context"
	"time"

	"scrape/luabind"
	"scrape/runtime/engine"
	"scrape/runtime/engine/cluster"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/site"
)

// JoinCluster moves the session's sites to a PostgreSQL database, and has it make at most so many requests at once.
func (s *Session) JoinCluster(url string, connections int) (err error) {
	if s.cluster, err = cluster.Connect(url, connections, s.Options.Log); err == nil {
		s.cluster.Configure(&s.Options)
	}
	return err
}

// Remote returns the database that the session's sites are in, or nil.
func (s *Session) Remote() site.Remote {
	if s.cluster == nil {
		return nil
	}
	return s.cluster
}

// GiveUpAfter keeps a database that is away from holding up an interrupted command, until it is called off.
func (s *Session) GiveUpAfter(interrupted context.Context) (callOff func()) {
	ctx, callOff := context.WithCancel(context.Background())
	go func() {
		for s.cluster != nil && ctx.Err() == nil {
			time.Sleep(500 * time.Millisecond)
			if interrupted.Err() != nil {
				s.cluster.GiveUpIfAway()
			}
		}
	}()
	return callOff
}

// Work works on the runs of the cluster that the session has joined, until ctx ends.
func (s *Session) Work(ctx context.Context) error {
	return s.cluster.Work(ctx, s.Options, func(ctx context.Context, packed *script.Package, opts *engine.Options) (script.Script, func(), error) {
		unpacked, err := luabind.Unpack(packed)
		if err != nil {
			return nil, nil, err
		}
		env := s.Environment(opts)
		env.Overrides = packed.Overrides
		return unpacked, unpacked.Close, unpacked.Load(ctx, env)
	})
}
