package terminal

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	columnGap       = "  "
	narrowestColumn = 8
)

// Table lays rows of one-line cells out within a width, cutting the widest columns first. It returns the lines, and
// how many columns they hold.
func Table(rows [][]string, width int) (lines []string, columns int) {
	widths := make([]int, min(len(rows[0]), max(1, (width+len(columnGap))/(narrowestColumn+len(columnGap)))))
	total := len(columnGap) * (len(widths) - 1)
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], min(width, runewidth.StringWidth(row[i])))
		}
		total += widths[i]
	}
	for ; total > width; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for _, row := range rows {
		cells := make([]string, len(widths))
		for i, cellWidth := range widths {
			cells[i] = runewidth.FillRight(Fit(row[i], cellWidth), cellWidth)
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, columnGap), " "))
	}
	return lines, len(widths)
}
