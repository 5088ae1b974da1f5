package entity

import (
	"slices"
	"testing"

	"scrape/runtime/extract/entity/crf"
	"scrape/runtime/testenv"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
)

func TestAnEntityWhoseEndIsUnsureIsKept(t *testing.T) {
	document, err := dom.ParseHTML("a b c d e f g h i j k l", nil, charset.UTF8)
	testenv.Must(t, err)
	m := &Model{Types: []string{"TEXT"}, version: formatVersion, field: crf.New(3, 2)}
	// The first token begins one, and each of the twelve ends is about as likely. Nothing begins later.
	copy(m.field.Weights, []float64{0, -20, -20, 0, -20, 0, 0, -20, 0})
	copy(m.field.Row(0), []float64{-20, 0, -20})
	copy(m.field.Row(1), []float64{0, 0, 0.01})
	p := readPage(document.Root())
	s := crf.Sequence{Features: append([][]int32{{0}}, slices.Repeat([][]int32{{1}}, 11)...)}
	testenv.Equal(t, "those likely by themselves", len(m.likely(p, s)), 0)
	if got, want := p.entities(m.choose(p, s)), []Entity{{"TEXT", "a b c d e f g h i j k l"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
