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

// Parse returns the price to pay: the first number of the highest rank.
func Parse(text string, opts Options) (Price, bool) {
	text = normalize(text)
	var chosen *number
	highest := 0
	for n := range numbers(text) {
		if rank := n.rank(); rank > highest {
			chosen, highest = &n, rank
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
	amount, err := strconv.ParseFloat(chosen.decimal(text, opts.Decimal, currency), 64)
	if chosen.isNegative() {
		amount = -amount
	}
	return Price{amount + chosen.remainder, currency}, err == nil
}

const raisedDigits = "⁰¹²³⁴⁵⁶⁷⁸⁹"

// lowerDigits writes raised digits as a node's text has them: "19⁹⁹" becomes "19^99".
func lowerDigits(text string) string {
	if !strings.ContainsAny(text, raisedDigits) {
		return text
	}
	var lowered strings.Builder
	previous, isRaised := ' ', false
	for _, r := range text {
		digit := slices.Index([]rune(raisedDigits), r)
		switch {
		case digit >= 0 && unicode.IsDigit(previous):
			lowered.WriteString("^" + strconv.Itoa(digit))
			isRaised = true
		case digit >= 0 && (isRaised || previous == '.' || previous == ','):
			lowered.WriteString(strconv.Itoa(digit))
			isRaised = true
		default:
			lowered.WriteRune(r)
			isRaised = false
		}
		previous = r
	}
	return lowered.String()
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
	}, lowerDigits(text))), " ")
}
