package price

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	. "scrape/runtime/testenv"
)

func TestScore(t *testing.T) {
	var tally Tally
	for _, c := range Cases[struct {
		Set, Input string
		Hint       string `json:"currency_hint"`
		Decimal    string `json:"decimal_separator"`
		Expected   struct {
			Amount   json.Number
			Currency string
		}
	}](t, "price") {
		if c.Set == "examples_xfail_currencies_to_be_added" { // the corpus says to leave these out
			continue
		}
		var got Price
		found := Timed(&tally, func() (found bool) {
			got, found = Parse(c.Input, Options{c.Hint, c.Decimal})
			return found
		})
		amount, err := c.Expected.Amount.Float64()
		tally.Add(t, found == (err == nil) && (!found || got == Price{amount, c.Expected.Currency}), c.Input, "|", c.Hint, got, c.Expected)
	}
	tally.Report(t, "price", 0.99)
}

var examples = map[string]string{
	"iPhone 15 $799": "799 $", "Size 10 £25": "25 £", "1234.567": "1234.567 ",
	"Rs.75": "75 Rs.", "₹1,00,000": "100000 ₹", "0.125 €": "0.125 €", "$1,234.567": "1234.567 $", "2 for £5": "5 £", "-$5.50": "-5.5 $",
	"$1.2M": "1200000 $", "1.5万円": "15000 円", "١٢٫٥ ر.س": "12.5 ر.س", "19.99 249.00": "19.99 ", "5 m": "5 ", "ALL SIZES 12.50": "12.5 ",
	"1\u202f299,00\u00a0€": "1299 €", "Free shipping": "", "20 %": "", "": "", "1.198,- Kr": "1198 Kr", "S/.25": "25 S/.",
}

func TestParse(t *testing.T) {
	for text, want := range examples {
		got := ""
		if price, found := Parse(text, Options{}); found {
			got = fmt.Sprintf("%.10g %s", price.Amount, price.Currency)
		}
		Equal(t, text, got, want)
	}
}

func FuzzParse(f *testing.F) {
	for text := range examples {
		f.Add(text, "")
	}
	f.Fuzz(func(t *testing.T, text, nearby string) {
		price, found := Parse(text, Options{Nearby: nearby})
		Equal(t, "a finite amount", found && (math.IsInf(price.Amount, 0) || math.IsNaN(price.Amount)), false)
	})
}
