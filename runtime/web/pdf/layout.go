package pdf

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// Paragraph is lines of one size that follow each other closely.
type Paragraph struct {
	// Text has a line feed between the lines.
	Text   string
	Height float64
}

// Paragraphs parts the lines where the font's size changes, or the step down is longer than the page's usual one.
func (p Page) Paragraphs() (paragraphs []Paragraph) {
	const slack, sizeChange, longestStep = 1.2, 0.12, 2.4
	var steps []float64
	for i := 1; i < len(p); i++ {
		if step := (p[i-1].End - p[i].Baseline) / p[i].Height; 0.9 < step && step < longestStep {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	usual := 1.2
	if len(steps) >= 4 {
		usual = steps[len(steps)/4]
	}
	var lines []string
	for i, line := range p {
		lines = append(lines, line.Text)
		if i+1 < len(p) {
			next := p[i+1]
			step := (line.End - next.Baseline) / next.Height
			if -0.5 < step && step < usual*slack && math.Abs(next.Height-line.Height) <= sizeChange*line.Height {
				continue
			}
		}
		paragraphs, lines = append(paragraphs, Paragraph{strings.Join(lines, "\n"), line.Height}), nil
	}
	return paragraphs
}

// BodyHeight returns the font height, in whole points, in which most of the text is set.
func (d *Document) BodyHeight() float64 {
	lengths := map[float64]int{0: 0}
	for _, page := range d.Pages {
		for _, line := range page {
			lengths[math.Round(line.Height)] += len(line.Text)
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(lengths)), func(a, b float64) int { return cmp.Compare(lengths[a], lengths[b]) })
}
