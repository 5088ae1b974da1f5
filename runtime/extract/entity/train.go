package entity

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"scrape/runtime/extract/entity/crf"
	"scrape/runtime/web/dom"
)

// Sample is a page whose entities are marked.
type Sample struct {
	Site string
	// Repeats is how often it counts in training, and IsScored whether it does in cross-validation.
	Repeats  int
	IsScored bool

	page *page
	keys [][]uint32
}

// NewSample reads the marks under a node: data-entity attributes, or WebAnnotator's spans.
func NewSample(root dom.Node, site string) *Sample {
	s := &Sample{Site: site, Repeats: 1, IsScored: true, page: readPage(root)}
	s.page.features(func(keys []uint32) { s.keys = append(s.keys, slices.Clone(keys)) })
	for i := range s.page.tokens { // so that the tree can be freed
		s.page.tokens[i].element = nil
	}
	s.page.pieces = nil
	return s
}

// Entities returns the marked ones.
func (s *Sample) Entities() []Entity { return s.page.entities(s.page.marked) }

const mostTypes = 60

// Training is a model to make, and to judge.
type Training struct {
	Samples []*Sample
	// MinSites is on how many sites a feature must be seen, so that a model holds no one site's details.
	MinSites int
	// Folds is the count of parts for cross-validation; with fewer than two sites there is none.
	Folds int
	// Progress is called with the share that is done, from one goroutine at a time.
	Progress func(share float64)
}

// Run returns the model of all the samples, and the scores of each site's pages by a model that has not seen that site.
func (t Training) Run(ctx context.Context) (*Model, Scores, error) {
	types, sites := map[string]bool{}, map[string]int{}
	for _, s := range t.Samples {
		for _, marked := range s.page.marked {
			types[marked.kind] = true
		}
		sites[s.Site] = 0
	}
	if len(types) == 0 {
		return nil, nil, errors.New(`no page has a marked entity; mark each as <span data-entity="TYPE">text</span>`)
	} else if len(types) > mostTypes {
		return nil, nil, fmt.Errorf("there are %d types of entity, and a model can have %d", len(types), mostTypes)
	}
	folds := min(t.Folds, len(sites))
	if folds < 2 {
		folds = 0
	}
	for i, site := range slices.Sorted(maps.Keys(sites)) {
		sites[site] = i % max(folds, 1)
	}
	var mu sync.Mutex
	var working sync.WaitGroup
	var whole *Model
	scores, epochs, slots := Scores{}, 0, make(chan struct{}, runtime.GOMAXPROCS(0))
	for fold := -1; fold < folds; fold++ {
		slots <- struct{}{}
		working.Go(func() {
			defer func() { <-slots }()
			isHeldOut := func(s *Sample) bool { return sites[s.Site] == fold }
			m := t.fit(ctx, slices.Sorted(maps.Keys(types)), slices.DeleteFunc(slices.Clone(t.Samples), isHeldOut), func() {
				mu.Lock()
				defer mu.Unlock()
				epochs++
				t.Progress(float64(epochs) / float64((folds+1)*crf.Epochs))
			})
			mu.Lock()
			defer mu.Unlock()
			if fold < 0 {
				whole = m
			}
			for _, s := range t.Samples {
				if isHeldOut(s) && s.IsScored {
					scores.Add(s.page.entities(m.choose(s.page, m.sequence(s))), s.Entities())
				}
			}
		})
	}
	working.Wait()
	return whole, scores, context.Cause(ctx)
}

func (m *Model) sequence(s *Sample) crf.Sequence {
	sequence := crf.Sequence{Labels: m.labels(s.page)}
	for _, keys := range s.keys {
		sequence.Features = append(sequence.Features, m.known(keys))
	}
	return sequence
}

func (t Training) fit(ctx context.Context, types []string, samples []*Sample, epochDone func()) *Model {
	m := &Model{Types: types, version: formatVersion, rows: map[uint32]int32{}}
	slices.SortStableFunc(samples, func(a, b *Sample) int { return strings.Compare(a.Site, b.Site) })
	type sighting struct{ sites, lastSite int32 }
	seen, site := map[uint32]sighting{}, int32(0)
	for i, s := range samples {
		if i == 0 || s.Site != samples[i-1].Site {
			site++
		}
		for _, keys := range s.keys {
			for _, key := range keys {
				if known := seen[key]; known.lastSite != site {
					seen[key] = (sighting{known.sites + 1, site})
					if int(known.sites)+1 == t.MinSites {
						m.rows[key] = int32(len(m.rows))
					}
				}
			}
		}
	}
	m.field = crf.New(labelsFor(types), len(m.rows))
	var pieces []crf.Sequence
	for _, s := range samples {
		pieces = append(pieces, slices.Repeat(inPieces(m.sequence(s), s.page), s.Repeats)...)
	}
	_ = m.field.Train(ctx, pieces, epochDone) // Run reports it
	return m
}

// inPieces cuts a page between entities, at blocks where it can, so that a step of training is small.
func inPieces(s crf.Sequence, p *page) (pieces []crf.Sequence) {
	const usual, longest = 40, 400
	start := 0
	for i := 1; i <= len(s.Labels); i++ {
		if i == len(s.Labels) || (s.Labels[i]+s.Labels[i-1] == 0 && (i-start >= longest || (i-start >= usual && p.tokens[i].gap == blockGap))) {
			pieces, start = append(pieces, crf.Sequence{Features: s.Features[start:i], Labels: s.Labels[start:i]}), i
		}
	}
	return pieces
}
