package date

import (
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

// token is a run of digits, or a word or phrase of a language.
type token struct {
	digits string
	senses senses
	// gap is the punctuation before it, without spaces.
	gap string
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isIdeographic(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func cutRun(text string, belongs func(rune) bool) (run, rest string) {
	rest = strings.TrimLeftFunc(text, belongs)
	return text[:len(text)-len(rest)], rest
}

// tokenize fails on any word that the language lacks, and on signs that no date has.
func (l *language) tokenize(text string) (tokens []token, ok bool) {
	for {
		var next token
		next.gap, text = cutRun(text, func(r rune) bool { return strings.ContainsRune(" .,-+/:|@()[]•·、。°", r) })
		next.gap = strings.ReplaceAll(next.gap, " ", "")
		if text == "" {
			return tokens, true
		}
		next.digits, text = cutRun(text, isDigit)
		if next.digits == "" {
			next.senses, text = l.longestPhrase(text)
			if next.senses == nil {
				return nil, false
			}
		}
		tokens = append(tokens, next)
	}
}

func (l *language) longestPhrase(text string) (found senses, rest string) {
	const mostParts = 5
	phrase := ""
	for range mostParts {
		first, size := utf8.DecodeRuneInString(text)
		part, after := text[:size], text[size:]
		if !isIdeographic(first) {
			part, after = cutRun(text, func(r rune) bool { return unicode.IsLetter(r) && !isIdeographic(r) })
			if part == "" {
				break
			} else if phrase != "" {
				phrase += "_"
			}
		}
		phrase += part
		if l.words[phrase] != nil {
			found, rest = l.words[phrase], after
		} else if month := monthOfEastAsia(phrase); month != 0 && l.order == "YMD" {
			found, rest = senses{monthWord: month}, after
		}
		text = strings.TrimLeft(after, " .-")
	}
	return found, rest
}

// monthOfEastAsia reads the names that rewriteEastAsian gives.
func monthOfEastAsia(word string) int {
	month, err := time.Parse("January", word)
	if err != nil {
		return 0
	}
	return int(month.Month())
}

var eastAsian = sync.OnceValue(func() (forms struct{ weekday, era, date, clock *regexp.Regexp }) {
	forms.weekday = regexp.MustCompile(`\([月火水木金土日]\)`)
	forms.era = regexp.MustCompile(`(令和|平成|昭和) *(\d{1,2}|元) *年`)
	forms.date = regexp.MustCompile(`(?:(\d{4}) *年 *(\d{1,2}) *月(?: *(\d{1,2}) *[日号號]?)?|(?:(\d\d) *年 *)?(\d{1,2}) *月 *(\d{1,2}) *[日号號])`)
	forms.clock = regexp.MustCompile(`(\d{1,2}) *[时時点點](?: *(\d{1,2}) *分?(?: *(\d{1,2}) *秒)?|(半))?([^間]|$)`)
	return forms
})

var erasBegin = map[string]int{"令和": 2019, "平成": 1989, "昭和": 1926}

func replaceGroups(form *regexp.Regexp, text string, replace func(groups []string) string) string {
	return form.ReplaceAllStringFunc(text, func(match string) string { return replace(form.FindStringSubmatch(match)) })
}

// rewriteEastAsian gives 2016年6月29日 9時5分 a named month and a plain clock, as its signs are also those of lengths of time.
func rewriteEastAsian(text string) string {
	if !strings.ContainsFunc(text, isIdeographic) {
		return text
	}
	forms := eastAsian()
	text = replaceGroups(forms.era, forms.weekday.ReplaceAllString(text, " "), func(g []string) string {
		return pad(erasBegin[g[1]]+max(1, integer(g[2]))-1, 4) + "年"
	})
	text = replaceGroups(forms.date, text, func(g []string) string {
		return " " + g[1] + g[4] + " " + strings.ToLower(time.Month(integer(g[2]+g[5])).String()) + " " + g[3] + g[6] + " "
	})
	return replaceGroups(forms.clock, text, func(g []string) string {
		clock := " " + g[1] + ":" + pad(integer(g[2])+30*min(1, len(g[4])), 2)
		if g[3] != "" {
			clock += ":" + pad(integer(g[3]), 2)
		}
		return clock + " " + g[5]
	})
}
