// Package trap recognises the links that would keep a crawl going for ever or waste it. A URL's shape only raises
// the suspicion; what the pages hold decides.
package trap

import (
	"hash/fnv"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"scrape/runtime/extract/date"
	"scrape/runtime/web/weburl"
)

// The reasons to pass a link over, as the summary gives them.
const (
	Calendar      = "in an endless calendar (traps = false follows them)"
	RepeatingPath = "with a path that repeats itself (traps = false follows them)"
	GrowingQuery  = "with a query that keeps growing (traps = false follows them)"
	Media         = "archives and media (all = true follows them)"
)

// Trail is what the links that led to a page have in common.
type Trail struct {
	// Growth counts those in a row that added to the query, and Steps those that changed only numbers or led
	// from one date to another.
	Growth, Steps int
	// Texts are the Digests of the latest pages that had a suspect link, and Stale counts those in a row that had
	// been seen before.
	Texts []uint64
	Stale int
}

// Check returns the trail of a link on a page, and the reason to pass it over, or "". It asks for the page's Digest
// only once a chain of links has had a trap's shape.
func Check(page *weburl.URL, trail Trail, link *weburl.URL, digest func() uint64) (next Trail, reason string) {
	const textsKept, mostStale, mostStaleDates = 8, 2, 12 // a real calendar has empty months
	next, reason = shapeOf(page, trail, link)
	if reason == "" && (trail.Texts == nil || next.Steps == 0) {
		return next, ""
	}
	text := digest()
	next.Texts = trail.Texts
	if slices.Contains(trail.Texts, text) {
		next.Stale = trail.Stale + 1
	} else {
		next.Texts = slices.Concat(trail.Texts[max(0, len(trail.Texts)+1-textsKept):], []uint64{text})
	}
	if next.Stale < mostStale || (reason == Calendar && next.Stale < mostStaleDates) {
		return next, ""
	}
	return next, reason
}

// Digest identifies a page's text apart from its numbers, its dates and the words of its own URL, which a page
// may only be repeating.
func Digest(page *weburl.URL, text string) uint64 {
	wordsOf := func(text string) iter.Seq[string] {
		return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	}
	ignored := map[string]bool{}
	for word := range wordsOf(page.Target() + " " + weburl.UnescapeForm(page.Target())) {
		ignored[word] = true
	}
	sum := fnv.New64a()
	for word := range wordsOf(text) {
		if isUnspaced := strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) }); isUnspaced {
			word = strings.Join(strings.FieldsFunc(word, unicode.IsNumber), "")
		}
		if !ignored[word] && !strings.ContainsFunc(word, unicode.IsNumber) && !date.NamesMonthOrDay(word) {
			_, _ = io.WriteString(sum, word+" ") // a hash cannot fail
		}
	}
	return sum.Sum64()
}

func shapeOf(page *weburl.URL, trail Trail, link *weburl.URL) (next Trail, reason string) {
	if link.Path == page.Path && len(link.Query) > len(page.Query) && extends(link.Query, page.Query) {
		next.Growth = trail.Growth + 1
	}
	step := stepBetween(page, link)
	if step.alike || step.isDated() {
		next.Steps = trail.Steps + 1
	}
	const longestGrowth = 10
	switch {
	case repeatsItself(link.Path):
		return next, RepeatingPath
	case next.Growth > longestGrowth || (next.Growth > 0 && repeatsParameter(link.Query)) || strings.Contains(link.Query, "%25252525"):
		return next, GrowingQuery
	case step.leavesThePresent(next.Steps):
		return next, Calendar
	}
	return next, ""
}

// extends reports whether a query holds the whole of another, or all its parameters.
func extends(query, earlier string) bool {
	earlier = strings.TrimPrefix(earlier, "?")
	if strings.Contains(query, earlier) {
		return true
	}
	parameters := strings.Split(query[1:], "&")
	for parameter := range strings.SplitSeq(earlier, "&") {
		if !slices.Contains(parameters, parameter) {
			return false
		}
	}
	return true
}

func repeatsParameter(query string) bool {
	const mostAlike = 2
	counts := map[string]int{}
	for parameter := range strings.SplitSeq(query[1:], "&") {
		counts[parameter]++
		if counts[parameter] > mostAlike && parameter != "" {
			return true
		}
	}
	return false
}

// repeatsItself finds a run of segments that comes three times in a row, as a wrong relative link makes it. Numbers
// and single letters do that in ordinary paths, and need more.
func repeatsItself(path string) bool {
	const mostSegments, repeats, repeatsOfShort = 24, 3, 8
	if strings.Count(path, "/") < repeats {
		return false
	}
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if len(segments) > mostSegments {
		return true
	}
	isWord := func(segment string) bool { return len(segment) > 2 && strings.Trim(segment, "0123456789") != "" }
	for length := 1; length*repeats <= len(segments); length++ {
		for i, alike := length, 0; i < len(segments); i++ {
			alike++
			if segments[i] != segments[i-length] {
				alike = 0
			}
			if times := 1 + alike/length; times >= repeatsOfShort || (times >= repeats && (length > 1 || isWord(segments[i])) &&
				slices.ContainsFunc(segments[i-length+1:i+1], func(s string) bool { return strings.Trim(s, "0123456789") != "" })) {
				return true
			}
		}
	}
	return false
}
