package date

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// calendar is a date, in which 0 is a part that is not given.
type calendar struct {
	year, month, day int
	// shortYear says that the century is not given.
	shortYear bool
}

func (c calendar) time() time.Time {
	return time.Date(c.year, time.Month(max(1, c.month)), max(1, c.day), 0, 0, 0, 0, time.UTC)
}

func (c calendar) exists() bool { return c.month <= 12 && c.time().Day() == max(1, c.day) }

func calendarOf(t time.Time) calendar {
	return calendar{year: t.Year(), month: int(t.Month()), day: t.Day()}
}

// parts are the pieces of an absolute date, as they are written.
type parts struct {
	// fields are the numbers and the month's name.
	fields       []token
	weekday      int
	hasYearMark  bool
	hasMonthName bool
	prefer       Preference
}

func sortParts(tokens []token, prefer Preference) (p parts, ok bool) {
	p.prefer = prefer
	monthNames := 0
	for _, t := range tokens {
		monthNames += min(1, t.senses[monthWord])
	}
	for _, t := range tokens {
		switch s := t.senses; {
		case t.digits != "":
			p.fields = append(p.fields, t)
		case s[monthWord] > 0 && !p.hasMonthName && (monthNames == 1 || s[weekdayWord] == 0 || p.weekday > 0):
			p.fields, p.hasMonthName = append(p.fields, t), true
		case s[weekdayWord] > 0 && p.weekday == 0:
			p.weekday = s[weekdayWord]
		case s[yearWord] > 0:
			p.hasYearMark = true
		case s[moveWord] > 0 && !slices.ContainsFunc(tokens, func(t token) bool { return t.digits != "" || t.senses[monthWord] > 0 }):
			p.prefer = Preference(s[moveWord] - 2)
		case s[moveWord] > 0 && monthNames == 0, s[fillerWord] == 0 && s[moveWord] != thisMove: // "before 5 March"
			return p, false
		}
	}
	return p, len(p.fields) <= 3 && (!p.hasMonthName || !namesTwoDays(tokens))
}

// namesTwoDays knows "10-12 March" and "March 10 and 12", in which one of the days would pass for a year.
func namesTwoDays(tokens []token) bool {
	isDay := func(t token) bool { return t.digits != "" && len(t.digits) <= 2 && integer(t.digits) <= 31 }
	first := slices.IndexFunc(tokens, isDay)
	second := first + 1 + slices.IndexFunc(tokens[first+1:], isDay)
	month := slices.IndexFunc(tokens, func(t token) bool { return t.senses[monthWord] > 0 })
	if second == first || (first < month && month < second) {
		return false
	}
	gap := tokens[second].gap
	isYear := month < first && (gap == "," || (second == first+1 && gap == tokens[first].gap))
	return !isYear
}

// read takes the fields in an order such as "DMY".
func (p *parts) read(order string) (c calendar, ok bool) {
	for i, field := range p.fields {
		number, length := integer(field.digits), len(field.digits)
		switch isName := field.digits == ""; {
		case isName != (order[i] == 'M' && p.hasMonthName):
			return c, false
		case isName:
			c.month = field.senses[monthWord]
		case order[i] == 'Y' && ((length == 4 && number > 0) || (length == 2 && (len(order) == 3 || (p.hasMonthName && number > 31)))):
			c.year, c.shortYear = number, length == 2
		case order[i] == 'M' && length <= 2 && number > 0:
			c.month = number
		case order[i] == 'D' && length <= 2 && number > 0:
			c.day = number
		default:
			return c, false
		}
	}
	return c, calendar{year: cmp.Or(c.year, 2000), month: c.month, day: c.day}.exists()
}

// date tries groups of orders, the likeliest first. It fails if two in a group read differently.
func (p *parts) date(order string) (calendar, bool) {
	var groups []string
	switch count, gaps := len(p.fields), p.gaps(); {
	case count == 1:
		groups = []string{"M", "Y"}
	case p.hasMonthName && count == 2:
		groups = []string{"DM MD", "MY YM"}
	case p.hasMonthName:
		groups = []string{order, "DMY MDY", "YMD", "YDM", "MYD DYM"}
	case count == 3 && (order != "" || len(p.fields[0].digits) == 4) && (gaps == "//" || gaps == "--" || gaps == ".." || gaps == ""):
		groups = []string{order, "DMY MDY", "YMD"}
	case count == 3 && gaps == "..": // only where the day comes first are dates dotted
		groups = []string{"DMY", "MDY", "YMD"}
	case count == 3 && gaps == "--" && len(p.fields[2].digits) == 2:
		groups = []string{"DMY MDY YMD"}
	case count == 3 && (gaps == "//" || gaps == "--"):
		groups = []string{"DMY MDY", "YMD"}
	case count == 2 && gaps == "/":
		groups = []string{"MY YM", strings.Replace(order, "Y", "", 1), "DM MD"}
	case count == 2 && gaps == "-":
		groups = []string{"YM"}
	}
	for _, group := range groups {
		var readings []calendar
		for order := range strings.FieldsSeq(group) {
			if c, ok := p.read(order); ok && !slices.Contains(readings, c) {
				readings = append(readings, c)
			}
		}
		if len(readings) > 0 {
			return readings[0], len(readings) == 1
		}
	}
	return calendar{}, false
}

func (p *parts) gaps() (gaps string) {
	for _, field := range p.fields[1:] {
		gaps += field.gap
	}
	return gaps
}

// isOnWrongSide reports whether a moment lies on the side of now that is not preferred.
func (p Preference) isOnWrongSide(moment, now time.Time) bool {
	return (p == Past && moment.After(now)) || (p == Future && moment.Before(now))
}

// absolute reads a date, and takes from now what it lacks at the large end.
func absolute(tokens []token, at clock, order string, opts *Options) (c calendar, ok bool) {
	p, ok := sortParts(tokens, opts.Prefer)
	today := calendarOf(opts.Now).time()
	switch {
	case !ok, len(p.fields) == 0 && (p.hasYearMark || (p.weekday == 0 && !at.isGiven)):
		return c, false
	case len(p.fields) == 0 && p.weekday > 0:
		step := cmp.Or(int(p.prefer), -1)
		day := today.AddDate(0, 0, int(p.prefer))
		for int(day.Weekday()) != p.weekday%7 {
			day = day.AddDate(0, 0, step)
		}
		return calendarOf(day), true
	case len(p.fields) == 0:
		moment := time.Date(today.Year(), today.Month(), today.Day(), at.hour, at.minute, at.second, 0, opts.Now.Location())
		if p.prefer.isOnWrongSide(moment, opts.Now) {
			today = today.AddDate(0, 0, int(p.prefer))
		}
		return calendarOf(today), true
	}
	if c, ok = p.date(order); !ok || (c.day == 0 && (at.isGiven || p.weekday > 0)) {
		return c, false
	}
	if c.day == 0 {
		today = today.AddDate(0, 0, 1-today.Day())
	}
	if c.shortYear {
		const pivot = 69 // as in POSIX
		c.year = 1900 + pivot + (c.year+100-pivot)%100
		if p.prefer.isOnWrongSide(c.time(), today) {
			c.year += 100 * int(p.prefer)
		}
	} else if c.year == 0 {
		for c.year = today.Year(); !c.exists() || p.prefer.isOnWrongSide(c.time(), today); {
			c.year += cmp.Or(int(p.prefer), -1)
		}
		for _, step := range []int{-1, 1} { // the weekday may tell the year
			other := calendar{year: c.year + step, month: c.month, day: c.day}
			if !p.fits(c) && p.fits(other) && !p.prefer.isOnWrongSide(other.time(), today) {
				c = other
			}
		}
	}
	return c, c.exists()
}

// fits reports whether a date exists, and falls on the weekday that the text names.
func (p *parts) fits(c calendar) bool {
	return c.exists() && (p.weekday == 0 || int(c.time().Weekday()) == p.weekday%7)
}
