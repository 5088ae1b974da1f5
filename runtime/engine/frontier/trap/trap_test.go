package trap

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

func at(target string) *weburl.URL { return weburl.FromSerialized("http://a.test" + target) }

// walk follows a chain of links through pages with the given texts, and returns why it is cut off within a thousand,
// or "".
func walk(target, text func(n int) string) string {
	var trail Trail
	for n := range 1000 {
		var reason string
		digest := func() uint64 { return Digest(at(target(n)), text(n)) }
		trail, reason = Check(at(target(n)), trail, at(target(n+1)), digest)
		if reason != "" {
			return reason
		}
	}
	return ""
}

// spelled writes a number as a word.
func spelled(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(n)) + "q"
}

func TestChains(t *testing.T) {
	dated := func(layout string, from time.Time, months int) func(int) string {
		return func(n int) string { return from.AddDate(0, n*months, 0).Format(layout) }
	}
	numbered := func(format string) func(int) string { return func(n int) string { return fmt.Sprintf(format, n) } }
	repeated := func(start, part string) func(int) string {
		return func(n int) string { return start + strings.Repeat(part, n) }
	}
	now := time.Date(time.Now().Year(), 1, 1, 0, 0, 0, 0, time.UTC)
	for i, chain := range []struct {
		target func(int) string
		want   string
	}{
		{dated("/events/2006/01/", now, 1), Calendar}, {dated("/events?month=1&year=2006", now, -1), Calendar},
		{dated("/calendar/2006/1", now, 1), Calendar}, {dated("/e?date=20060102", now, 1), Calendar},
		{dated("/e/02.01.2006", now, -1), Calendar}, {dated("/Jan/2006-01", now, 1), Calendar}, {numbered("/calendar?week=%d"), Calendar},
		{repeated("/", "shop/"), RepeatingPath}, {repeated("/x", "/a/b"), RepeatingPath}, {repeated("/", "1/"), RepeatingPath},
		{repeated("/s?q=1", "&sort=up"), GrowingQuery}, {repeated("/s?q=", "x"), GrowingQuery},

		{numbered("/list?page=%d"), ""}, {func(n int) string { return fmt.Sprint("/item/", 1500+n) }, ""},
		{func(n int) string { return fmt.Sprintf("/item/%d/5", 2000+n) }, ""}, {numbered("/calendar?page=%d"), ""},
		{dated("/archive/2006/01/", time.Date(1851, 1, 1, 0, 0, 0, 0, time.UTC), 1), ""}, {numbered("/2001/01/01/page/%d"), ""},
		{numbered("/a/a/a%d"), ""},
	} {
		nothingNew := func(n int) string {
			return fmt.Sprintf("No events on %s, %d. You asked for %s", now.AddDate(0, n, n).Format("Monday 2 January"), n, chain.target(n))
		}
		Equal(t, fmt.Sprint(i, " ", chain.target(2)), walk(chain.target, nothingNew), chain.want)
		Equal(t, fmt.Sprint(i, " with new text"), walk(chain.target, spelled), "")
	}
}

func TestCalendarOutlastsSomeEmptyMonths(t *testing.T) {
	month := func(n int) string {
		return time.Date(1989, time.Month(1-n), 1, 0, 0, 0, 0, time.UTC).Format("/events/2006/01/")
	}
	yearly := func(n int) string {
		if n%12 == 0 {
			return spelled(n)
		}
		return "Nothing is on."
	}
	Equal(t, "reason", walk(month, yearly), "")
}

func TestSessionsAmong(t *testing.T) {
	const one, other = "0123456789abcdef0123", "0123456789abcdef0124"
	for targets, want := range map[string]bool{
		"/a?sid=1 /b?sid=1": true, "/p?id=7&sid=1 /p?id=8&sid=1": true,
		"/story?sid=1": false, "/story?sid=1 /story?sid=1#top": false, "/story?sid=1 /story?sid=2": false, "/a?sid=1 /b?sid=1 /a?sid=2": false,
	} {
		var links []*weburl.URL
		for target := range strings.FieldsSeq(strings.NewReplacer("sid=1", "sid="+one, "sid=2", "sid="+other).Replace(targets)) {
			links = append(links, at(target))
		}
		Equal(t, targets, SessionsAmong(slices.Values(links))[Parameter{"sid", one}], want)
	}
}

func TestWithoutTracking(t *testing.T) {
	for target, want := range map[string]string{
		"/p?utm_source=a&id=1&gclid=2": "/p?id=1", "/p?PHPSESSID=1": "/p", "/p;jsessionid=A1?a": "/p?a", "/p?sid=0123456789abcdef0123": "",
		"/p?ref=x&own=1": "/p?ref=x", "/p?sid=42": "", "/p?session=keynote": "", "/p?s=a+long+search+for+42": "", "/p;v=1": "", "/p?": "",
	} {
		got := ""
		if cleaned := WithoutTracking(at(target), []string{"own"}); cleaned != nil {
			got = cleaned.Target()
		}
		Equal(t, target, got, want)
	}
}

func TestIsMedia(t *testing.T) {
	Equal(t, "sorted", slices.IsSorted(mediaExtensions), true)
	for target, want := range map[string]bool{"/a.ZIP?x": true, "/a.tar.gz": true, "/a.pdf": false, "/a.png/": false, "/p?f=a.zip": false, "/wiki/File:A.jpg": false} {
		Equal(t, target, IsMedia(at(target)), want)
	}
}
