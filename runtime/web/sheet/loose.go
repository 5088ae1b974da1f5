package sheet

import (
	"errors"
	"io"
	"slices"
	"strings"

	"scrape/runtime/web/jsontext"
)

// Row is one that is not blank, with the number of its line or its row in a sheet. The functions that give such are for
// callers who know the table by what its cells hold, and report a bad row rather than refuse the file.
type Row struct {
	Number int
	Cells  []string
}

// Split returns the rows of a text whose lines end in "\n". A line whose quote is not closed is read without its quotes.
func Split(text string, separator rune) (rows []Row) {
	for passed := 0; ; {
		s := newSplitter(strings.NewReader(text), separator)
		r, err := s.next()
		for ; err == nil; r, err = s.next() {
			rows = append(rows, Row{passed + r.number, r.cells})
		}
		faulty, isQuote := errors.AsType[quoteError](err)
		if !isQuote {
			return rows
		}
		var line string
		for range faulty.line {
			line, text, _ = strings.Cut(text, "\n")
		}
		passed += faulty.line
		rows = append(rows, Row{passed, strings.Split(strings.ReplaceAll(line, `"`, ""), string(separator))})
	}
}

// Sheets returns the rows of each sheet that is not hidden.
func (w *Workbook) Sheets() (sheets [][]Row, err error) {
	for _, name := range w.Names() {
		rows, err := w.rowsOf(name)
		if err != nil {
			return nil, err
		}
		sheets = append(sheets, make([]Row, len(rows)))
		for i, r := range rows {
			sheets[len(sheets)-1][i] = Row{r.number, r.cells}
		}
	}
	return sheets, nil
}

// JSONRows returns the records of JSON Lines as a table under their fields' names, or nil for any other text. A value that is no
// string is an empty cell.
func JSONRows(text string) ([]Row, error) {
	if !startsAsJSON(strings.NewReader(text)) {
		return nil, nil
	}
	rows := []Row{{}}
	for records := startRecords(strings.NewReader(text)); ; {
		object, line, err := records.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		var cells []string
		fields := jsontext.NewReader(object)
		for fields.Enter(); fields.More(); {
			name, value := fields.Text(), fields.Raw()
			if value[0] != '"' {
				continue
			} else if !slices.Contains(rows[0].Cells, name) {
				rows[0].Cells = append(rows[0].Cells, name)
			}
			cells = append(cells, make([]string, len(rows[0].Cells)-len(cells))...)
			cells[slices.Index(rows[0].Cells, name)] = jsontext.Unquote(value)
		}
		rows = append(rows, Row{line, cells})
	}
}
