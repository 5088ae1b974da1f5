package pagelog

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"scrape/cache/codec"
	"scrape/runtime/engine/health"
)

// The most of each that a Reading keeps.
const mostItems, mostSelectors = 10, 100

// Reading is what a script has made of one page so far. It may be recorded several times, and the last counts.
type Reading struct {
	// ID tells it from other readings of the same URL.
	ID int64
	// Items counts those that it has emitted, and hashes finds the first few among the run's.
	Items     int
	hashes    []int64
	Selectors []Tally
}

// NewReading returns that of a page which has not been looked at.
func NewReading() *Reading { return &Reading{ID: int64(rand.Int32())} }

// Tally is how often a selector has been tried on a page, and how often in vain.
type Tally struct {
	health.SelectorUse
	Tries, Misses int
}

// hashOf joins a checksum and the length, which is quick, and enough to find one item among millions.
func hashOf(item []byte) int64 { return int64(crc32.ChecksumIEEE(item)) | int64(len(item))<<32 }

// AddItems takes them as they are stored.
func (r *Reading) AddItems(items [][]byte) {
	r.Items += len(items)
	for _, item := range items[:min(len(items), mostItems-len(r.hashes))] {
		r.hashes = append(r.hashes, hashOf(item))
	}
}

// AddTry counts one use of a selector.
func (r *Reading) AddTry(use health.SelectorUse, matched bool) {
	i := slices.IndexFunc(r.Selectors, func(t Tally) bool { return t.Line == use.Line && t.SelectorUse == use })
	if i < 0 && len(r.Selectors) == mostSelectors {
		return
	} else if i < 0 {
		i, r.Selectors = len(r.Selectors), append(slices.Grow(r.Selectors, max(0, 8-len(r.Selectors))), Tally{SelectorUse: use})
	}
	r.Selectors[i].Tries++
	if !matched {
		r.Selectors[i].Misses++
	}
}

// encode leaves out the selectors that have always matched.
func (r *Reading) encode(out *codec.Encoder) {
	out.Int(r.ID)
	out.Int(int64(r.Items))
	out.Int(int64(len(r.hashes)))
	for _, hash := range r.hashes {
		out.Int(hash)
	}
	for _, t := range r.Selectors {
		if t.Misses > 0 {
			out.Int(int64(t.Misses))
			out.Int(int64(t.Tries))
			out.Text(t.File)
			out.Int(int64(t.Line))
			out.Text(masked(t.Text))
		}
	}
	out.Int(0)
}

func decodeReading(in *codec.Decoder) *Reading {
	r := &Reading{ID: in.Int(), Items: int(in.Int())}
	for range in.Count() {
		r.hashes = append(r.hashes, in.Int())
	}
	for misses := in.Int(); misses > 0; misses = in.Int() {
		r.Selectors = append(r.Selectors, Tally{
			Misses: int(misses), Tries: int(in.Int()), SelectorUse: health.SelectorUse{File: in.Text(), Line: int(in.Int()), Text: in.Text()},
		})
	}
	return r
}
