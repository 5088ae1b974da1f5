package learn

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// place is an element whose text, read in some way, holds a value.
type place struct {
	element *html.Node
	// Rule has only the way of reading, and its cost.
	Rule
	text string
}

const (
	mostPlaces = 12
	// mostContext is how much other text a place may hold.
	mostContext = 400
)

// placesOf returns the places of a value within scope, those that hold nothing else first.
func placesOf(value string, scope dom.Node) (places []place) {
	doc := scope.Document()
	add := func(n *html.Node, rule Rule) {
		if text, found := rule.read(doc.Wrap(n)); found && len(text) <= len(value)+mostContext && indexOfWhole(text, value) >= 0 {
			places = append(places, place{n, rule, text})
		}
	}
	var descend func(n *html.Node) (holds bool)
	descend = func(n *html.Node) bool {
		text := doc.Wrap(n).Text()
		if !strings.Contains(text, value) {
			return false
		}
		isInChild := false
		for child := range n.ChildNodes() {
			if child.Type == html.ElementNode && !dom.IsInvisible(child) && descend(child) {
				isInChild = true
			} else if child.Type == html.TextNode && strings.Contains(dom.Fold(child.Data), value) {
				if label := labelBefore(child, scope.Raw()); label != nil {
					add(label, Rule{Method: TextAfter})
				}
			}
		}
		if n.Type == html.ElementNode && (!isInChild || len(text) <= len(value)+40) {
			add(n, Rule{Method: Text})
			if doc.Wrap(n).OwnText() != text {
				add(n, Rule{Method: OwnText, cost: costReading})
			}
		}
		return true
	}
	descend(scope.Raw())
	for n := range dom.Elements(scope.Raw()) {
		if n.DataAtom == atom.Title && n.Namespace == "" {
			add(n, Rule{Method: Text})
		}
		for _, a := range n.Attr {
			if a.Key != "style" && !strings.HasPrefix(a.Key, "on") && strings.Contains(a.Val, value) {
				add(n, Rule{Method: Attr, Attribute: a.Key, cost: costAttribute})
			}
			if (a.Key == "href" || a.Key == "src") && strings.Contains(value, "://") {
				add(n, Rule{Method: Link})
			}
		}
	}
	weight := func(p place) int { return min(len(p.text)-len(value), 1)*100 + p.cost }
	slices.SortStableFunc(places, func(a, b place) int { return weight(a) - weight(b) })
	exact := slices.IndexFunc(places, func(p place) bool { return p.text != value })
	if exact < 0 {
		exact = len(places)
	}
	return append(places[:min(exact, mostPlaces):min(exact, mostPlaces)], places[exact:min(len(places), exact+mostPlaces)]...)
}

// indexOfWhole finds a value where it cuts no word or number in two.
func indexOfWhole(text, value string) int {
	joins := func(a, b byte) bool { return (isLetter(a) && isLetter(b)) || (isDigit(a) && isDigit(b)) }
	for from := 0; value != ""; from++ {
		at := strings.Index(text[from:], value)
		if at < 0 {
			break
		}
		from += at
		if end := from + len(value); (from == 0 || !joins(text[from-1], value[0])) && (end == len(text) || !joins(text[end-1], text[end])) {
			return from
		}
	}
	return -1
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
func isDigit(b byte) bool  { return '0' <= b && b <= '9' }

// textBefore returns the nearest visible text node before n that has a word, within scope.
func textBefore(n, scope *html.Node) *html.Node {
	for n != scope && n != nil {
		if n.PrevSibling == nil {
			n = n.Parent
			continue
		}
		for n = n.PrevSibling; n.LastChild != nil && !dom.IsInvisible(n); {
			n = n.LastChild
		}
		if n.Type == html.TextNode && dom.HasWord(n.Data) {
			return n
		}
	}
	return nil
}

// labelBefore returns the element that holds the text before n, if it does not hold n too.
func labelBefore(n, scope *html.Node) *html.Node {
	if text := textBefore(n, scope); text != nil && !holds(text.Parent, n) {
		return text.Parent
	}
	return nil
}

func holds(outer, inner *html.Node) bool {
	for inner != nil && inner != outer {
		inner = inner.Parent
	}
	return inner != nil
}
