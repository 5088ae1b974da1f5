package guide

import (
	"hash/crc32"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/weburl"
)

// Clues describes a link by the shape of its URL, its text and its place on the page; anchor may be nil. The first is
// the link's kind: its handler, its first folder, its depth in the site and where it stands.
func Clues(url *weburl.URL, handler string, anchor *html.Node) []uint32 {
	const mostFolders, mostWords, mostAncestors = 4, 6, 4
	target := withoutNumbers(url.Target())
	path, query, _ := strings.Cut(target, "?")
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	var names []string
	for parameter := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(parameter, "=")
		names = append(names, name)
	}
	last := segments[len(segments)-1]
	shape := strings.Repeat("/", len(segments)) + last[max(strings.LastIndexByte(last, '.'), 0):][:min(strings.Count(last, "."), 1)] + strings.Join(names, "&")
	clues := []string{"", "always", "handler " + handler, "shape " + shape, "path " + path}
	for i := 1; i < len(segments) && i <= mostFolders; i++ {
		clues = append(clues, "folder "+strings.Join(segments[:i], "/"), "shape in "+strings.Join(segments[:i], "/")+shape)
	}
	addWords := func(kind, text string) {
		words := slices.Collect(markup.Words(text))
		for _, word := range words[:min(len(words), mostWords)] {
			clues = append(clues, kind+word)
		}
	}
	addWords("named ", last+" "+query)
	place := ""
	if anchor != nil {
		text, _ := markup.Glimpse(anchor, 8)
		addWords("says ", text)
		for n, depth := anchor, 0; n != nil && depth <= mostAncestors; n, depth = n.Parent, depth+1 {
			step := n.Data + withoutNumbers(markup.Attrs(n, "class", "rel"))
			place += step + ">"
			clues = append(clues, "in "+step)
		}
		clues = append(clues, "place "+place)
	}
	clues[0] = "kind " + handler + shape + strings.Join(segments[:min(len(segments)-1, 1)], "") + place
	hashes := make([]uint32, 0, len(clues))
	for _, clue := range clues {
		if hash := crc32.ChecksumIEEE([]byte(clue)); !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// withoutNumbers makes each run of digits a 0.
func withoutNumbers(text string) string {
	wasDigit := false
	return strings.Map(func(r rune) rune {
		isRepeat := wasDigit && unicode.IsDigit(r)
		wasDigit = unicode.IsDigit(r)
		if isRepeat {
			return -1
		} else if wasDigit {
			return '0'
		}
		return r
	}, text)
}
