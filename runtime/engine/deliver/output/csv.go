package output

import (
	"encoding/csv"
	"regexp"
	"strings"
	"sync"
)

// delimited returns the writer of CSV or TSV.
func delimited(separator rune) func(*File, Batch) error {
	return func(d *File, batch Batch) error {
		t := batch.merged()
		if len(t.Columns) == 0 {
			return nil
		}
		// Excel reads a file as UTF-8 only if it has a byte order mark, which plain ASCII can do without.
		if t.hasNonASCII && d.file != nil && !d.RawCells {
			_, _ = d.out.WriteString("\ufeff")
		}
		out := csv.NewWriter(d.out)
		out.Comma = separator
		cells := make([]string, len(t.Columns))
		write := func(row []string, text func(string) string) error {
			for i, value := range row {
				cells[i] = text(value)
				if !d.RawCells {
					cells[i] = defuse(cells[i])
				}
			}
			if len(cells) == 1 && cells[0] == "" { // readers pass over an empty line
				_, err := d.out.WriteString("\"\"\n")
				return err
			}
			return out.Write(cells) // it shares d.out's buffer
		}
		for i, column := range t.Columns {
			cells[i] = column.Name
		}
		if err := write(cells, func(name string) string { return name }); err != nil {
			return err
		}
		return t.EachRow(func(row []string) error { return write(row, CellText) })
	}
}

// harmless matches a signed number as people write it, and a dash that stands for no value. Neither can name a cell or a function.
var harmless = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-+|\+|[-+]\p{Sc}?[.,]?\d+([.,]\d+)*\.?([eE][-+]?\d+)?[ \x{a0}]?[%\p{Sc}]?)$`)
})

// defuse keeps a spreadsheet from running a cell as a formula.
func defuse(cell string) string {
	if cell == "" || strings.IndexByte("=+-@\t\r", cell[0]) < 0 || harmless().MatchString(cell) {
		return cell
	}
	return "'" + cell
}
