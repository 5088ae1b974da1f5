package fetch

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

// MaxSockets is how many requests may be under way at once. As many connections again may be idle, and the stores
// need their files too.
func MaxSockets() int { return max(8, min(2048, (openFileLimit()-128)/3)) }
func newTransport(config *Config, network Network, publicOnly bool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			return network.connect(ctx, hostPort, publicOnly)
		},
		Proxy:                  proxyOf,
		OnProxyConnectResponse: checkTunnel,
		TLSClientConfig:        &tls.Config{RootCAs: config.RootCAs, InsecureSkipVerify: config.SkipTLSVerify},
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           max(MaxSockets()/2, config.Concurrency),
		MaxIdleConnsPerHost:    max(2, config.Concurrency),
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    10 * time.Minute, // a request's own timeout comes first; this ends what it abandons
		MaxResponseHeaderBytes: 1 << 20,
		ReadBufferSize:         32 << 10,
	}
}

// transports holds a fetcher's pools of connections. It is safe for concurrent use.
//
// A connection may go silent without closing, as when a router forgets it. Its pool would hand it out again, for ever if
// it speaks HTTP/2, and its neighbours are likely silent too. So a host that has timed out gets a new pool of its own.
type transports struct {
	anywhere, publicOnly *http.Transport
	renewed              sync.Map // poolKey: *http.Transport
}

type poolKey struct {
	host       string
	publicOnly bool
}

func (t *transports) get(key poolKey) *http.Transport {
	if own, isRenewed := t.renewed.Load(key); isRenewed {
		return own.(*http.Transport)
	} else if key.publicOnly {
		return t.publicOnly
	}
	return t.anywhere
}

// renew leaves a pool in which a request has timed out. Requests that are under way there go on.
func (t *transports) renew(key poolKey, used *http.Transport) {
	if used == t.anywhere || used == t.publicOnly {
		t.renewed.LoadOrStore(key, emptyCopy(used))
	} else if t.renewed.CompareAndSwap(key, used, emptyCopy(used)) {
		used.CloseIdleConnections()
	}
}

// emptyCopy returns a pool with the same settings and no connections.
func emptyCopy(pool *http.Transport) *http.Transport {
	empty := pool.Clone()
	empty.TLSNextProto = nil // it leads to the original's HTTP/2 connections
	return empty
}

func (t *transports) closeIdle() {
	t.anywhere.CloseIdleConnections()
	t.publicOnly.CloseIdleConnections()
	for _, own := range t.renewed.Range {
		own.(*http.Transport).CloseIdleConnections()
	}
}
