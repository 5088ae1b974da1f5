// Package price reads an amount and its currency from text as shops write it.
package price

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Price is an amount, with its currency as it is written or "".
type Price struct {
	Amount   float64
	Currency string
}

// Options help where the text alone does not say.
type Options struct {
	// Nearby is any text that may name the currency.
	Nearby string
	// Decimal is the decimal separator, or "" to tell it from the digits.
	Decimal string
}

var freeWords = strings.Fields("free gratis gratuit gratuito grátis kostenlos zdarma бесплатно 免费 無料")

// Parse returns the first price in text. A bare whole number gives way to a later one that has a currency.
func Parse(text string, opts Options) (Price, bool) {
	text = normalize(text)
	var chosen *number
	for n := range numbers(text) {
		if strings.HasPrefix(strings.TrimSpace(n.after), "%") {
			continue
		}
		if chosen == nil || n.currency() != "" {
			chosen = &n
		}
		if chosen.currency() != "" || strings.ContainsAny(chosen.digits, ".,") {
			break
		}
	}
	if chosen == nil {
		word := strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }))
		return Price{}, slices.Contains(freeWords, word)
	}
	currency := cmp.Or(chosen.currency(), currencyIn(text), currencyIn(normalize(opts.Nearby)))
	if strings.HasSuffix(currency, "$") {
		currency = cmp.Or(dollarCode(text), currency)
	}
	amount, err := strconv.ParseFloat(chosen.decimal(text, opts.Decimal), 64)
	return Price{amount, currency}, err == nil
}

// normalize gives text plain digits, separators and single spaces.
func normalize(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		for _, zero := range "٠۰०০๐０" {
			if zero <= r && r <= zero+9 {
				return '0' + r - zero
			}
		}
		switch r {
		case '’', 'ʼ':
			return '\''
		case '，', '٬':
			return ','
		case '．', '٫':
			return '.'
		case '−':
			return '-'
		}
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)), " ")
}
