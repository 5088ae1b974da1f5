package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"scrape/runtime/engine"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/site"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/store"
	"scrape/runtime/store/postgres"
)

// Loader loads a packed script with a run's options, and returns what frees it.
type Loader func(ctx context.Context, packed *script.Package, opts *engine.Options) (script.Script, func(), error)

// Work works on every run that asks for it, until ctx ends. opts, which Configure must have had, is the template for them.
func (c *Cluster) Work(ctx context.Context, opts engine.Options, load Loader) error {
	if err := c.start(); err != nil {
		return err
	}
	c.log.Info("joined the cluster, and waiting for runs", "connections", cap(c.slots))
	type taken struct {
		request postgres.RequestID
		stop    context.CancelFunc
		ended   chan struct{}
	}
	taking := map[store.Namespace]taken{}
	var working sync.WaitGroup
	defer working.Wait()
	ctx, stopAll := context.WithCancel(ctx)
	defer stopAll()
	for {
		requests, err := c.db.Requests()
		if err != nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("the database: %w", err))
		}
		for run, t := range taking {
			if !slices.Contains(requests, t.request) {
				t.stop()
			}
			select {
			case <-t.ended:
				delete(taking, run)
			default:
			}
		}
		if len(taking) == 0 {
			opts.Gates.Forget(0)
		}
		for _, request := range requests {
			if _, isTaken := taking[request.Run]; !isTaken {
				own, stop := context.WithCancel(ctx)
				t := taken{request, stop, make(chan struct{})}
				taking[request.Run] = t
				working.Go(func() {
					defer close(t.ended)
					defer stop()
					if err := c.fulfil(own, request, opts, load); err != nil && own.Err() == nil {
						c.log.Error("a run cannot be worked on", "error", err.Error())
						c.halt(request, fmt.Errorf("a worker cannot take part: %w", err))
					}
				})
			}
		}
		_ = retry.Sleep(ctx, 250*time.Millisecond) // the next round returns the cause
	}
}

func (c *Cluster) fulfil(ctx context.Context, id postgres.RequestID, opts engine.Options, load Loader) error {
	var request RunRequest
	body, err := c.db.RequestBody(id)
	if body == nil || err != nil {
		return err
	} else if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	request.apply(&opts)
	opts.Site, opts.Log = &site.Site{Name: request.Site, Remote: c}, opts.Log.With("site", request.Site)
	shared, err := c.db.Share(request.Site)
	if err != nil {
		return err
	}
	if err := opts.Site.Share(); err != nil {
		return err
	}
	defer opts.Site.Close()
	run, err := shared.Joined(id.Run)
	if run == nil {
		return err
	}
	defer run.Close()
	loaded, free, err := load(ctx, request.Script, &opts)
	if err != nil {
		return err
	}
	defer free()
	parts, err := engine.Join(loaded, &opts, run, request.Identity, request.Opened)
	if err != nil {
		return err
	}
	opts.Log.Info("working on a run")
	defer opts.Log.Info("leaving the run")
	workErr := c.work(&assignment{request: id, run: run, participant: newParticipant(parts), ctx: ctx})
	closeErr := parts.Close()
	return cmp.Or(workErr, closeErr)
}
