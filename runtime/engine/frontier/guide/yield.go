package guide

import (
	"math"
	"sync"

	"scrape/cache/codec"
)

// Yield learns, by two online logistic regressions on a link's clues, whether its page has items and whether the pages
// behind that do. A kind of link that has seldom been tried gets the benefit of the doubt. Its zero value is ready.
type Yield struct {
	mu    sync.Mutex
	clues map[uint32]*clue
}

// clue has, for each regression, a weight and the sum of its squared gradients; and how many pages have had it.
type clue struct {
	weights, squares [2]float32
	pages            float32
}

// The regressions.
const (
	hasItems = iota
	leadsToItems
)

const (
	// discount is the worth of an item that is one more request away.
	discount = 0.7
	// curiosity is the worth of a link that is wholly new.
	curiosity    = 0.3
	learningRate = 0.4
	mostClues    = 1 << 17
)

func (g *Yield) chance(regression int, clues []uint32) float64 {
	sum := -1.5
	for _, id := range clues {
		if c := g.clues[id]; c != nil {
			sum += float64(c.weights[regression])
		}
	}
	return 1 / (1 + math.Exp(-sum))
}

func (g *Yield) train(regression int, clues []uint32, target float64) {
	gradient := float32(target - g.chance(regression, clues))
	for _, id := range clues {
		if g.clues[id] == nil && len(g.clues) < mostClues {
			g.clues[id] = &clue{}
		}
		if c := g.clues[id]; c != nil {
			c.squares[regression] += gradient * gradient
			c.weights[regression] += learningRate * gradient / float32(math.Sqrt(float64(c.squares[regression])+0.25))
			if regression == hasItems {
				c.pages++
			}
		}
	}
}

// Rank implements Guide.
func (g *Yield) Rank(link Link) int32 {
	g.mu.Lock()
	defer g.mu.Unlock()
	tried := 0.0
	if len(link.Clues) > 0 && g.clues[link.Clues[0]] != nil {
		tried = float64(g.clues[link.Clues[0]].pages)
	}
	return rankOf(max(g.chance(hasItems, link.Clues), discount*g.chance(leadsToItems, link.Clues)) + curiosity/(1+tried))
}

// Learn implements Guide.
func (g *Yield) Learn(page Link, gaveItems bool, _ []uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.clues == nil {
		g.clues = map[uint32]*clue{}
	}
	reward := 0.0
	if gaveItems {
		reward = 1
	}
	g.train(hasItems, page.Clues, reward)
	g.train(leadsToItems, page.Referrer, max(reward, discount*g.chance(leadsToItems, page.Clues)))
}

// Save implements Guide.
func (g *Yield) Save() []byte {
	g.mu.Lock()
	defer g.mu.Unlock()
	var out codec.Encoder
	for id, c := range g.clues {
		out.Int(int64(id))
		for _, number := range c.numbers() {
			out.Int(int64(math.Float32bits(*number)))
		}
	}
	return out
}

// Load implements Guide.
func (g *Yield) Load(saved []byte) {
	g.clues = map[uint32]*clue{}
	for in := codec.NewDecoder(saved); in.More(); {
		c := &clue{}
		g.clues[uint32(in.Int())] = c
		for _, number := range c.numbers() {
			*number = math.Float32frombits(uint32(in.Int()))
		}
	}
}

func (c *clue) numbers() []*float32 {
	return []*float32{&c.weights[0], &c.weights[1], &c.squares[0], &c.squares[1], &c.pages}
}
