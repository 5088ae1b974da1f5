// Package sim runs Lua scripts through the whole engine on a fake clock, against sites that live in memory. A test can
// so use the real delays, of seconds or minutes, and expect exact times.
package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"scrape/luabind"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/site"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	. "scrape/runtime/testenv"
)

// World is a folder for one site's stores, and a network.
type World struct {
	t       *testing.T
	root    string
	begun   time.Time
	servers []*Server
	// listeners are by port, from 1.
	listeners []*listener
}

// Test calls test in a synctest bubble.
func Test(t *testing.T, test func(t *testing.T, w *World)) {
	synctest.Test(t, func(t *testing.T) { test(t, &World{t: t, root: t.TempDir(), begun: time.Now()}) })
}

// Site returns a handle on the world's site, for use between runs.
func (w *World) Site() *site.Site { return &site.Site{Name: "site", Root: w.root, IsPrivate: true} }

// Serve adds a host. Scripts know the first as $1, the second as $2, and so on.
func (w *World) Serve(handler Handler) *Server {
	l := &listener{port: len(w.listeners) + 1, conns: make(chan net.Conn), closed: make(chan struct{})}
	w.listeners, w.servers = append(w.listeners, l), append(w.servers, ServeOn(w.t, l, handler))
	return w.servers[l.port-1]
}

// Times lists a server's requests with their times since the world began, as in "/a@1.5s".
func (w *World) Times(server *Server) string {
	var times []string
	for _, hit := range server.Hits() {
		times = append(times, hit.Target+"@"+hit.At.Sub(w.begun).String())
	}
	return strings.Join(times, " ")
}

// Result is what a run has given.
type Result struct {
	*engine.Summary
	// Values are those of the items' field h, separated by spaces.
	Values string
	Log    string
}

// Run runs a script as a new process would, on the world's stores. changes may set options.
func (w *World) Run(text string, changes ...func(*engine.Options)) Result {
	w.t.Helper()
	return w.run(w.t.Context(), text, changes...)
}

func (w *World) run(ctx context.Context, text string, changes ...func(*engine.Options)) Result {
	w.t.Helper()
	for i, server := range w.servers {
		text = strings.ReplaceAll(text, fmt.Sprint("$", i+1), server.URL)
	}
	script, err := luabind.Compile("site.lua", []byte(text))
	Must(w.t, err)
	var items, log bytes.Buffer
	opts := &engine.Options{
		Site: w.Site(), Outputs: []output.Target{{}}, Stdout: &items, Gates: &polite.Gates{},
		Network: fetch.Network{Dial: w.dial}, Log: slog.New(slog.NewTextHandler(&log, nil)),
	}
	for _, change := range changes {
		change(opts)
	}
	Must(w.t, script.Load(w.t.Context(), luabind.Environment{Args: opts.Args, StartState: opts.StartState, Log: opts.Log, Stderr: io.Discard}))
	defer script.Close()
	summary, err := engine.Run(ctx, script, opts)
	Must(w.t, err)
	var values []string
	for decoder := json.NewDecoder(&items); decoder.More(); {
		var item struct{ H string }
		Must(w.t, decoder.Decode(&item))
		values = append(values, item.H)
	}
	return Result{summary, strings.Join(values, " "), log.String()}
}

// Causes lists the failures, as in "2 × HTTP 500".
func (r Result) Causes() string {
	var causes []string
	for _, group := range r.Failures {
		causes = append(causes, fmt.Sprint(group.Count, " × ", group.Cause))
	}
	return strings.Join(causes, "; ")
}

func (w *World) dial(_ context.Context, address netip.AddrPort) (net.Conn, error) {
	client, server := net.Pipe()
	w.listeners[address.Port()-1].conns <- server
	return client, nil
}

// listener accepts the connections that dial makes.
type listener struct {
	port    int
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port} }
