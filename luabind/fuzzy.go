package luabind

import (
	"maps"
	"math"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/extract/fuzzy"
)

var scorers = map[string]func(a, b string) float64{
	"ratio": fuzzy.Ratio, "partial_ratio": fuzzy.Partial, "token_sort_ratio": fuzzy.TokenSort, "token_set_ratio": fuzzy.TokenSet,
	"partial_token_sort_ratio": fuzzy.PartialTokenSort, "partial_token_set_ratio": fuzzy.PartialTokenSet, "weighted_ratio": fuzzy.Weighted,
}

func fuzzyFunctions() functions {
	members := functions{"best": fuzzyBest}
	for name, score := range scorers {
		members[name] = func(c *call) int {
			a, b, processes := c.text(1, "a"), c.text(2, "b"), name != "ratio" && name != "partial_ratio"
			c.options(c.arg(3), option.Fields{"process": option.To(&processes, option.Bool)}, nil)
			if processes {
				a, b = fuzzy.Process(a), fuzzy.Process(b)
			}
			if result := score(a, b); !math.IsNaN(result) {
				return c.give(lua.LNumber(math.RoundToEven(result)))
			}
			return c.give(lua.LNil)
		}
	}
	return members
}

// fuzzyBest returns the first of the best choices, its score and its position.
func fuzzyBest(c *call) int {
	text, choices, scorer, least, processes := c.subject(), c.table(2, "choices"), "weighted_ratio", 1.0, true
	c.options(c.arg(3), option.Fields{
		"min": option.To(&least, option.Number), "process": option.To(&processes, option.Bool),
		"scorer": func(v option.Value) (err error) {
			scorer, err = option.OneOf(v, slices.Sorted(maps.Keys(scorers))...)
			return err
		},
	}, nil)
	if key, _ := choices.Next(lua.LNil); choices.Len() == 0 && key != lua.LNil {
		c.mismatch(2, "choices", "a list of strings")
	}
	prepare := func(text string) string {
		if processes {
			return fuzzy.Process(text)
		}
		return text
	}
	text = prepare(text)
	best, most := 0, -1.0
	for i := 1; i <= choices.Len(); i++ {
		choice, isText := lua51.ToText(choices.RawGetInt(i))
		lua51.Poll(c.L)
		if !isText {
			c.valid("choices["+strconv.Itoa(i)+"]", option.Mismatch(c.in.settingValue(choices.RawGetInt(i), 1), "a string"))
		}
		if score := scorers[scorer](text, prepare(choice)); score > most {
			best, most = i, score
		}
	}
	most = math.RoundToEven(most)
	if best == 0 || most < least {
		return c.give(lua.LNil)
	}
	return c.give(choices.RawGetInt(best), lua.LNumber(most), lua.LNumber(best))
}
