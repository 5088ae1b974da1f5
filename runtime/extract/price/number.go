package price

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// number is digits with their separators, and the text around them.
type number struct {
	before, digits, after string
	// exponent is the power of ten of a word such as "million", which is no part of after.
	exponent int
	// point is the decimal separator of that word's language, or 0.
	point byte
	// remainder is the 2000 of "1万2000".
	remainder float64
	// raised are the digits of a superscript, which are cents if there are two.
	raised string
}

func digitsAt(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }

func numbers(text string) iter.Seq[number] {
	return func(yield func(number) bool) {
		for at := 0; ; {
			offset := strings.IndexAny(text[at:], "0123456789")
			if offset < 0 {
				return
			}
			start := at + offset
			at = start + lengthOfNumber(text[start:])
			if beginsWithPoint(text[:start], text[start:at]) {
				start--
			}
			n := number{before: text[:start], digits: text[start:at], after: text[at:]}
			if rest, found := strings.CutPrefix(n.after, "^"); found {
				n.raised, n.after = rest[:digitsAt(rest)], rest[digitsAt(rest):]
			}
			n.takeMultiplier()
			at = len(text) - len(n.after)
			if !yield(n) {
				return
			}
		}
	}
}

// beginsWithPoint reports whether the separator before some digits is theirs, as in "$.75" and ",45 €" but not in "Rs.75".
func beginsWithPoint(before, digits string) bool {
	last, _ := utf8.DecodeLastRuneInString(before[:max(0, len(before)-1)])
	if strings.HasSuffix(before, ",") {
		return len(digits) == 2 && (len(before) == 1 || last == ' ' || isSign(last))
	}
	return strings.HasSuffix(before, ".") && !unicode.IsLetter(last) && last != '/'
}

func lengthOfNumber(text string) int {
	group := digitsAt(text)
	for end, hasPoint := group, false; ; end += group {
		rest, gap := text[end:], 1
		if strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ", ") || strings.HasPrefix(rest, " ,") {
			gap = 2
		}
		if len(rest) <= gap {
			return end
		}
		next, isPoint := digitsAt(rest[gap:]), rest[0] == '.' || rest[0] == ','
		switch {
		case gap == 2 && (next == 2 || next == 3) && (!hasPoint || group == 3):
		case gap == 1 && isPoint && next > 0:
		case gap == 1 && (rest[0] == ' ' || rest[0] == '\'') && next == 3 && !hasPoint && (group <= 3 || end == group):
		case gap == 1 && rest[0] == '\'' && next == 2:
		default:
			return end
		}
		end, group, hasPoint = end+gap, next, hasPoint || isPoint
	}
}

var multipliers = []struct {
	words    string
	exponent int
	point    byte
	// needsCurrency is for letters that mean a multiple only beside a currency.
	needsCurrency bool
}{
	{"k K", 3, 0, true}, {"M m MM mn", 6, 0, true}, {"B b bn Bn", 9, 0, true}, {"T tn", 12, '.', true},
	{"千万 千萬 천만", 7, '.', false}, {"百万 百萬 백만", 6, '.', false}, {"千億 千亿 천억", 11, '.', false}, {"百億 百亿 백억", 10, '.', false},
	{"十万 十萬 십만", 5, '.', false}, {"百 백", 2, '.', false}, {"兆", 12, '.', false}, {"mil", 3, ',', false},
	{"thousand Thousand 千 천", 3, '.', false}, {"万 萬 만", 4, '.', false}, {"lakh Lakh lakhs Lakhs lac Lac lacs Lacs", 5, '.', false},
	{"million Million", 6, '.', false}, {"crore Crore crores Crores Cr", 7, '.', false}, {"億 亿 억", 8, '.', false},
	{"billion Billion", 9, '.', false}, {"trillion Trillion", 12, '.', false},
	{"Tsd. тыс. тыс tys.", 3, ',', false}, {"Mio. Mio Millionen millions millones milhões milioni miljoen mln млн. млн", 6, ',', false},
	{"Mrd. Mrd Milliarden milliard milliards miliardi miljard mld млрд. млрд", 9, ',', false},
}

func (n *number) takeMultiplier() {
	after, isApart := strings.CutPrefix(n.after, " ")
	if first, _ := utf8.DecodeRuneInString(after); !unicode.IsLetter(first) {
		return
	}
	for _, m := range multipliers {
		for word := range strings.FieldsSeq(m.words) {
			rest, found := strings.CutPrefix(after, word)
			next, _ := utf8.DecodeRuneInString(rest)
			if !found || unicode.In(next, unicode.Latin, unicode.Cyrillic) {
				continue
			}
			// "$5 M" may be a size, and "5 m €3" a length, but not "$5M", "$5 bn", "5k €" or "5 M€".
			following := currencyBeginning(rest)
			isLed := currencyEnding(n.before) != "" && (!isApart || len(word) > 1) && next != '²' && next != '³'
			isFollowed := following != "" && (!isApart || next != ' ') && digitsAt(strings.TrimLeft(strings.TrimLeft(rest, " "), following+" ")) == 0
			if m.needsCurrency && !isLed && (!isFollowed || word == "m" || isPartOfCurrency(after, word)) {
				continue
			}
			n.after, n.exponent, n.point = rest, m.exponent, m.point
			n.takeRemainder(word)
			return
		}
	}
}

// isPartOfCurrency reports whether a word is only the start of the currency with which text begins.
func isPartOfCurrency(text, word string) bool {
	name, _ := nameAt(text)
	return len(name) > len(word) && !strings.HasSuffix(name, "€")
}

// takeRemainder reads what follows an East Asian multiplier, as in "1万2000円" and "1億2000万円".
func (n *number) takeRemainder(word string) {
	first, _ := utf8.DecodeRuneInString(word)
	if unicode.Is(unicode.Hangul, first) && digitsAt(strings.TrimPrefix(n.after, " ")) > 0 {
		n.after = strings.TrimPrefix(n.after, " ")
	}
	if !unicode.In(first, unicode.Han, unicode.Hangul) || digitsAt(n.after) == 0 {
		return
	}
	end := lengthOfNumber(n.after)
	rest := number{digits: n.after[:end], after: n.after[end:min(len(n.after), end+labelLength)]}
	length := len(rest.after)
	rest.takeMultiplier()
	if rest.exponent > n.exponent { // "2千5百万": the larger one multiplies all before it
		n.exponent += rest.exponent / 4 * 4
	}
	value, _ := strconv.ParseFloat(rest.decimal("", "", ""), 64)
	n.after, n.remainder = n.after[end+length-len(rest.after):], value+rest.remainder
}

func (n *number) currency() string {
	before, after := currencyEnding(n.before), currencyBeginning(n.after)
	// In "iPhone 15 $799" the sign is the next number's, and in "35 €99" it stands for the point.
	if rest, isApart := strings.CutPrefix(n.after, " "+after); isApart && digitsAt(rest) > 0 && (after != "€" || digitsAt(rest) != 2) {
		after = ""
	}
	if _, isPlain := nameAt(before); isPlain {
		return before
	}
	return cmp.Or(after, before)
}

// decimal returns the number as Go writes it, without its sign. A separator before three digits parts thousands, unless the
// other kind has done so, the number is below one, or the words around it say otherwise.
func (n *number) decimal(text, separator, currency string) string {
	digits := strings.ReplaceAll(n.digits, " ", "")
	if last := strings.LastIndexAny(digits, ".,'"); len(n.raised) == 2 && (last < 0 || len(digits)-last == 4) {
		digits, separator = digits+"^"+n.raised, "^"
	}
	if rest, found := strings.CutPrefix(strings.TrimLeft(n.after, " "), "€"); found && strings.Count(text, "€") == 1 { // 35€ 99
		if cents := strings.TrimLeft(rest, " "); (digitsAt(cents) == 2 || (separator == "€" && cents == rest)) && !strings.Contains(cents, "%") {
			digits, separator = digits+"€"+cents[:digitsAt(cents)], "€"
		}
	}
	point := strings.LastIndexAny(digits, ".,'")
	if separator != "" {
		point = strings.LastIndex(digits, separator)
	} else if point >= 0 && len(digits)-point == 4 && strings.Trim(digits[:point], "0") != "" && !n.hasThreeDecimals(currency) {
		if earlier := strings.LastIndexAny(digits[:point], ".,"); (earlier <= 0 && digitsAt(n.digits) <= 3) || (earlier > 0 && digits[earlier] == digits[point]) {
			point = -1
		}
	}
	var plain strings.Builder
	for i, r := range digits {
		if i == point {
			plain.WriteByte('.')
		} else if '0' <= r && r <= '9' {
			plain.WriteRune(r)
		}
	}
	return plain.String() + "e" + strconv.Itoa(n.exponent)
}

// These have a thousand subunits. Tunisia's dinar is also written with a decimal comma.
var (
	thousandthsCurrencies = strings.Fields("KWD KD د.ك BHD BD د.ب OMR RO ر.ع JOD JD د.أ LYD LD ل.د")
	tunisianDinar         = strings.Fields("TND DT د.ت")
	fuelUnits             = strings.Fields("gal gallon l lt ltr litre liter litro kwh")
)

// hasThreeDecimals reports whether the one separator of a number such as 1.250 is shown to be its point: by a multiplier, a
// currency of thousandths, or a unit of fuel, which is priced so.
func (n *number) hasThreeDecimals(currency string) bool {
	at := strings.IndexAny(n.digits, ".,")
	if at < 0 || at != strings.LastIndexAny(n.digits, ".,") {
		return false
	}
	separator := n.digits[at]
	switch {
	case n.exponent != 0:
		return separator == n.point || (n.point == 0 && (separator == '.' || currencyEnding(n.before) == ""))
	case slices.Contains(tunisianDinar, currency):
		return true
	case slices.Contains(thousandthsCurrencies, currency):
		return separator == '.'
	}
	after := strings.TrimPrefix(strings.TrimLeft(n.after[:min(len(n.after), labelLength)], " "), currency)
	words := slices.DeleteFunc(wordsOf(after), func(word string) bool { return slices.Contains(strings.Fields("per a pro le el al us"), word) })
	isRate := strings.HasPrefix(strings.TrimLeft(after, " "), "/") || len(words) < len(wordsOf(after))
	if at != 1 || !isRate || len(words) == 0 || !slices.Contains(fuelUnits, words[0]) {
		return false
	}
	isEnglish := words[0] != "litro" && (strings.HasSuffix(currency, "$") || slices.Contains([]string{"", "£", "GBP", "USD", "CAD", "CHF"}, currency))
	return currency == "€" || currency == "EUR" || currency == "R$" || (isEnglish && separator == '.')
}
