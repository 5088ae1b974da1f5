package entity

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Score counts entities. One is right if its page has a marked one of that type and text that no other has matched.
type Score struct{ Right, Found, Marked int }

// F1 is the harmonic mean of precision and recall.
func (s Score) F1() float64 { return share(2*s.Right, s.Found+s.Marked) }

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Scores are by type.
type Scores map[string]Score

// Add counts one page.
func (s Scores) Add(found, marked []Entity) {
	unmatched := map[Entity]int{}
	for _, e := range marked {
		score := s[e.Type]
		score.Marked++
		unmatched[e]++
		s[e.Type] = score
	}
	for _, e := range found {
		score := s[e.Type]
		score.Found++
		if unmatched[e] > 0 {
			unmatched[e]--
			score.Right++
		}
		s[e.Type] = score
	}
}

// Total counts all types together.
func (s Scores) Total() (total Score) {
	for _, score := range s {
		total = Score{total.Right + score.Right, total.Found + score.Found, total.Marked + score.Marked}
	}
	return total
}

// String is a table.
func (s Scores) String() string {
	var table strings.Builder
	fmt.Fprintf(&table, "%-16s %9s %6s %5s %7s\n", "type", "precision", "recall", "F1", "marked")
	line := func(name string, score Score) {
		fmt.Fprintf(&table, "%-16s %9.3f %6.3f %5.3f %7d\n", name, share(score.Right, score.Found), share(score.Right, score.Marked), score.F1(), score.Marked)
	}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		line(name, s[name])
	}
	line("all", s.Total())
	return table.String()
}
