package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// table writes a spanning cell once, where it begins, and leaves its other slots empty. Markdown's tables need a row of
// headings, so one that has none gets an empty row.
func (r *renderer) table(n *html.Node) {
	grid, err := dom.Grid(n)
	if err != nil {
		r.err = err
		return
	}
	hasHeader := dom.HeaderRows(grid) > 0
	if dom.IsLayoutTable(n, grid) {
		r.tableAsBlocks(n)
		return
	}
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.Caption && !dom.IsInvisible(child) {
			r.element(child)
		}
	}
	var rows [][]string
	width, written := 0, map[*html.Node]bool{nil: true}
	for _, row := range grid {
		cells := make([]string, len(row.Cells))
		for x, cell := range row.Cells {
			if !written[cell] && r.keeps(cell) {
				cells[x], written[cell] = r.oneLine(cell, inCell), true
			}
		}
		if strings.Join(cells, "") != "" {
			rows, width = append(rows, cells), max(width, len(cells))
		} else if rows == nil {
			hasHeader = false
		}
	}
	if rows == nil {
		return
	}
	header := make([]string, width)
	if hasHeader {
		copy(header, rows[0])
		rows = rows[1:]
	}
	lines := []string{rowOf(header), "|" + strings.Repeat("---|", width)}
	for _, cells := range rows {
		lines = append(lines, rowOf(cells))
	}
	r.out.write(strings.Join(lines, "\n"))
}

func rowOf(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

// tableAsBlocks writes each cell's contents as if there were no table.
func (r *renderer) tableAsBlocks(n *html.Node) {
	if n.DataAtom != atom.Table {
		r.children(n)
		return
	}
	for group := range n.ChildNodes() {
		if group.Type == html.ElementNode && !dom.IsInvisible(group) && r.keeps(group) {
			r.children(group)
			r.endBlock()
		}
	}
}
