package runtime

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// ownHosts are the script's own: those written in it, its arguments or its settings, and those that it asked for
// before it had read a page. Any other was named by a page or a redirect.
type ownHosts struct {
	mu sync.RWMutex
	// patterns are origins, which for http include https; hosts, which with no port stand for all; and "*.host".
	// None has "www.".
	patterns map[string]bool
	// hasReadPublic is set once the script has been given a page from a public address.
	hasReadPublic atomic.Bool
}

// add reports whether the pattern is new.
func (o *ownHosts) add(pattern string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.patterns == nil {
		o.patterns = map[string]bool{}
	}
	isNew := !o.patterns[pattern]
	o.patterns[pattern] = true
	return isNew
}

func originPattern(url *weburl.URL) string { return url.Scheme + "://" + withoutWWW(url.Host) }

func (o *ownHosts) contains(url *weburl.URL) bool {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.patterns[originPattern(url)] || o.patterns["http://"+withoutWWW(url.Host)] || namesHost(o.patterns, url.Host)
}

var (
	writtenURL  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bhttps?://[^\s/?#"'<>\\]+`) })
	writtenHost = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^((?:[\pL\d-]+\.)+[\pL\d-]+|localhost|\[[\da-f:]+\])(:\d*)?(?:/|$)`)
	})
	// classSelector reads like a host that anybody could register, as a.link and div.news do.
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
			patterns = append(patterns, withoutWWW(url.Host))
		default:
			patterns = append(patterns, originPattern(url))
		}
	}
	if host := writtenHost().FindString(text); host != "" && !classSelector().MatchString(text) {
		if url, err := weburl.Parse("http://" + host); err == nil {
			patterns = append(patterns, withoutWWW(url.Host))
		}
	}
	return patterns
}

// writtenHosts returns the patterns that the arguments and settings give.
func (e *engine) writtenHosts() (patterns []string) {
	for _, value := range e.Args {
		patterns = append(patterns, hostsIn(value)...)
	}
	for _, url := range e.settings.Start {
		patterns = append(patterns, originPattern(url))
	}
	for _, host := range e.settings.Hosts {
		if host != "*" {
			patterns = append(patterns, withoutWWW(host))
		}
	}
	return patterns
}

func (e *engine) loadOwn() error {
	for _, pattern := range e.writtenHosts() {
		e.own.add(pattern)
	}
	kind := ownFacts
	if e.run.Info().Format == 0 { // it knew only where its start pages were
		kind = scopeFacts
	}
	return cmp.Or(
		e.run.EachMeta(kind, func(pattern, _ string) { e.own.add(pattern) }),
		e.run.EachMeta(publicFacts, func(_, _ string) { e.own.hasReadPublic.Store(true) }),
	)
}

func (e *engine) addOwn(patterns ...string) {
	for _, pattern := range patterns {
		if e.own.add(pattern) {
			e.news.note(store.RunMeta{Kind: ownFacts, Name: pattern})
		}
	}
}

func (e *engine) isOwn(url *weburl.URL) bool {
	if e.own.contains(url) {
		return true
	}
	e.hearScript() // it may just have required a file
	return e.own.contains(url)
}

// notePage is told of each response before the script has it.
func (e *engine) notePage(response *fetch.Response) {
	if response.Public && !e.own.hasReadPublic.Swap(true) {
		e.news.note(store.RunMeta{Kind: publicFacts})
	}
}

// vouchFor makes a request's host the script's own if nothing but the script can have named it, and bounds its reach.
func (t *Task) vouchFor(request *fetch.Request) {
	e := t.engine
	if !t.hasRead && (t.from == nil || t.from.Request == nil) {
		e.addOwn(originPattern(request.URL))
	}
	request.PublicOnly = request.PublicOnly || e.own.hasReadPublic.Load()
}
