package luabind

import (
	"math"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/engine/settings/option"
	"scrape/runtime/extract/date"
	"scrape/runtime/extract/jsliteral"
	"scrape/runtime/extract/price"
)

// subject reads the text to be parsed. Nil, as from a selector that has not matched, holds nothing.
func (c *call) subject() string {
	if c.arg(1) == lua.LNil || c.arg(1) == jsonNull {
		return ""
	}
	return c.text(1, "text")
}

// parseDate counts from when the handler's page was fetched, so that a cached "2 hours ago" keeps its meaning.
func parseDate(c *call) int {
	opts := date.Options{Now: time.Now().UTC().Truncate(time.Second), NowHasZone: true}
	if c.in.page != nil {
		opts.Now = c.in.page.FetchedAt.UTC().Truncate(time.Second)
	}
	c.options(c.arg(2), option.Fields{
		"now":  func(v option.Value) error { return readNow(v, &opts) },
		"lang": option.To(&opts.Lang, option.String),
		"order": func(v option.Value) (err error) {
			if order, isText := v.(string); isText {
				v = strings.ToUpper(order)
			}
			opts.Order, err = option.OneOf(v, date.Orders...)
			return err
		},
		"prefer": func(v option.Value) error {
			side, err := option.OneOf(v, "past", "future")
			opts.Prefer = map[string]date.Preference{"past": date.Past, "future": date.Future}[side]
			return err
		},
	}, nil)
	return c.give(textOrNil(date.Parse(c.subject(), opts)))
}

func readNow(v option.Value, opts *date.Options) error {
	const endOfYear9999 = 253402300800
	if seconds, isNumber := v.(float64); isNumber && math.Abs(seconds) < endOfYear9999 {
		opts.Now = time.Unix(int64(seconds), 0).UTC()
		return nil
	}
	text, _ := v.(string)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if now, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			opts.Now, opts.NowHasZone = now, layout == time.RFC3339
			return nil
		}
	}
	return option.Mismatch(v, `seconds as from os.time, or a time such as "2024-05-01T12:00:00"`)
}

func parsePrice(c *call) int {
	var opts price.Options
	c.options(c.arg(2), option.Fields{
		"currency": option.To(&opts.Nearby, option.String),
		"decimal": func(v option.Value) (err error) {
			opts.Decimal, err = option.OneOf(v, ".", ",")
			return err
		},
	}, nil)
	if c.arg(1).Type() == lua.LTNumber {
		opts.Decimal = "."
	}
	found, isPrice := price.Parse(c.subject(), opts)
	if !isPrice {
		return c.give(lua.LNil)
	}
	return c.give(c.in.newRecord("amount", lua.LNumber(found.Amount), "currency", textOrNil(found.Currency)))
}

func parseJS(c *call) int {
	if v, found := jsliteral.First(c.subject()); found {
		return c.give(c.in.extracted(v))
	}
	return c.give(lua.LNil)
}
