package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"scrape/runtime/engine/settings/option"
	. "scrape/runtime/testenv"
)

func TestNext(t *testing.T) {
	for _, c := range []struct {
		schedule    option.Value
		after, want string
	}{
		{"90m", "01-01 00:00", "01-01 01:30, 01-01 03:00"},
		{60.0, "01-01 00:00", "01-01 00:01, 01-01 00:02"},
		{"@every 1h", "01-01 00:10", "01-01 01:10, 01-01 02:10"},
		{"0 8 * * mon-fri Europe/Oslo", "01-02 06:59", "01-02 07:00, 01-05 07:00"},
		{"CRON_TZ=Asia/Tokyo 0 9 * * 6-7", "01-01 00:00", "01-03 00:00, 01-04 00:00"},
		{"0 0 * * 1-7/2 UTC", "01-02 12:00", "01-04 00:00, 01-05 00:00"},
		{"0 0 * * 2-7/2 UTC", "01-02 12:00", "01-03 00:00, 01-06 00:00"},
		{"0 0 * * Sat-Sun UTC", "01-03 12:00", "01-04 00:00, 01-10 00:00"},
		{"0 0 * * 7-7 UTC", "01-01 12:00", "01-04 00:00, 01-11 00:00"},
		{"@daily UTC", "01-01 00:00", "01-02 00:00, 01-03 00:00"},
		{"30 2 * * * Europe/Oslo", "03-28 12:00", "03-29 01:00, 03-30 00:30"},
		{"30 2 * * * America/New_York", "03-07 12:00", "03-08 07:00, 03-09 06:30"},
		{"30 1 * * * America/New_York", "10-31 12:00", "11-01 05:30, 11-02 06:30"},
		{"30 * * * * Europe/Oslo", "10-25 00:00", "10-25 00:30, 10-25 01:30"},
	} {
		s, err := Read(c.schedule)
		Must(t, err)
		after, err := time.Parse("2006-01-02 15:04", "2026-"+c.after)
		Must(t, err)
		const layout = "01-02 15:04"
		Equal(t, fmt.Sprint(c.schedule), s.Next(after).UTC().Format(layout)+", "+s.Next(s.Next(after)).UTC().Format(layout), c.want)
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"@every 0s": "not positive", "daily": "want a duration", "0s": "want a duration", "61 * * * *": "above maximum", "0 0 30 2 *": "never comes",
		"0 0 * * * Oslo": "Oslo is no time zone", "* * * * * *": "five fields", "TZ=UTC TZ=@": "two time zones",
	} {
		if _, err := Read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("CRON_TZ=Europe/Oslo */5 1-3 * jan 7")
	f.Fuzz(func(t *testing.T, text string) {
		if s, _ := Read(text); s != nil {
			now := time.Now()
			Equal(t, "is ahead", s.Next(now).After(now), true)
		}
	})
}
