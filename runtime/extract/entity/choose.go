package entity

import (
	"cmp"
	"slices"
	"strings"

	"scrape/runtime/extract/entity/crf"
	"scrape/runtime/web/dom"
)

// choose returns a page's entities, in order.
//
// Most tokens are outside any entity, so the one likeliest labelling misses more than it invents. Each entity that is
// likely by itself therefore comes first; version 1 evens that out in its weights instead. The labelling adds the long
// ones, whose chance is split among their possible ends.
func (m *Model) choose(p *page, s crf.Sequence) (spans []span) {
	var candidates []crf.Segment
	if m.version > 1 {
		candidates = m.likely(p, s)
	}
	isTaken := make([]bool, len(p.tokens))
	for _, c := range append(candidates, segmentsOf(m.field.Best(s))...) {
		if own := isTaken[c.Start:c.End]; !slices.Contains(own, true) {
			for i := range own {
				own[i] = true
			}
			spans = append(spans, m.spanOf(p, c))
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

func (m *Model) spanOf(p *page, s crf.Segment) span {
	return span{m.Types[(s.Label-1)/2], p.tokens[s.Start].start, p.tokens[s.End-1].end}
}

// likely returns the segments whose own chance is enough, the likeliest first.
func (m *Model) likely(p *page, s crf.Sequence) []crf.Segment {
	const (
		enough = 0.2
		// pull is how far a text's chance moves toward its best elsewhere on the page.
		pull = 0.15
	)
	segments, best := m.field.Segments(s, enough-pull), map[Entity]float64{}
	texts := make([]Entity, len(segments))
	for i, segment := range segments {
		found := m.spanOf(p, segment)
		texts[i] = Entity{found.kind, strings.ToLower(dom.Fold(p.text[found.start:found.end]))}
		best[texts[i]] = max(best[texts[i]], segment.Chance)
	}
	for i, segment := range segments {
		segments[i].Chance += pull * (best[texts[i]] - segment.Chance)
	}
	slices.SortStableFunc(segments, func(a, b crf.Segment) int { return cmp.Compare(b.Chance, a.Chance) })
	return slices.DeleteFunc(segments, func(segment crf.Segment) bool { return segment.Chance < enough })
}

func segmentsOf(labels []int) (segments []crf.Segment) {
	for i, label := range labels {
		switch {
		case label == 0:
		case label%2 == 0 && i > 0 && (labels[i-1] == label || labels[i-1] == label-1):
			segments[len(segments)-1].End = i + 1
		default:
			segments = append(segments, crf.Segment{Start: i, End: i + 1, Label: label})
		}
	}
	return segments
}
