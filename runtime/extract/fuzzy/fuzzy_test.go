package fuzzy

import (
	"math"
	"math/rand/v2"
	"testing"

	. "scrape/runtime/testenv"
)

func TestScore(t *testing.T) {
	scorers := map[string]Scorer{
		"ratio": Ratio, "partial_ratio": Partial, "token_sort_ratio": TokenSort, "token_set_ratio": TokenSet, "QRatio": Ratio,
		"partial_token_sort_ratio": PartialTokenSort, "partial_token_set_ratio": PartialTokenSet, "WRatio": Weighted,
	}
	var tally Tally
	for _, c := range Cases[struct {
		ID, Scorer string
		Input      [2]string
		Options    map[string]bool
		Expected   float64
	}](t, "fuzzy") {
		a, b := c.Input[0], c.Input[1]
		if processes, isGiven := c.Options["full_process"]; processes || (!isGiven && c.Scorer != "ratio" && c.Scorer != "partial_ratio") {
			a, b = Process(a), Process(b)
		}
		got := Timed(&tally, func() float64 { return math.RoundToEven(scorers[c.Scorer](a, b)) })
		tally.Add(t, got == c.Expected, c.ID, got)
	}
	tally.Report(t, "fuzzy", 1)
}

func plainRatio(a, b string) float64 {
	row := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			if a[i] == b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], max(diagonal, row[j], row[j+1])
		}
	}
	return share(row[len(b)], len(a)+len(b))
}

func TestAgainstThePlainMethod(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "abcd"[random.IntN(4)]
		}
		return string(letters)
	}
	for range 200 {
		a := text(1 + random.IntN(140))
		b := text(len(a) + 1 + random.IntN(60))
		Equal(t, a+" "+b, Ratio(a, b), plainRatio(a, b))
		best := 0.0
		for start := 1 - len(a); start < len(b); start++ {
			best = max(best, plainRatio(a, b[max(0, start):min(len(b), start+len(a))]))
		}
		Equal(t, "a part of "+a+" "+b, Partial(a, b), best)
	}
}
