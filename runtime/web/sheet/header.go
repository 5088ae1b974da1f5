package sheet

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

const longestPreamble = 30

// afterPreamble returns the index of the first row of the table itself. Before it may stand titles, comments, and facts such as
// "Account:,7" that a blank row parts from the table.
func afterPreamble(rows []row) int {
	width, reach := usual(rows, row.filled), usual(rows, row.reach)
	if width == 1 {
		if heading := headingOfList(rows); heading > 0 && rows[heading].followsBlank {
			return heading
		}
	}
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

// commonShape returns the one that most cells of a column have, or "".
func commonShape(rows []row, column int) string {
	counts, filled := map[string]int{}, 0
	for _, r := range rows[:min(len(rows), rowsSampled)] {
		if column < len(r.cells) && r.cells[column] != "" {
			counts[shapeOf(r.cells[column])]++
			filled++
		}
	}
	for shape, count := range counts {
		if 2*count > filled {
			return shape
		}
	}
	return ""
}

// headingOfList returns the index of the row above the first value of a one-column table, or -1 if its values have no shape to tell them by.
func headingOfList(rows []row) int {
	column := rows[len(rows)-1].reach() - 1
	for i := 1; i < min(len(rows), longestPreamble); i++ {
		if column < len(rows[i].cells) && shapeOf(rows[i].cells[column]) != "" && shapeOf(rows[i].cells[column]) == commonShape(rows[i:], column) {
			return i - 1
		}
	}
	return -1
}

// isSurelyTitle tells a title, directly above a table, from a header that names only its first column. It is one if it
// reads as a phrase, or if the next row has words above numbers, dates or codes.
func isSurelyTitle(title row, table []row) bool {
	for column, cell := range table[0].cells {
		if shape := commonShape(table[1:], column); shape != "" && cell != "" && shapeOf(cell) != shape {
			return true
		}
	}
	return len(strings.Fields(title.cells[title.reach()-1])) > 2
}

// findHeader returns the rows from the header on, and refuses those in which it could be either of two. unit is "line" or "row".
func findHeader(rows []row, unit string) ([]row, error) {
	start := afterPreamble(rows)
	table := rows[start:]
	if start == 1 && !table[0].followsBlank && !isComment(rows[0], table) && !isSurelyTitle(rows[0], table) {
		return nil, eitherHeader(rows[0], table[0], unit)
	}
	if err := checkHeader(table[0], table[1:], unit); err != nil || len(table) < 3 {
		return table, err
	}
	first, second := table[0], table[1]
	if second.reach() > first.reach() && second.filled() > usual(table[2:], row.filled) {
		return nil, eitherHeader(first, second, unit)
	}
	if usual(table, row.filled) == 1 && first.filled() == 1 {
		heading, isPhrase := headingOfList(table), strings.Contains(first.cells[first.reach()-1], " ")
		if heading > 0 && isPhrase {
			return nil, eitherHeader(first, table[heading], unit)
		} else if heading < 0 && second.followsBlank && !table[2].followsBlank {
			return nil, eitherHeader(first, second, unit)
		}
	}
	return table, nil
}

func eitherHeader(a, b row, unit string) error {
	return fmt.Errorf("the headings may be in %s %d or %d; say which, as in { header = %[3]d }", unit, a.number, b.number)
}

// isComment tells a line such as "# made in May, by a script" from a header such as "#,Name".
func isComment(r row, later []row) bool {
	return strings.HasPrefix(r.cells[0], "# ") && len(later) > 0 && (len(r.cells) == 1 || len(r.cells) != usual(later, func(r row) int { return len(r.cells) }))
}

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
			return eitherHeader(first, r, unit)
		} else if r.filled() >= width {
			break
		}
	}
	for column, cell := range first.cells {
		if shape := shapeOf(cell); shape != "" && shape == commonShape(below, column) {
			return fmt.Errorf("%s %d has %q where a heading should be; add { header = false } if it is data, or else { header = %[2]d }", unit, first.number, cell)
		}
	}
	return nil
}

// shapes are those of values that are seldom a heading above more of their kind: a year, a date, a number, an address, a code.
var shapes = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^(19|20)\d\d$`), regexp.MustCompile(`^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}`),
		regexp.MustCompile(`^[-+]?\p{Sc}?\d[\d.,\s]*[%\p{Sc}]?$`), regexp.MustCompile(`^https?://|^\S+@\S+\.\S+$`),
		regexp.MustCompile(`^([A-Z][A-Z_./-]*\d|\d[\d_./-]*[A-Z])[A-Z\d_./-]*$`),
	}
})

var digits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })

// shapeOf returns the same for cells that look alike as data, or "". Words such as sku-1 and sku-2 do.
func shapeOf(cell string) string {
	for _, shape := range shapes() {
		if shape.MatchString(cell) {
			return shape.String()
		}
	}
	if pattern := digits().ReplaceAllString(cell, "0"); strings.Contains(pattern, "0") {
		return pattern
	}
	return ""
}
