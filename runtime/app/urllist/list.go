// Package urllist reads lists of URLs as people keep them, and downloads them as a script would.
package urllist

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/sheet"
	"scrape/runtime/web/weburl"
)

// Line is a list's URL, or else what is wrong with the line.
type Line struct {
	// Place is like "urls.txt:7".
	Place string
	Text  string
	URL   *weburl.URL
	Err   error
}

// secondURL leaves alone a URL within another's query, unless white space parts them.
var secondURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\s|^[^?]*[,;|])https?://`) })

// NewLine reads one URL as a person types it.
func NewLine(place, text string) Line {
	line := Line{Place: place, Text: weburl.Redact(strings.TrimSpace(text))}
	text = strings.Trim(text, " \t\"'<>")
	if strings.ContainsAny(text, " \t") && !strings.Contains(text, "://") {
		line.Err = fmt.Errorf("%q is not a URL", line.Text)
	} else if strings.LastIndex(text, "http") > 0 && secondURL().MatchString(text) {
		line.Err = errors.New("there is more than one URL; give each a line")
	} else {
		line.URL, line.Err = weburl.ParseTyped(text)
	}
	return line
}

func isComment(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text[0] == '#'
}

// Read returns the lines of a list: a URL on each, or a table with a column of them. Blank lines and comments
// are left out. column is a heading or a position from 1, or "" to find the one that holds URLs.
func Read(name string, content []byte, column string) ([]Line, error) {
	if sheet.IsContainer(content) {
		book, err := sheet.Open(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		sheets, err := book.Sheets()
		return readCertain(name, column, err, sheets...)
	} else if _, isUnicode := charset.Unicode(content); !isUnicode && bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s is not text; give a file with a URL on each line, a CSV or an xlsx", name)
	}
	text := charset.Detect(content, "application/json").Decode(content)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\x1a", "").Replace(text)
	if records, err := sheet.JSONRows(text); records != nil || err != nil {
		return readCertain(name, column, err, records)
	}
	if table, isTable := findTable(readingsOf(name, text)); isTable {
		return table.lines(name, column)
	} else if column != "" && column != "1" {
		return nil, fmt.Errorf("%s has no column %s; it is read as a URL on each line", name, column)
	}
	var lines []Line
	for i, row := range strings.Split(text, "\n") {
		if isHint := i == 0 && strings.HasPrefix(row, "sep="); !isComment(row) && !isHint {
			row, _, _ = strings.Cut(strings.ReplaceAll(row, "\t#", " #"), " #")
			lines = append(lines, NewLine(fmt.Sprint(name, ":", i+1), row))
		}
	}
	return lines, nil
}

// readCertain returns the lines of the one among a file's tables that has URLs. fault is what reading them has met.
func readCertain(name, column string, fault error, tables ...[]sheet.Row) ([]Line, error) {
	if fault != nil {
		return nil, fmt.Errorf("%s: %w", name, fault)
	}
	var withURLs []table
	for _, rows := range tables {
		reading := tableOf(rows)
		reading.isCertain = true
		if t, hasURLs := findTable([]table{reading}); hasURLs {
			withURLs = append(withURLs, t)
		}
	}
	switch len(withURLs) {
	case 0:
		return nil, fmt.Errorf("%s has no column of URLs", name)
	case 1:
		return withURLs[0].lines(name, column)
	}
	return nil, fmt.Errorf("%s has URLs on several sheets; hide the others, or save one as a file of its own", name)
}
