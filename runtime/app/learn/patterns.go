package learn

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pattern is a regular expression with its cost.
type pattern struct {
	source string
	cost   int
}

var (
	// contextToken is a word, a number or one other sign, with any space before it.
	contextToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ?(?:\pL+|\d+|.)`) })
	digitRun     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })
	amount       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d(?:[\d,.]*\d)?`) })
	letterRun    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\pL{4,}`) })
)

func literally(text string) string {
	return digitRun().ReplaceAllLiteralString(regexp.QuoteMeta(text), `\d+`)
}

// shapeOf generalises a value that is mostly numbers, or returns "".
func shapeOf(value string) string {
	if !amount().MatchString(value) || letterRun().MatchString(value) {
		return ""
	}
	parts := amount().Split(value, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return strings.Join(parts, `\d(?:[\d,.]*\d)?`)
}

// patternsFor proposes ways to cut a value out of a text, by what stands around it and by its shape.
func patternsFor(value, text string) (patterns []pattern) {
	if text == value {
		return []pattern{{}}
	}
	at := indexOfWhole(text, value)
	lefts := contexts(text[:at], "^", true)
	rights := contexts(text[at+len(value):], "$", false)
	for _, left := range lefts {
		for _, right := range rights {
			cost := costPattern + left.cost + right.cost
			patterns = append(patterns, pattern{left.source + "(.+)" + right.source, cost + 1})
			if right.source != "$" {
				patterns = append(patterns, pattern{left.source + "(.+?)" + right.source, cost})
			}
			if left.source != "^" {
				patterns = append(patterns, pattern{".*" + left.source + "(.+?)" + right.source, cost + costStep})
			}
		}
		if shape := shapeOf(value); shape != "" {
			patterns = append(patterns, pattern{left.source + "(" + shape + ")", costPattern + left.cost + 2})
		}
	}
	if shape := shapeOf(value); shape != "" {
		patterns = append(patterns, pattern{"(" + shape + ")", costPattern + costStep})
	}
	for i := range patterns {
		patterns[i].source = strings.Replace(patterns[i].source, "(.+)$", "(.+)", 1)
	}
	return slices.DeleteFunc(patterns, func(p pattern) bool {
		compiled, err := regexp.Compile(p.source)
		if err != nil {
			return true
		}
		groups := compiled.FindStringSubmatch(text)
		return groups == nil || groups[1] != value
	})
}

// contexts returns the first few tokens on one side of a value. A lone space or sign is weak, since values hold those
// too; and so is a word, unless it is a label, since it may be another value.
func contexts(side, edge string, isLeft bool) (found []pattern) {
	if side == "" {
		return []pattern{{edge, 0}}
	}
	tokens := contextToken().FindAllString(side, -1)
	for count := 1; count <= min(len(tokens), 4); count++ {
		taken := strings.Join(tokens[:count], "")
		if isLeft {
			taken = strings.Join(tokens[len(tokens)-count:], "")
			if count < len(tokens) {
				taken = strings.TrimPrefix(taken, " ")
			}
		}
		cost := 2 * count
		switch hasWord := strings.ContainsFunc(taken, func(r rune) bool { return r >= 'A' && r != '|' }); {
		case taken == "":
			taken, cost = " ", 3*costStep
		case hasWord && strings.Contains(taken, ":"):
			cost = count
		case hasWord:
			cost += 3
		case strings.Trim(taken, " ,.-") == "":
			cost += 5
		}
		found = append(found, pattern{literally(taken), cost})
	}
	if !isLeft && side[0] == ' ' {
		found = append(found, pattern{" ", 3 * costStep})
	}
	return found
}
