package kv

import (
	"encoding/binary"
	"sync/atomic"
)

// Filter is a Bloom filter of the hashes that have been stored, which spares nearly all look-ups of new ones. It
// must be told of each before it is stored; a nil Filter knows nothing. It is safe for concurrent use.
type Filter struct {
	// first takes the first hashes, so that a short run never touches the 4 MB of rest.
	first [1 << 15]atomic.Uint64
	rest  atomic.Pointer[[1 << 19]atomic.Uint64]
	count atomic.Int64
}

// locate returns the word and the bits for a hash of some kind.
func locate(words []atomic.Uint64, kind byte, hash [16]byte) (*atomic.Uint64, uint64) {
	word := (binary.LittleEndian.Uint32(hash[:]) + uint32(kind)) % uint32(len(words))
	return &words[word], 1<<(hash[4]%64) | 1<<(hash[5]%64) | 1<<(hash[6]%64) | 1<<(hash[7]%64)
}

// Add notes a hash.
func (f *Filter) Add(kind byte, hash [16]byte) {
	if f == nil {
		return
	}
	words := f.first[:]
	if f.count.Add(1) > int64(len(f.first)) {
		if f.rest.Load() == nil {
			f.rest.CompareAndSwap(nil, new([1 << 19]atomic.Uint64))
		}
		words = f.rest.Load()[:]
	}
	word, bits := locate(words, kind, hash)
	word.Or(bits)
}

// Lacks reports whether the hash has certainly not been added.
func (f *Filter) Lacks(kind byte, hash [16]byte) bool {
	if f == nil {
		return false
	}
	isNotIn := func(words []atomic.Uint64) bool {
		word, bits := locate(words, kind, hash)
		return word.Load()&bits != bits
	}
	rest := f.rest.Load()
	return isNotIn(f.first[:]) && (rest == nil || isNotIn(rest[:]))
}
