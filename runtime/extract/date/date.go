// Package date reads dates as people write them, absolute and relative, in the languages of languages.txt.
//
// It is written here because go-dateparser adds 370 ms to every start of the program, and araddon/dateparse read a
// tenth of the dates tried. Every word must belong to one language, so that what is no date gives nothing.
package date

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Preference says on which side of now a date lies that does not say so itself.
type Preference int

// With no preference, a date with no year is in now's year, and a weekday or a length of time is in the past.
const (
	Past   Preference = -1
	Future Preference = 1
)

// Orders are the values of Options.Order.
var Orders = []string{"DMY", "MDY", "YMD", "YDM", "MYD", "DYM"}

// Options say what a text may leave open.
type Options struct {
	Now time.Time
	// NowHasZone says that Now's offset is known, and so that of "2 hours ago".
	NowHasZone bool
	// Lang is a tag such as "fr" or "en-GB". That language is tried first, and gives the default order.
	Lang   string
	Order  string
	Prefer Preference
}

const longest = 200

// Parse returns ISO 8601 text as exact as the date itself: "2014", "2014-09", "2014-09-04", or with a time, and an
// offset where that is known. It returns "" for what is no date, or could be two.
func Parse(text string, opts Options) string {
	text = strings.TrimSpace(text)
	if len(text) > longest {
		return ""
	}
	if iso := parseWhole(text, opts); iso != "" {
		return iso
	}
	return parseInByline(text, opts)
}

// parseInByline reads a date amid other text. Only a whole one with its year counts, since "May" may be the author. The other
// parts may give its time, but no second date.
func parseInByline(text string, opts Options) string {
	var dated []string
	for _, part := range bylineSeparator().Split(text, -1) {
		part = strings.TrimSpace(part)
		iso := parseWhole(part, opts)
		// A year alone may be any number, and "5 min" is how long the story takes to read.
		isAbsolute := len(iso) <= len(time.DateOnly) || strings.Contains(part, iso[:4]) || timeOfDay().MatchString(part)
		if len(iso) > len("2006") && isAbsolute && strings.ContainsFunc(part, isDigit) {
			dated = append(dated, part)
		}
	}
	whole := strings.Join(dated, ", ")
	if iso := parseWhole(whole, opts); len(iso) >= len(time.DateOnly) && strings.Contains(whole, iso[:4]) && !rangeOfDays().MatchString(text) {
		return iso
	}
	return ""
}

var (
	bylineSeparator = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^by [^,\d]+,|[|·•]| (?:[-–—/]|by|on|in|von|par|por) `)
	})
	timeOfDay   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\d:\d\d|\d *[ap]\.?m\b`) })
	rangeOfDays = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^| )\d\d?(?:\pL\pL|\.)? [-–—/] \d\d?\D`) })
	elidedYear  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ['’](\d\d)\b`) })
)

func parseWhole(text string, opts Options) string {
	text = elidedYear().ReplaceAllStringFunc(text, func(elided string) string {
		year := 2000 + integer(elided[len(elided)-2:])
		if year > 2068 {
			year -= 100
		}
		return " " + strconv.Itoa(year)
	})
	if iso := compact(text); iso != "" {
		return iso
	}
	text = rewriteEastAsian(fold(text))
	for _, dotted := range []bool{false, true} {
		if at, rest, ok := cutClock(text, dotted); ok {
			if iso := inAnyLanguage(rest, at, &opts); iso != "" {
				return iso
			}
		}
	}
	return ""
}

// compact reads Unix times and the forms of ISO 8601 that have no separators.
func compact(text string) string {
	if count, err := strconv.ParseUint(text, 10, 63); err == nil && (len(text) == 10 || len(text) == 13) && text[0] == '1' {
		if len(text) == 13 {
			count /= 1000
		}
		return time.Unix(int64(count), 0).UTC().Format(withOffset)
	}
	for layout, result := range map[string]string{"20060102": time.DateOnly, "20060102T150405": withoutOffset, "20060102T150405Z0700": withOffset} {
		if t, err := time.Parse(layout, text); err == nil && t.Year() >= 1900 && t.Year() < 2100 {
			return t.Format(result)
		}
	}
	return ""
}

const (
	withoutOffset = "2006-01-02T15:04:05"
	withOffset    = withoutOffset + "-07:00"
)

func inAnyLanguage(text string, at clock, opts *Options) string {
	code, region, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(opts.Lang), "_", "-"), "-")
	candidates, order := languages(), opts.Order
	if i := slices.IndexFunc(candidates, func(l *language) bool { return l.code == code }); i >= 0 {
		candidates, order = append([]*language{candidates[i]}, candidates...), cmp.Or(order, candidates[i].order, englishOrder(region))
	}
	for _, l := range candidates {
		tokens, ok := l.tokenize(text)
		if !ok {
			continue
		}
		own := order
		if slices.ContainsFunc(tokens, func(t token) bool { return t.digits == "" }) { // its words show the language
			own = cmp.Or(order, l.order)
		}
		if iso := read(tokens, at, own, opts); iso != "" {
			return iso
		}
	}
	return ""
}

func englishOrder(region string) string {
	switch region {
	case "us":
		return "MDY"
	case "gb", "uk", "ie", "au", "nz", "in":
		return "DMY"
	}
	return ""
}

func read(tokens []token, at clock, order string, opts *Options) string {
	tokens, ok := at.takeClockWords(tokens)
	if !ok {
		return ""
	}
	if day, ok := absolute(tokens, at, order, opts); ok {
		return format(day, at)
	}
	moment, ok := relative(tokens, opts)
	switch {
	case !ok || moment.Year() < 1 || moment.Year() > 9999:
		return ""
	case at.isGiven:
		return format(calendarOf(moment), at)
	case opts.NowHasZone:
		return moment.Format(withOffset)
	}
	return moment.Format(withoutOffset)
}

func format(c calendar, at clock) string {
	switch {
	case c.year < 1 || c.year > 9999:
		return ""
	case c.month == 0:
		return pad(c.year, 4)
	case c.day == 0:
		return c.time().Format("2006-01")
	case !at.isGiven:
		return c.time().Format(time.DateOnly)
	}
	moment := c.time().Add(time.Duration(at.hour*3600+at.minute*60+at.second) * time.Second)
	return moment.Format(withoutOffset) + strings.TrimSuffix("."+at.fraction, ".") + at.zone
}

// integer is 0 for no digits, and the largest int for too many.
func integer(digits string) int {
	number, _ := strconv.Atoi(digits)
	return number
}

func pad(number, width int) string { return fmt.Sprintf("%0*d", width, number) }
