//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	hostLatency  = 100 * time.Millisecond
	pagesPerHost = 20
)

// farm is many hosts on loopback, each on a port of its own, that note when they are asked for a page.
type farm struct {
	server  *http.Server
	hosts   []string
	latency time.Duration
	mu      sync.Mutex
	asked   map[string][]time.Time
	// hanging hosts never answer.
	hanging map[string]bool
}

// connKey finds a request's stampedConn in its context.
type connKey struct{}

func newFarm(count, hangingEvery int, latency time.Duration) (*farm, error) {
	f := &farm{latency: latency, asked: map[string][]time.Time{}, hanging: map[string]bool{}}
	f.server = &http.Server{Handler: f, ReadHeaderTimeout: time.Minute, ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}}
	var listeners []net.Listener
	for i := range count {
		listener, err := (&net.ListenConfig{Control: stampArrivals}).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		listeners, f.hosts = append(listeners, stampingListener{listener}), append(f.hosts, listener.Addr().String())
		f.hanging[f.hosts[i]] = hangingEvery > 0 && i%hangingEvery == 0
	}
	for _, listener := range listeners {
		go func() { _ = f.server.Serve(listener) }() // it ends with the server
	}
	return f, nil
}

func (f *farm) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if f.hanging[r.Host] {
		<-r.Context().Done()
		return
	}
	if r.URL.Path != "/robots.txt" {
		f.mu.Lock()
		f.asked[r.Host] = append(f.asked[r.Host], time.Unix(0, r.Context().Value(connKey{}).(*stampedConn).arrived.Load()))
		f.mu.Unlock()
	}
	time.Sleep(f.latency)
	_, _ = fmt.Fprint(w, "<h1>A small page</h1>")
}

// shortestGap returns the least time between two pages of any host.
func (f *farm) shortestGap() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	gaps := []time.Duration{math.MaxInt64}
	for _, times := range f.asked {
		for i := 1; i < len(times); i++ {
			gaps = append(gaps, times[i].Sub(times[i-1]))
		}
	}
	return slices.Min(gaps)
}

// hosts has scrape get fetch a list that is sorted by host, with the default delay of a second.
func (b *bench) hosts() error {
	fmt.Printf("\nhosts: scrape get, with a delay of 1 s and %s of latency, until the answering hosts' last item\n", hostLatency)
	pages := b.size(2, pagesPerHost)
	for _, load := range []struct{ hosts, pages, hangingEvery int }{{b.size(20, 1000), pages, 0}, {b.size(20, 1000), pages, 10}, {b.size(50, 10_000), 2, 0}} {
		f, err := newFarm(load.hosts, load.hangingEvery, hostLatency)
		if err != nil {
			return err
		}
		var list strings.Builder
		wanted := 0
		for _, host := range f.hosts {
			for page := range load.pages {
				fmt.Fprintf(&list, "http://%s/%d\n", host, page)
			}
			if !f.hanging[host] {
				wanted += load.pages
			}
		}
		if err := writeFile(b.path("list.txt"), list.String()); err != nil {
			return err
		}
		command := b.command(b.path("scrape"), "get", "-i", b.path("list.txt"), "-O", b.path("store", "files"), "--dir", b.path("store"))
		left := wanted
		taken, found, err := killAt(command, command.StdoutPipe, func(line string) bool {
			if strings.Contains(line, `"file"`) {
				left--
			}
			return left == 0
		})
		if err := cmp.Or(err, f.server.Close(), os.RemoveAll(b.path("store"))); err != nil || !found {
			return cmp.Or(err, fmt.Errorf("%d files are missing", left))
		}
		// The least that the delay allows: robots.txt, the gaps, and the last page.
		least := time.Duration(load.pages-1)*time.Second + 2*hostLatency
		fmt.Printf("  %5d hosts, %4d hanging  %5d files in %5.2f s, %5.1f%% of the rate that the delay allows   shortest gap %s   peak %d MB\n",
			load.hosts, load.hosts-wanted/load.pages, wanted, taken.wall.Seconds(), 100*least.Seconds()/taken.wall.Seconds(),
			f.shortestGap().Round(time.Microsecond), taken.peakMB)
	}
	return nil
}
