package sitemap

import (
	"net/mail"
	"strings"
	"time"
	"unicode"
)

const day = 24 * time.Hour

var timeLayouts = []struct {
	layout string
	length time.Duration
}{
	{time.RFC3339, 0}, {"2006-01-02T15:04Z07:00", 0}, {"2006-01-02T15:04:05Z0700", 0}, {"2006-01-02T15:04:05", 0}, {time.DateTime, 0},
	{time.DateOnly, day - 1}, {"2006-01", 31*day - 1}, {"2006", 366*day - 1},
}

// ParseTime reads the dates of sitemaps and feeds. It returns when the time that they name begins, or the zero
// time, and how long it lasts.
func ParseTime(text string) (time.Time, time.Duration) {
	if text == "" {
		return time.Time{}, 0
	}
	for _, known := range timeLayouts {
		if moment, err := time.Parse(known.layout, text); err == nil {
			return moment, known.length
		}
	}
	return parseFeedTime(text)
}

// zones are those of RFC 822, and others that have one meaning.
var zones = map[string]string{
	"Z": "+0000", "UT": "+0000", "UTC": "+0000", "GMT": "+0000", "WET": "+0000", "WEST": "+0100", "BST": "+0100", "CET": "+0100", "CEST": "+0200",
	"EET": "+0200", "EEST": "+0300", "MSK": "+0300", "JST": "+0900", "KST": "+0900", "AEST": "+1000", "AEDT": "+1100", "NZST": "+1200", "NZDT": "+1300",
	"EDT": "-0400", "EST": "-0500", "CDT": "-0500", "CST": "-0600", "MDT": "-0600", "MST": "-0700", "PDT": "-0700", "PST": "-0800",
}

// parseFeedTime reads RFC 822's form. Go would take a zone's name for UTC. In one that is unknown, the time may be
// that of any zone.
func parseFeedTime(text string) (time.Time, time.Duration) {
	const earliestZone, allZones = "+1400", 26 * time.Hour
	words, length := strings.Fields(text), time.Duration(0)
	if len(words) == 0 {
		return time.Time{}, 0
	}
	switch zone := &words[len(words)-1]; {
	case zones[strings.ToUpper(*zone)] != "":
		*zone = zones[strings.ToUpper(*zone)]
	case !strings.ContainsFunc(*zone, func(r rune) bool { return !unicode.IsLetter(r) }):
		*zone, length = earliestZone, allZones
	case strings.ContainsAny(*zone, "+-"): // as in GMT+01:00
		*zone = strings.ReplaceAll((*zone)[strings.IndexAny(*zone, "+-"):], ":", "")
	}
	moment, err := mail.ParseDate(strings.Join(words, " "))
	if err != nil {
		return time.Time{}, 0
	}
	return moment, length
}
