package runtime

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/sitemap"
	"scrape/runtime/web/weburl"
)

// SitemapFilter chooses a sitemap's pages.
type SitemapFilter struct {
	// Pattern is a regular expression that a page's URL must match, or "".
	Pattern string
	// Since leaves out what was last modified before; an entry with no date stays.
	Since time.Time
	// nesting counts the indexes above.
	nesting int
}

const (
	robotsPath      = "/robots.txt"
	deepestSitemap  = 5
	visitsPerCommit = 2000
)

const (
	skipByPattern = "in a sitemap, not matching the pattern"
	skipByDate    = "in a sitemap, modified before lastmod"
	skipInvalid   = "in a sitemap, not an http or https URL"
	skipNested    = "sitemap indexes nested too deeply"
)

// sitemapRequest takes a site's front page to mean its robots.txt, which may be missing.
func sitemapRequest(request *fetch.Request) *fetch.Request {
	if request.URL.Target() != "/" && request.URL.Target() != robotsPath {
		return request
	}
	robots, _ := weburl.Resolve(request.URL, robotsPath, nil) // a plain path cannot fail
	request = request.At(robots)
	request.Allow = []int{http.StatusNotFound, http.StatusGone, http.StatusForbidden, http.StatusUnauthorized}
	return request
}

// readSitemap queues a sitemap's pages in several commits, which a resume can repeat without harm.
func (w *worker) readSitemap(response *fetch.Response, facts []store.RunMeta) {
	counts := countsOf(response)
	_, err := w.runTask(nil, func(t *Task) error {
		t.pending.Meta = facts
		pattern, err := regexp.Compile(w.job.Sitemap.Pattern)
		if err != nil {
			return err
		}
		skipped := store.Counts{}
		err = w.eachEntry(response, func(entry sitemap.Entry) error {
			if reason := w.queueEntry(t, response, pattern, entry); reason != "" {
				skipped.Skip(reason, 1)
				w.noteSkip(reason, entry.URL)
			}
			if len(t.pending.Visits) < visitsPerCommit {
				return nil
			}
			return w.commitPart(t)
		})
		if err != nil && t.ctx.Err() == nil && w.commitPart(t) == nil {
			return &fetch.Error{Kind: fetch.Limit, URL: response.Final.String(), Cause: err.Error()}
		}
		if skipped.Skipped[skipByDate] > 0 { // pages that were not asked for are not thereby gone
			t.pending.Meta = append(t.pending.Meta, store.RunMeta{Kind: doubtFacts, Name: skipByDate})
		}
		t.pending.Counts = counts
		t.pending.Counts.Pages, t.pending.Counts.Skipped = 1, skipped.Skipped
		return nil
	})
	if err != nil {
		w.fail(err, counts)
	}
}

func (w *worker) eachEntry(response *fetch.Response, visit func(sitemap.Entry) error) error {
	if w.job.URL.Target() != robotsPath {
		return sitemap.Read(response.Body, w.settings.MaxBody, visit)
	}
	var named []string
	if response.Status/100 == 2 {
		named = polite.ParseRobots([]byte(response.Text()), "").Sitemaps
	}
	if len(named) == 0 {
		named = []string{"/sitemap.xml"}
	}
	var err error
	for _, url := range named {
		err = errors.Join(err, visit(sitemap.Entry{URL: url, IsSitemap: true}))
	}
	return err
}

// queueEntry returns the reason for which it has not. Pages get the sitemap's own options, its headers only on its origin.
func (w *worker) queueEntry(t *Task, from *fetch.Response, pattern *regexp.Regexp, entry sitemap.Entry) (skipReason string) {
	v, filter := w.job.Visit, *w.job.Sitemap
	url, err := weburl.ParseHTTP(from.Final, entry.URL)
	switch {
	case err != nil:
		return skipInvalid
	case !entry.Modified.IsZero() && entry.Modified.Before(filter.Since):
		return skipByDate
	case entry.IsSitemap && filter.nesting >= deepestSitemap:
		return skipNested
	case !entry.IsSitemap && !pattern.MatchString(url.String()):
		return skipByPattern
	}
	v.Request, v.Sitemap = v.At(url), nil
	v.Method, v.Body, v.PublicOnly = http.MethodGet, nil, v.PublicOnly || from.Public
	if w.job.URL.Target() == robotsPath {
		v.Allow = nil
	}
	if url.Origin() != w.job.URL.Origin() {
		v.Header = nil
	}
	if filter.nesting++; entry.IsSitemap {
		v.Sitemap = &filter
	}
	t.Visit(v)
	return ""
}

// commitPart commits what a task has queued so far, and leaves its entry in the frontier.
func (w *worker) commitPart(t *Task) error {
	w.awaitTurn()
	receipt := <-w.submit(t.takePending())
	if w.lanesAdded = append(w.lanesAdded, receipt.Lanes...); receipt.Err != nil {
		return t.interrupt(receipt.Err)
	} else if w.stopping.Err() != nil {
		return t.interrupt(context.Cause(w.stopping))
	}
	return nil
}
