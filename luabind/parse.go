package luabind

import (
	"math"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/extract/date"
	"scrape/runtime/extract/jsliteral"
	"scrape/runtime/extract/price"
	"scrape/runtime/setting"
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
	c.options(c.arg(2), setting.Fields{
		"now":  func(v setting.Value) error { return readNow(v, &opts) },
		"lang": setting.To(&opts.Lang, setting.String),
		"order": func(v setting.Value) (err error) {
			if order, isText := v.(string); isText {
				v = strings.ToUpper(order)
			}
			opts.Order, err = setting.OneOf(v, date.Orders...)
			return err
		},
		"prefer": func(v setting.Value) error {
			side, err := setting.OneOf(v, "past", "future")
			opts.Prefer = map[string]date.Preference{"past": date.Past, "future": date.Future}[side]
			return err
		},
	}, nil)
	return c.give(textOrNil(date.Parse(c.subject(), opts)))
}

func readNow(v setting.Value, opts *date.Options) error {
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
	return setting.Mismatch(v, `seconds as from os.time, or a time such as "2024-05-01T12:00:00"`)
}

func parsePrice(c *call) int {
	var opts price.Options
	c.options(c.arg(2), setting.Fields{
		"currency": setting.To(&opts.Nearby, setting.String),
		"decimal": func(v setting.Value) (err error) {
			opts.Decimal, err = setting.OneOf(v, ".", ",")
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
