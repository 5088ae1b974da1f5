package urllist

import (
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// table is how a list's rows are laid out.
type table struct {
	separator rune
	column    int
	hasHeader bool
}

// isComment is false for a row whose first cell is like "#" or "#12".
func (t table) isComment(row string) bool {
	first, _, hasCells := strings.Cut(row, string(t.separator))
	return isComment(row) && (!hasCells || first == "" || strings.ContainsAny(first, " ./"))
}

// records yields each row with the number of its line. A quote that is not closed spoils no other row.
func (t table) records(text string) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		for number := 1; text != ""; {
			row, _, _ := strings.Cut(text, "\n")
			length := min(len(text), len(row)+1)
			if !t.isComment(row) {
				record := strings.Split(strings.ReplaceAll(row, `"`, ""), string(t.separator))
				if strings.Contains(row, `"`) {
					record, length = t.quotedRecord(text, record, length)
				}
				if strings.TrimSpace(strings.Join(record, "")) != "" && !yield(number, record) {
					return
				}
			}
			number, text = number+strings.Count(text[:length], "\n"), text[length:]
		}
	}
}

// quotedRecord returns the first record of text with its length: by the rules, else from its first line alone, else
// the plain one that it is given.
func (t table) quotedRecord(text string, plain []string, lineLength int) ([]string, int) {
	for _, lenient := range []bool{false, true} {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.LazyQuotes = t.separator, lenient
		record, err := reader.Read()
		if err == nil && !lenient {
			return record, int(reader.InputOffset())
		} else if err == nil && !strings.HasSuffix(record[len(record)-1], "\n") {
			return record, lineLength
		}
		text = strings.TrimSuffix(text[:lineLength], "\n") + "\n"
	}
	return plain, lineLength
}

var headings = strings.Fields("url urls uri link links href website site homepage domain address")

// findTable looks for a heading that names URLs, and else for the column that holds most of them. A first row that
// begins with a URL is taken for a table only in a file named so, or with tabs, since a URL may hold commas.
func findTable(name, text string) (best table, found bool) {
	const rowsSampled = 50
	bestScore := 0
	for _, separator := range "\t,;|" {
		t := table{separator: separator}
		var records [][]string
		for _, record := range t.records(text) {
			if records = append(records, record); len(records) == rowsSampled {
				break
			}
		}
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

func (t table) read(name, text string) (lines []Line) {
	skipsHeader := t.hasHeader
	for number, record := range t.records(text) {
		switch place := fmt.Sprint(name, ":", number); {
		case skipsHeader:
			skipsHeader = false
		case t.column >= len(record) || strings.TrimSpace(record[t.column]) == "":
			lines = append(lines, Line{Place: place, Err: errors.New("the row has no URL")})
		default:
			lines = append(lines, NewLine(place, record[t.column]))
		}
	}
	return lines
}
