// Package fuzzy scores how alike two texts are, from 0 to 100, by the measures that thefuzz has made common.
//
// They rest on the longest common subsequence, computed here 64 characters at a time: the Go libraries for it fill
// a whole matrix, and have none of the partial and token measures.
package fuzzy

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Scorer returns NaN for texts that are both too long to compare in linear time.
type Scorer func(a, b string) float64

// The most characters in the shorter of two texts.
const longestWhole, longestPartial = 2000, 256

// Process lowers letters and makes spaces of all that is neither letter nor digit.
func Process(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			return unicode.ToLower(r)
		}
		return ' '
	}, text))
}

func shorterFirst(a, b string) (short, long []rune) {
	short, long = []rune(a), []rune(b)
	if len(short) > len(long) {
		return long, short
	}
	return short, long
}

func share(common, total int) float64 {
	if total == 0 {
		return 100
	}
	return 200 * float64(common) / float64(total)
}

// Ratio is the share of both texts' characters that they have in common, in order.
func Ratio(a, b string) float64 {
	short, long := shorterFirst(a, b)
	if len(short) > longestWhole {
		return math.NaN()
	}
	p := newPattern(short)
	return share(p.common(p.masksOf(long)), len(short)+len(long))
}

// Partial is the best Ratio of the shorter text to a part of the longer.
func Partial(a, b string) float64 {
	short, long := shorterFirst(a, b)
	switch {
	case len(short) == 0:
		return Ratio(a, b)
	case len(short) > longestPartial:
		return math.NaN()
	case len(short) == len(long):
		return max(bestWindow(short, long), bestWindow(long, short))
	}
	return bestWindow(short, long)
}

// bestWindow slides short along long, and over both its ends.
func bestWindow(short, long []rune) (best float64) {
	p := newPattern(short)
	masks := p.masksOf(long)
	for start := 1 - len(short); start < len(long) && best < 100; start++ {
		window := masks[max(0, start):min(len(long), start+len(short))]
		common := p.common(window)
		best = max(best, share(common, len(short)+len(window)))
		if len(window) == len(short) { // each step gains one character at most
			start += max(0, min(int(best*float64(len(short))/100)-common, len(long)-len(short)-start))
		}
	}
	return best
}

func sortedWords(text string) []string {
	words := strings.Fields(text)
	slices.Sort(words)
	return words
}

func join(words ...[]string) string { return strings.Join(slices.Concat(words...), " ") }

// TokenSort is Ratio with the words in order.
func TokenSort(a, b string) float64 { return Ratio(join(sortedWords(a)), join(sortedWords(b))) }

// PartialTokenSort is Partial with the words in order.
func PartialTokenSort(a, b string) float64 {
	return Partial(join(sortedWords(a)), join(sortedWords(b)))
}

func wordSets(a, b string) (both, onlyA, onlyB []string) {
	onlyA, onlyB = slices.Compact(sortedWords(a)), slices.Compact(sortedWords(b))
	in := func(sorted []string) func(string) bool {
		return func(word string) bool {
			_, found := slices.BinarySearch(sorted, word)
			return found
		}
	}
	for _, word := range onlyA {
		if in(onlyB)(word) {
			both = append(both, word)
		}
	}
	return both, slices.DeleteFunc(onlyA, in(both)), slices.DeleteFunc(onlyB, in(both))
}

// TokenSet compares the sets of words, and is 100 where one holds the other.
func TokenSet(a, b string) float64 {
	both, onlyA, onlyB := wordSets(a, b)
	switch {
	case len(both) == 0 && (len(onlyA) == 0 || len(onlyB) == 0):
		return 0
	case len(onlyA) == 0 || len(onlyB) == 0:
		return 100
	}
	shared, allA, allB := join(both), join(both, onlyA), join(both, onlyB)
	return max(Ratio(allA, allB), Ratio(shared, allA), Ratio(shared, allB))
}

// PartialTokenSet is 100 for texts that share a word, and else Partial of their sets of words.
func PartialTokenSet(a, b string) float64 {
	both, onlyA, onlyB := wordSets(a, b)
	switch {
	case len(both) > 0:
		return 100
	case len(onlyA) == 0 || len(onlyB) == 0:
		return 0
	}
	return Partial(join(onlyA), join(onlyB))
}

// Weighted is the best of the other measures, with the looser ones discounted.
func Weighted(a, b string) float64 {
	lengthA, lengthB := float64(utf8.RuneCountInString(a)), float64(utf8.RuneCountInString(b))
	if lengthA == 0 || lengthB == 0 {
		return 0
	}
	const forTokens = 0.95
	unevenness, forParts := max(lengthA, lengthB)/min(lengthA, lengthB), 0.9
	if unevenness < 1.5 || min(lengthA, lengthB) > longestPartial {
		return max(Ratio(a, b), forTokens*max(TokenSort(a, b), TokenSet(a, b)))
	} else if unevenness > 8 {
		forParts = 0.6
	}
	return max(Ratio(a, b), forParts*Partial(a, b), forParts*forTokens*max(PartialTokenSort(a, b), PartialTokenSet(a, b)))
}
