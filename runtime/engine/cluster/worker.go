package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"scrape/runtime"
	"scrape/runtime/store"
	"scrape/runtime/store/postgres"
)

// Loader loads a packed script with a run's options, and returns what frees it.
type Loader func(ctx context.Context, script *runtime.Package, opts *runtime.Options) (runtime.Script, func(), error)

// Work works on every run that asks for it, until ctx ends. opts, which must be equipped, is the template for them.
func (c *Cluster) Work(ctx context.Context, opts runtime.Options, load Loader) error {
	if err := c.start(); err != nil {
		return err
	}
	c.log.Info("joined the cluster, and waiting for runs", "connections", cap(c.slots))
	type taken struct {
		order postgres.RequestID
		stop  context.CancelFunc
		ended chan struct{}
	}
	inHand := map[store.Namespace]taken{}
	var working sync.WaitGroup
	defer working.Wait()
	ctx, stopAll := context.WithCancel(ctx)
	defer stopAll()
	for {
		orders, err := c.db.Requests()
		if err != nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("the database: %w", err))
		}
		for run, t := range inHand {
			if !slices.Contains(orders, t.order) {
				t.stop()
			}
			select {
			case <-t.ended:
				delete(inHand, run)
			default:
			}
		}
		if len(inHand) == 0 {
			opts.Gates.Forget(0)
		}
		for _, order := range orders {
			if _, isInHand := inHand[order.Run]; !isInHand {
				own, stop := context.WithCancel(ctx)
				t := taken{order, stop, make(chan struct{})}
				inHand[order.Run] = t
				working.Go(func() {
					defer close(t.ended)
					defer stop()
					if err := c.fulfil(own, order, opts, load); err != nil && own.Err() == nil {
						c.log.Error("a run cannot be worked on", "error", err.Error())
						c.halt(order, fmt.Errorf("a worker cannot take part: %w", err))
					}
				})
			}
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

func (c *Cluster) fulfil(ctx context.Context, id postgres.RequestID, opts runtime.Options, load Loader) error {
	var order runtime.Order
	body, err := c.db.RequestBody(id)
	if body == nil || err != nil {
		return err
	} else if err := json.Unmarshal(body, &order); err != nil {
		return err
	}
	order.Apply(&opts)
	opts.Site, opts.Log = &runtime.Site{Name: order.Site, Remote: c}, opts.Log.With("site", order.Site)
	site, err := c.db.Share(order.Site)
	if err = cmp.Or(err, opts.Site.Share()); err != nil {
		return err
	}
	defer opts.Site.Close()
	run, err := site.Joined(id.Run)
	if run == nil {
		return err
	}
	defer run.Close()
	script, free, err := load(ctx, order.Script, &opts)
	if err != nil {
		return err
	}
	defer free()
	hand, err := runtime.Join(script, &opts, run, &order)
	if err != nil {
		return err
	}
	opts.Log.Info("working on a run")
	defer opts.Log.Info("leaving the run")
	return cmp.Or(c.work(&shift{order: id, run: run, hand: hand, ctx: ctx}), hand.Leave())
}
