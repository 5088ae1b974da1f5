package runtime

import (
	"strings"
	"sync"

	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// scope is where followed links may go. A host stands for itself with and without "www.".
type scope struct {
	// fixed says that the script lists the hosts, in which case one without a port stands for every port.
	fixed bool
	mu    sync.RWMutex
	hosts map[string]bool
}

func withoutWWW(host string) string { return strings.TrimPrefix(host, "www.") }

func (s *scope) load(patterns []string, run store.Run) error {
	s.fixed, s.hosts = patterns != nil, map[string]bool{}
	for _, pattern := range patterns {
		s.hosts[withoutWWW(pattern)] = true
	}
	if s.fixed {
		return nil
	}
	return run.EachMeta(scopeFacts, func(host, _ string) { s.hosts[host] = true })
}

// extend adds a start page's host, and returns the fact that records it.
func (s *scope) extend(url *weburl.URL) store.RunMeta {
	s.add(withoutWWW(url.Host))
	return store.RunMeta{Kind: scopeFacts, Name: withoutWWW(url.Host)}
}

func (s *scope) add(host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.fixed {
		s.hosts[host] = true
	}
}

func (s *scope) contains(url *weburl.URL) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.fixed {
		return s.hosts[withoutWWW(url.Host)]
	}
	return s.hosts["*"] || namesHost(s.hosts, url.Host)
}

// namesHost reports whether any of the patterns, which have no "www.", is a host with or without its port, or "*."
// and a domain above it.
func namesHost(patterns map[string]bool, withPort string) bool {
	name, _ := weburl.SplitHost(withPort)
	for _, host := range []string{withPort, name} {
		if patterns[withoutWWW(host)] {
			return true
		}
		for more := true; more; _, host, more = strings.Cut(host, ".") {
			if patterns["*."+host] {
				return true
			}
		}
	}
	return false
}
