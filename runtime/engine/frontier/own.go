package frontier

import (
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"scrape/runtime/engine/settings"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// The kinds of RunMeta that OwnHosts keeps.
const (
	ownMeta    = "own"    // named for a pattern
	publicMeta = "public" // present once the script has read a page from a public address
)

// OwnHosts are the script's own: those written in it, its arguments or its settings, and those that it asked for
// before it had read a page. Any other was named by a page or a redirect, and gets no secrets. It is safe for
// concurrent use.
type OwnHosts struct {
	// pending takes what is to be recorded with the run.
	pending *store.MetaQueue

	mu sync.RWMutex
	// patterns are origins, which for http include https; hosts, which with no port stand for all; and "*.host".
	// None has "www.".
	patterns      map[string]bool
	hasReadPublic atomic.Bool
}

// NewOwnHosts returns those that the arguments and the settings name.
func NewOwnHosts(args map[string]string, site *settings.Settings, pending *store.MetaQueue) *OwnHosts {
	o := &OwnHosts{pending: pending, patterns: map[string]bool{}}
	for _, url := range site.Start { // these are recorded, for the pages that are still queued after an edit of start
		o.AddOrigin(url)
	}
	for _, value := range args {
		o.AddMentioned(value)
	}
	for _, host := range site.Hosts {
		if host != "*" {
			o.add(WithoutWWW(host))
		}
	}
	return o
}

// Load adds what a run has recorded.
func (o *OwnHosts) Load(run store.View) error {
	kind := ownMeta
	if run.Info().Format == 0 { // format 1 knew only where its start pages were
		kind = scopeMeta
	}
	if err := run.EachMeta(kind, func(pattern, _ string) { o.add(pattern) }); err != nil {
		return err
	}
	return run.EachMeta(publicMeta, func(_, _ string) { o.hasReadPublic.Store(true) })
}

// Learn takes a record of the run, which may be of any kind and from another process.
func (o *OwnHosts) Learn(meta store.RunMeta) {
	switch meta.Kind {
	case ownMeta:
		o.add(meta.Name)
	case publicMeta:
		o.hasReadPublic.Store(true)
	}
}

// add reports whether the pattern is new.
func (o *OwnHosts) add(pattern string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	isNew := !o.patterns[pattern]
	o.patterns[pattern] = true
	return isNew
}

func (o *OwnHosts) record(pattern string) {
	if o.add(pattern) {
		o.pending.Add(store.RunMeta{Kind: ownMeta, Name: pattern})
	}
}

// AddOrigin adds a URL's scheme, host and port.
func (o *OwnHosts) AddOrigin(url *weburl.URL) { o.record(originPattern(url)) }

// AddMentioned adds the hosts that a text of the script names.
func (o *OwnHosts) AddMentioned(text string) {
	for _, pattern := range hostsIn(text) {
		o.record(pattern)
	}
}

// Contains reports whether a URL's host is the script's own.
func (o *OwnHosts) Contains(url *weburl.URL) bool {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.patterns[originPattern(url)] || o.patterns["http://"+WithoutWWW(url.Host)] || namesHost(o.patterns, url.Host)
}

// InURLs returns the hosts that have been named by whole URLs, in no order.
func (o *OwnHosts) InURLs() (hosts []string) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	for pattern := range o.patterns {
		if _, host, isOrigin := strings.Cut(pattern, "://"); isOrigin {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// NoteRead is told of each response before the script has it.
func (o *OwnHosts) NoteRead(response *fetch.Response) {
	if response.Public && !o.hasReadPublic.Swap(true) {
		o.pending.Add(store.RunMeta{Kind: publicMeta})
	}
}

// HasReadPublic reports whether the script has been given a page from a public address. From then on, only its own
// hosts may be private ones.
func (o *OwnHosts) HasReadPublic() bool { return o.hasReadPublic.Load() }

func originPattern(url *weburl.URL) string { return url.Scheme + "://" + WithoutWWW(url.Host) }

var (
	writtenURL  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bhttps?://[^\s/?#"'<>\\]+`) })
	writtenHost = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^((?:[\pL\d-]+\.)+[\pL\d-]+|localhost|\[[\da-f:]+\])(:\d*)?(?:/|$)`)
	})
	// classSelector reads like a host that anybody could register, as a.link and div.pending do.
	classSelector = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(a|p|div|span|li|ul|ol|h\d|td|tr|table|img|form|input|button|nav|article|section|main)\.[\w-]+$`)
	})
)

// hostsIn returns the patterns for the URLs in a text, or for the host that it is.
func hostsIn(text string) (patterns []string) {
	for _, written := range writtenURL().FindAllString(text, -1) {
		written = strings.TrimRight(written, ",;")
		url, err := weburl.Parse(written)
		switch {
		case err != nil:
		case strings.HasSuffix(written, ":"): // the script adds the port
			patterns = append(patterns, WithoutWWW(url.Host))
		default:
			patterns = append(patterns, originPattern(url))
		}
	}
	if host := writtenHost().FindString(text); host != "" && !classSelector().MatchString(text) {
		if url, err := weburl.Parse("http://" + host); err == nil {
			patterns = append(patterns, WithoutWWW(url.Host))
		}
	}
	return patterns
}
