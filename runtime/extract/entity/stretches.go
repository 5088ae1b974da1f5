package entity

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file has the features that say where a stretch such as opening hours begins and ends, which no one word can tell.

// stretchWords are the words that the patterns know, by their letter: a daY, a Time's unit, Hours, a connective, a Box,
// an eXtension, and an ordinal's ending.
var stretchWords = sync.OnceValue(func() map[string]string {
	return phrasesOf(map[string]string{
		"Y": lexicon["day"] + " tuesdays wednesdays thursdays fridays weekday weekend everyday every_day days day week holidays m_-_f",
		"T": lexicon["time"] + " a_._m_. p_._m_. gmt bst ct mt time standard",
		"H": "hours hrs closed by_appointment",
		"c": "to through thru and from until till between a per on at",
		"B": "box pobox po p_._o p_._o_. post_office",
		"X": "x ext extension",
		"o": "st nd rd th",
	})
})

// stretchLetters is letterOf each token, but for stretchWords, C for a city, and L for a letter or two in a code.
func (c *overview) stretchLetters() []byte {
	words, _ := c.kindsIn(stretchWords(), c.lower)
	letters := make([]byte, len(words))
	for i, word := range words {
		letters[i] = c.letterOf(i)
		switch {
		case word == "o" && c.tokens[i].gap > noGap, letters[i] == 'K':
		case word != "":
			letters[i] = word[0]
		case letters[i] == 'U':
			letters[i] = 'C'
		case c.shapes[i] == "A" && letters[i] != 'D', c.shapes[i] == "AA" && letters[i] == 'A' && c.touches(i+1):
			letters[i] = 'L'
		}
	}
	return letters
}

// touches reports whether nothing parts a token from the one before.
func (c *overview) touches(i int) bool { return i < len(c.tokens) && c.tokens[i].gap == noGap }

var (
	hoursPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:Y|[12](?:[:.]2)?T+|[12][:.]2|4|2[/H]1?|1Y)[-:.,;&/()c124TYH]*(?:[YTH]|[:./]2|/1)\)?`)
	})
	dialPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\+?[12][-.]?)?(?:\([2-5]\)|[3-5])(?:[-./]?[2-6]){1,3}(?:,?X[.:]?[1-5])?|` +
			`(?:1[-.]?)?\(?3\)?[-.]?[3A][-.]?A(?:\((?:[134]-?)+\))?`)
	})
	addressPatterns = sync.OnceValue(func() []pattern {
		return []pattern{
			{"box", regexp.MustCompile(`B(?:\.?B)*#?[1-6](?:-?[1-6])?`)},
			{"street", regexp.MustCompile(`[1-5]L?(?:-[1-5])?(?:D\.?)?[ACDLSK12o.'YT]{0,5}R\.?(?:R\.?)?(?:D\.?){0,2}` +
				`(?:[,-]?(?:[NB]\.?#?|#)[1-5L](?:-?[1-5L])?|,?[12]oN)?`)},
			{"postcode", regexp.MustCompile(`[LK][12]L?1[LKA]|L1L1L1`)},
		}
	})
)

// hintStretch tells the tokens from start up to end their place in it, and its two neighbours that they are.
func (c *overview) hintStretch(name feature, start, end int) {
	for i := start; i < end; i++ {
		c.hint(i, 100, name.with(feature(1+oneIf(i == start))))
	}
	if end < len(c.tokens) {
		c.hint(end, 101, name)
	}
	if start > 0 {
		c.hint(start-1, 102, name)
	}
}

func (c *overview) hintStretches(lines [][2]int) {
	letters := c.stretchLetters()
	for _, found := range hoursPattern().FindAllIndex(letters, -1) {
		name := hashOf("hours")
		for _, part := range []string{"Y", "T", "-c", "124"} {
			name = name.with(feature(oneIf(strings.ContainsAny(string(letters[found[0]:found[1]]), part))))
		}
		c.hintStretch(name, found[0], found[1])
	}
	for _, line := range lines {
		own := letters[line[0]:line[1]]
		if !slices.ContainsFunc(own, isDigits) {
			continue
		}
		for _, p := range addressPatterns() {
			for _, found := range p.expression.FindAllIndex(own, -1) {
				c.hintStretch(hashOf(p.name), line[0]+found[0], line[0]+found[1])
			}
		}
		for _, found := range dialPattern().FindAllIndex(own, -1) {
			c.hintDial(own[found[0]:found[1]], line, line[0]+found[0])
		}
	}
	c.hintPhrases()
}

func isDigits(letter byte) bool { return '1' <= letter && letter <= '6' }

// hintDial tells a number that could be dialled its length and its label.
func (c *overview) hintDial(letters []byte, line [2]int, start int) {
	digits, end := 0, start+len(letters)
	for _, letter := range letters {
		digits += oneIf(isDigits(letter)) * int(letter-'0')
	}
	if digits >= 7 || slices.Contains(letters, 'A') {
		c.hintStretch(hashOf("dial").with(feature(min(digits, 11))), start, end)
		c.hintStretch(hashOf("label").with(c.dialLabel(line, start, end)), start, end)
	}
}

// dialLabel looks for "fax" or "phone" before a number on its line, or else after it, or else above it.
func (c *overview) dialLabel(line [2]int, start, end int) feature {
	for side, reach := range [...]struct{ from, step, count int }{
		{start - 1, -1, min(5, start-line[0])}, {end, 1, min(4, line[1]-end)}, {line[0] - 1, -1, min(4, line[0])},
	} {
		for distance := range reach.count {
			i := reach.from + distance*reach.step
			if reach.step < 0 && c.shapes[i][0] == '0' {
				break
			} else if c.kinds[i] == "fax" || c.lower[i] == "f" {
				return hashOf("fax").with(feature(side))
			} else if c.kinds[i] == "phone" || c.lower[i] == "p" || c.lower[i] == "t" {
				return hashOf("phone").with(feature(side))
			}
		}
	}
	return 0
}

// hintPhrases marks the known places, and the words that are one with the word before, as in "Salt Lake" or "Jouy-en".
func (c *overview) hintPhrases() {
	const copies = 3 // so that training seldom withholds them all
	start := 0
	for i, place := range c.places {
		isHyphenated := c.touches(i) && i > 0 && ((c.isCapital(i) && c.lower[i-1] == "-") || (c.lower[i] == "-" && c.touches(i+1)))
		for n := range copies * oneIf(c.goesOn[i] || isHyphenated) {
			c.hint(i, 103, feature(n+copies*oneIf(c.goesOn[i])))
		}
		if !c.goesOn[i] {
			start = i
		}
		if isLast := i+1 == len(c.places) || !c.goesOn[i+1]; isLast && (place == "city" || place == "state" || place == "country") {
			c.hintStretch(hashOf(place), start, i+1)
		}
	}
}
