package htmltree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// resetMode finds the mode after a table or a template has closed.
func (b *builder) resetMode() {
	for _, open := range slices.Backward(b.open) {
		switch open.atom {
		case atom.Td, atom.Th:
			b.mode = inCell
		case atom.Tr:
			b.mode = inRow
		case atom.Tbody, atom.Thead, atom.Tfoot:
			b.mode = inTableBody
		case atom.Caption:
			b.mode = inCaption
		case atom.Colgroup:
			b.mode = inColumnGroup
		case atom.Table:
			b.mode = inTable
		case atom.Head:
			b.mode = inHead
		case atom.Body, atom.Template:
			b.mode = inBody
		case atom.Html:
			b.mode = afterHead
		default:
			continue
		}
		return
	}
}

// closeTablePart closes the cell, row, row group, caption or column group that the mode is named for.
func (b *builder) closeTablePart() {
	switch b.mode {
	case inCell:
		b.closeAt(b.findAny(cell, boundsTable))
		b.forgetFormattingToMarker()
		b.mode = inRow
	case inRow:
		b.closeAt(b.find(atom.Tr, boundsTable))
		b.mode = inTableBody
	case inCaption:
		b.forgetFormattingToMarker()
		fallthrough
	default:
		b.closeAt(b.find(atom.Table, 0) + 1)
		b.mode = inTable
	}
}

// openTablePart opens t directly in the innermost table, row group or row.
func (b *builder) openTablePart(t *tag, next mode) {
	b.open = b.open[:b.findAny(tableFrame, 0)+1]
	b.openElement(t)
	b.mode = next
	if next == inCell || next == inCaption {
		b.formatting = append(b.formatting, nil)
	}
}

func (b *builder) startInTable(t *tag) bool {
	switch {
	case b.mode == inColumnGroup && t.atom == atom.Col:
		b.addElement(t)
	case t.traits&tablePart != 0 && (b.mode != inCaption || t.atom != atom.Th): // x/net/html ignores that th
		return b.startTablePart(t)
	case b.mode == inCell, b.mode == inCaption, t.atom == atom.Html, t.atom == atom.Template:
		b.startInBody(t)
	case b.mode == inColumnGroup:
		b.closeTablePart()
		return false
	case t.atom == atom.Table:
		b.closeAt(b.find(atom.Table, boundsTable))
		b.resetMode()
		return false
	case t.atom == atom.Style, t.atom == atom.Script:
		b.addRawElement(t)
	case t.atom == atom.Input && slices.ContainsFunc(t.attributes, isHiddenType):
		b.addElement(t)
	case t.atom == atom.Form:
		if b.templates == 0 && b.form == nil {
			b.form = b.addElement(t)
		}
	default:
		b.fostering = true
		b.startInBody(t)
		b.fostering = false
	}
	return true
}

func isHiddenType(a html.Attribute) bool {
	return a.Key == "type" && strings.EqualFold(a.Val, "hidden")
}

func (b *builder) startTablePart(t *tag) bool {
	isCell := t.traits&cell != 0
	switch {
	case b.mode == inRow && isCell:
		b.openTablePart(t, inCell)
	case b.mode == inTableBody && t.atom == atom.Tr:
		b.openTablePart(t, inRow)
	case b.mode == inTableBody && isCell:
		b.openTablePart(implied(atom.Tr), inRow)
		return false
	case b.mode != inTable:
		b.closeTablePart()
		return false
	case t.traits&rowGroup != 0:
		b.openTablePart(t, inTableBody)
	case t.atom == atom.Caption:
		b.openTablePart(t, inCaption)
	case t.atom == atom.Colgroup:
		b.openTablePart(t, inColumnGroup)
	case t.atom == atom.Col:
		b.openTablePart(implied(atom.Colgroup), inColumnGroup)
		return false
	default:
		b.openTablePart(implied(atom.Tbody), inTableBody)
		return false
	}
	return true
}

func (b *builder) endInTable(t *tag) bool {
	switch {
	case t.atom == atom.Col:
	case t.atom == atom.Template:
		b.closeTemplate()
	case b.mode == inColumnGroup:
		b.closeTablePart()
		return t.atom == atom.Colgroup
	case t.traits&(tablePart|tableFrame) != 0:
		position := b.find(t.atom, boundsTable)
		if position > 0 && b.mode == inTable {
			b.closeAt(position)
			b.resetMode()
		} else if position > 0 {
			b.closeTablePart()
		}
		return len(b.open) <= position || position == 0
	case t.atom == atom.Body, t.atom == atom.Html:
	case t.atom == atom.Br:
		b.startTag(t)
	default:
		b.fostering = b.mode != inCell && b.mode != inCaption
		b.endInBody(t)
		b.fostering = false
	}
	return true
}

func (b *builder) textInTable(text string) {
	rest := trimSpace(text)
	if b.mode == inColumnGroup {
		b.addText(text[:len(text)-len(rest)])
		if rest == "" {
			return
		}
		b.closeTablePart()
		text = rest
	}
	if rest == "" && b.top().traits&tableFrame != 0 {
		b.addText(text)
		return
	}
	b.fostering = true
	b.textInBody(text)
	b.fostering = false
}
