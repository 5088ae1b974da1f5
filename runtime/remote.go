package runtime

import (
	"cmp"
	"context"
	"errors"
	"time"

	"scrape/cache"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Remote keeps sites in a database, and has other processes work on their runs.
type Remote interface {
	// Open fails with ErrRunning if another has opened the site exclusively too. Otherwise it creates nothing, and
	// fails with inspect.ErrNeverRun for a site that is not there.
	Open(name string, exclusively bool) (store.Store, cache.Store, error)
	// Spread has a run worked on until its frontier is empty, and returns the count of requests made, with nil or the
	// cause that stopped it.
	Spread(ctx context.Context, work Work) (requests int64, err error)
}

// Work is a run to spread.
type Work struct {
	Run   store.Run
	Order Order
	// Hand is this process's own part.
	Hand *Hand
	// PageLimit is 0 for none, and MaxWait is how long all hosts may be waiting.
	PageLimit int
	MaxWait   time.Duration
	// OnProgress is called often.
	OnProgress func()
}

// Order is all that a worker needs to know. It is stored as JSON, as part of the database's schema.
type Order struct {
	Site        string            `json:"site"`
	Script      *Package          `json:"script"`
	Args        map[string]string `json:"args"`
	Identity    string            `json:"identity"`
	Offline     bool              `json:"offline"`
	Refresh     bool              `json:"refresh"`
	RetryFailed bool              `json:"retry_failed"`
	Limit       int               `json:"limit"`
	Opened      time.Time         `json:"opened"`
}

// Package is a script with the files that it needs, by their paths.
type Package struct {
	Main         string            `json:"main"`
	Sources      map[string][]byte `json:"sources"`
	Overrides    []string          `json:"overrides"`
	SettingFiles map[string][]byte `json:"setting_files"`
}

// Portable is a Script that can be sent to other machines.
type Portable interface{ Pack() (*Package, error) }

// Apply makes a worker's options those of the order.
func (o *Order) Apply(opts *Options) {
	opts.Args, opts.Offline, opts.Refresh, opts.RetryFailed, opts.Limit = o.Args, o.Offline, o.Refresh, o.RetryFailed, o.Limit
}

// spread is crawl for a remote site.
func (e *engine) spread() error {
	portable, isPortable := e.script.(Portable)
	if !isPortable {
		return errors.New("this kind of script runs on one machine only")
	}
	packed, err := portable.Pack()
	if err != nil {
		return err
	}
	e.spreadRequests, err = e.Site.Remote.Spread(e.stopping, Work{
		Run: e.run, Hand: newHand(e), PageLimit: e.pageLimit(), OnProgress: e.stream.notify,
		MaxWait: e.settings.Retry.MaxWait,
		Order: Order{
			Site: e.Site.Name, Script: packed, Args: e.Args, Identity: e.identity, Offline: e.Offline, Refresh: e.fetcher.Refresh, RetryFailed: e.RetryFailed,
			Limit: e.Limit, Opened: e.fetcher.Opened,
		},
	})
	return cmp.Or(err, e.selectors.reload(e.run))
}

// lockCluster keeps other processes out, where there are any. Its results are as for store.Lease.Lock.
func (e *engine) lockCluster(ctx context.Context, name string) (count int, unlock func(count int), err error) {
	if e.lease == nil {
		return 0, func(int) {}, nil
	}
	if count, unlock, err = e.lease.Lock(ctx.Done(), name); err != nil {
		return 0, nil, cmp.Or(context.Cause(ctx), err)
	}
	return count, unlock, nil
}

// chooseLanes asks a remote cache about all of a commit's visits at once.
func (e *engine) chooseLanes(visits []store.Visit) {
	var requests []*fetch.Request
	var lanes []*store.Lane
	for i := range visits {
		if entry := &visits[i].Entry; visits[i].Skip == "" {
			requests, lanes = append(requests, decodeJob(entry.Payload).Request), append(lanes, &entry.Lane)
		}
	}
	for i, isCached := range e.fetcher.WhichLookCached(requests) {
		lanes[i].Cached = isCached
	}
}
