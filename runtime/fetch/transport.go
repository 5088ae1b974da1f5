package fetch

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/runtime/fetch/lenient"
)

// MaxSockets is how many requests may be under way at once. As many connections again may be idle, and the stores
// need their files too.
func MaxSockets() int { return max(8, min(2048, (openFileLimit()-128)/3)) }

// route is a way to reach hosts.
type route struct {
	// proxy is nil for a direct one. If it forwards, it is sent each request itself; otherwise it opens tunnels.
	proxy      *url.URL
	forwards   bool
	publicOnly bool
}

func routeOf(h *hop, through *url.URL) route {
	if through == nil {
		return route{publicOnly: h.publicOnly}
	}
	return route{proxy: through, forwards: h.url.Scheme == "http" && strings.HasPrefix(through.Scheme, "http")}
}

// transports holds a fetcher's pools of connections, one for each route. It is safe for concurrent use.
//
// A connection may go silent without closing, as when a router forgets it. Its pool would hand it out again, for ever if
// it speaks HTTP/2, and its neighbours are likely silent too. So a host that has timed out gets a new pool of its own.
type transports struct {
	config  *Config
	network Network
	pools   sync.Map // poolKey: *http.Transport
}

type poolKey struct {
	proxy                string
	forwards, publicOnly bool
	// host is "" for the pool that hosts share.
	host string
}

func (via route) key(host string) poolKey {
	key := poolKey{forwards: via.forwards, publicOnly: via.publicOnly, host: host}
	if via.proxy != nil {
		key.proxy = via.proxy.String()
	}
	return key
}

func (t *transports) get(via route, host string) *http.Transport {
	pool, exists := t.pools.Load(via.key(host))
	if !exists {
		pool, exists = t.pools.Load(via.key(""))
	}
	if !exists {
		pool, _ = t.pools.LoadOrStore(via.key(""), t.newPool(via))
	}
	return pool.(*http.Transport)
}

// renew leaves a pool in which a request has timed out. Requests that are under way there go on.
func (t *transports) renew(via route, host string, used *http.Transport) {
	key, fresh := via.key(host), t.newPool(via)
	if t.pools.CompareAndSwap(key, used, fresh) {
		used.CloseIdleConnections()
	} else {
		t.pools.LoadOrStore(key, fresh)
	}
}

func (t *transports) closeIdle() {
	for _, pool := range t.pools.Range {
		pool.(*http.Transport).CloseIdleConnections()
	}
}

// newPool leaves neither tunnels nor TLS to net/http, since package lenient must stand between those and its reader.
func (t *transports) newPool(via route) *http.Transport {
	dialer := func(isSecure bool) func(context.Context, string, string) (net.Conn, error) {
		return func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, 10*time.Minute) // a request's own timeout comes first; this ends what it abandons
			defer cancel()
			return t.dial(ctx, via, hostPort, isSecure)
		}
	}
	pool := &http.Transport{
		DialContext: dialer(false), DialTLSContext: dialer(true), ForceAttemptHTTP2: true, DisableCompression: true,
		MaxIdleConns:        max(MaxSockets()/2/max(1, len(t.config.Proxies)), t.config.Concurrency),
		MaxIdleConnsPerHost: max(2, t.config.Concurrency), IdleConnTimeout: 90 * time.Second,
		MaxResponseHeaderBytes: lenient.MaxHead, ReadBufferSize: 32 << 10,
	}
	if via.forwards {
		pool.Proxy = http.ProxyURL(via.proxy)
	}
	return pool
}

// dial connects to a host, or on a route that forwards, to the proxy.
func (t *transports) dial(ctx context.Context, via route, hostPort string, isSecure bool) (conn net.Conn, err error) {
	if via.proxy == nil || via.forwards {
		conn, err = t.network.connect(ctx, hostPort, via.publicOnly)
	} else {
		conn, err = t.tunnel(ctx, via.proxy, hostPort)
	}
	if err != nil {
		return nil, err
	} else if !isSecure {
		return lenient.Wrap(conn), nil
	}
	secured, err := t.secure(ctx, conn, hostPort, !via.forwards)
	if err != nil {
		return nil, err
	} else if secured.ConnectionState().NegotiatedProtocol == "h2" {
		return secured, nil
	}
	return lenient.Wrap(secured), nil
}

// cipherSuites adds RSA key exchange to Go's own choice. Browsers still offer it, and some servers know no other.
var cipherSuites = sync.OnceValue(func() (ids []uint16) {
	for _, suite := range tls.CipherSuites() {
		ids = append(ids, suite.ID)
	}
	return slices.Concat(ids, []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	})
})

// secure closes the connection if it fails.
func (t *transports) secure(ctx context.Context, conn net.Conn, hostPort string, offersHTTP2 bool) (*tls.Conn, error) {
	config := &tls.Config{
		RootCAs: t.config.RootCAs, InsecureSkipVerify: t.config.SkipTLSVerify, CipherSuites: cipherSuites(), Renegotiation: tls.RenegotiateFreelyAsClient,
	}
	config.ServerName, _, _ = net.SplitHostPort(hostPort) // it has been dialled
	if offersHTTP2 {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}
