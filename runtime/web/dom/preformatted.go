package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Preformatted returns the lines of a pre element as they are shown, without a final line feed. Highlighters may make each line
// a block or a table's row. The nodes that keeps refuses are left out, with all within them.
func (d *Document) Preformatted(pre *html.Node, keeps func(*html.Node) bool) string {
	var text strings.Builder
	var last *html.Node
	endLine := func() {
		if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
	}
	var write func(*html.Node)
	write = func(n *html.Node) {
		for child := range d.Shown(n) {
			switch {
			case child.Type == html.CommentNode || IsInvisible(child) || !keeps(child):
			case child.Type == html.TextNode && (n.DataAtom == atom.Table || n.DataAtom == atom.Tr || isRowGroup(n)):
			case child.Type == html.TextNode:
				if endsInDigit(text.String()) {
					text.WriteString(digitGap(last, child, child.Data))
				}
				text.WriteString(strings.ReplaceAll(child.Data, "\r", " "))
				last = child
			case child.DataAtom == atom.Br:
				text.WriteByte('\n')
			case child.DataAtom == atom.Td || child.DataAtom == atom.Th:
				if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
					text.WriteByte('\t')
				}
				write(child)
			case IsBlock(child.DataAtom):
				endLine()
				write(child)
				endLine()
			default:
				write(child)
			}
		}
	}
	write(pre)
	return strings.TrimSuffix(text.String(), "\n")
}
