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
	} else if secondURL().MatchString(text) {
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
	if _, isUnicode := charset.Unicode(content); !isUnicode && (bytes.IndexByte(content, 0) >= 0 || bytes.HasPrefix(content, []byte("PK\x03\x04"))) {
		return nil, fmt.Errorf("%s is not text; give a file with a URL on each line, or a CSV", name)
	}
	text := charset.Detect(content, "application/json").Decode(content)
	rows := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), "\n")
	if strings.HasPrefix(rows[0], "sep=") { // a spreadsheet's hint
		rows[0] = ""
	}
	text = strings.Join(rows, "\n")
	table, isTable := findTable(name, text)
	switch {
	case isTable && column == "":
		if err := table.checkUnambiguous(name); err != nil {
			return nil, err
		}
		return table.read(name), nil
	case isTable:
		if err := table.choose(name, column); err != nil {
			return nil, err
		}
		return table.read(name), nil
	case column != "" && column != "1":
		return nil, fmt.Errorf("%s has no column %s; it is read as a URL on each line", name, column)
	}
	var lines []Line
	for i, row := range rows {
		if !isComment(row) {
			row, _, _ = strings.Cut(strings.ReplaceAll(row, "\t#", " #"), " #")
			lines = append(lines, NewLine(fmt.Sprint(name, ":", i+1), row))
		}
	}
	return lines, nil
}
