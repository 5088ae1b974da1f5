package price

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

var labels = sync.OnceValue(func() (words struct{ other, otherAfter, current, filler, units []string }) {
	// These stand before an amount that is not the one to pay.
	words.other = strings.Fields(`was were before previously previous formerly originally original orig old list listed regular regularly reg retail
		rrp msrp srp mrp compare normally usually instead save saves saving savings discount coupon shipping delivery postage deposit over
		statt anstatt uvp vorher bisher ehemals alter regulärer sparen spare rabatt versand versandkosten pfand avant ancien lieu économisez économie
		remise livraison antes anterior ahorra ahorras ahorro envío descuento era economize frete desconto prima anziché risparmi risparmia
		sconto spedizione adviesprijs bespaar korting verzendkosten було было скидка экономия старая 原价 定価 通常価格 送料`)
	words.otherAfter = strings.Fields("off discount cashback coupon rebate savings shipping delivery postage deposit rabatt versand sparen pfand korting")
	words.current = strings.Fields("now sale special current our your deal jetzt nur maintenant ahora agora ora nu teraz сейчас 现价 特価")
	words.filler = strings.Fields("price preis prix precio preço prezzo prijs цена at of up to de di sie only just for fee cost costs")
	words.units = strings.Fields("kg g mg lb lbs oz fl l ml cl m cm mm km ft inch gb tb mb w v kw x pcs stars")
	return words
})

// rank says how likely a number is the price to pay. It is 0 for one that is no amount at all.
func (n *number) rank() int {
	const (
		none = iota
		measure
		wholeNumber
		otherAmount
		decimal
		amount
		currentAmount
	)
	label, next := n.label(), n.nextWord()
	currency := n.currency()
	hasCurrency := currency != ""
	isDecimal := strings.ContainsAny(n.digits, ".,") || len(n.raised) == 2
	isOther := slices.Contains(labels().other, label) || slices.Contains(labels().otherAfter, next)
	switch {
	case strings.HasPrefix(strings.TrimLeft(n.after, " "), "%"):
		return none
	case !hasCurrency && slices.Contains(labels().units, next):
		return measure
	case !hasCurrency && !isDecimal:
		return wholeNumber
	case isOther:
		return otherAmount
	case slices.Contains(labels().current, label) || label == youPay || (label == "por" && hasCurrency):
		return currentAmount
	case hasCurrency && (len(currency) > 1 || currency == "$"): // a lone letter may be part of a name, as in "4K"
		return amount
	}
	return decimal
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

const labelLength = 60

// youPay is a label of two words, since "or pay" leads an instalment.
const youPay = "you pay"

// label returns the last telling word before the number, as "was" is in "Was only: US$ 5", or "".
func (n *number) label() string {
	before := n.before[max(0, len(n.before)-labelLength):]
	before = before[strings.LastIndexAny(before, "0123456789!|),;")+1:]
	before = strings.TrimSuffix(strings.TrimRight(before, " :.-"), currencyEnding(before))
	words := wordsOf(strings.ReplaceAll(before, ".", ""))
	for len(words) > 0 && slices.Contains(labels().filler, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || (len(words) > 1 && words[len(words)-2] == "free" && words[len(words)-1] != "over") {
		return ""
	} else if strings.Join(words[max(0, len(words)-2):], " ") == youPay {
		return youPay
	}
	return words[len(words)-1]
}

// nextWord returns the word right after the number and its currency, unless that is a label that begins a phrase of its own,
// as in "$40 Shipping: $5" and "$40 Delivery Tuesday". "$10 off $50" is the exception.
func (n *number) nextWord() string {
	after := strings.TrimLeft(n.after[:min(len(n.after), labelLength)], " ")
	after = strings.TrimLeft(strings.TrimPrefix(after, currencyBeginning(after)), " ")
	rest := strings.TrimLeftFunc(after, unicode.IsLetter)
	word := strings.ToLower(after[:len(after)-len(rest)])
	rest = strings.TrimLeft(rest, " ")
	isLast := rest == "" || strings.ContainsAny(rest[:1], ",.;!|)+") || slices.Contains(labels().filler, append(wordsOf(rest), "")[0])
	if word != "off" && slices.Contains(labels().otherAfter, word) && !isLast {
		return ""
	}
	return word
}

// isNegative reports whether a minus touches the number or its currency, and is no hyphen or range.
func (n *number) isNegative() bool {
	before := n.before[max(0, len(n.before)-labelLength):]
	currency := currencyEnding(before)
	rest, found := cutMinus(before)
	if found && currency != "" { // "R$ -7" and "$-7", but not "Rs.-7", "$5 -7" or "5$-7"
		lead := strings.TrimSuffix(strings.TrimRight(rest, " "), currency)
		return (strings.HasSuffix(rest, " ") || strings.ContainsFunc(currency, isSign)) && !endsInAmount(lead)
	} else if !found && currency != "" {
		rest, found = cutMinus(strings.TrimSuffix(strings.TrimRight(before, " "), currency))
	}
	return found && (rest == "" || strings.HasSuffix(rest, " ") || strings.HasSuffix(rest, "(")) && !endsInAmount(rest)
}

func cutMinus(text string) (string, bool) {
	if rest, found := strings.CutSuffix(text, "–"); found {
		return rest, true
	}
	return strings.CutSuffix(text, "-")
}

func endsInAmount(text string) bool {
	text = strings.TrimRightFunc(text, func(r rune) bool { return r == ' ' || isSign(r) })
	return text != "" && digitsAt(text[len(text)-1:]) == 1
}

// AnnouncesOther reports whether a text ends in a label, such as "Was:", after which an amount is not the one to pay.
func AnnouncesOther(before string) bool {
	return slices.Contains(labels().other, (&number{before: before}).label())
}
