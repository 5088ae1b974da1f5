package sheet

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// numberFormat is what a cell's format says of its number's meaning. Rounding, grouping and signs are only for show, and are
// left out, so that no digit is lost.
type numberFormat struct {
	hasDate, hasTime bool
	// isElapsed is for hours that go past 24.
	isElapsed bool
	// digits is the length to which a code such as a ZIP is filled with zeros.
	digits int
}

func (w *Workbook) readFormats(part string) error {
	var styles struct {
		Own []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			ID int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := decodePart(w, part, &styles); err != nil {
		return err
	}
	own := map[int]numberFormat{}
	for _, format := range styles.Own {
		own[format.ID] = formatOfCode(format.Code)
	}
	for _, style := range styles.Cells {
		format, isOwn := own[style.ID]
		if !isOwn {
			format = builtInFormat(style.ID)
		}
		w.formats = append(w.formats, format)
	}
	return nil
}

// builtInFormat follows ECMA-376, 18.8.30, with the formats of East Asia and Thailand.
func builtInFormat(id int) numberFormat {
	within := func(from, to int) bool { return from <= id && id <= to }
	return numberFormat{
		hasDate:   within(14, 17) || id == 22 || within(27, 31) || id == 36 || within(50, 58) || within(71, 74) || id == 77 || id == 81,
		hasTime:   within(18, 22) || within(32, 35) || within(45, 47) || within(75, 80),
		isElapsed: id == 46 || id == 79,
	}
}

// decoration matches a format's literal text, colours and locale.
var decoration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p`) })

func formatOfCode(code string) (f numberFormat) {
	code = strings.ToLower(code)
	f.isElapsed = strings.Contains(code, "[h") || strings.Contains(code, "[m]") || strings.Contains(code, "[mm]") || strings.Contains(code, "[s")
	code, _, _ = strings.Cut(decoration().ReplaceAllString(code, ""), ";")
	f.hasTime = f.isElapsed || strings.ContainsAny(code, "hs")
	f.hasDate = strings.ContainsAny(code, "yd") || (!f.hasTime && strings.Contains(code, "m"))
	if strings.Trim(code, "0- ()") == "" {
		f.digits = min(strings.Count(code, "0"), 32)
	}
	return f
}

// write gives dates and times in ISO 8601, and other numbers in full, to the 15 digits that a spreadsheet keeps.
func (f numberFormat) write(stored string, number float64, is1904 bool) string {
	// A time with no date shown is a sum of hours, unless it is so large that it holds a date.
	const daySeconds, lastDay, longestDuration = 86400, 2958465, 366
	if (f.hasDate || f.hasTime) && number >= 0 && number < lastDay+1 {
		seconds := int64(math.Round(number * daySeconds))
		if f.isElapsed || (!f.hasDate && number < longestDuration) {
			return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
		}
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if is1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		} else if number < 60 { // Excel counts a 29 February 1900
			seconds += daySeconds
		}
		moment := time.Unix(epoch.Unix()+seconds, 0).UTC()
		if !f.hasTime && seconds%daySeconds == 0 {
			return moment.Format(time.DateOnly)
		}
		return moment.Format("2006-01-02T15:04:05")
	}
	if strings.Trim(stored, "0123456789") == "" {
		return strings.Repeat("0", max(0, f.digits-len(stored))) + stored
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64) // it has just been written
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
