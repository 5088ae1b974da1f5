package date

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// clock is a time of day, with its zone as "+02:00" or "".
type clock struct {
	isGiven              bool
	hour, minute, second int
	fraction, zone       string
}

var clockForms = sync.OnceValue(func() (forms struct{ plain, dotted, meridiem, offset, zoneName *regexp.Regexp }) {
	forms.plain = regexp.MustCompile(`(?:^|[^\d:])(\d{1,2})(?::(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?|h(\d\d)(?:min)?\b)`)
	forms.dotted = regexp.MustCompile(`(?:^| )(\d{1,2})\.(\d\d)(?:\.(\d\d))?(?: *\pL[^\d]*$| *[ap]\.?m|$)`)
	forms.meridiem = regexp.MustCompile(`\d *[ap]\.?m\b`)
	forms.offset = regexp.MustCompile(`^( *[ap]\.?m\.?)?( *)(?:z\b|\(?(gmt|utc)? ?([+-])(\d\d?)(?::?(\d\d))?\b\)?(?: *\([\pL ]+\))?)`)
	forms.zoneName = regexp.MustCompile(`\b[a-z]{2,4}\b`)
	return forms
})

// zones holds the names that stand for one offset; those that do not, such as ET, are passed over.
var zones = map[string]string{
	"utc": "+00:00", "gmt": "+00:00", "bst": "+01:00", "cet": "+01:00", "cest": "+02:00", "mez": "+01:00", "mesz": "+02:00",
	"eet": "+02:00", "eest": "+03:00", "msk": "+03:00", "sgt": "+08:00", "hkt": "+08:00", "jst": "+09:00", "kst": "+09:00",
	"aest": "+10:00", "aedt": "+11:00", "nzst": "+12:00", "nzdt": "+13:00", "brt": "-03:00", "est": "-05:00", "edt": "-04:00",
	"cdt": "-05:00", "mst": "-07:00", "mdt": "-06:00", "pst": "-08:00", "pdt": "-07:00", "akst": "-09:00", "akdt": "-08:00", "hst": "-10:00",
	"cst": "", "ist": "", "et": "", "ct": "", "mt": "", "pt": "",
}

// cutClock takes a time of day and its zone out of text. A dotted one, as in 18.37, looks like part of a date, and is
// taken only if asked for.
func cutClock(text string, dotted bool) (c clock, rest string, ok bool) {
	forms := clockForms()
	form := forms.plain
	if dotted {
		form = forms.dotted
	}
	at := form.FindStringSubmatchIndex(text)
	if at == nil {
		if end := forms.meridiem.FindStringIndex(text); end != nil {
			text = text[:end[1]] + c.cutZoneName(text[end[1]:])
		}
		return c, text, !dotted
	}
	g := append(form.FindStringSubmatch(text), "", "")
	c = clock{isGiven: true, hour: integer(g[1]), minute: integer(g[2] + g[5]), second: integer(g[3]), fraction: strings.TrimRight(g[4], "0")}
	before, after := text[:at[2]], text[slices.Max(at[2:]):]
	if !dotted {
		after = text[at[1]:]
	}
	if z := forms.offset.FindStringSubmatch(after); z != nil {
		isRange := z[4] == "-" && z[2]+z[3]+g[3] == "" && !strings.HasSuffix(before, "t") // 10:00-11:00
		if isRange || integer(z[5]) > 14 || integer(z[6]) > 59 {
			return c, "", false
		}
		c.zone, after = (z[4] + "+")[:1]+pad(integer(z[5]), 2)+":"+pad(integer(z[6]), 2), z[1]+" "+after[len(z[0]):]
	}
	after = c.cutZoneName(after)
	return c, before + " " + after, c.hour <= 24 && c.minute < 60 && c.second < 60 && (c.hour < 24 || c.minute == 0)
}

func (c *clock) cutZoneName(text string) string {
	return clockForms().zoneName.ReplaceAllStringFunc(text, func(word string) string {
		if offset, isZone := zones[word]; isZone {
			if c.zone == "" {
				c.zone = offset
			}
			return ""
		}
		return word
	})
}

// takeClockWords applies "pm", "noon" and an hour that has no minutes, and returns the other tokens.
func (c *clock) takeClockWords(tokens []token) (rest []token, ok bool) {
	namesDay := slices.ContainsFunc(tokens, func(t token) bool { return t.senses[monthWord]+t.senses[weekdayWord] > 0 }) ||
		(slices.ContainsFunc(tokens, func(t token) bool { return t.senses[dayWord] > 0 }) &&
			!slices.ContainsFunc(tokens, func(t token) bool { return t.senses[moveWord] > 0 || t.gap == "+" || t.gap == "-" }))
	meridiems := 0
	for _, t := range tokens {
		word := t.senses[clockWord]
		if isHour := t.senses[unitWord] == hours; isHour && !namesDay && (!c.isGiven || word == 0) {
			word = 0
		} else if isHour {
			word = oClock
		}
		if last := len(rest) - 1; word != 0 && word != noon && word != midnight && !c.isGiven {
			if last < 0 || rest[last].digits == "" || len(rest[last].digits) > 2 {
				return nil, false
			}
			if last > 0 && rest[last].gap == "-" && len(rest[last-1].digits) == 2 && integer(rest[last-1].digits) < integer(rest[last].digits) { // 10-11 am
				return nil, false
			}
			c.isGiven, c.hour, rest = true, integer(rest[last].digits), rest[:last]
		}
		if word == am || word == pm {
			meridiems++
		}
		switch {
		case word == 0:
			rest = append(rest, t)
		case word == noon && !c.isGiven:
			c.isGiven, c.hour = true, 12
		case word == midnight, word == am && c.hour == 12:
			c.isGiven, c.hour = true, 0
		case word == pm && c.hour < 12:
			c.hour += 12
		}
	}
	return rest, c.hour <= 24 && meridiems <= 1
}
