package price

import (
	"cmp"
	"iter"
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
			// The point of "$.75" is the number's, and that of "Rs.75" is not.
			if last, _ := utf8.DecodeLastRuneInString(text[:max(0, start-1)]); start > 0 && text[start-1] == '.' && !unicode.IsLetter(last) && last != '/' {
				start--
			}
			n := number{before: text[:start], digits: text[start:at], after: text[at:]}
			n.takeMultiplier()
			if !yield(n) {
				return
			}
		}
	}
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
	word     string
	exponent int
	// needsSign is for letters that mean a multiple only after a currency's sign.
	needsSign bool
}{
	{"k", 3, true}, {"K", 3, true}, {"M", 6, true}, {"m", 6, true}, {"bn", 9, true}, {" million", 6, false}, {" Million", 6, false},
	{" billion", 9, false}, {" Mio.", 6, false}, {" тыс.", 3, false}, {" млн", 6, false}, {"万", 4, false}, {"億", 8, false}, {"亿", 8, false},
}

func (n *number) takeMultiplier() {
	for _, m := range multipliers {
		rest, found := strings.CutPrefix(n.after, m.word)
		if next, _ := utf8.DecodeRuneInString(rest); found && !unicode.In(next, unicode.Latin, unicode.Cyrillic) && (!m.needsSign || currencyEnding(n.before) != "") {
			n.after, n.exponent = rest, m.exponent
			return
		}
	}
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

// decimal returns the number as Go writes it. A separator before three digits parts thousands, unless the other
// kind has done so or the number is below one.
func (n *number) decimal(text, separator string) string {
	digits := strings.ReplaceAll(n.digits, " ", "")
	if rest, found := strings.CutPrefix(strings.TrimLeft(n.after, " "), "€"); found && strings.Count(text, "€") == 1 { // 35€ 99
		if cents := strings.TrimLeft(rest, " "); (digitsAt(cents) == 2 || (separator == "€" && cents == rest)) && !strings.Contains(cents, "%") {
			digits, separator = digits+"€"+cents[:digitsAt(cents)], "€"
		}
	}
	point := strings.LastIndexAny(digits, ".,'")
	if separator != "" {
		point = strings.LastIndex(digits, separator)
	} else if point >= 0 && len(digits)-point == 4 && strings.Trim(digits[:point], "0") != "" && n.exponent == 0 {
		if earlier := strings.LastIndexAny(digits[:point], ".,"); (earlier <= 0 && digitsAt(n.digits) <= 3) || (earlier > 0 && digits[earlier] == digits[point]) {
			point = -1
		}
	}
	var plain strings.Builder
	if lead := strings.TrimFunc(n.before, isSign); lead == "-" {
		plain.WriteByte('-')
	}
	for i, r := range digits {
		if i == point {
			plain.WriteByte('.')
		} else if '0' <= r && r <= '9' {
			plain.WriteRune(r)
		}
	}
	return plain.String() + "e" + strconv.Itoa(n.exponent)
}
