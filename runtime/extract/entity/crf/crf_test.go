package crf

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomCase(seed uint64) (*Model, Sequence) {
	const labels, features = 3, 6
	random := rand.New(rand.NewPCG(seed, 0))
	m, s := New(labels, features), Sequence{}
	for i := range m.Weights {
		m.Weights[i] = random.NormFloat64()
	}
	for range 1 + random.IntN(6) {
		s.Features = append(s.Features, []int32{random.Int32N(features), random.Int32N(features)})
		s.Labels = append(s.Labels, random.IntN(labels))
	}
	return m, s
}

func scoreOf(m *Model, s Sequence, labels []int) (score float64) {
	for t, y := range labels {
		for _, feature := range s.Features[t] {
			score += m.Row(feature)[y]
		}
		if t > 0 {
			score += m.row(labels[t-1])[y]
		}
	}
	return score
}

func labellings(m *Model, s Sequence) (all [][]int) {
	for number := range int(math.Pow(float64(m.Labels), float64(len(s.Labels)))) {
		labels := make([]int, len(s.Labels))
		for t := range labels {
			labels[t], number = number%m.Labels, number/m.Labels
		}
		all = append(all, labels)
	}
	return all
}

// byBruteForce returns the best labels, and the loss.
func byBruteForce(m *Model, s Sequence) (best []int, loss float64) {
	sum := 0.0
	for _, labels := range labellings(m, s) {
		sum += math.Exp(scoreOf(m, s, labels))
		if best == nil || scoreOf(m, s, labels) > scoreOf(m, s, best) {
			best = labels
		}
	}
	return best, math.Log(sum) - scoreOf(m, s, s.Labels)
}

func TestViterbiAndLossAgainstBruteForce(t *testing.T) {
	for seed := range uint64(300) {
		m, s := randomCase(seed)
		best, loss := byBruteForce(m, s)
		if got := m.Best(s); math.Abs(scoreOf(m, s, got)-scoreOf(m, s, best)) > 1e-9 {
			t.Errorf("seed %d: got %v, want %v", seed, got, best)
		}
		if got := m.Gradient(s, func(int, []float64) {}); math.Abs(got-loss) > 1e-9 {
			t.Errorf("seed %d: the loss is %g, want %g", seed, got, loss)
		}
	}
}

func TestSegmentsAgainstBruteForce(t *testing.T) {
	const least = 0.01
	for seed := range uint64(300) {
		m, s := randomCase(seed)
		want, sum := map[[2]int]float64{}, 0.0
		for _, labels := range labellings(m, s) {
			weight := math.Exp(scoreOf(m, s, labels))
			sum += weight
			for start, label := range labels {
				end := start + 1
				for end < len(labels) && labels[end] == 2 {
					end++
				}
				if label == 1 {
					want[[2]int{start, end}] += weight
				}
			}
		}
		maps.DeleteFunc(want, func(_ [2]int, weight float64) bool { return weight/sum < least })
		got := map[[2]int]float64{}
		for _, segment := range m.Segments(s, least) {
			got[[2]int{segment.Start, segment.End}] = segment.Chance
		}
		if !maps.EqualFunc(got, want, func(chance, weight float64) bool { return math.Abs(chance-weight/sum) < 1e-9 }) {
			t.Errorf("seed %d: got %v, want shares of %g in %v", seed, got, sum, want)
		}
	}
}

func TestGradientAgainstFiniteDifferences(t *testing.T) {
	const step = 1e-5
	for seed := range uint64(50) {
		m, s := randomCase(seed)
		gradient := make([]float64, len(m.Weights))
		m.Gradient(s, func(row int, part []float64) {
			for y, g := range part {
				gradient[row*m.Labels+y] += g
			}
		})
		for i := range gradient {
			lossAt := func(offset float64) float64 {
				moved := &Model{m.Labels, slices.Clone(m.Weights)}
				moved.Weights[i] += offset
				_, loss := byBruteForce(moved, s)
				return loss
			}
			if want := (lossAt(step) - lossAt(-step)) / (2 * step); math.Abs(gradient[i]-want) > 1e-3 {
				t.Errorf("seed %d, weight %d: got %g, want %g", seed, i, gradient[i], want)
			}
		}
	}
}
