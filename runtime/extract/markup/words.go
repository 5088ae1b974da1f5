package markup

import (
	"iter"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"scrape/runtime/web/dom"
)

// Set holds words or phrases.
type Set map[string]bool

// NewSet splits a list at white space; an underscore in it stands for a space.
func NewSet(list string) Set {
	set := Set{}
	for entry := range strings.FieldsSeq(list) {
		set[strings.ReplaceAll(entry, "_", " ")] = true
	}
	return set
}

// Words yields the runs of letters in a name or a text, in lower case. "nextPage2" has "next" and "page".
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, wasLower := -1, false
		for i, r := range text {
			isLetter := unicode.IsLetter(r) || unicode.IsMark(r)
			if start >= 0 && (!isLetter || (wasLower && unicode.IsUpper(r))) {
				if !yield(strings.ToLower(text[start:i])) {
					return
				}
				start = -1
			}
			wasLower = unicode.IsLower(r)
			if isLetter && start < 0 {
				start = i
			}
		}
		if start >= 0 {
			yield(strings.ToLower(text[start:]))
		}
	}
}

// HasWordOf reports whether one of the text's Words is in the set.
func (s Set) HasWordOf(text string) bool {
	for word := range Words(text) {
		if s[word] {
			return true
		}
	}
	return false
}

// ContainsAny reports whether a text holds one of the parts, which a "|" separates.
func ContainsAny(text, parts string) bool {
	for part := range strings.SplitSeq(parts, "|") {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// Attrs joins the values of some attributes, each cut to a length that no honest label passes.
func Attrs(n *html.Node, names ...string) string {
	const longest = 300
	var joined strings.Builder
	for _, name := range names {
		if given := dom.Attr(n, name); given != "" {
			joined.WriteString(given[:min(len(given), longest)] + " ")
		}
	}
	return joined.String()
}

// Glimpse returns the folded text of the first few nodes under n, and whether that is all of it. Its cost is bounded,
// so it can be asked of every element of a page.
func Glimpse(n *html.Node, nodes int) (text string, isAll bool) {
	const longest = 1000
	var joined strings.Builder
	var write func(*html.Node) bool
	write = func(n *html.Node) bool {
		nodes--
		if n.Type == html.TextNode {
			joined.WriteString(n.Data[:min(len(n.Data), longest)])
			return len(n.Data) <= longest
		} else if dom.IsBlock(n.DataAtom) {
			joined.WriteByte(' ')
		}
		for child := n.FirstChild; child != nil && n.Data != "script" && n.Data != "style"; child = child.NextSibling {
			if nodes <= 0 || !write(child) {
				return false
			}
		}
		return true
	}
	isAll = write(n)
	return strings.Join(strings.Fields(strings.ToValidUTF8(joined.String(), "")), " "), isAll
}
