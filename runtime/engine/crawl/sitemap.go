package crawl

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
	"scrape/runtime/web/sitemap"
	"scrape/runtime/web/weburl"
)

const (
	deepestSitemap  = 5
	visitsPerCommit = 2000
)

// Reasons for which a sitemap's entry is skipped.
const (
	skipByPattern = "in a sitemap, not matching the pattern"
	skipByDate    = "in a sitemap, modified before lastmod"
	skipInvalid   = "in a sitemap, not an http or https URL"
	skipNested    = "sitemap indexes nested too deeply"
)

// readSitemap queues a sitemap's pages in several commits, which a resume can repeat without harm. first is as in handle.
func (r *pageRun) readSitemap(response *fetch.Response, first store.Commit) {
	_, raised := r.runTask(task.Spec{}, func(t *task.Task) error {
		t.Pending().Meta = first.Meta
		pattern, err := regexp.Compile(r.page.Sitemap.Pattern)
		if err != nil {
			return err
		}
		counts := first.Counts
		err = r.eachEntry(response, func(entry sitemap.Entry) error {
			reason := skipInvalid
			if url, err := weburl.ParseHTTP(weburl.Rebase(response.Final, entry.Bases), entry.URL); err == nil {
				entry.URL, reason = url.String(), r.queueEntry(t, response, pattern, entry, url)
			}
			if reason != "" {
				counts.Skip(reason, 1)
				r.tasks.Frontier.NoteSkip(pagelog.Event{Kind: pagelog.Dropped, URL: entry.URL, From: r.page.Link(), Reason: reason}, t.Pending())
			}
			if len(t.Pending().Visits) < visitsPerCommit {
				return nil
			}
			return r.commitPart(t)
		})
		if err != nil && t.Context().Err() == nil && r.commitPart(t) == nil {
			return &fetch.Error{Kind: fetch.Limit, URL: response.Final.String(), Cause: err.Error()}
		}
		if counts.Skipped[skipByDate] > 0 {
			frontier.NoteLeftOut(t.Pending(), skipByDate)
		}
		counts.Pages = 1
		t.Pending().Counts = counts
		return nil
	})
	if raised != nil {
		r.fail(raised, first.Counts)
	}
}

// eachEntry visits a sitemap's entries, or the sitemaps that a robots.txt names.
func (r *pageRun) eachEntry(response *fetch.Response, visit func(sitemap.Entry) error) error {
	if r.page.URL.Target() != frontier.RobotsPath {
		return sitemap.Read(response.Body, response.Header.Get("Content-Type"), r.tasks.Settings.MaxBody, visit)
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

// queueEntry queues a sitemap's entry, or returns the reason to skip it. A page gets the sitemap's own options, and
// its headers only on its origin.
func (r *pageRun) queueEntry(t *task.Task, from *fetch.Response, pattern *regexp.Regexp, entry sitemap.Entry, url *weburl.URL) (skipReason string) {
	v, filter := r.page.Visit, *r.page.Sitemap
	switch {
	case !entry.Modified.IsZero() && entry.Modified.Before(filter.Since):
		return skipByDate
	case entry.IsSitemap && filter.Nesting >= deepestSitemap:
		return skipNested
	case !entry.IsSitemap && !pattern.MatchString(url.String()):
		return skipByPattern
	}
	v.Request, v.Sitemap = v.At(url), nil
	v.Method, v.Body, v.PublicOnly = http.MethodGet, nil, v.PublicOnly || from.Public
	if r.page.URL.Target() == frontier.RobotsPath {
		v.Allow = nil
	}
	if url.Origin() != r.page.URL.Origin() {
		v.Header = nil
	}
	if entry.IsSitemap {
		filter.Nesting++
		v.Sitemap = &filter
	}
	t.Visit(v)
	return ""
}

// commitPart commits what a task has queued so far, and leaves its entry in the frontier.
func (r *pageRun) commitPart(t *task.Task) error {
	r.turn.Await()
	receipt := <-r.tasks.Writer.Commit(t.TakePending())
	r.result.lanesAdded = append(r.result.lanesAdded, receipt.Lanes...)
	if cause := cmp.Or(receipt.Err, r.tasks.Shutdown.Cause()); cause != nil {
		return t.Interrupt(cause)
	}
	return nil
}
