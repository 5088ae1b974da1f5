package date

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

type corpusCase struct {
	Lang, Input, Now, Expected, Period string
	Settings                           map[string]string
}

// instant reads an ISO time; one with no offset counts as UTC.
func instant(iso string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, withoutOffset, time.DateOnly} {
		if t, err := time.Parse(layout, iso); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// TestScore gives no hint of the language. Where a case has only a month or a year, the corpus makes up the rest:
// the first score counts those as wrong, and the second compares them as far as they are written.
func TestScore(t *testing.T) {
	var exact, asWritten, notWrong Tally
	for _, c := range Cases[corpusCase](t, "dates") {
		now, _ := instant(cmp.Or(c.Now, "2020-01-01"))
		opts := Options{Now: now, Order: c.Settings["DATE_ORDER"], Prefer: map[string]Preference{"past": Past, "future": Future}[c.Settings["PREFER_DATES_FROM"]]}
		got := Timed(&exact, func() string { return Parse(c.Input, opts) })
		gotTime, isWhole := instant(got)
		wantTime, _ := instant(c.Expected)
		isExact := got == c.Expected || (isWhole && gotTime.Equal(wantTime))
		isRight := isExact || (!isWhole && got != "" && strings.HasPrefix(c.Expected, got))
		notWrong.Add(t, isRight || got == "", c.Input, "gives", got, "for", c.Expected)
		if c.Lang == "" || c.Lang == "numeric" || slices.ContainsFunc(languages(), func(l *language) bool { return l.code == c.Lang[:2] && (len(c.Lang) == 2 || c.Lang[2] == '-') }) {
			exact.Add(t, isExact)
			asWritten.Add(t, isRight, c.Input, "gives", got, "for", c.Expected)
		}
	}
	asWritten.Stopwatch, notWrong.Stopwatch = exact.Stopwatch, exact.Stopwatch
	exact.Report(t, "date: exactly", 0.915)
	asWritten.Report(t, "date: as far as written", 0.99)
	notWrong.Report(t, "date: right or nil, all languages", 0.998)
}

// The key is the text, then its language and order.
var examples = map[string]string{
	"03/04/2014": "", "03/04/2014|en": "", "03/04/2014|en-US": "2014-03-04", "03/04/2014|fr": "2014-04-03", "03/04/2014||DMY": "2014-04-03",
	"le 03/04/2014": "2014-04-03", "03.04.2014": "2014-04-03", "2014-03-04||DMY": "2014-03-04", "31 February 2014": "", "2014-13-01": "",
	"Mar '21": "2021-03", "21-03-04": "", "March 4, 2021 · 5 min read": "2021-03-04", "Posted on March 4, 2021 by May": "2021-03-04", "By May · Sport": "",
	"12.99": "", "1.2.3": "", "555-12-34": "", "$2014": "", "10:00-11:00": "", "25:00": "", "a": "", "day": "", "42": "", "99999999999 days ago": "",
	"1 2 3": "", "May 2014": "2014-05", "Posted on March 3rd, 2014 at 5 pm ET": "2014-03-03T17:00:00", "last Friday": "2020-03-27",
	"2014-03-04T05:06:07.120-0330": "2014-03-04T05:06:07.12-03:30", "2014-03-04T05:06Z": "2014-03-04T05:06:00+00:00", "20140304": "2014-03-04",
	"Tue Mar 04 05:06:07 +0000 2014": "2014-03-04T05:06:07+00:00", "1 month ago": "2020-02-29T12:00:00", "half an hour ago": "2020-03-31T11:30:00",
	"hier à 14h": "2020-03-30T14:00:00", "am 3. Mai 2014 um 5 Uhr": "2014-05-03T05:00:00", "mar, 4 mar 2014": "2014-03-04", "5 czerwca 2014 r., godz. 9:05": "2014-06-05T09:05:00",
	"3 mei 2014 om 14.30 uur": "2014-05-03T14:30:00", "令和2年5月1日": "2020-05-01", "3時間前": "2020-03-31T09:00:00", "昨天 下午3点半": "2020-03-30T15:30:00",
	"the 1st of last month": "", "2 days last week": "", "last day of the month": "", "the week before last": "", "3个月前": "2019-12-31T12:00:00",
	"before 5 March 2021": "", "next January": "", "in March 2021": "2021-03", "en mars 2021": "2021-03", "March 10-12": "", "10 and 12 March": "",
	"4 - 6 March 2021": "", "March 4 - March 9, 2021": "", "March 10, 12": "2012-03-10", "March 4, 10am-11am": "", "March 4, 10-11am": "",
	"Monday 5 March 2024": "2024-03-05", "Tuesday 5 March": "2019-03-05", "March 4, 2021 · by May · 10:30": "2021-03-04T10:30:00", "March 4, 2021 · 5 min": "2021-03-04",
	"March 5, 2024 8:00 in the evening": "2024-03-05T20:00:00", "By Jane Doe, March 5, 2024": "2024-03-05", "March 5, 2024 2:00 at night": "",
	"两天前": "2020-03-29T12:00:00", "先月": "2020-02-29T12:00:00", "2014年13月1日": "", "3 maggio 2014 alle ore 10:15": "2014-05-03T10:15:00",
}

var now = time.Date(2020, 3, 31, 12, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	for key, want := range examples {
		given := strings.Split(key+"||", "|")
		Equal(t, key, Parse(given[0], Options{Now: now, Lang: given[1], Order: given[2]}), want)
	}
}

func FuzzParse(f *testing.F) {
	for text := range examples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		iso := Parse(text, Options{Now: now})
		Equal(t, "a result reads as itself", Parse(iso, Options{Now: now}), iso)
	})
}
