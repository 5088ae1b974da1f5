package sim

import (
	"context"
	"errors"
	"time"

	"scrape/cache"
	"scrape/runtime/engine"
	"scrape/runtime/store"
	. "scrape/runtime/testenv"
)

// ErrKilled is what stops a run that RunFor has killed.
var ErrKilled = errors.New("killed")

// RunFor is Run for a process that is ended after some time, unless its run ends first. That is either an interruption,
// or a kill, from which on nothing more is stored.
func (w *World) RunFor(length time.Duration, isKill bool, text string) Result {
	w.t.Helper()
	ctx, cancel := context.WithTimeoutCause(w.t.Context(), length, ErrKilled)
	defer cancel()
	return w.run(ctx, text, func(opts *engine.Options) {
		if isKill {
			Must(w.t, opts.Site.Open())
			opts.Site.Store, opts.Site.Cache = mortalStore{opts.Site.Store, ctx}, mortalCache{opts.Site.Cache, ctx}
		}
	})
}

// whileAlive writes unless the process's life has ended.
func whileAlive(life context.Context, write func() error) error {
	if err := context.Cause(life); err != nil {
		return err
	}
	return write()
}

type mortalStore struct {
	store.Store
	life context.Context
}

func (s mortalStore) PutMeta(kind, name string, value []byte) error {
	return whileAlive(s.life, func() error { return s.Store.PutMeta(kind, name, value) })
}

func (s mortalStore) Last(variant string) (store.Run, error) {
	run, err := s.Store.Last(variant)
	if run == nil {
		return nil, err
	}
	return mortalRun{run, s.life}, nil
}

func (s mortalStore) Begin(spec store.RunSpec) (store.Run, error) {
	run, err := s.Store.Begin(spec)
	return mortalRun{run, s.life}, err
}

type mortalRun struct {
	store.Run
	life context.Context
}

func (r mortalRun) Commit(c *store.Commit) <-chan store.Receipt {
	if r.life.Err() == nil {
		return r.Run.Commit(c)
	}
	lost := make(chan store.Receipt, 1)
	lost <- store.Receipt{Err: ErrKilled}
	return lost
}

func (r mortalRun) Finish(verdict store.Verdict) error {
	return whileAlive(r.life, func() error { return r.Run.Finish(verdict) })
}

type mortalCache struct {
	cache.Store
	life context.Context
}

func (c mortalCache) Put(key cache.Key, entry *cache.Entry, aliases ...cache.Key) error {
	return whileAlive(c.life, func() error { return c.Store.Put(key, entry, aliases...) })
}

func (c mortalCache) Delete(key cache.Key) error {
	return whileAlive(c.life, func() error { return c.Store.Delete(key) })
}
