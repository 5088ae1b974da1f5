// Package proxy chooses the proxy for each request, and benches those that fail.
package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// Parse reads a proxy's URL; one without a scheme is HTTP. Its error never holds the text, which may have a password.
func Parse(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New(`want a URL such as "http://user:password@host:3128", with any "/", "?", "#" or "%" in the password percent-encoded`)
	}
	if !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, fmt.Errorf("the scheme %s is not one of http, https and socks5", u.Scheme)
	}
	return u, nil
}

// Policy says how a pool treats its proxies.
type Policy struct {
	// Sticky keeps to one proxy until it fails; otherwise they take turns.
	Sticky bool
	// Bench is how long a failed proxy rests while others work. When none does, they are tried again after Backoff,
	// which doubles up to Bench, and Tries times.
	Bench, Backoff time.Duration
	Tries          int
}

// Proxy is a member of a Pool.
type Proxy struct {
	*url.URL
	failures  int
	failedAt  time.Time
	lastFault string
	hasWorked bool
}

// Name is the proxy's URL without its credentials.
func (p *Proxy) Name() string { return p.Scheme + "://" + p.Host }

// Pool is safe for concurrent use.
type Pool struct {
	Policy
	// fromEnvironment is nil where the proxies are given.
	fromEnvironment func(*url.URL) (*url.URL, error)

	mu      sync.Mutex
	proxies []*Proxy
	next    int
}

// NewPool returns a pool of the given proxies, or for nil, of those that the usual variables name.
func NewPool(urls []*url.URL, policy Policy) (*Pool, error) {
	pool := &Pool{Policy: policy}
	for _, u := range urls {
		pool.proxies = append(pool.proxies, &Proxy{URL: u})
	}
	if urls != nil {
		return pool, nil
	}
	plain, plainErr := fromVariables("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")
	secure, secureErr := fromVariables("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
	if plain != "" || secure != "" {
		config := httpproxy.Config{HTTPProxy: plain, HTTPSProxy: secure, NoProxy: httpproxy.FromEnvironment().NoProxy}
		pool.fromEnvironment = config.ProxyFunc()
	}
	return pool, cmp.Or(plainErr, secureErr)
}

// fromVariables returns the proxy in the first that is set. httpproxy would go direct where it cannot read one.
func fromVariables(names ...string) (string, error) {
	for _, name := range names {
		if text := strings.TrimSpace(os.Getenv(name)); text != "" {
			u, err := Parse(text)
			if err != nil {
				return "", fmt.Errorf("%s: %w; mend it, or go direct with --set proxies=false", name, err)
			}
			return u.String(), nil
		}
	}
	return "", nil
}

// ExhaustedError says that no proxy works.
type ExhaustedError struct{ Faults []string }

func (e *ExhaustedError) Error() string {
	const shown = 3
	return "no proxy works: " + strings.Join(e.Faults[:min(len(e.Faults), shown)], "; ")
}

// Pick returns the proxy for a request, or nil for none, and how long to wait before using it.
func (p *Pool) Pick(scheme, host string) (proxy *Proxy, wait time.Duration, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	candidates := p.proxies
	if p.fromEnvironment != nil {
		if candidates, err = p.named(scheme, host); err != nil {
			return nil, 0, err
		}
	}
	if len(candidates) == 0 {
		return nil, 0, nil
	}
	if proxy := p.rested(candidates, nil); proxy != nil {
		return proxy, 0, nil
	}
	return p.lastResort(candidates)
}

// Another returns a working proxy other than the given one, or nil.
func (p *Pool) Another(than *Proxy) *Proxy {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fromEnvironment != nil {
		return nil
	}
	return p.rested(p.proxies, than)
}

func (p *Pool) named(scheme, host string) ([]*Proxy, error) {
	u, err := p.fromEnvironment(&url.URL{Scheme: scheme, Host: host})
	if u == nil || err != nil {
		return nil, err
	}
	i := slices.IndexFunc(p.proxies, func(known *Proxy) bool { return known.URL == u })
	if i < 0 {
		i, p.proxies = len(p.proxies), append(p.proxies, &Proxy{URL: u})
	}
	return p.proxies[i : i+1], nil
}

func (p *Pool) rested(candidates []*Proxy, except *Proxy) *Proxy {
	for offset := range candidates {
		i := (p.next + offset) % len(candidates)
		if proxy := candidates[i]; proxy != except && (proxy.failures == 0 || time.Since(proxy.failedAt) >= p.Bench*time.Duration(min(proxy.failures, 10))) {
			p.next = i + 1
			if p.Sticky {
				p.next = i
			}
			return proxy
		}
	}
	return nil
}

// lastResort returns the benched proxy that has failed least. One that has never worked is likely misspelt, and
// is tried only twice.
func (p *Pool) lastResort(candidates []*Proxy) (*Proxy, time.Duration, error) {
	var best *Proxy
	exhausted := &ExhaustedError{}
	for _, proxy := range candidates {
		exhausted.Faults = append(exhausted.Faults, proxy.Name()+": "+proxy.lastFault)
		if (proxy.failures < 2 || (proxy.hasWorked && proxy.failures <= p.Tries)) && (best == nil || proxy.failures < best.failures) {
			best = proxy
		}
	}
	if best == nil {
		return nil, 0, exhausted
	}
	return best, time.Until(best.failedAt.Add(min(p.Backoff<<min(best.failures-1, 16), p.Bench))), nil
}

// Worked notes that a proxy has brought an answer.
func (p *Pool) Worked(proxy *Proxy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	proxy.failures, proxy.hasWorked = 0, true
}

// Failed benches a proxy, and reports whether that is news: requests that were under way together count once.
func (p *Pool) Failed(proxy *Proxy, begun time.Time, fault string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if proxy.failures > 0 && begun.Before(proxy.failedAt) {
		return false
	}
	proxy.failures++
	proxy.failedAt, proxy.lastFault = time.Now(), fault
	return true
}
