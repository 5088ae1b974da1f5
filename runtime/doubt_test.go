package runtime

import (
	"testing"

	"scrape/runtime/engine/deliver/output"
	. "scrape/runtime/testenv"
)

func TestTheRuleOfDoubt(t *testing.T) {
	price := SelectorUse{File: "site.lua", Line: 3, Text: ".price"}
	run := func(items, priced int, failed int64, matches bool) *Summary {
		summary := &Summary{Selectors: Selectors{price: matches}}
		for i := range items {
			summary.Fills.Add([]byte(map[bool]string{true: `{"name":1,"price":1}`, false: `{"name":1}`}[i < priced]))
		}
		summary.Failed = failed
		return summary
	}
	good := run(10, 9, 0, true)
	for name, c := range map[string]struct {
		before, now *Summary
		expect      Expectation
		want        int
	}{
		"the same":                       {good, good, Expectation{}, 0},
		"fewer items alone":              {good, run(1, 1, 0, true), Expectation{}, 0},
		"half, with a failure":           {good, run(5, 5, 1, true), Expectation{}, 1},
		"over half, with a failure":      {good, run(6, 6, 1, true), Expectation{}, 0},
		"none, with a lost selector":     {good, run(0, 0, 0, false), Expectation{}, 1},
		"none, as expect allows":         {good, run(0, 0, 0, false), Expectation{Items: new(0)}, 0},
		"a selector that never matched":  {run(10, 0, 0, false), run(2, 0, 0, false), Expectation{}, 0},
		"an empty field":                 {good, run(10, 0, 0, false), Expectation{}, 1},
		"an empty field that matches":    {good, run(10, 0, 0, true), Expectation{}, 0},
		"an empty field that was patchy": {run(10, 8, 0, true), run(10, 0, 0, false), Expectation{}, 0},
		"an empty field, as is expected": {good, run(10, 0, 0, false), Expectation{Fields: map[string]float64{"price": 0}}, 0},
		"no earlier items":               {&Summary{Fills: output.Fills{}}, run(0, 0, 1, false), Expectation{}, 0},
	} {
		before := baselineOf(c.before)
		Equal(t, name, len(before.doubts(c.now, c.expect)), c.want)
	}
}
