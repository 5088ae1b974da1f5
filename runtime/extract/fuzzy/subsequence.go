package fuzzy

import "math/bits"

// pattern finds its longest common subsequence with other texts, by Hyyrö's bit-parallel recurrence.
type pattern struct {
	// places has, for each character, a bit for each place where the pattern has it.
	places map[rune][]uint64
	row    []uint64
}

func newPattern(text []rune) *pattern {
	p := &pattern{places: map[rune][]uint64{}, row: make([]uint64, (len(text)+63)/64)}
	for i, r := range text {
		if p.places[r] == nil {
			p.places[r] = make([]uint64, len(p.row))
		}
		p.places[r][i/64] |= 1 << (i % 64)
	}
	return p
}

func (p *pattern) masksOf(text []rune) [][]uint64 {
	masks := make([][]uint64, len(text))
	for i, r := range text {
		masks[i] = p.places[r]
	}
	return masks
}

func (p *pattern) common(masks [][]uint64) (length int) {
	for i := range p.row {
		p.row[i] = ^uint64(0)
	}
	for _, mask := range masks {
		var sum, carry uint64
		for i, places := range mask {
			matched := p.row[i] & places
			sum, carry = bits.Add64(p.row[i], matched, carry)
			p.row[i] = sum | (p.row[i] - matched)
		}
	}
	for _, word := range p.row {
		length += bits.OnesCount64(^word)
	}
	return length
}
