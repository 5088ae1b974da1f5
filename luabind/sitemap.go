package luabind

import (
	"cmp"
	"regexp"
	"time"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/web/sitemap"
)

func queueSitemap(c *call) int {
	task, filter := c.task(), &frontier.SitemapFilter{}
	v, options := c.readVisit(cmp.Or(task.Handler(), "start"), option.Fields{
		"pattern": option.To(&filter.Pattern, readPattern),
		"lastmod": option.To(&filter.Since, func(v option.Value) (time.Time, error) { return readSince(v, c.in.Now()) }),
	})
	v.Request, v.Sitemap = c.request(options, c.url(c.arg(1))), filter
	c.queue(v)
	return 0
}

func readPattern(v option.Value) (string, error) {
	text, err := option.String(v)
	if err == nil {
		_, err = regexp.Compile(text)
	}
	return text, err
}

// readSince takes a date, a number from os.time, or text for how long ago.
func readSince(v option.Value, now time.Time) (time.Time, error) {
	const earliestStamp = 1e8 // 1973: a smaller number is a duration
	if seconds, isNumber := v.(float64); isNumber && seconds >= earliestStamp {
		return time.Unix(int64(min(seconds, 1<<37)), 0), nil
	}
	text, _ := option.String(v)
	if date, _ := sitemap.ParseTime(text); !date.IsZero() {
		return date, nil
	}
	if ago, err := option.Duration(v); err == nil {
		return now.Add(-ago), nil
	}
	return time.Time{}, option.Mismatch(v, `a date such as "2026-01-31", a time from os.time(), or an age such as "7d"`)
}
