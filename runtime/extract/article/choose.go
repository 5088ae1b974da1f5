package article

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

func (b *block) worth() float64 {
	switch own := float64(b.length - b.linked); {
	case b.owner.isQuote:
		return own
	case b.isLink() && b.owner.isWhole:
		return 0
	case b.isLink():
		return -float64(b.linked)
	case b.isProse():
		return own - 10
	case b.isHeading():
		return 0
	case b.owner.DataAtom == atom.P || b.owner.DataAtom == atom.Td || b.owner.DataAtom == atom.Li || b.owner.DataAtom == atom.Pre:
		return own / 3
	}
	return -5
}

// weigh gives each region its sums.
func (o *outline) weigh() {
	for i := range o.blocks {
		b := &o.blocks[i]
		b.owner.length, b.owner.worth = b.owner.length+b.length, b.owner.worth+b.worth()
		if !b.owner.isWhole {
			b.owner.linked += b.linked
		}
	}
	for _, r := range o.regions {
		if r.parent == nil {
			continue
		}
		r.parent.length, r.parent.linked = r.parent.length+r.length, r.parent.linked+r.linked
		if r.isClutter() {
			r.parent.worth -= min(float64(r.length)/10, 50)
		} else {
			r.parent.worth += r.worth
		}
	}
}

// isClutter reports whether a region is left out of any article around it.
func (r *region) isClutter() bool {
	return r.mark >= furniture || (r.to-r.from >= 2 && r.linked*10 > r.length*6 && !r.isQuote)
}

// container returns the region that is worth most, or nil. One within clutter can win, since a wrapper of the whole
// page may be named after its sidebar; and one must add something to win over a region that it holds.
func (o *outline) container(title int) (best *region) {
	trust := map[*region]float64{nil: 1}
	for i := len(o.regions) - 1; i >= 0; i-- {
		r := o.regions[i]
		trust[r] = trust[r.parent]
		if holdsTitle := r.from <= title && title < r.to; r.mark >= furniture && !holdsTitle {
			trust[r] = min(trust[r], map[mark]float64{furniture: 0.5, rival: 0.15}[r.mark])
		}
	}
	most := 0.0
	for _, r := range o.regions {
		score := r.worth * trust[r]
		if r.mark == body {
			score *= 1.3
		}
		if title >= r.to {
			score *= 0.5
		}
		if holdsBest := best != nil && r.from <= best.from && best.to <= r.to; score > most*1.12 || (score > most && !holdsBest) {
			best, most = r, score
		} else if holdsBest && r.DataAtom == atom.Article && r.from <= title && title < r.to && score > most && o.listsBeside(r, best) {
			best, most = r, score
		} else if holdsBest && best.parent == r && o.isSection(best) && o.isSection(r) && r.mark < furniture { // a chapter is not the text
			best, most = r, max(most, score)
		}
	}
	return best
}

// isSection reports whether a region is a section element that begins with its heading.
func (o *outline) isSection(r *region) bool {
	return (r.DataAtom == atom.Section || dom.Attr(r.Node, "class") == "section") && r.from < r.to && o.blocks[r.from].isHeading()
}

// listsBeside reports whether a region has the items of a list after an inner one, as a recipe has after its story.
func (o *outline) listsBeside(outer, inner *region) bool {
	const looked, least = 12, 3
	items := 0
	for _, b := range o.blocks[inner.to:min(outer.to, inner.to+looked)] {
		if b.owner.DataAtom == atom.Li && b.linked == 0 && b.owner.mark == unmarked && b.owner.parent.mark == unmarked {
			items++
		}
	}
	return items >= least
}

// keep returns a container's blocks without its clutter, and without what stands before and after its prose.
func (o *outline) keep(container *region, title int) (kept []*block) {
	dropped := map[*region]bool{}
	for i := len(o.regions) - 1; i >= 0; i-- {
		if r := o.regions[i]; r != container && r.from >= container.from && r.to <= container.to && !holds(r, container) {
			dropped[r] = dropped[r.parent] || r.isClutter()
		}
	}
	for i := container.from; i < container.to; i++ {
		if b := &o.blocks[i]; !dropped[b.owner] && i != title && !isAside(b) {
			kept = append(kept, b)
		}
	}
	return o.trim(kept)
}

func holds(outer, inner *region) bool {
	if outer.from != inner.from || outer.to != inner.to {
		return false
	}
	for inner != nil && inner != outer {
		inner = inner.parent
	}
	return inner != nil
}

// isAside knows a link to another story, and the label of an advert, between paragraphs.
func isAside(b *block) bool {
	if b.owner.isWhole || (b.isHeading() && isPermalink(b.owner.LastChild)) {
		return false
	}
	if b.length <= 30 && labels()[strings.Join(slices.Collect(markup.Words(b.text())), " ")] {
		return true
	}
	return b.isLink() && !b.isHeading() && !b.owner.isQuote && b.length > 20 && b.sentences == 0
}

func isAppeal(b *block) bool {
	return b.length < 200 && !b.owner.isQuote && markup.ContainsAny(strings.ToLower(b.text()), appeals)
}

func (o *outline) trim(blocks []*block) []*block {
	isText := func(b *block) bool {
		return (b.isProse() || b.owner.isQuote || (b.worth() > 0 && (b.length > 10 || b.owner.DataAtom == atom.Pre))) && !isAppeal(b)
	}
	first := slices.IndexFunc(blocks, func(b *block) bool { return isText(b) && (!b.owner.isWhole || !b.isLink()) })
	if first < 0 {
		return blocks[max(0, len(blocks)-1):]
	}
	// A table, and the heading or the words that lead into the first text, begin the body too.
	for first > 0 && o.leadsInto(blocks[first-1], blocks[first]) {
		first--
	}
	blocks = blocks[first:]
	for len(blocks) > 1 && !isText(blocks[len(blocks)-1]) && !blocks[len(blocks)-1].owner.isWhole {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}

func (o *outline) leadsInto(b, next *block) bool {
	if b.number+1 != next.number {
		return false
	}
	if section := next.owner.parent; section != nil && section.from <= b.number && o.isSection(section) && o.blocks[section.from].owner.DataAtom != atom.H1 {
		return true
	}
	isInTable := b.owner.isWhole && b.owner.DataAtom != atom.Li
	startsSection := b.isHeading() && b.linked == 0 && b.owner.DataAtom != atom.H1
	return isInTable || startsSection || (next.owner.isWhole && !b.owner.isWhole && strings.HasSuffix(b.text(), ":"))
}
