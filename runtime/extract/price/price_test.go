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

	"Was $50 Now $40": "40 $", "$50 now only $40": "40 $", "Save $10! $40": "40 $", "1.5 kg $40": "40 $", "RRP: £9.99 £7.50": "7.5 £", "Save $10": "10 $",
	"$10 off $40": "40 $", "$40 Shipping: $5": "40 $", "$5 shipping, $40": "40 $", "statt 59,99 € 39,99 €": "39.99 €", "De R$ 50 por R$ 40": "40 R$",
	"$40 (was $50)": "40 $", "Free shipping $40 $50": "40 $", "Regular price $50 Sale price $40": "40 $", "M.R.P.: ₹999 ₹499": "499 ₹", "0,75 l 4,99": "4.99 ",

	"R$ -7,50": "-7.5 R$", "Balance: −5 €": "-5 €", "$-5": "-5 $", "Rs-500": "500 Rs", "Shirt - $20": "20 $", "XL-$20": "20 $", "2 -$20": "20 $",
	",45 €": "0.45 €", "$19^99": "19.99 $", "1.299^95 €": "1299.95 €", "$19⁹⁹": "19.99 $", "$19.99^12": "19.99 $", "$19^1": "19 $",

	"$1.5B": "1500000000 $", "$1,250 million": "1250000000 $", "1,250 Mio. €": "1250000 €", "1,2 M€": "1200000 €", "50k €": "50000 €", "₹2.5 Lakh": "250000 ₹",
	"1億2000万500円": "120000500 円", "$20 M": "20 $", "100 Kč": "100 Kč", "$25m²": "25 $",

	"3千万円": "30000000 円", "1億2千万円": "120000000 円", "2千5百万円": "25000000 円", "1억 2000만원": "120000000 원", "₹ 45 Lac": "4500000 ₹", "R$ 2 mil": "2000 R$",
	"TV 4K 499 €": "499 €", "10K gold ring $299": "299 $", "Sofa 1.299 € L-Form": "1299 €", "1,799 € pro Liter": "1.799 €",
	"19,99 € Versand kostenlos ab 50 €": "19.99 €", "$49.99 Delivery Tuesday, or $9.99 express": "49.99 $", "$999 or pay $83.25/mo": "999 $", "$50 You pay $40": "40 $",

	"$3.459/gal": "3.459 $", "1,799 €/l": "1.799 €", "KWD 1.250": "1.25 KWD", "KWD 1,250": "1250 KWD", "12,500 DT": "12.5 DT", "1.250 €/m²": "1250 €",
	"Rp 9.000/liter": "9000 Rp", "$1,250/gal": "1250 $", "$1.250/litro": "1250 $",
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
