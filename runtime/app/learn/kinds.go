package learn

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/date"
	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/price"
	"scrape/runtime/web/dom"
)

// kind is a sort of value that can be told by its looks, with the pattern that a script gets for it.
type kind struct {
	name, source string
	// start matches one at the beginning of a text.
	start *regexp.Regexp
}

const (
	dateKind, priceKind, numberKind = "date", "price", "number"
	numberSource                    = `\d(?:[\d,.]*\d)?`
)

var kinds = sync.OnceValue(func() []kind {
	all := []kind{
		{name: dateKind, source: `\pL+\.? \d\d?\w*,? \d{4}`}, {name: dateKind, source: `\d\d?\w*\.? \pL+\.?,? \d{4}`},
		{name: dateKind, source: `\d+[-/.]\d\d?[-/.]\d+`}, {name: dateKind, source: `\pL+\.?,? \d{4}`},
		{name: priceKind, source: `\p{Sc} ?` + numberSource}, {name: priceKind, source: numberSource + ` ?\p{Sc}`},
		{name: numberKind, source: numberSource},
	}
	for i := range all {
		all[i].start = regexp.MustCompile(`^(?:` + all[i].source + `)`)
	}
	return all
})

// kindAtStart returns the kind of value that a text begins with, and its length, which is 0 if there is none.
func kindAtStart(text string) (kind, int) {
	for _, k := range kinds() {
		if found := k.start.FindString(text); found != "" && (k.name != dateKind || isDate(found)) {
			return k, len(found)
		}
	}
	return kind{}, 0
}

// isDate takes a text that has a date's shape. Any word in it must be a month.
func isDate(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) < len("May") })
	if len(words) == 0 {
		return strings.Count(text, " ") == 0
	}
	return date.Parse("15 "+words[0]+" 2020", date.Options{}) != ""
}

// kindOf returns the name of a whole value's kind, or "".
func kindOf(value string) string {
	if k, length := kindAtStart(value); length == len(value) {
		return k.name
	}
	return ""
}

// isFormer reports whether an amount in an element's text is struck out, or is named as an earlier price or a saving.
func isFormer(element dom.Node, value string) bool {
	if !strings.ContainsAny(value, "0123456789") {
		return isStruck(element.Raw())
	}
	holder := holderOf(element, value)
	for n, depth := holder, 0; n != nil && n.Type == html.ElementNode; n, depth = n.Parent, depth+1 {
		isOwn := depth < 2 || element.Document().Wrap(n).Text() == element.Document().Wrap(holder).Text()
		if isStruck(n) || (isOwn && namesFormer(markup.Attrs(n, "class", "id"))) {
			return true
		} else if !isOwn {
			break
		}
	}
	before, _, _ := strings.Cut(element.Document().Wrap(holder).Text(), value)
	if label := textBefore(holder, nil); !dom.HasWord(before) && label != nil {
		before = dom.Fold(label.Data)
	}
	return price.AnnouncesOther(before)
}

// holderOf returns the innermost element that has a value in its text.
func holderOf(element dom.Node, value string) *html.Node {
	holder := element.Raw()
	for n := range dom.Elements(element.Raw()) {
		if strings.Contains(element.Document().Wrap(n).Text(), value) && holds(holder, n) {
			holder = n
		}
	}
	return holder
}

var anyPrice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\p{Sc} ?` + numberSource + `|` + numberSource + ` ?\p{Sc}`)
})

// isUndercut reports whether a lower price stands right beside one, with few words between. A page can strike the higher by
// a style sheet alone, so that nothing else tells.
func isUndercut(element, scope dom.Node, value string) bool {
	const mostWords = 6
	own, isPrice := price.Parse(value, price.Options{})
	for n := holderOf(element, value); isPrice && n != nil && holds(scope.Raw(), n); n = n.Parent {
		text := element.Document().Wrap(n).Text()
		if words := strings.Fields(anyPrice().ReplaceAllString(text, " ")); len(words) > mostWords {
			break
		}
		for _, at := range anyPrice().FindAllStringIndex(text, -1) {
			if other, isPrice := price.Parse(text[at[0]:at[1]], price.Options{}); isPrice && other.Amount < own.Amount && !price.AnnouncesOther(text[:at[0]]) {
				return true
			}
		}
	}
	return false
}

func isStruck(n *html.Node) bool {
	return n.DataAtom == atom.S || n.DataAtom == atom.Del || n.DataAtom == atom.Strike || strings.Contains(dom.Attr(n, "style")+dom.Attr(n, "class"), "line-through")
}

// namesFormer takes classes, an id or a selector.
func namesFormer(names string) bool {
	for word := range markup.Words(names) {
		if slices.Contains(strings.Fields("was old oldprice wasprice former previous before original compare rrp msrp listprice strike struck strikethrough crossed"), word) {
			return true
		}
	}
	return false
}
