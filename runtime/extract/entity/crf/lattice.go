package crf

import (
	"math"
	"slices"
)

// lattice is a sequence after the forward pass. Its tables have a row for each position, and steps one for each label.
type lattice struct {
	labels int
	// steps and emitted are the exponentials of the scores, the latter as shares of each position's highest.
	steps, emitted []float64
	// Each row of forward is divided by its scale and so sums to 1, lest it overflow.
	forward, scales []float64
}

func (l *lattice) at(table []float64, row int) []float64 {
	return table[row*l.labels : (row+1)*l.labels]
}

func (m *Model) lattice(s Sequence) *lattice {
	n, count := len(s.Features), m.Labels
	l := &lattice{count, make([]float64, count*count), m.emissions(s), make([]float64, n*count), make([]float64, n)}
	for i := range l.steps {
		l.steps[i] = math.Exp(m.Weights[i])
	}
	for t := range n {
		own, scores := l.at(l.forward, t), l.at(l.emitted, t)
		top := slices.Max(scores)
		for y := range scores {
			scores[y] = math.Exp(scores[y] - top)
		}
		if t == 0 {
			copy(own, scores)
		} else {
			for before, mass := range l.at(l.forward, t-1) {
				for y, step := range l.at(l.steps, before)[:len(own)] {
					own[y] += mass * step
				}
			}
			for y := range own {
				own[y] *= scores[y]
			}
		}
		for _, mass := range own {
			l.scales[t] += mass
		}
		for y := range own {
			own[y] /= l.scales[t]
		}
	}
	return l
}

// Segment is an odd label at Start, and the next higher one at each position from there up to End, but not at End.
type Segment struct {
	Start, End, Label int
	// Chance is the probability of all the labellings that have it.
	Chance float64
}

// Segments returns those whose chance is at least least, which must be above 0. They may overlap.
func (m *Model) Segments(s Sequence, least float64) (segments []Segment) {
	l := m.lattice(s)
	backward, onward := slices.Repeat([]float64{1}, m.Labels), make([]float64, m.Labels)
	keep := func(found Segment) {
		if found.Chance >= least {
			segments = append(segments, found)
		}
	}
	for last := len(s.Features) - 1; last >= 0; last-- {
		for first := 1; first+1 < m.Labels; first += 2 {
			rest := first + 1
			afterFirst, afterRest := l.at(l.steps, first)[rest], l.at(l.steps, rest)[rest]
			keep(Segment{last, last + 1, first, l.at(l.forward, last)[first] * (backward[first] - afterFirst*onward[rest])})
			tail := backward[rest] - afterRest*onward[rest]
			for t := last; t > 0 && l.at(l.forward, t)[rest]*tail >= least; t-- {
				tail *= l.at(l.emitted, t)[rest] / l.scales[t]
				keep(Segment{t - 1, last + 1, first, l.at(l.forward, t-1)[first] * afterFirst * tail})
				tail *= afterRest
			}
		}
		for y, score := range l.at(l.emitted, last) {
			onward[y] = score * backward[y] / l.scales[last]
		}
		for before := range backward {
			backward[before] = 0
			for y, step := range l.at(l.steps, before) {
				backward[before] += step * onward[y]
			}
		}
	}
	return segments
}
