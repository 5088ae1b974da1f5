package urllist

import (
	"errors"
	"fmt"
	"scrape/runtime/web/sheet"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// table is a list that has columns.
type table struct {
	rows   []row
	column int
	// isCertain says that the file is no plain list, so that one column is a table too.
	isCertain bool
}

// row is a table's record with the number of its line.
type row struct {
	number int
	cells  []string
	// isMarked says that its line begins with "#".
	isMarked bool
}

// tableOf drops the comments among some rows, and whatever stands above the header.
func tableOf(all []sheet.Row) table {
	rows := make([]row, len(all))
	for i, r := range all {
		rows[i] = row{r.Number, r.Cells, len(r.Cells) > 0 && strings.HasPrefix(r.Cells[0], "#")}
	}
	return table{rows: withoutComments(withoutTitle(rows))}
}

// withoutTitle drops the rows above the header: the first row that names a column of URLs, or else the first that is as full
// as the first row with a URL. It drops none if a URL stands alone above such a name.
func withoutTitle(rows []row) []row {
	filled := func(r row) int {
		return len(slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" }))
	}
	head := rows[:min(len(rows), rowsSampled)]
	header := slices.IndexFunc(head, func(r row) bool { return !r.isMarked && slices.ContainsFunc(r.cells, namesURLs) })
	if first := slices.IndexFunc(head, func(r row) bool { return slices.ContainsFunc(r.cells, isURL) }); header < 0 && first > 0 {
		header = slices.IndexFunc(head[:first+1], func(r row) bool { return filled(r) > 1 && filled(r) >= filled(head[first]) })
	} else if first >= 0 && slices.ContainsFunc(head[:max(0, header)], func(r row) bool { return !r.isMarked && filled(r) == 1 && slices.ContainsFunc(r.cells, isURL) }) {
		return rows
	}
	return rows[max(0, header):]
}

func isURL(cell string) bool { return NewLine("", cell).Err == nil }

var headings = strings.Fields("url urls uri link links href website site homepage domain address")

func headingOf(cell string) string { return strings.ToLower(strings.TrimSpace(cell)) }

func namesURLs(cell string) bool { return slices.Contains(headings, headingOf(cell)) }

// withoutComments keeps a row that begins with "#" if it is as wide as the others, and reads as data or as a header.
func withoutComments(rows []row) []row {
	width, header := 2, 0
	if first := slices.IndexFunc(rows, func(r row) bool { return !r.isMarked }); first >= 0 {
		width = len(rows[first].cells)
		if slices.ContainsFunc(rows[first].cells, namesURLs) {
			header = first
		}
	}
	return slices.DeleteFunc(rows[header:], func(r row) bool {
		if !r.isMarked {
			return false
		}
		name := strings.TrimPrefix(strings.TrimSpace(r.cells[0]), "#")
		isData := slices.ContainsFunc(r.cells[1:], isURL) || slices.ContainsFunc(r.cells[1:], namesURLs) || strings.IndexFunc(name, unicode.IsDigit) == 0
		return width == 1 || len(r.cells) < width || strings.Contains(name, "://") || !isData
	})
}

const rowsSampled = 50

// evidence counts the URLs among the first cells of a column, and those of them that have a scheme.
func (t table) evidence(column int) (urls, withScheme int) {
	for _, r := range t.rows[:min(len(t.rows), rowsSampled)] {
		if column < len(r.cells) && isURL(r.cells[column]) {
			urls++
			withScheme += min(1, strings.Count(r.cells[column], "://"))
		}
	}
	return urls, withScheme
}

// score is 0 for a column that holds no URLs, and highest for one whose heading names them.
func (t table) score(column int) int {
	urls, withScheme := t.evidence(column)
	score, first := urls+withScheme, t.rows[0].cells
	if rank := slices.Index(headings, headingOf(first[column])); rank >= 0 && (score > 0 || rank == 0) {
		score += 4 * rowsSampled * (len(headings) - rank)
	} else if (len(first) == 1 && !t.isCertain) || score == 0 {
		return 0
	}
	return score*100 + len(first)
}

// findTable returns the reading and the column that give the most URLs.
func findTable(readings []table) (best table, found bool) {
	bestScore := 0
	for _, t := range readings {
		for t.column = 0; len(t.rows) > 0 && t.column < len(t.rows[0].cells); t.column++ {
			if score := t.score(t.column); score > bestScore {
				best, bestScore = t, score
			}
		}
	}
	return best, bestScore > 0
}

// readingsOf returns a text's table for each separator. A first row that begins with a URL is taken for a table only in a
// file named so, or with tabs, since a URL may hold commas.
func readingsOf(name, text string) (readings []table) {
	for _, separator := range "\t,;|" {
		t := tableOf(sheet.Split(text, separator))
		first := max(0, slices.IndexFunc(t.rows, func(r row) bool { return !r.isMarked }))
		if len(t.rows) > 0 && (!isURL(t.rows[first].cells[0]) || separator == '\t' || strings.HasSuffix(strings.ToLower(name), ".csv")) {
			readings = append(readings, t)
		}
	}
	return readings
}

func (t table) hasHeader() bool {
	first := t.rows[0].cells
	return !isURL(first[t.column]) && !slices.ContainsFunc(first, func(cell string) bool { return strings.Contains(cell, "://") })
}

// label is what --column takes for a column.
func (t table) label(column int) string {
	if heading := strings.TrimSpace(t.rows[0].cells[column]); t.hasHeader() && heading != "" {
		return heading
	}
	return strconv.Itoa(column + 1)
}

// choose takes the column of a heading, or of a position from 1.
func (t *table) choose(name, wanted string) error {
	var labels []string
	for column := range t.rows[0].cells {
		labels = append(labels, t.label(column))
	}
	t.column = slices.IndexFunc(labels, func(label string) bool { return headingOf(label) == headingOf(wanted) })
	if position, err := strconv.Atoi(wanted); t.column < 0 && err == nil && position <= len(labels) {
		t.column = position - 1
	}
	if t.column < 0 {
		return fmt.Errorf("%s has no column %s; its columns are %s", name, wanted, strings.Join(labels, ", "))
	}
	return nil
}

// checkUnambiguous refuses a table with a second column of URLs, unless just one is headed "url". Names that only
// look like hosts are no rival to whole URLs.
func (t table) checkUnambiguous(name string) error {
	first := t.rows[0].cells
	ownURLs, ownSchemes := t.evidence(t.column)
	var labels []string
	for column, heading := range first {
		urls, withScheme := t.evidence(column)
		isRival := withScheme > 0 || (urls > 0 && namesURLs(heading)) || (ownSchemes == 0 && 2*urls > ownURLs && !namesURLs(first[t.column]))
		if headingOf(first[t.column]) == "url" {
			isRival = headingOf(heading) == "url"
		}
		if isRival || column == t.column {
			labels = append(labels, t.label(column))
		}
	}
	if len(labels) > 1 {
		return fmt.Errorf("%s has URLs in the columns %s; choose one, as in --column %q", name, strings.Join(labels, " and "), labels[0])
	}
	return nil
}

// lines returns those of a column, or with "" of the only one that has URLs.
func (t table) lines(name, column string) (lines []Line, err error) {
	if column == "" {
		err = t.checkUnambiguous(name)
	} else {
		err = t.choose(name, column)
	}
	if err != nil {
		return nil, err
	}
	return t.read(name), nil
}

func (t table) read(name string) (lines []Line) {
	rows := t.rows
	if t.hasHeader() {
		rows = rows[1:]
	}
	for _, r := range rows {
		place := fmt.Sprint(name, ":", r.number)
		if t.column >= len(r.cells) || strings.TrimSpace(r.cells[t.column]) == "" {
			lines = append(lines, Line{Place: place, Err: errors.New("the row has no URL")})
		} else {
			lines = append(lines, NewLine(place, r.cells[t.column]))
		}
	}
	return lines
}
