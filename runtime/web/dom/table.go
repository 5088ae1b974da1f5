package dom

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Table is an HTML table's text, with spanned cells repeated. No row is longer than the header.
type Table struct {
	// Header has a different name for each column: its heading, or else its number.
	Header []string
	Rows   [][]string
}

const (
	maxColumnSpan = 1000 // as in the HTML standard
	maxTableCells = 2_000_000
)

var errTableTooLarge = errors.New("the table has more than 2,000,000 cells once its spans are filled in")

type gridRow struct {
	cells []*html.Node
	// inHead and allHeadings are the two ways to mark a header row.
	inHead, allHeadings bool
}

// Table reads the node if it is a table or a part of one, or else the first table within it. The header is the
// rows in thead, or the leading rows of th cells, or else the first row; a table of properties has none.
func (n Node) Table() (Table, error) {
	rows, err := layOut(findTable(n.node))
	if err != nil || len(rows) == 0 {
		return Table{}, err
	}
	headerRows := 0
	if len(rows) > 1 && isOneCell(rows[0]) && rows[1].allHeadings { // a title
		rows[0].allHeadings = true
	}
	for headerRows < len(rows) && (rows[headerRows].inHead || (!rows[0].inHead && rows[headerRows].allHeadings)) {
		// A lone heading across the table, after the headings, starts a section of the body.
		if row := rows[headerRows]; headerRows > 0 && !row.inHead && isOneCell(row) && !isOneCell(rows[headerRows-1]) {
			break
		}
		headerRows++
	}
	switch {
	case !rows[0].inHead && isLabelledByRow(rows):
		headerRows = 0
	case headerRows == 0 || (headerRows == len(rows) && !rows[0].inHead):
		headerRows = 1
	}
	texts := map[*html.Node]string{nil: ""}
	textOf := func(cell *html.Node) string {
		if _, known := texts[cell]; !known {
			texts[cell] = Node{n.doc, cell}.Text()
		}
		return texts[cell]
	}
	var table Table
	width := 0
	for i, row := range rows {
		width = max(width, len(row.cells))
		if i >= headerRows {
			cells := make([]string, len(row.cells))
			for column, cell := range row.cells {
				cells[column] = textOf(cell)
			}
			table.Rows = append(table.Rows, cells)
		}
	}
	table.Header = nameColumns(rows[:headerRows], width, textOf)
	return table, nil
}

// isLabelledByRow recognises a table of properties: apart from titles, each row is a th and then td cells.
func isLabelledByRow(rows []gridRow) bool {
	labelled := false
	for _, row := range rows {
		if isOneCell(row) {
			continue
		}
		labelled = row.cells[0] != nil && row.cells[0].DataAtom == atom.Th && !row.allHeadings
		if !labelled {
			break
		}
	}
	return labelled
}

func isOneCell(row gridRow) bool {
	return len(row.cells) > 1 && row.cells[0] == row.cells[len(row.cells)-1]
}

// nameColumns joins the headings above each column, and numbers the names that repeat.
func nameColumns(header []gridRow, width int, textOf func(*html.Node) string) []string {
	if len(header) > 1 && isOneCell(header[0]) && len(header[0].cells) == width { // a title
		header = header[1:]
	}
	names, taken := make([]string, width), map[string]int{}
	for column := range names {
		var parts []string
		for _, row := range header {
			if column < len(row.cells) && textOf(row.cells[column]) != "" {
				parts = append(parts, textOf(row.cells[column]))
			}
		}
		base := cmp.Or(strings.Join(slices.Compact(parts), " "), strconv.Itoa(column+1))
		name := base
		for taken[name] > 0 {
			taken[base]++
			name = base + " " + strconv.Itoa(taken[base])
		}
		names[column], taken[name] = name, 1
	}
	return names
}

func isRowGroup(n *html.Node) bool {
	return n.DataAtom == atom.Thead || n.DataAtom == atom.Tbody || n.DataAtom == atom.Tfoot
}

func findTable(from *html.Node) *html.Node {
	if isRowGroup(from) {
		return from.Parent
	}
	for n := from; n != nil; n = following(n, from) {
		if n.DataAtom == atom.Table {
			return n
		}
	}
	return nil
}

// layOut places each cell in every slot that it spans. Heads come first and feet last, as they are shown.
func layOut(table *html.Node) (rows []gridRow, err error) {
	if table == nil {
		return nil, nil
	}
	budget := maxTableCells
	for _, kind := range []atom.Atom{atom.Thead, atom.Tbody, atom.Tfoot} {
		for group := range table.ChildNodes() {
			if group.DataAtom != kind {
				continue
			}
			groupRows, err := layOutGroup(group, &budget)
			if err != nil {
				return nil, err
			}
			rows = append(rows, slices.DeleteFunc(groupRows, func(row gridRow) bool { return len(row.cells) == 0 })...)
		}
	}
	return rows, nil
}

func layOutGroup(group *html.Node, budget *int) ([]gridRow, error) {
	elements := slices.DeleteFunc(slices.Collect(group.ChildNodes()), func(n *html.Node) bool { return n.DataAtom != atom.Tr || IsInvisible(n) })
	rows := make([]gridRow, len(elements))
	for y, element := range elements {
		rows[y].inHead, rows[y].allHeadings = group.DataAtom == atom.Thead, true
		x := 0
		for cell := range element.ChildNodes() {
			if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th {
				continue
			}
			isCorner := x == 0 && cell.FirstChild == nil && nextElement(cell) != nil
			rows[y].allHeadings = rows[y].allHeadings && (cell.DataAtom == atom.Th || isCorner)
			for x < len(rows[y].cells) && rows[y].cells[x] != nil {
				x++
			}
			across, down := max(1, min(span(cell, "colspan"), maxColumnSpan)), span(cell, "rowspan")
			if down == 0 || y+down > len(rows) {
				down = len(rows) - y
			}
			for i := y; i < y+down; i++ {
				missing := max(0, x+across-len(rows[i].cells))
				*budget -= max(missing, across)
				if *budget < 0 {
					return nil, errTableTooLarge
				}
				rows[i].cells = append(rows[i].cells, make([]*html.Node, missing)...)
				for j := x; j < x+across; j++ {
					rows[i].cells[j] = cmp.Or(rows[i].cells[j], cell)
				}
			}
			x += across
		}
	}
	return rows, nil
}

// span reads the digits that an attribute begins with, as browsers do; with none it is 1.
func span(cell *html.Node, name string) int {
	value, _ := attribute(cell, name)
	value = strings.TrimSpace(value)
	digits := value[:len(value)-len(strings.TrimLeft(value, "0123456789"))]
	if digits == "" {
		return 1
	}
	count, _ := strconv.ParseInt(digits, 10, 24) // too large a number gives the largest
	return int(count)
}
