package charset

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	. "scrape/runtime/testenv"
)

// legacyCharsets returns those in which a page of the corpus could have been saved, going by its letters.
func legacyCharsets(text string) []Charset {
	counts := map[*unicode.RangeTable]int{}
	for _, r := range text {
		for _, script := range []*unicode.RangeTable{unicode.Hiragana, unicode.Hangul, unicode.Cyrillic, unicode.Han, unicode.Latin} {
			if r >= utf8.RuneSelf && unicode.Is(script, r) {
				counts[script]++
			}
		}
	}
	const enough = 50
	switch {
	case counts[unicode.Hiragana] > enough:
		return []Charset{"shift_jis", "euc-jp"}
	case counts[unicode.Hangul] > enough:
		return []Charset{"euc-kr"}
	case counts[unicode.Han] > enough:
		return []Charset{"gbk"}
	case counts[unicode.Cyrillic] > enough:
		return []Charset{"windows-1251", "koi8-r"}
	}
	for _, c := range []Charset{Windows1252, "windows-1250"} {
		lost := 0
		for _, r := range text {
			if r >= utf8.RuneSelf && unicode.IsLetter(r) {
				if _, err := c.encoding().NewEncoder().String(string(r)); err != nil {
					lost++
				}
			}
		}
		if lost <= counts[unicode.Latin]/20 {
			return []Charset{c}
		}
	}
	return nil
}

// TestGuessOnRealPages saves the corpus's UTF-8 pages in legacy charsets, and guesses from the bytes alone.
func TestGuessOnRealPages(t *testing.T) {
	paths, err := filepath.Glob(Corpus(t, "*", "pages", "*.gz"))
	Must(t, err)
	right, total := map[Charset]int{}, map[Charset]int{}
	allRight, all := 0, 0
	for i, path := range paths {
		if i%Size(4, 1) != 0 {
			continue
		}
		page := Gunzip(t, path)
		if !utf8.Valid(page) || isASCII(page) || strings.Contains(string(page), "Ã") { // that is mojibake already
			continue
		}
		for _, c := range legacyCharsets(string(page)) {
			body, err := encoding.HTMLEscapeUnsupported(c.encoding().NewEncoder()).Bytes(page)
			Must(t, err)
			if isASCII(body) {
				continue
			}
			total[c], all = total[c]+1, all+1
			if Guess(body).Decode(body) == c.Decode(body) {
				right[c], allRight = right[c]+1, allRight+1
			}
		}
	}
	t.Logf("%d of %d right; by charset %v of %v", allRight, all, right, total)
	if all == 0 || allRight < all*97/100 {
		t.Errorf("%d of %d pages read right, want 97%%", allRight, all)
	}
}
