package fetch

import (
	"slices"
	"strings"
	"time"

	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// forBrowser returns the cookies of a page's host, for its scripts to read.
func (j *jar) forBrowser(page *weburl.URL) (cookies []browser.Cookie) {
	host, _ := weburl.SplitHost(page.Host)
	j.mu.Lock()
	defer j.mu.Unlock()
	for domain, more := host, true; more; _, domain, more = strings.Cut(domain, ".") {
		for _, c := range j.domains[domain] {
			if c.reaches(host) && !c.expired(time.Now()) {
				cookies = append(cookies, browser.Cookie(c))
			}
		}
	}
	return cookies
}

// takeFromBrowser stores the cookies that a page's scripts have set or changed. Those that only servers can set
// have reached the jar already.
func (j *jar) takeFromBrowser(before, after []browser.Cookie) error {
	for _, c := range after {
		unchanged := slices.ContainsFunc(before, func(b browser.Cookie) bool {
			return b.Name == c.Name && b.Domain == c.Domain && b.Path == c.Path && b.HostOnly == c.HostOnly && b.Value == c.Value
		})
		if !unchanged && !c.HTTPOnly {
			if err := j.set(Cookie(c)); err != nil {
				return err
			}
		}
	}
	return nil
}
