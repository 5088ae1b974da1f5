// Package guide orders a crawl by what it learns on the way.
package guide

import "math"

// Link is what is known of a page before it is fetched.
type Link struct {
	// ID tells it from all others.
	ID uint64
	// Clues describe it, and Referrer the link to the page that it was found on.
	Clues, Referrer []uint32
}

// Guide ranks links. Its methods are safe for concurrent use.
type Guide interface {
	// Rank is lower for a link to take sooner.
	Rank(link Link) int32
	// Learn takes what a page has given: whether any item, and the IDs of all its links.
	Learn(page Link, hasItems bool, links []uint64)
	// Save returns all that has been learnt, and Load takes that in. The form is part of the checkpoints' format.
	Save() []byte
	Load(saved []byte)
}

// rankOf rounds a positive worth to steps of a few percent, so that a small change moves no entry.
func rankOf(worth float64) int32 { return int32(-math.Round(16 * math.Log2(max(worth, 1e-30)))) }
