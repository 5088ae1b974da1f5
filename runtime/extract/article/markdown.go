package article

import (
	"cmp"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

var toMarkdown = sync.OnceValue(func() *converter.Converter {
	return converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))))
})

// deepestMarkup bounds the nesting that is kept, since each level is indented or copied anew.
const deepestMarkup = 12

// copier makes a tree of only the kept text, with the pictures that stand within it.
type copier struct {
	*markup.Reader
	kept map[*html.Node]bool
	left int
}

func markdownOf(doc *dom.Document, container *region, blocks []*block) string {
	c := copier{Reader: markup.NewReader(doc.Root()), kept: map[*html.Node]bool{}}
	for _, b := range blocks {
		for _, n := range b.texts {
			c.kept[n] = true
		}
	}
	c.left = len(c.kept)
	root := &html.Node{Type: html.DocumentNode}
	c.copy(container.Node, root, 0, true)
	text, err := toMarkdown().ConvertNode(root)
	if err != nil {
		return textOf(blocks)
	}
	return string(text)
}

func (c *copier) copy(n, into *html.Node, depth int, withPictures bool) {
	switch {
	case c.left == 0:
	case c.kept[n]:
		text := n.Data
		if into.DataAtom == atom.Code && n.Parent.Parent != nil && n.Parent.Parent.DataAtom == atom.Td { // the library leaves it to end the cell
			text = strings.ReplaceAll(text, "|", `\|`)
		}
		into.AppendChild(&html.Node{Type: html.TextNode, Data: text})
		c.left--
	case n.DataAtom == atom.Img:
		if source := cmp.Or(dom.Attr(n, "data-src"), dom.Attr(n, "src")); withPictures && source != "" && !strings.HasPrefix(source, "data:") && dom.Attr(n, "width") != "1" {
			into.AppendChild(element(n, html.Attribute{Key: "src", Val: c.Resolve(source)}, html.Attribute{Key: "alt", Val: dom.Attr(n, "alt")}))
		}
	case n.DataAtom == atom.Br || n.DataAtom == atom.Hr:
		if into.LastChild != nil {
			into.AppendChild(element(n))
		}
	case n.Type == html.TextNode || isNeverText(n):
	case depth >= deepestMarkup || n.Type != html.ElementNode || n.DataAtom == atom.Span:
		for child := range n.ChildNodes() {
			c.copy(child, into, depth, withPictures)
		}
	default:
		own := element(n)
		for _, a := range n.Attr {
			if a.Key == "href" && !strings.HasPrefix(a.Val, "javascript:") {
				own.Attr = append(own.Attr, html.Attribute{Key: a.Key, Val: c.Resolve(a.Val)})
			} else if a.Key == "start" || (a.Key == "class" && (n.DataAtom == atom.Code || n.DataAtom == atom.Pre)) {
				own.Attr = append(own.Attr, a)
			}
		}
		for child := range n.ChildNodes() {
			c.copy(child, own, depth+1, withPictures && (depth == 0 || markOf(n) < furniture))
		}
		if own.FirstChild != nil || n.DataAtom == atom.Td || n.DataAtom == atom.Th {
			into.AppendChild(own)
		}
	}
}

func element(like *html.Node, attributes ...html.Attribute) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: like.DataAtom, Data: like.Data, Attr: attributes}
}
