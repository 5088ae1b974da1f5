package trap

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"scrape/runtime/web/weburl"
)

// A calendar is followed this far from the present, and one with no dates in its URLs for so many pages.
const (
	yearsAhead, firstYear = 2, 1990
	undatedSteps          = 120
	// leastSteps tells a calendar from numbers that only look like a date.
	leastSteps = 3
)

var (
	datePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^|\D)([12]\d{3})[-/_.](?:0[1-9]|1[0-2]|w\d\d?)(?:\D|$)|[?&;/](?:year|y|yr|jahr)[=/](\d{4})(?:\D|$)|` +
			`(?:date|day|month|week|ym)=([12]\d{3})[01]\d(?:[0-3]\d)?(?:\D|$)|\D\d\d?[-.]\d\d?[-.]([12]\d{3})(?:\D|$)`)
	})
	calendarWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[ck]alend|agenda|(?:^|[/?&])(?:cal|month|week|day|year)(?:[/?=]|$)`)
	})
	yearPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/([12]\d{3})(?:[-/]|$)`) })
	pageNumber  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(?:page|[?&]p|start|offset|id)[=/-]\d+`) })
)

// differOnlyInNumbers reports whether two texts are the same but for their digits and signs.
func differOnlyInNumbers(a, b string) bool {
	const numeric = "0123456789-"
	for a != b {
		a, b = strings.TrimLeft(a, numeric), strings.TrimLeft(b, numeric)
		if a == "" || b == "" || a[0] != b[0] {
			return a == b
		}
		a, b = a[1:], b[1:]
	}
	return true
}

// mayHoldYear spares most URLs the patterns.
func mayHoldYear(target string) bool {
	digits := 0
	for i := 0; i < len(target) && digits < 4; i++ {
		digits++
		if target[i]-'0' > 9 {
			digits = 0
		}
	}
	return digits == 4
}

func yearOf(target string) int {
	if !mayHoldYear(target) {
		return 0
	}
	match := datePattern().FindStringSubmatch(target)
	if match == nil && calendarWord().MatchString(target) {
		match = yearPattern().FindStringSubmatch(target)
	}
	if match == nil {
		return 0
	}
	year, _ := strconv.Atoi(strings.Join(match[1:], ""))
	return year
}

// step is a link with the page that it is on.
type step struct {
	from, to string
	// The years are 0 where a URL has no date.
	fromYear, toYear int
	// alike URLs differ only in their numbers.
	alike bool
}

func stepBetween(page, link *weburl.URL) step {
	s := step{from: page.Target(), to: link.Target()}
	s.alike, s.fromYear = differOnlyInNumbers(s.from, s.to), yearOf(s.from)
	if s.fromYear != 0 {
		s.toYear = yearOf(s.to)
	}
	return s
}

func (s step) isDated() bool { return s.toYear != 0 }

// leavesThePresent reports whether the nth step in a row leads a calendar away from the years that have content. An
// old article's link to an older one is no such step.
func (s step) leavesThePresent(nth int) bool {
	switch {
	case nth < leastSteps:
		return false
	case s.isDated():
		return (s.toYear > time.Now().Year()+yearsAhead && s.toYear >= s.fromYear) || (s.alike && s.toYear < firstYear && s.toYear < s.fromYear)
	}
	return nth > undatedSteps && calendarWord().MatchString(s.to) && pageNumber().ReplaceAllString(s.from, "") != pageNumber().ReplaceAllString(s.to, "")
}
