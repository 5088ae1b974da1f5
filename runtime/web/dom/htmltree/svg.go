package htmltree

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// startInSVG reports whether the tag is SVG's. One that is not closes the open SVG elements.
func (b *builder) startInSVG(t *tag) bool {
	styledFont := t.atom == atom.Font && (hasKey(t.attributes, "color") || hasKey(t.attributes, "face") || hasKey(t.attributes, "size"))
	if t.traits&leavesSVG != 0 || styledFont {
		for b.top().traits&(foreign|holdsHTML) == foreign {
			b.pop()
		}
		return false
	}
	// x/net/html takes some SVG elements for the HTML ones of their name.
	if t.traits&(tablePart|endsImplicitly|boundsTable) != 0 || t.atom == atom.Frameset {
		decline()
	}
	t.kind = svgKindOf(t)
	b.openSVGElement(t)
	return true
}

func (b *builder) openSVGElement(t *tag) {
	adjustSVGAttributes(t.attributes)
	n := b.addElement(t)
	n.Namespace = "svg"
	switch {
	case t.selfClosing:
	case t.name == "title" || t.name == "desc" || t.name == "foreignObject":
		b.push(n, 0, foreign|holdsHTML|special|bounds)
	default:
		b.push(n, 0, foreign)
	}
}

// endInSVG reports whether the tag closed an SVG element.
func (b *builder) endInSVG(t *tag) bool {
	for i := len(b.open) - 1; b.open[i].traits&foreign != 0; i-- {
		if strings.EqualFold(b.open[i].node.Data, t.name) {
			return b.closeAt(i)
		}
	}
	return false
}
