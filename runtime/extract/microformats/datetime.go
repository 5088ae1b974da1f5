package microformats

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// moment matches a date, a time and a zone, any of which may be absent.
var moment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(\d{4}-(?:\d\d-\d\d|\d{3}))?[T ]?(?:(\d\d?)((?::\d\d){0,2}) ?(?:([ap])\.?m\.?)?)?(Z|[+-]\d\d?(?::?\d\d)?)?$`)
})

func (r reader) dateTime(n *html.Node, it *item) string {
	if joined := it.joinMoment(r.parts(n, it, timeSources)); joined != "" {
		return joined
	}
	text, found := timeSources.of(n)
	if !found {
		text, found = plainSources.of(n)
	}
	if !found {
		text = r.text(n, false)
	}
	if parts := moment().FindStringSubmatch(text); parts != nil && parts[1] != "" {
		it.day = parts[1]
	} else if parts != nil && it.day != "" {
		return cmp.Or(it.joinMoment([]string{text}), text)
	}
	return text
}

// joinMoment takes the first date, time and zone that the parts give.
func (it *item) joinMoment(parts []string) string {
	var day, clock, zone string
	for _, part := range parts {
		found := moment().FindStringSubmatch(trim(part))
		if found == nil {
			continue
		}
		day, zone = cmp.Or(day, found[1]), cmp.Or(zone, strings.ToUpper(strings.ReplaceAll(found[5], ":", "")))
		if hour, err := strconv.Atoi(found[2]); err == nil && clock == "" && found[3]+found[4] != "" {
			if half := strings.ToLower(found[4]); half != "" {
				hour = hour%12 + map[string]int{"p": 12}[half]
			}
			clock = fmt.Sprintf("%02d%s", hour, cmp.Or(found[3], ":00"))
		}
	}
	it.day = cmp.Or(day, it.day)
	if clock == "" {
		return day
	}
	return trim(it.day + " " + clock + zone)
}
