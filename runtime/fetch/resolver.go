package fetch

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// resolver keeps a crawl of thousands of hosts from flooding the name server: few look-ups run at once, and their
// answers are kept for a while.
type resolver struct {
	slots chan struct{}
	mu    sync.Mutex
	known map[string]resolved
}

type resolved struct {
	addresses []netip.Addr
	at        time.Time
}

const (
	lookUpsAtOnce = 64
	namesKept     = 50_000
	addressLife   = 5 * time.Minute
)

// names serves every site of the process.
var names = newResolver()

func newResolver() *resolver {
	return &resolver{slots: make(chan struct{}, lookUpsAtOnce), known: map[string]resolved{}}
}

func systemLookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

func (r *resolver) resolve(ctx context.Context, host string, lookUp func(context.Context, string) ([]netip.Addr, error)) ([]netip.Addr, error) {
	r.mu.Lock()
	known := r.known[host]
	r.mu.Unlock()
	if time.Since(known.at) < addressLife {
		return slices.Clone(known.addresses), nil
	}
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	addresses, err := lookUp(ctx, host)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.known) >= namesKept {
		clear(r.known)
	}
	r.known[host] = resolved{slices.Clone(addresses), time.Now()}
	return addresses, nil
}
