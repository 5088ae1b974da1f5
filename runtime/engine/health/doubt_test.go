package health

import (
	"testing"

	"scrape/runtime/engine/settings"
	. "scrape/runtime/testenv"
)

func TestTheRuleOfDoubt(t *testing.T) {
	price := SelectorUse{File: "site.lua", Line: 3, Text: ".price"}
	type result struct {
		Report
		hasFailures bool
	}
	run := func(items, priced int, failed int64, matches bool) *result {
		summary := &result{Report{Selectors: Selectors{price: matches}}, failed > 0}
		for i := range items {
			summary.Fills.Add([]byte(map[bool]string{true: `{"name":1,"price":1}`, false: `{"name":1}`}[i < priced]))
		}
		return summary
	}
	good := run(10, 9, 0, true)
	for name, c := range map[string]struct {
		before, now *result
		expect      settings.Expectation
		want        int
	}{
		"the same":                       {good, good, settings.Expectation{}, 0},
		"fewer items alone":              {good, run(1, 1, 0, true), settings.Expectation{}, 0},
		"half, with a failure":           {good, run(5, 5, 1, true), settings.Expectation{}, 1},
		"over half, with a failure":      {good, run(6, 6, 1, true), settings.Expectation{}, 0},
		"none, with a lost selector":     {good, run(0, 0, 0, false), settings.Expectation{}, 1},
		"none, as expect allows":         {good, run(0, 0, 0, false), settings.Expectation{Items: new(0)}, 0},
		"a selector that never matched":  {run(10, 0, 0, false), run(2, 0, 0, false), settings.Expectation{}, 0},
		"an empty field":                 {good, run(10, 0, 0, false), settings.Expectation{}, 1},
		"an empty field that matches":    {good, run(10, 0, 0, true), settings.Expectation{}, 0},
		"an empty field that was patchy": {run(10, 8, 0, true), run(10, 0, 0, false), settings.Expectation{}, 0},
		"an empty field, as is expected": {good, run(10, 0, 0, false), settings.Expectation{Fields: map[string]float64{"price": 0}}, 0},
		"no earlier items":               {&result{}, run(0, 0, 1, false), settings.Expectation{}, 0},
	} {
		before := baselineOf(&c.before.Report)
		Equal(t, name, len(before.doubts("items", &c.now.Report, c.now.hasFailures, c.expect)), c.want)
	}
}
