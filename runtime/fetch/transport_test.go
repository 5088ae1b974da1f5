package fetch

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"scrape/runtime/fetch/polite"
	. "scrape/runtime/testenv"
)

// forgettableConn sends nothing more once the router has started anew.
type forgettableConn struct {
	net.Conn
	madeIn int64
	era    *atomic.Int64
}

func (c forgettableConn) Write(data []byte) (int, error) {
	if c.madeIn != c.era.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func TestSilentConnectionsCostOneAttempt(t *testing.T) {
	const idle = 3
	for _, protocol := range []string{"HTTP/1.1", "HTTP/2.0"} {
		var era atomic.Int64
		var arrived, warming sync.WaitGroup
		arrived.Add(idle)
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/together" {
				arrived.Done()
				arrived.Wait()
			}
			_, _ = io.WriteString(w, r.Proto)
		}))
		server.EnableHTTP2, server.Config.ErrorLog = protocol == "HTTP/2.0", log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		c := newClient(t, func(o *Options) {
			o.SkipTLSVerify, o.NoCache, o.Concurrency = true, true, idle
			o.Network.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
				return forgettableConn{conn, era.Load(), &era}, err
			}
		})
		for range idle {
			warming.Go(func() { c.get(server.URL + "/together") })
		}
		warming.Wait()
		for range 2 {
			era.Add(1)
			Equal(t, "on a silent connection", c.get(server.URL, func(r *Request) { r.Timeout = 100 * time.Millisecond }), "!timeout")
			Equal(t, "the next attempt", c.get(server.URL), protocol)
		}
	}
}

// lapsingGates are shared gates whose lease lapses once, just after a request has passed.
type lapsingGates struct {
	polite.SharedGates
	asked *atomic.Int64
}

func (g lapsingGates) Member() int64                     { return min(g.asked.Add(1), 2) }
func (lapsingGates) Read(string) (polite.Posting, error) { return polite.Posting{}, nil }

func (lapsingGates) Post(string, polite.Posting, int, polite.Wait) (int64, error) { return 1, nil }

func TestARequestWhoseLeaseLapsesWaitsAgain(t *testing.T) {
	for _, obeysRobots := range []bool{false, true} {
		server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return hit.Method })
		c := newClient(t, func(o *Options) { o.Robots, o.Gates.SharedGates = obeysRobots, lapsingGates{asked: new(atomic.Int64)} })
		Equal(t, "the answer", c.get(server.URL+"/order", func(r *Request) { r.Method = http.MethodPost }), "POST")
		Equal(t, "requests", server.Targets(), "/order")
	}
}
