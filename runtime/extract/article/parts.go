package article

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

// isWhole reports whether an element that is about to be read is a part of the text whatever its links and the names within it:
// a table of data, or a list that the text introduces.
func (o *outline) isWhole(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Table:
		return isDataTable(n)
	case atom.Ul, atom.Ol:
		return len(o.blocks) > 0 && introduces(&o.blocks[len(o.blocks)-1], n)
	}
	return false
}

// isDataTable knows a table with headings, or with rows and columns of short cells that are not all links.
func isDataTable(table *html.Node) bool {
	rows, err := dom.Grid(table)
	if err != nil || len(rows) < 2 || len(rows[len(rows)-1].Cells) < 2 || dom.IsLayoutTable(table, rows) {
		return false
	} else if dom.HeaderRows(rows) > 0 {
		return true
	}
	const nodesInACell = 12
	hasValue := false
	for _, row := range rows {
		for _, cell := range row.Cells {
			if cell == nil {
				continue
			}
			text, isShort := markup.Glimpse(cell, nodesInACell)
			if !isShort {
				return false
			}
			hasValue = hasValue || (text != "" && cell.FirstChild.Type == html.TextNode && dom.HasWord(cell.FirstChild.Data))
		}
	}
	return hasValue
}

// introduces reports whether a block is a heading, or ends in a colon, beside a list, and does not announce other stories.
func introduces(b *block, list *html.Node) bool {
	const wrappers = 2
	around := list.Parent
	for left := wrappers; around != nil && around != b.owner.Parent && around != b.owner.Node && left > 0; left-- {
		around = around.Parent
	}
	if around == nil || (around != b.owner.Parent && around != b.owner.Node) || b.isLink() || b.owner.mark >= furniture {
		return false
	}
	text := b.text()
	isLabel := b.length < 50 && pointerWords().HasWordOf(text)
	return !isLabel && (strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：") || (b.isHeading() && b.owner.DataAtom != atom.H1))
}
