package luabind

import (
	"cmp"
	"regexp"
	"time"

	"scrape/runtime"
	"scrape/runtime/setting"
	"scrape/runtime/sitemap"
)

func queueSitemap(c *call) int {
	task, filter := c.task(), &runtime.SitemapFilter{}
	v, options := c.readVisit(cmp.Or(task.Handler(), "start"), setting.Fields{
		"pattern": setting.To(&filter.Pattern, readPattern),
		"lastmod": setting.To(&filter.Since, func(v setting.Value) (time.Time, error) { return readSince(v, c.in.Now()) }),
	})
	v.Request, v.Sitemap = c.request(options, c.url(c.arg(1))), filter
	c.queue(v)
	return 0
}

func readPattern(v setting.Value) (string, error) {
	text, err := setting.String(v)
	if err == nil {
		_, err = regexp.Compile(text)
	}
	return text, err
}

// readSince takes a date, a number from os.time, or text for how long ago.
func readSince(v setting.Value, now time.Time) (time.Time, error) {
	const earliestStamp = 1e8 // 1973: a smaller number is a duration
	if seconds, isNumber := v.(float64); isNumber && seconds >= earliestStamp {
		return time.Unix(int64(min(seconds, 1<<37)), 0), nil
	}
	text, _ := setting.String(v)
	if date, _ := sitemap.ParseTime(text); !date.IsZero() {
		return date, nil
	}
	if ago, err := setting.Duration(v); err == nil {
		return now.Add(-ago), nil
	}
	return time.Time{}, setting.Mismatch(v, `a date such as "2026-01-31", a time from os.time(), or an age such as "7d"`)
}
