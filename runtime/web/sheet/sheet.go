// Package sheet reads CSV, TSV and xlsx files as tables, and JSON Lines as records. Where a file could be read in two ways, it asks for an option.
package sheet

import (
	"slices"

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
