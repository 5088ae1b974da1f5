package entity

import (
	"cmp"
	"slices"
	"strings"

	"scrape/runtime/extract/entity/crf"
	"scrape/runtime/web/dom"
)

// choose returns a page's entities, in order: the likeliest that do not overlap.
//
// Each is judged by its own chance, since most tokens are outside any entity and the one likeliest labelling therefore
// misses more than it invents. Version 1 evens that out in its weights, and must be read by that labelling.
func (m *Model) choose(p *page, s crf.Sequence) (spans []span) {
	const (
		enough = 0.2
		// pull is how far a text's chance moves toward its best elsewhere on the page.
		pull = 0.15
	)
	if m.version == 1 {
		return m.labelled(p, m.field.Best(s))
	}
	spanOf := func(c crf.Segment) span {
		return span{m.Types[c.Label/2], p.tokens[c.Start].start, p.tokens[c.End-1].end}
	}
	candidates, best := m.field.Segments(s, enough-pull), map[Entity]float64{}
	texts := make([]Entity, len(candidates))
	for i, c := range candidates {
		found := spanOf(c)
		texts[i] = Entity{found.kind, strings.ToLower(dom.Fold(p.text[found.start:found.end]))}
		best[texts[i]] = max(best[texts[i]], c.Chance)
	}
	for i, c := range candidates {
		candidates[i].Chance += pull * (best[texts[i]] - c.Chance)
	}
	slices.SortStableFunc(candidates, func(a, b crf.Segment) int { return cmp.Compare(b.Chance, a.Chance) })
	isTaken := make([]bool, len(p.tokens))
	for _, c := range candidates {
		if own := isTaken[c.Start:c.End]; c.Chance >= enough && !slices.Contains(own, true) {
			for i := range own {
				own[i] = true
			}
			spans = append(spans, spanOf(c))
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

func (m *Model) labelled(p *page, labels []int) (spans []span) {
	for i, label := range labels {
		switch {
		case label == 0:
		case label%2 == 0 && i > 0 && (labels[i-1] == label || labels[i-1] == label-1):
			spans[len(spans)-1].end = p.tokens[i].end
		default:
			spans = append(spans, span{m.Types[(label-1)/2], p.tokens[i].start, p.tokens[i].end})
		}
	}
	return spans
}
