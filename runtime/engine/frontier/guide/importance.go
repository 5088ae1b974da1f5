package guide

import (
	"math"
	"sync"

	"scrape/cache/codec"
)

// Importance is OPIC (Abiteboul, Preda and Cobena, 2003): a page that is fetched shares its cash among its links, and
// the page with the most goes next. Its zero value is ready.
type Importance struct {
	mu sync.Mutex
	// cash is negative for a page that has been fetched.
	cash map[uint64]float32
}

// Rank implements Guide.
func (g *Importance) Rank(link Link) int32 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return rankOf(float64(g.cashOf(link.ID)))
}

// cashOf gives a page that no other has led to what a start page has.
func (g *Importance) cashOf(id uint64) float32 {
	if cash, isKnown := g.cash[id]; isKnown {
		return cash
	}
	return 1
}

// Learn implements Guide.
func (g *Importance) Learn(page Link, _ bool, links []uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cash == nil {
		g.cash = map[uint64]float32{}
	}
	share := max(g.cashOf(page.ID), 0) / float32(max(1, len(links)))
	g.cash[page.ID] = -1
	for _, id := range links {
		if g.cash[id] >= 0 {
			g.cash[id] += share
		}
	}
}

// Save implements Guide. It leaves out the pages that have been fetched, whose cash would never be asked for.
func (g *Importance) Save() []byte {
	const most = 4 << 20
	g.mu.Lock()
	defer g.mu.Unlock()
	var out codec.Encoder
	count := 0
	for id, cash := range g.cash {
		if cash >= 0 && count < most {
			out.Int(int64(id))
			out.Int(int64(math.Float32bits(cash)))
			count++
		}
	}
	return out
}

// Load implements Guide.
func (g *Importance) Load(saved []byte) {
	g.cash = map[uint64]float32{}
	for in := codec.NewDecoder(saved); in.More(); {
		id := uint64(in.Int())
		g.cash[id] = math.Float32frombits(uint32(in.Int()))
	}
}
