package store

import (
	"encoding/binary"
	"sync/atomic"
)

// absenceFilter is a Bloom filter of the fingerprints that a run has stored, which spares nearly all look-ups of
// new ones. A nil filter, as in a resumed run, knows nothing. It is safe for concurrent use.
type absenceFilter [1 << 19]atomic.Uint64

// locate returns a fingerprint's word and its bits there. Fingerprints are hashes already.
func (f *absenceFilter) locate(section byte, id Fingerprint) (*atomic.Uint64, uint64) {
	word := (binary.LittleEndian.Uint32(id[:]) + uint32(section)) % uint32(len(f))
	return &f[word], 1<<(id[4]%64) | 1<<(id[5]%64) | 1<<(id[6]%64) | 1<<(id[7]%64)
}

func (f *absenceFilter) add(section byte, id Fingerprint) {
	if f != nil {
		word, bits := f.locate(section, id)
		word.Or(bits)
	}
}

// lacks reports whether the fingerprint has certainly not been added.
func (f *absenceFilter) lacks(section byte, id Fingerprint) bool {
	if f == nil {
		return false
	}
	word, bits := f.locate(section, id)
	return word.Load()&bits != bits
}
