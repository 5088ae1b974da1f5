// Package urllist reads lists of URLs as people keep them, and downloads them as a script would.
package urllist

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"scrape/runtime/charset"
	"scrape/runtime/weburl"
)

// Line is a list's URL, or else what is wrong with the line.
type Line struct {
	// Place is like "urls.txt:7".
	Place string
	Text  string
	URL   *weburl.URL
	Err   error
}

// NewLine reads one URL as a person types it.
func NewLine(place, text string) Line {
	line := Line{Place: place, Text: weburl.Redact(strings.TrimSpace(text))}
	if text = strings.Trim(text, " \t\"'<>"); strings.ContainsAny(text, " \t") && !strings.Contains(text, "://") {
		line.Err = fmt.Errorf("%q is not a URL", line.Text)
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
// are left out.
func Read(name string, content []byte) ([]Line, error) {
	if _, isUnicode := charset.Unicode(content); !isUnicode && (bytes.IndexByte(content, 0) >= 0 || bytes.HasPrefix(content, []byte("PK\x03\x04"))) {
		return nil, fmt.Errorf("%s is not text; give a file with a URL on each line, or a CSV", name)
	}
	text := charset.Detect(content, "application/json").Decode(content)
	rows := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), "\n")
	if strings.HasPrefix(rows[0], "sep=") { // a spreadsheet's hint
		rows[0] = ""
	}
	first := slices.IndexFunc(rows, func(row string) bool { return !isComment(row) })
	if first < 0 {
		return nil, nil
	}
	if table, isTable := findTable(name, rows[first:]); isTable {
		return table.read(name, strings.Join(rows, "\n"))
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

// table is how a list's rows are laid out.
type table struct {
	separator rune
	column    int
	hasHeader bool
}

func (t table) reader(text string) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.Comment, reader.LazyQuotes, reader.FieldsPerRecord = t.separator, '#', true, -1
	return reader
}

var headings = strings.Fields("url urls uri link links href website site homepage domain address")

// findTable looks for a heading that names URLs, and else for the column that holds most of them. A first row that
// begins with a URL is taken for a table only in a file named so, or with tabs, since a URL may hold commas.
func findTable(name string, rows []string) (best table, found bool) {
	const rowsSampled = 50
	sample := strings.Join(rows[:min(len(rows), rowsSampled)], "\n")
	bestScore := 0
	for _, separator := range "\t,;|" {
		t := table{separator: separator}
		records, _ := t.reader(sample).ReadAll() // a faulty row is reported when it is read
		if len(records) == 0 {
			continue
		}
		beginsWithURL := NewLine("", records[0][0]).Err == nil
		if beginsWithURL && separator != '\t' && !strings.HasSuffix(strings.ToLower(name), ".csv") {
			continue
		}
		for t.column = range records[0] {
			score := columnScore(records, t.column)
			heading := strings.ToLower(strings.TrimSpace(records[0][t.column]))
			t.hasHeader = NewLine("", heading).Err != nil
			if rank := slices.Index(headings, heading); rank >= 0 && (score > 0 || rank == 0) {
				score += 4 * rowsSampled * (len(headings) - rank)
			} else if len(records[0]) == 1 {
				continue
			}
			if score > 0 {
				score = score*100 + len(records[0])
			}
			if score > bestScore {
				best, bestScore = t, score
			}
		}
	}
	return best, bestScore > 0
}

// columnScore counts a column's URLs, those with a scheme twice.
func columnScore(records [][]string, column int) (score int) {
	for _, record := range records {
		if column < len(record) && NewLine("", record[column]).Err == nil {
			score += 1 + min(1, strings.Count(record[column], "://"))
		}
	}
	return score
}

func (t table) read(name, text string) (lines []Line, err error) {
	reader := t.reader(text)
	for skipsHeader := t.hasHeader; ; {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		number, _ := reader.FieldPos(0)
		place := fmt.Sprint(name, ":", number)
		switch {
		case isComment(strings.Join(record, "")):
		case skipsHeader:
			skipsHeader = false
		case t.column >= len(record) || strings.TrimSpace(record[t.column]) == "":
			lines = append(lines, Line{Place: place, Err: errors.New("the row has no URL")})
		default:
			lines = append(lines, NewLine(place, record[t.column]))
		}
	}
}
