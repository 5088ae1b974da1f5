// Package sheet reads CSV, TSV and xlsx files as tables. Where a file could be read in two ways, it asks for an option.
package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"scrape/runtime/web/dom"
)

// Options say what a file may leave open.
type Options struct {
	// Header counts a text file's lines, or a sheet's rows.
	Header dom.Header
	// Separator parts a text file's cells. With 0 it is told from the text.
	Separator rune
	// Sheet names one of a workbook's sheets.
	Sheet string
}

// row is one that is not blank. Its cells are trimmed.
type row struct {
	// number is that of its line, or its row in a sheet.
	number int
	cells  []string
	// followsBlank says that a blank row stands before it.
	followsBlank bool
	// isProse says that a space follows its separator, as in a sentence.
	isProse bool
}

// reach counts the cells up to the last that is not empty.
func (r row) reach() int {
	reach := len(r.cells)
	for reach > 0 && r.cells[reach-1] == "" {
		reach--
	}
	return reach
}

// filled counts the cells that are not empty.
func (r row) filled() (count int) {
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// hasGap reports whether an empty cell lies between two others.
func (r row) hasGap() bool {
	return r.filled() < r.reach()-slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
}

// rowsSampled is how many rows tell a file's shape.
const rowsSampled = 200

// usual returns the commonest measure of the first rows, and of two the larger. A 1, as titles have, needs a majority.
func usual(rows []row, measure func(row) int) (commonest int) {
	counts := map[int]int{}
	rows = rows[:min(len(rows), rowsSampled)]
	for _, r := range rows {
		value := measure(r)
		counts[value]++
		if commonest <= 1 || (value > 1 && (counts[value] > counts[commonest] || (counts[value] == counts[commonest] && value > commonest))) {
			commonest = value
		}
	}
	if 2*counts[1] > len(rows) {
		return 1
	}
	return commonest
}

const longestPreamble = 30

// afterPreamble returns the index of the first row of the table itself. Before it may stand titles, comments, and facts such as
// "Account:,7" that a blank row parts from the table.
func afterPreamble(rows []row) int {
	width, reach := usual(rows, row.filled), usual(rows, row.reach)
	start := 0
	for i, r := range rows[:min(len(rows), longestPreamble)] {
		if r.followsBlank && r.filled() >= width && !isComment(r, rows[i+1:]) {
			return i
		}
		isTitle := isComment(r, rows[i+1:]) || (r.filled() == 1 && r.reach() < reach)
		if isTitle && start == i {
			start++
		} else if !isTitle && (r.filled() >= width || !strings.Contains(r.cells[0], ":")) {
			break
		}
	}
	return min(start, len(rows)-1)
}

// isComment tells a line such as "# made in May, by a script" from a header such as "#,Name".
func isComment(r row, later []row) bool {
	return strings.HasPrefix(r.cells[0], "# ") && len(later) > 0 && (len(r.cells) == 1 || len(r.cells) != usual(later, func(r row) int { return len(r.cells) }))
}

// tableOf finds the header, unless it is given. unit is "line" or "row".
func tableOf(rows []row, header dom.Header, unit string) (dom.Table, error) {
	var headings [][]string
	switch {
	case len(rows) == 0:
		return dom.Table{}, nil
	case header == dom.FindHeader:
		rows = rows[afterPreamble(rows):]
		if err := checkHeader(rows[0], rows[1:], unit); err != nil {
			return dom.Table{}, err
		}
	case header != dom.NoHeader:
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.number < int(header) })
		if len(rows) == 0 {
			return dom.Table{}, fmt.Errorf("there is no header in or after %s %d", unit, header)
		}
	}
	first, width := len(rows[0].cells), 0
	for _, r := range rows {
		first, width = min(first, slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })), max(width, r.reach())
	}
	if len(rows)*(width-first) > dom.MaxTableCells {
		return dom.Table{}, errTooLarge
	}
	table := dom.Table{Rows: make([][]string, len(rows))}
	for i, r := range rows {
		table.Rows[i] = append(r.cells[first:r.reach()], make([]string, width-r.reach())...)
	}
	if header != dom.NoHeader {
		headings, table.Rows = table.Rows[:1], table.Rows[1:]
		for i, heading := range headings[0] {
			headings[0][i] = dom.Fold(heading)
		}
	}
	table.Header = dom.NameColumns(headings, width-first)
	return table, nil
}

var errTooLarge = fmt.Errorf("the table has more than %d million cells", dom.MaxTableCells/1_000_000)

// checkHeader refuses a first row that may be data or a title.
func checkHeader(first row, below []row, unit string) error {
	below = below[:min(len(below), rowsSampled)]
	width := usual(below, row.filled)
	if (2*first.filled() <= width && width > 2) || (first.filled() < width && first.hasGap()) {
		return fmt.Errorf("%s %d names only %d of %d columns; give the number of the %[1]s that has the headings, as in { header = %[5]d }",
			unit, first.number, first.filled(), width, below[0].number)
	}
	for _, r := range below[:min(len(below), longestPreamble)] {
		if first.filled() < width && r.followsBlank && r.filled() >= width && r.reach() > first.reach() {
			return fmt.Errorf("the headings may be in %s %d or %d; say which, as in { header = %[3]d }", unit, first.number, r.number)
		} else if r.filled() >= width {
			break
		}
	}
	for column, cell := range first.cells {
		shape, alike, others := shapeOf(cell), 0, 0
		for _, r := range below {
			if shape != nil && column < len(r.cells) && r.cells[column] != "" {
				if shapeOf(r.cells[column]) == shape {
					alike++
				} else {
					others++
				}
			}
		}
		if alike > others {
			return fmt.Errorf("%s %d has %q where a heading should be; add { header = false } if it is data, or else { header = %[2]d }", unit, first.number, cell)
		}
	}
	return nil
}

// shapes are those of values that are seldom a heading above more of their kind: a year, a date, a number, an address.
var shapes = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^(19|20)\d\d$`), regexp.MustCompile(`^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}`),
		regexp.MustCompile(`^[-+]?\p{Sc}?\d[\d.,\s]*[%\p{Sc}]?$`), regexp.MustCompile(`^https?://|^\S+@\S+\.\S+$`),
	}
})

func shapeOf(cell string) *regexp.Regexp {
	for _, shape := range shapes() {
		if shape.MatchString(cell) {
			return shape
		}
	}
	return nil
}
