package price

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// plainNames mean a currency wherever they stand, and in any letter case. doubtfulNames do so only beside a number,
// and as they are written here.
const (
	plainNames = `eur euro euros usd gbp chf pln czk huf ron bgn sek nok dkk uah rub inr jpy cny brl nzd aud cad mkd zł zl kč kc lei
		руб. руб р. грн. грн лв. лв дин. дин ден. ден тг тенге сом сум евро dinara dinar dollar dollars franc francs rupees yuan yen
		kr. kr rs. rs rp. rp fr. sfr ksh tsh ush fcfa cfa tl vnđ đ 원 円 元 圓 圆 人民币 日元 美元 บาท र रु रू ரூ රු 
		تومان ریال ريال درهم دينار جنيه ر.س ر.ق ر.ع د.إ د.ك د.ب د.ت د.ج د.أ د.م ج.م ج.س ل.ل ل.س ل.د دج ש"ח ש״ח ብር ლ`
	doubtfulNames = `Р р R P Q K L G S/. S/ B/. Bs. Bs Br Ft FT RM KM kn Kn Nu. Lek Lekë FBu Fdj Nfk KD LD MK MT Rf UM Db DT VT ZK FG Dh Dhs DH
		din Din Ks NT Rbl Tk Gs. Fr Ar Le Sk Ls Lt DM ƒ lari som so'm nis pound pounds leva км`
)

var names = sync.OnceValue(func() map[string]bool {
	isPlain := map[string]bool{}
	for name := range strings.FieldsSeq(doubtfulNames) {
		isPlain[name] = false
	}
	for name := range strings.FieldsSeq(plainNames) {
		isPlain[name] = true
	}
	return isPlain
})

const longestName = 14

func isSign(r rune) bool { return unicode.Is(unicode.Sc, r) }

// joins reports whether a character would make a name part of a longer word.
func joins(r rune) bool {
	return unicode.IsLetter(r) && !unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana)
}

func isCode(text string) bool {
	_, err := currency.ParseISO(text)
	return err == nil && text == strings.ToUpper(text)
}

// nameAt returns the longest currency with which text begins, and whether it can be nothing else.
func nameAt(text string) (name string, isPlain bool) {
	capitals := 0
	for capitals < min(3, len(text)) && 'A' <= text[capitals] && text[capitals] <= 'Z' {
		capitals++
	}
	if sign, size := utf8.DecodeRuneInString(text[capitals:]); isSign(sign) { // R$, US$
		return text[:capitals+size], true
	}
	if first, _ := utf8.DecodeRuneInString(text); !unicode.IsLetter(first) {
		return "", false
	}
	for end := min(len(text), longestName); end > 0; end-- {
		name = text[:end]
		last, _ := utf8.DecodeLastRuneInString(name)
		if next, _ := utf8.DecodeRuneInString(text[end:]); last == utf8.RuneError || (joins(last) && joins(next) && name != "руб") {
			continue
		}
		isPlain := names()[strings.ToLower(name)]
		if _, isKnown := names()[name]; isKnown || isPlain || (end == 3 && isCode(name)) {
			return name, isPlain || (end == 3 && isCode(name) && !slices.Contains(codesLikeWords, name))
		}
	}
	return "", false
}

var codesLikeWords = strings.Fields("ALL TOP TRY CUP PEN BOB MAD SOS GEL MOP BAM RUB XXX XTS COP AMD ADP MRO ESP FIM USS USN CHE BEL SIT ARM ARA")

// currencyBeginning returns the currency that follows a number.
func currencyBeginning(after string) string {
	after = strings.TrimPrefix(strings.TrimPrefix(after, ",-"), ".-")
	name, _ := nameAt(strings.TrimLeft(after, " "))
	return name
}

// currencyEnding returns the currency that comes before a number.
func currencyEnding(before string) string {
	for _, ending := range []string{strings.TrimRight(before, " "), strings.TrimRight(before, " :.-")} {
		ending = ending[max(0, len(ending)-longestName-utf8.UTFMax):]
		for start := max(strings.LastIndexAny(ending, " 0123456789,")+1, len(ending)-longestName); start < len(ending); start++ {
			first, _ := utf8.DecodeRuneInString(ending[start:])
			if previous, _ := utf8.DecodeLastRuneInString(ending[:start]); !joins(previous) || isSign(first) {
				if name, _ := nameAt(ending[start:]); name == ending[start:] {
					return name
				}
			}
		}
	}
	return ""
}

// currencyIn returns the first currency in text that cannot be mistaken, is beside a number, or is all of it.
func currencyIn(text string) string {
	previous := ' '
	for i, r := range text {
		if !joins(previous) || isSign(r) {
			if name, isPlain := nameAt(text[i:]); isPlain || (name != "" && name == text) {
				return name
			}
		}
		previous = r
	}
	for n := range numbers(text) {
		if name := n.currency(); name != "" {
			return name
		}
	}
	return ""
}

// dollarCode returns a code in text that says which dollar its "$" is.
func dollarCode(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(word) == 3 && word[2] == 'D' && isCode(word) && !slices.Contains(codesLikeWords, word) {
			return word
		}
	}
	return ""
}
