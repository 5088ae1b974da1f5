package dom

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Table is a table's text, with spanned cells repeated. No row is longer than the header.
type Table struct {
	// Header has a different name for each column: its heading, or else its number.
	Header []string
	Rows   [][]string
}

// Header says which row of a table has its headings, counting from 1. The rows above that one are left out.
type Header int

// These are the Headers that name no row.
const (
	FindHeader Header = 0
	NoHeader   Header = -1
)

// Table reads the node if it is a table or a part of one, or else the first table within it.
func (n Node) Table(header Header) (Table, error) {
	element := findTable(n.node)
	if element == nil {
		return Table{}, nil
	}
	rows, err := Grid(element)
	if err != nil || len(rows) == 0 {
		return Table{}, err
	}
	headerRows := 0
	if header == FindHeader {
		headerRows = HeaderRows(rows)
	} else if header != NoHeader {
		rows = rows[min(int(header)-1, len(rows)):]
		headerRows = min(1, len(rows))
	}
	texts := map[*html.Node]string{nil: ""}
	lines := make([][]string, len(rows))
	width := 0
	for y, row := range rows {
		lines[y], width = make([]string, len(row.Cells)), max(width, len(row.Cells))
		for x, cell := range row.Cells {
			if _, known := texts[cell]; !known {
				texts[cell] = Node{n.doc, cell}.Text()
			}
			lines[y][x] = texts[cell]
		}
	}
	headings := lines[:headerRows]
	if headerRows > 1 && rows[0].isOneCell() && len(rows[0].Cells) == width { // a title
		headings = headings[1:]
	}
	return Table{NameColumns(headings, width), lines[headerRows:]}, nil
}

// HeaderRows counts the rows of headings, with any title above them: those in thead, or else the leading rows of th cells, or
// else a first row in bold. A table of properties has none.
func HeaderRows(rows []GridRow) (count int) {
	for count < len(rows) && rows[count].inHead {
		count++
	}
	if count > 1 && count == len(rows) { // a thead that was never closed
		count = 0
	}
	if count > 0 || len(rows) == 0 || isLabelledByRow(rows) {
		return count
	}
	if len(rows) > 1 && rows[0].isOneCell() && !rows[1].isOneCell() { // a title
		count++
	}
	title := count
	// A lone heading across the table, after the headings, starts a section of the body.
	for count < len(rows) && rows[count].hasOnly(isHeading) && (count == title || !rows[count].isOneCell()) {
		count++
	}
	switch {
	case count == len(rows):
		return title + 1
	case count > title:
		return count
	case count+1 < len(rows) && rows[count].hasOnly(isBold) && !rows[count+1].hasOnly(isBold):
		return count + 1
	}
	return 0
}

// isLabelledByRow recognises a table of properties: apart from titles, each row is a th and then td cells.
func isLabelledByRow(rows []GridRow) bool {
	labelled := false
	for _, row := range rows {
		if row.isOneCell() {
			continue
		}
		labelled = row.Cells[0] != nil && row.Cells[0].DataAtom == atom.Th && !row.hasOnly(isHeading)
		if !labelled {
			break
		}
	}
	return labelled
}

func (r GridRow) isOneCell() bool { return len(r.Cells) > 1 && r.Cells[0] == r.Cells[len(r.Cells)-1] }

// hasOnly reports whether some of a row's cells are of a kind, and the others empty. One of the kind must follow the first
// cell, since a label before an empty value heads only its row.
func (r GridRow) hasOnly(isOfKind func(*html.Node) bool) bool {
	found := false
	for x, cell := range r.Cells {
		if cell != nil && isOfKind(cell) {
			found = x > 0 || len(r.Cells) == 1
		} else if cell != nil && (firstElement(cell) != nil || Fold(RawText(cell)) != "") {
			return false
		}
	}
	return found
}

func isHeading(cell *html.Node) bool {
	return cell.DataAtom == atom.Th || Attr(cell, "scope") == "col" || Attr(cell, "role") == "columnheader"
}

// isBold reports whether a cell looks like a heading: all of it lies within one b or strong element.
func isBold(cell *html.Node) bool {
	for n := cell; !isHeading(n) && n.DataAtom != atom.B && n.DataAtom != atom.Strong; {
		child := firstElement(n)
		if child == nil || nextElement(child) != nil || hasOwnText(n) {
			return false
		}
		n = child
	}
	return true
}

// NameColumns joins the headings above each column, and numbers the names that repeat.
func NameColumns(headings [][]string, width int) []string {
	names, taken := make([]string, width), map[string]int{}
	parts := make([][]string, width)
	for _, row := range headings {
		for column, heading := range row {
			if heading != "" {
				parts[column] = append(parts[column], heading)
			}
		}
	}
	for column := range names {
		base := cmp.Or(strings.Join(slices.Compact(parts[column]), " "), strconv.Itoa(column+1))
		name := base
		for taken[name] > 0 {
			taken[base]++
			name = base + " " + strconv.Itoa(taken[base])
		}
		names[column], taken[name] = name, 1
	}
	return names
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

// IsLayoutTable reports whether a table only arranges a page: it says so, or it has no header and holds a heading, code
// or another table.
func IsLayoutTable(table *html.Node, rows []GridRow) bool {
	if role := Attr(table, "role"); role == "presentation" || role == "none" {
		return true
	} else if HeaderRows(rows) > 0 || isLabelledByRow(rows) {
		return false
	}
	for n := range Elements(table) {
		switch n.DataAtom {
		case atom.Table, atom.Pre, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			if n != table {
				return true
			}
		}
	}
	return false
}
