// Package crf is a linear-chain conditional random field over binary features. The Go packages for this only read
// CRFsuite's models, or wrap it with cgo.
package crf

import (
	"math"
	"slices"
)

// Sequence has, for each position, the features that hold there, and in training its label.
type Sequence struct {
	Features [][]int32
	Labels   []int
}

// Model holds a row of Labels weights for each label that may come before, and then one for each feature.
type Model struct {
	Labels  int
	Weights []float64
}

// New returns a model that knows nothing.
func New(labels, features int) *Model {
	return &Model{Labels: labels, Weights: make([]float64, (labels+features)*labels)}
}

func (m *Model) row(i int) []float64 { return m.Weights[i*m.Labels : (i+1)*m.Labels] }

// Row returns a feature's weights.
func (m *Model) Row(feature int32) []float64 { return m.row(m.Labels + int(feature)) }

// emissions returns each position's score for each label.
func (m *Model) emissions(s Sequence) []float64 {
	scores := make([]float64, len(s.Features)*m.Labels)
	for t, features := range s.Features {
		own := scores[t*m.Labels : (t+1)*m.Labels]
		for _, feature := range features {
			for y, weight := range m.Row(feature)[:len(own)] {
				own[y] += weight
			}
		}
	}
	return scores
}

// Best returns the likeliest labels, by Viterbi's method.
func (m *Model) Best(s Sequence) []int {
	n, count := len(s.Features), m.Labels
	if n == 0 {
		return nil
	}
	scores, from, best := m.emissions(s), make([]int32, n*count), make([]float64, count)
	for t := 1; t < n; t++ {
		own := from[t*count : (t+1)*count]
		for before, score := range scores[(t-1)*count : t*count] {
			for y, weight := range m.row(before) {
				if before == 0 || score+weight > best[y] {
					best[y], own[y] = score+weight, int32(before)
				}
			}
		}
		for y, score := range best {
			scores[t*count+y] += score
		}
	}
	labels, last := make([]int, n), scores[(n-1)*count:]
	labels[n-1] = slices.Index(last, slices.Max(last))
	for t := n - 1; t > 0; t-- {
		labels[t-1] = int(from[t*count+labels[t]])
	}
	return labels
}

// Gradient returns the negative log-likelihood of a sequence's labels, which must not be empty, and gives add each
// row of its gradient, in parts that sum to it.
func (m *Model) Gradient(s Sequence, add func(row int, gradient []float64)) (loss float64) {
	l := m.lattice(s)
	n, count, at := len(s.Features), m.Labels, l.at
	steps, emitted, forward, scales := l.steps, l.emitted, l.forward, l.scales
	for t, label := range s.Labels {
		loss += math.Log(scales[t]) - math.Log(at(emitted, t)[label])
		if t > 0 {
			loss -= m.row(s.Labels[t-1])[label]
		}
	}
	pairs, backward, onward, marginal := make([]float64, count*count), slices.Repeat([]float64{1}, count), make([]float64, count), make([]float64, count)
	for t := n - 1; t >= 0; t-- {
		for y, mass := range at(forward, t) {
			marginal[y], onward[y] = mass*backward[y], at(emitted, t)[y]*backward[y]/scales[t]
		}
		const negligible = 1e-4
		marginal[s.Labels[t]]--
		if -marginal[s.Labels[t]] > negligible {
			for _, feature := range s.Features[t] {
				add(count+int(feature), marginal)
			}
		}
		if t == 0 {
			break
		}
		for before, mass := range at(forward, t-1) {
			sum, own := 0.0, at(pairs, before)
			for y, step := range at(steps, before)[:len(own)] {
				part := step * onward[y]
				sum, own[y] = sum+part, own[y]+mass*part
			}
			backward[before] = sum
		}
		at(pairs, s.Labels[t-1])[s.Labels[t]]--
	}
	for before := range count {
		add(before, at(pairs, before))
	}
	return loss
}
