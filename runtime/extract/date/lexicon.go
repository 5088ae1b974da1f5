package date

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

//go:embed languages.txt
var languagesText string

// role is what a word may stand for, named as in languages.txt.
type role string

const (
	monthWord   role = "months"
	weekdayWord role = "weekdays"
	unitWord    role = "units"
	numberWord  role = "numbers"
	dayWord     role = "days"
	moveWord    role = "moves"
	clockWord   role = "clock"
	yearWord    role = "year"
	halfWord    role = "half"
	counterWord role = "counters"
	fillerWord  role = "fillers"
)

// The places of the units and of the clock's words in their lists.
const (
	seconds = iota + 1
	minutes
	hours
	days
	weeks
	months
	years
	decades
)

const (
	am = iota + 1
	pm
	noon
	midnight
	oClock
)

// thisMove is the place of "this" among the moves.
const thisMove = 2

// senses has a word's place, from 1, in the list of each role that it has.
type senses map[role]int

type language struct {
	code, order string
	words       map[string]senses
}

var languages = sync.OnceValue(func() (all []*language) {
	for line := range strings.Lines(languagesText) {
		head, entries, _ := strings.Cut(strings.Trim(line, "[]\n"), " ")
		if line[0] == '[' {
			all = append(all, &language{head, entries, map[string]senses{}})
		} else if line[0] != '#' && head != "" {
			words := all[len(all)-1].words
			for i, entry := range strings.Split(entries, ",") {
				for word := range strings.FieldsSeq(fold(entry)) {
					if words[word] == nil {
						words[word] = senses{}
					}
					words[word][role(head)] = i + 1
				}
			}
		}
	}
	return all
})

// NamesMonthOrDay reports whether a word is a month or a weekday in any of the languages.
func NamesMonthOrDay(word string) bool {
	word = fold(word)
	return slices.ContainsFunc(languages(), func(l *language) bool { return l.words[word][monthWord]+l.words[word][weekdayWord] > 0 })
}

// fold leaves lower case and plain digits, with no accents or apostrophes.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf) || strings.ContainsRune("'’‘`ʼʻʹ′‵՚ꞌ", r):
			return -1
		case unicode.Is(unicode.Pd, r) || r == '−':
			return '-'
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
}
