package sheet

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"scrape/runtime/web/dom"
)

// CSV reads text whose cells are parted by commas, semicolons, tabs or bars.
func CSV(text string, opts Options) (dom.Table, error) {
	stream, err := streamCSV(func() io.Reader { return strings.NewReader(text) }, opts, false)
	if err != nil {
		return dom.Table{}, err
	}
	return stream.table()
}

// streamCSV takes a function that gives the text from its start, each time that it is called.
func streamCSV(text func() io.Reader, opts Options, checksText bool) (*Stream, error) {
	rowsWith := func(separator rune) rowSource {
		return func() rowReader {
			s := newSplitter(text(), separator)
			s.checksText = checksText
			return s
		}
	}
	separator := opts.Separator
	start, _ := bufio.NewReader(text()).Peek(len(`"sep=`) + utf8.UTFMax) // a fault shows when the rows are read
	if hinted, _ := hintIn(string(start)); separator == 0 && IsSeparator(hinted) {
		separator = hinted
	} else if separator == 0 {
		var err error
		if separator, err = findSeparator(rowsWith, opts.Header); err != nil {
			return nil, err
		}
	}
	head, err := rowsWith(separator).head(opts.Header)
	if err != nil {
		return nil, err
	}
	check := func(row) error { return nil }
	if body := fromHeader(head, opts.Header); opts.Header != dom.NoHeader && len(body) > 0 {
		check = func(r row) error { return checkWidth(r, body[0], separator) }
		for _, r := range body {
			err = cmp.Or(err, check(r))
		}
	}
	if err == nil && opts.Header == dom.FindHeader && opts.Separator == 0 {
		err = checkTitle(head, separator)
	}
	if err != nil {
		return nil, err
	}
	return newStream(rowsWith(separator), opts.Header, "line", check)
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
func findSeparator(rowsWith func(rune) rowSource, header dom.Header) (rune, error) {
	best, rival, bestFit := ',', rune(0), 0
	widest, mostHeadings, bestHeadings := rune(0), 0, 0
	for _, separator := range ",;\t|" {
		sample, _ := rowsWith(separator).head(header) // a fault shows in the fit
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

// checkWidth refuses a row with more cells than the header, since its values may have slipped into other columns.
func checkWidth(r, header row, separator rune) error {
	if r.reach() > len(header.cells) {
		return fmt.Errorf("line %d has %d cells, and the header in line %d has %d; a value with a %q may lack its quotes. { header = false } reads the lines as they are",
			r.number, r.reach(), header.number, len(header.cells), string(separator))
	}
	return nil
}

// checkTitle refuses a file that may be one column of text such as "Smith, John", whose heading would pass for a title.
func checkTitle(rows []row, separator rune) error {
	if len(rows) < 2 || len(rows[0].cells) > 1 || afterPreamble(rows) != 1 || isComment(rows[0], rows[1:]) || rows[1].followsBlank || (!rows[1].isProse && isSurelyTitle(rows[0], rows[1:])) {
		return nil
	}
	return fmt.Errorf("line %d may be a title, or head one column whose values have a %q; add { header = %d }, or else { separator = \"\\t\" }",
		rows[0].number, string(separator), rows[1].number)
}
