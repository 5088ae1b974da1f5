package crf

import (
	"context"
	"math"
	"math/rand/v2"
)

const (
	// Epochs is how often training goes through the sequences.
	Epochs = 12
	rate   = 0.07
	// dropout is the share of features that is withheld at each step, so that none is relied on alone.
	dropout = 0.5
)

// Train fits the model by AdaGrad, and tells done of each epoch. The same sequences give the same model.
func (m *Model) Train(ctx context.Context, sequences []Sequence, done func()) error {
	const leastSteps = 2000 // for a handful of pages
	random, squares := rand.New(rand.NewPCG(1, 2)), make([]float64, len(m.Weights))
	step := func(row int, gradient []float64) {
		weights, own := m.row(row), squares[row*m.Labels:(row+1)*m.Labels]
		for y, g := range gradient {
			if g*g > 1e-10 {
				own[y] += g * g
				weights[y] -= rate * g / math.Sqrt(own[y]+0.05)
			}
		}
	}
	for range Epochs {
		for taken := 0; taken < leastSteps/Epochs && len(sequences) > 0; {
			for _, i := range random.Perm(len(sequences)) {
				taken++
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				m.Gradient(thinned(sequences[i], random), step)
			}
		}
		done()
	}
	for i := m.Labels * m.Labels; i < len(m.Weights); i++ {
		m.Weights[i] *= 1 - dropout
	}
	return nil
}

func thinned(s Sequence, random *rand.Rand) Sequence {
	total := 0
	for _, features := range s.Features {
		total += len(features)
	}
	thin, kept := Sequence{Features: make([][]int32, len(s.Features)), Labels: s.Labels}, make([]int32, 0, total)
	for t, features := range s.Features {
		start := len(kept)
		for _, feature := range features {
			if random.Float32() >= dropout {
				kept = append(kept, feature)
			}
		}
		thin.Features[t] = kept[start:]
	}
	return thin
}
