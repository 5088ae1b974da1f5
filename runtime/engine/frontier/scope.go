package frontier

import (
	"strings"
	"sync"

	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// scopeMeta is the kind of RunMeta that is named for each host of the Scope.
const scopeMeta = "scope"

// Scope is where followed links may go: the hosts that the script lists, or else those of its start pages. A host
// stands for itself with and without "www.".
type Scope struct {
	// isFixed says that the script lists the hosts, in which case one without a port stands for every port.
	isFixed bool
	mu      sync.RWMutex
	hosts   map[string]bool
}

// WithoutWWW returns the form in which hosts are compared.
func WithoutWWW(host string) string { return strings.TrimPrefix(host, "www.") }

// LoadScope returns a run's scope. patterns is the setting hosts, or nil.
func LoadScope(patterns []string, run store.View) (*Scope, error) {
	s := &Scope{isFixed: patterns != nil, hosts: map[string]bool{}}
	for _, pattern := range patterns {
		s.hosts[WithoutWWW(pattern)] = true
	}
	return s, run.EachMeta(scopeMeta, func(host, _ string) { s.Learn(store.RunMeta{Kind: scopeMeta, Name: host}) })
}

// Extend adds a start page's host, and returns the record of that, which the caller is to commit.
func (s *Scope) Extend(url *weburl.URL) store.RunMeta {
	meta := store.RunMeta{Kind: scopeMeta, Name: WithoutWWW(url.Host)}
	s.Learn(meta)
	return meta
}

// Learn takes a record of the run, which may be of any kind and from another process.
func (s *Scope) Learn(meta store.RunMeta) {
	if meta.Kind == scopeMeta && !s.isFixed {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hosts[meta.Name] = true
	}
}

// Contains reports whether a link may be followed to a URL.
func (s *Scope) Contains(url *weburl.URL) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.isFixed {
		return s.hosts[WithoutWWW(url.Host)]
	}
	return s.hosts["*"] || namesHost(s.hosts, url.Host)
}

// namesHost reports whether any of the patterns, which have no "www.", is a host with or without its port, or "*."
// and a domain above it.
func namesHost(patterns map[string]bool, withPort string) bool {
	name, _ := weburl.SplitHost(withPort)
	for _, host := range []string{withPort, name} {
		if patterns[WithoutWWW(host)] {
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
