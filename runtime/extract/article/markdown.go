package article

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markdown"
	"scrape/runtime/web/dom"
)

// markdownOf writes the kept blocks, with the pictures that stand among them.
func (o *outline) markdownOf(container *region, kept []*block) (string, error) {
	wanted := map[*html.Node]bool{}
	for _, b := range kept {
		for _, n := range b.texts {
			wanted[n] = true
		}
	}
	for _, p := range o.pictures {
		if p.before <= kept[len(kept)-1].number+1 && p.belongsTo(container) {
			wanted[p.Node] = true
		}
	}
	return markdown.Pruned(o.doc.Wrap(container.Node), func(n *html.Node) bool {
		switch {
		case n.Type == html.TextNode:
			return wanted[n] || strings.TrimSpace(n.Data) == ""
		case n.DataAtom == atom.Img || n.DataAtom == atom.Math || n.DataAtom == atom.Hr:
			return wanted[n]
		}
		return n.DataAtom == atom.Noscript || !isNeverText(n)
	})
}

// picture is an img or an hr.
type picture struct {
	*html.Node
	owner *region
	// before is the number of the first block that begins after it.
	before int
}

// belongsTo leaves out tracking pixels, placeholders, and what lies in a container's clutter. A frame that is named after
// its caption is no clutter here.
func (p picture) belongsTo(container *region) bool {
	if dom.Attr(p.Node, "width") == "1" || dom.IsInline(dom.PictureOf(p.Node)) {
		return false
	}
	r := p.owner
	for r != nil && r != container && (!r.isClutter() || (r.mark == furniture && framesPictures(r.Node))) {
		r = r.parent
	}
	return r == container
}
