package cluster

import (
	"context"
	"sync"

	"scrape/runtime/engine"
	"scrape/runtime/engine/crawl"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Participant is one process's part in a run that is spread. It works on one host for each lease that it is given.
type Participant struct {
	parts *engine.Parts
	// breakers holds the script's own, which all processes share.
	breakers sync.Map // name: polite.Circuit

	mu    sync.Mutex
	hosts crawl.HostRecords
	// reported counts the requests that have been added to the run's.
	reported int64
}

func newParticipant(parts *engine.Parts) *Participant {
	return &Participant{parts: parts, hosts: crawl.HostRecords{}}
}

// work takes a turn at the lease's host, and returns the cause if that was stopped.
func (p *Participant) work(ctx context.Context, lease store.Lease, turn crawl.HostTurn) (end store.LeaseEnd, err error) {
	shutdown, release := task.NewShutdown(ctx)
	defer release()
	turn.Host = lease.Host()
	if turn.Record, err = p.catchUp(lease); err != nil {
		return end, err
	}
	p.parts.Domains.Reread(turn.Host)
	crawler := p.parts.Crawler(lease, coordinator{p, lease}, shutdown)
	writer := crawler.Tasks.Writer
	crawler.Tasks.Writer = store.WriterFunc(func(c *store.Commit) <-chan store.Receipt {
		p.chooseLanes(c.Visits)
		return writer.Commit(c)
	})
	end, err = crawler.CrawlHost(turn)
	end.Requests = p.takeRequests()
	return end, err
}

// catchUp learns what other processes have recorded, and returns what that says of the lease's host.
func (p *Participant) catchUp(lease store.Lease) (crawl.HostRecord, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := lease.News(func(meta store.RunMeta) {
		p.parts.Scope.Learn(meta)
		p.parts.Own.Learn(meta)
		p.hosts.Learn(meta)
	})
	return p.hosts[lease.Host()], err
}

// chooseLanes asks the cache about all of a commit's visits at once, since each question is a round trip.
func (p *Participant) chooseLanes(visits []store.Visit) {
	var requests []*fetch.Request
	var lanes []*store.Lane
	for i := range visits {
		if entry := &visits[i].Entry; visits[i].Skip == "" {
			requests, lanes = append(requests, frontier.Decode(entry.Payload).Request), append(lanes, &entry.Lane)
		}
	}
	for i, isCached := range p.parts.Fetcher.WhichLookCached(requests) {
		lanes[i].Cached = isCached
	}
}

func (p *Participant) takeRequests() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.reported
	p.reported = p.parts.Fetcher.Requests()
	return p.reported - before
}
