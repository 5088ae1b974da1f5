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

// MaxTableCells bounds a table's rows times its columns, counting only as far as each row reaches.
const MaxTableCells = 2_000_000

// ErrTableTooLarge refuses a table with more than MaxTableCells.
var ErrTableTooLarge = errors.New("the table has more than 2,000,000 cells once its spans are filled in")

// GridRow is a row of a table as a browser lays it out.
type GridRow struct {
	// Cells has each td or th in every slot that it spans, and nil in an empty slot.
	Cells  []*html.Node
	inHead bool
}

// placed is a cell with the columns that it spans, and the row before which it ends.
type placed struct {
	cell            *html.Node
	from, to, until int
}

// placedRow has all the cells that reach into a row, ordered by their first column.
type placedRow struct {
	cells  []placed
	inHead bool
}

// Grid lays out a table or a row group. The first head comes first and the first foot last. Hidden rows and cells take
// no room; nor does a row or column in which no cell begins, so that a span which is too large adds none.
func Grid(table *html.Node) ([]GridRow, error) {
	var rows []placedRow
	budget := MaxTableCells
	for i, group := range rowGroups(table) {
		rows = placeGroup(rows, group, i == 0 && group.DataAtom == atom.Thead, &budget)
	}
	if budget < 0 {
		return nil, ErrTableTooLarge
	}
	var starts []int
	for _, row := range rows {
		for _, p := range row.cells {
			starts = append(starts, p.from)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)

	grid := make([]GridRow, len(rows))
	budget = MaxTableCells
	for y, row := range rows {
		var cells []*html.Node
		for _, p := range row.cells {
			from, _ := slices.BinarySearch(starts, p.from)
			to, _ := slices.BinarySearch(starts, p.to)
			budget -= max(0, to-len(cells))
			if budget < 0 {
				return nil, ErrTableTooLarge
			}
			cells = append(cells, make([]*html.Node, max(0, to-len(cells)))...)
			cells[from] = p.cell // where spans overlap, each cell keeps its first column
			for x := to - 1; x > from && cells[x] == nil; x-- {
				cells[x] = p.cell
			}
		}
		grid[y] = GridRow{cells, row.inHead}
	}
	return grid, nil
}

func isRowGroup(n *html.Node) bool {
	return n.DataAtom == atom.Thead || n.DataAtom == atom.Tbody || n.DataAtom == atom.Tfoot
}

// rowGroups returns those that are shown, in the order in which they are.
func rowGroups(table *html.Node) []*html.Node {
	if isRowGroup(table) {
		return []*html.Node{table}
	}
	var head, bodies, foot []*html.Node
	for group := range table.ChildNodes() {
		switch {
		case !isRowGroup(group) || IsInvisible(group):
		case group.DataAtom == atom.Thead && head == nil:
			head = append(head, group)
		case group.DataAtom == atom.Tfoot && foot == nil:
			foot = append(foot, group)
		default:
			bodies = append(bodies, group)
		}
	}
	return slices.Concat(head, bodies, foot)
}

// placeGroup appends a group's rows, until the budget of cells runs out. No span leaves its group.
func placeGroup(rows []placedRow, group *html.Node, inHead bool, budget *int) []placedRow {
	const maxColumnSpan, maxRowSpan = 1000, 65534 // as in the HTML standard
	var above []placed
	y := 0
	for row := range group.ChildNodes() {
		if row.DataAtom != atom.Tr || IsInvisible(row) || *budget < 0 {
			continue
		}
		y++
		var cells []placed
		x := 0
		for cell := range row.ChildNodes() {
			if (cell.DataAtom != atom.Td && cell.DataAtom != atom.Th) || IsInvisible(cell) {
				continue
			}
			for ; len(above) > 0 && above[0].from <= x; above = above[1:] {
				if above[0].until > y {
					cells, x = append(cells, above[0]), max(x, above[0].to)
				}
			}
			across, down := max(1, min(span(cell, "colspan"), maxColumnSpan)), min(span(cell, "rowspan"), maxRowSpan)
			cells = append(cells, placed{cell, x, x + across, y + cmp.Or(down, MaxTableCells)})
			x += across
		}
		if cells == nil {
			continue
		}
		for _, p := range above {
			if p.until > y {
				cells = append(cells, p)
			}
		}
		rows, above = append(rows, placedRow{cells, inHead}), cells
		*budget -= len(cells)
	}
	return rows
}

// span reads the digits that an attribute begins with, as browsers do; with none it is 1.
func span(cell *html.Node, name string) int {
	value := strings.TrimPrefix(strings.TrimSpace(Attr(cell, name)), "+")
	digits := value[:len(value)-len(strings.TrimLeft(value, "0123456789"))]
	if digits == "" {
		return 1
	}
	count, _ := strconv.ParseInt(digits, 10, 24) // too large a number gives the largest
	return int(count)
}
