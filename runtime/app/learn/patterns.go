package learn

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"scrape/runtime/memo"
)

// pattern is a regular expression with its cost.
type pattern struct {
	source string
	cost   int
}

var (
	amount    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(numberSource) })
	letterRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\pL{4,}`) })
	compiled  memo.Cache[*regexp.Regexp]
)

// cut returns what a pattern's group matches in a text.
func cut(source, text string) (value string, found bool) {
	expression, err := compiled.Get(source, regexp.Compile)
	if err != nil {
		return "", false
	} else if groups := expression.FindStringSubmatch(text); groups != nil {
		return groups[1], true
	}
	return "", false
}

// shapeOf generalises a value that is of a kind, or mostly numbers, or returns "".
func shapeOf(value string) string {
	if k, length := kindAtStart(value); length == len(value) {
		return k.source
	} else if !amount().MatchString(value) || letterRun().MatchString(value) {
		return ""
	}
	parts := amount().Split(value, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return strings.Join(parts, numberSource)
}

// patternsFor proposes ways to cut a value out of a text, by its kind and by what stands around it. One that is all of
// the text gets some too, for the pages on which more stands beside it.
func patternsFor(value, text string, known vocabulary) (patterns []pattern) {
	at, shape := indexOfWhole(text, value), shapeOf(value)
	lefts, rights := contexts(text[:at], true, known), contexts(text[at+len(value):], false, known)
	if shape != "" {
		cost := costPattern + map[string]int{dateKind: 0, priceKind: 1, numberKind: costStep, "": costStep}[kindOf(value)]
		patterns = append(patterns, pattern{"(" + shape + ")", cost}, pattern{`.*(?:^|\s)(` + shape + ")", cost + 2})
	}
	if text == value {
		return append(patterns, pattern{})
	}
	for _, left := range lefts {
		for _, right := range rights {
			cost, end := costPattern+3+left.cost+right.cost, right.source
			if right.isOptional {
				patterns = append(patterns, pattern{left.source + "(.+?)(?:" + end + "|$)", cost - 1})
			}
			patterns = append(patterns, pattern{strings.TrimSuffix(left.source+"(.+)"+end, "$"), cost + 1})
			if end != "$" {
				patterns = append(patterns, pattern{left.source + "(.+?)" + end, cost})
			}
			if left.source != "^" {
				patterns = append(patterns, pattern{".*" + left.source + "(.+?)" + end, cost + costStep})
			}
		}
		if shape != "" {
			patterns = append(patterns, pattern{left.source + "(" + shape + ")", costPattern + left.cost + 2})
		}
	}
	for _, right := range rights {
		if shape != "" {
			patterns = append(patterns, pattern{"(" + shape + ")" + right.source, costPattern + right.cost + 3})
		}
	}
	return slices.DeleteFunc(patterns, func(p pattern) bool { found, _ := cut(p.source, text); return found != value })
}

// token is a piece of the text around a value, with any space before it: a value of some kind, a word, or one other sign.
type token struct {
	source, word string
	isKind       bool
}

func tokensOf(text string) (tokens []token) {
	for text != "" {
		rest, hasSpace := strings.CutPrefix(text, " ")
		var t token
		k, length := kindAtStart(rest)
		if length > 0 {
			t.source, t.isKind = k.source, k.name != numberKind
		} else {
			t.word = rest[:len(rest)-len(strings.TrimLeftFunc(rest, unicode.IsLetter))]
			_, size := utf8.DecodeRuneInString(rest)
			length = max(len(t.word), size)
			t.source = regexp.QuoteMeta(rest[:length])
		}
		if hasSpace {
			t.source = " " + t.source
		}
		tokens, text = append(tokens, t), rest[length:]
	}
	return tokens
}

// context is what stands on one side of a value. One that isOptional begins with a separator, which a page may lack
// together with all that follows.
type context struct {
	pattern
	isOptional bool
}

// contexts returns the first few tokens on one side of a value. A label, a date or a price is a strong one, and a lone
// space or comma is weak, since values hold those too. A word counts only if it is the page's rather than the item's.
func contexts(side string, isLeft bool, known vocabulary) (found []context) {
	if side == "" {
		return []context{{pattern: pattern{map[bool]string{true: "^", false: "$"}[isLeft], 0}}}
	}
	tokens := tokensOf(side)
	for count := 1; count <= min(len(tokens), 4); count++ {
		from := 0
		if isLeft {
			from = len(tokens) - count
		}
		taken := tokens[from : from+count]
		var source strings.Builder
		cost, isItems := 2*count, false
		for i, t := range taken {
			source.WriteString(t.source)
			isLabel := slices.ContainsFunc(tokens[from+i:min(len(tokens), from+i+3)], func(t token) bool { return t.source == ":" })
			switch first, _ := utf8.DecodeRuneInString(t.word); {
			case t.word == "":
			case !known.isTemplates(t.word, isLabel):
				isItems = true
			case isLabel:
				cost -= 2
			case unicode.IsUpper(first):
				cost += costName
			}
		}
		if isItems {
			break
		}
		c := context{pattern: pattern{source.String(), cost}}
		switch first := taken[0]; {
		case strings.TrimSpace(c.source) == "":
			c.cost = 3 * costStep
		case strings.Trim(c.source, ` ,\.-`) == "":
			c.cost += 5
		case slices.ContainsFunc(taken, func(t token) bool { return t.isKind }):
			c.cost = count
		case isLeft && first.word != "" && isLetter(first.word[0]):
			c.source = `\b` + strings.TrimPrefix(c.source, " ")
		case !isLeft:
			c.isOptional = first.word == "" && !strings.Contains(first.source, `\d`)
		}
		found = append(found, c)
	}
	if !isLeft && side[0] == ' ' {
		found = append(found, context{pattern: pattern{" ", 3 * costStep}})
	}
	return found
}
