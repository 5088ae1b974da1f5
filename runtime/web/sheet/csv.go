package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"scrape/runtime/web/dom"
)

// CSV reads text whose cells are parted by commas, semicolons, tabs or bars.
func CSV(text string, opts Options) (dom.Table, error) {
	text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(strings.TrimRight(text, "\x1a"))
	separator := opts.Separator
	if line, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(strings.ToLower(strings.TrimPrefix(line, `"`)), "sep=") { // Excel's hint
		text = "\n" + rest
		if hinted, _ := utf8.DecodeRuneInString(line[strings.Index(line, "=")+1:]); separator == 0 && IsSeparator(hinted) {
			separator = hinted
		}
	}
	if separator == 0 {
		var err error
		separator, err = findSeparator(text, opts.Header)
		if err != nil {
			return dom.Table{}, err
		}
	}
	rows, err := split(text, separator, len(text))
	if err == nil && opts.Header != dom.NoHeader {
		err = checkWidths(fromHeader(rows, opts.Header), separator)
	}
	if err == nil && opts.Header == dom.FindHeader && opts.Separator == 0 {
		err = checkTitle(rows, separator)
	}
	if err != nil {
		return dom.Table{}, err
	}
	return tableOf(rows, opts.Header, "line")
}

// IsSeparator reports whether a character can part cells.
func IsSeparator(c rune) bool {
	return c != 0 && c != '"' && c != '\r' && c != '\n' && c != utf8.RuneError
}

func fromHeader(rows []row, header dom.Header) []row {
	if header == dom.FindHeader && len(rows) > 0 {
		return rows[afterPreamble(rows):]
	}
	start, _ := slices.BinarySearchFunc(rows, int(header), func(r row, number int) int { return r.number - number })
	return rows[start:]
}

// findSeparator returns the one that gives the header several cells, and most rows as many. Another is its rival if it does so
// too, or if it finds more headings and suits every row.
func findSeparator(text string, header dom.Header) (rune, error) {
	best, rival, bestFit := ',', rune(0), 0
	widest, mostHeadings, bestHeadings := rune(0), 0, 0
	for _, separator := range ",;\t|" {
		sample, _ := split(text, separator, rowsSampled) // a fault shows in the fit
		rows := fromHeader(sample, header)
		if len(rows) == 0 || len(rows[0].cells) < 2 {
			continue
		}
		fit, suitsAll := 0, true
		for _, r := range rows {
			if len(r.cells) == len(rows[0].cells) {
				fit += 2
			} else if len(r.cells) > 1 && r.reach() <= len(rows[0].cells) {
				fit++
			} else {
				suitsAll = false
			}
		}
		if suitsAll && len(rows[0].cells) > mostHeadings {
			widest, mostHeadings = separator, len(rows[0].cells)
		}
		if fit > bestFit {
			best, rival, bestFit, bestHeadings = separator, 0, fit, len(rows[0].cells)
		} else if fit == bestFit {
			rival = separator
		}
	}
	if mostHeadings > bestHeadings {
		rival = widest
	}
	if rival != 0 {
		return 0, fmt.Errorf("both %q and %q could part the cells; choose one, as in { separator = %[2]q }", string(best), string(rival))
	}
	return best, nil
}

// checkWidths refuses a row with more cells than the header, since its values may have slipped into other columns.
func checkWidths(rows []row, separator rune) error {
	for _, r := range rows {
		if r.reach() > len(rows[0].cells) {
			return fmt.Errorf("line %d has %d cells, and the header in line %d has %d; a value with a %q may lack its quotes. { header = false } reads the lines as they are",
				r.number, r.reach(), rows[0].number, len(rows[0].cells), string(separator))
		}
	}
	return nil
}

// checkTitle refuses a file that may be one column of text such as "Smith, John", whose heading would pass for a title.
func checkTitle(rows []row, separator rune) error {
	if len(rows) < 2 || len(rows[0].cells) > 1 || afterPreamble(rows) != 1 || isComment(rows[0], rows[1:]) || !rows[1].isProse || rows[1].followsBlank {
		return nil
	}
	return fmt.Errorf("line %d may be a title, or head one column whose values have a %q; add { header = %d }, or else { separator = \"\\t\" }",
		rows[0].number, string(separator), rows[1].number)
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t' && separator != ' '
	return reader
}

// split returns at most so many rows, and with an error those before it.
func split(text string, separator rune, most int) (rows []row, err error) {
	reader := newReader(text, separator)
	cells, line, followsBlank := 0, 1, false
	for len(rows) < most {
		start := reader.InputOffset()
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		// The reader passes over empty lines.
		consumed := text[start:reader.InputOffset()]
		source := strings.TrimLeft(consumed, "\n")
		r := row{number: line + len(consumed) - len(source), cells: record, followsBlank: followsBlank || source != consumed}
		r.isProse = strings.Contains(source, string(separator)+" ")
		line += strings.Count(consumed, "\n")
		if err != nil {
			r.cells = withStrayQuotes(source, separator, err)
		}
		if r.cells == nil {
			return rows, fmt.Errorf("line %d has a quote that is not closed, or one within a quoted cell that is not doubled", r.number)
		}
		for i, cell := range r.cells {
			r.cells[i] = strings.TrimSpace(cell)
		}
		followsBlank = r.reach() == 0
		if !followsBlank {
			rows, cells = append(rows, r), cells+r.reach()
		}
		if cells > dom.MaxTableCells {
			return rows, errTooLarge
		}
	}
	return rows, nil
}

// withStrayQuotes reads a record whose quotes are plainly text, as in `5" nail`, or returns nil. Files with tabs often know
// no quoting at all.
func withStrayQuotes(source string, separator rune, fault error) []string {
	source = strings.TrimSuffix(source, "\n")
	if separator == '\t' && !strings.Contains(source, "\n") {
		return strings.Split(source, "\t")
	} else if !errors.Is(fault, csv.ErrBareQuote) {
		return nil
	}
	reader := newReader(source+"\n", separator)
	reader.LazyQuotes = true
	record, err := reader.Read()
	if err != nil || strings.HasSuffix(record[len(record)-1], "\n") {
		return nil
	}
	return record
}
