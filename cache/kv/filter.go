package kv

import (
	"encoding/binary"
	"sync/atomic"
)

// Filter is a Bloom filter of the hashes that have been stored, which spares nearly all look-ups of new ones. It
// must be told of each before it is stored; a nil Filter knows nothing. It is safe for concurrent use.
type Filter [1 << 19]atomic.Uint64

// locate returns the word and the bits for a hash of some kind.
func (f *Filter) locate(kind byte, hash [16]byte) (*atomic.Uint64, uint64) {
	word := (binary.LittleEndian.Uint32(hash[:]) + uint32(kind)) % uint32(len(f))
	return &f[word], 1<<(hash[4]%64) | 1<<(hash[5]%64) | 1<<(hash[6]%64) | 1<<(hash[7]%64)
}

// Add notes a hash.
func (f *Filter) Add(kind byte, hash [16]byte) {
	if f != nil {
		word, bits := f.locate(kind, hash)
		word.Or(bits)
	}
}

// Lacks reports whether the hash has certainly not been added.
func (f *Filter) Lacks(kind byte, hash [16]byte) bool {
	if f == nil {
		return false
	}
	word, bits := f.locate(kind, hash)
	return word.Load()&bits != bits
}
