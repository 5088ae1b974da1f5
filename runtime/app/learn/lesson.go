package learn

import (
	"fmt"
	"strings"

	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// lesson is what a rule is to give within one page or record. With no values, it is to give nothing.
type lesson struct {
	scope  dom.Node
	values []string
	// known holds what has been read, by rules without their patterns, since thousands share a few selectors.
	known map[Rule][]reading
}

// reading is one match of a selector, with its text if it has one.
type reading struct {
	node    dom.Node
	text    string
	hasText bool
}

func newLesson(scope dom.Node, values []string) lesson {
	return lesson{scope, values, map[Rule][]reading{}}
}

// read returns all the matches for a plural rule, and otherwise the first few.
func (l lesson) read(r Rule) []reading {
	const compared = 5
	r.Pattern, r.cost = "", 0
	readings, isKnown := l.known[r]
	if isKnown {
		return readings
	}
	for _, match := range r.matches(l.scope) {
		if !r.IsPlural && len(readings) == compared {
			break
		}
		text, hasText := r.read(match)
		readings = append(readings, reading{match, text, hasText})
	}
	l.known[r] = readings
	return readings
}

// apply returns what a rule's Lua would give, and whether the first match was only one of several that differ.
func (l lesson) apply(r Rule) (values []string, isByOrder bool) {
	for i, match := range l.read(r) {
		text, found := match.text, match.hasText
		if found && r.Pattern != "" {
			text, found = cut(r.Pattern, text)
		}
		switch {
		case found && (r.IsPlural || i == 0):
			values = append(values, text)
		case r.IsPlural:
		case i == 0:
			return nil, false
		case text != values[0]:
			return values, true
		}
	}
	return values, false
}

// source returns the element that a rule's first value stands in, if it gives one.
func (l lesson) source(r Rule) (node dom.Node, gives bool) {
	values, _ := l.apply(r)
	if len(values) == 0 {
		return node, false
	}
	node = l.read(r)[0].node
	for parent, exists := node.Parent(); r.Method == TextAfter && exists && !strings.Contains(node.Text(), values[0]); parent, exists = node.Parent() {
		node = parent // the match is only its label
	}
	return node, true
}

// givesFormer reports whether a rule's first value is struck out, or an earlier price.
func (l lesson) givesFormer(r Rule) bool {
	node, gives := l.source(r)
	values, _ := l.apply(r)
	return gives && isFormer(node, values[0])
}

// labelOf returns the start of the th or dt that names a rule's first value on a page, or "". Only the start counts, so that
// "Author" and "Authors" are one. In a record, such a cell names the item.
func (l lesson) labelOf(r Rule) string {
	node, gives := l.source(r)
	if !gives || l.scope != l.scope.Document().Root() {
		return ""
	} else if label := labelBefore(node.Raw(), nil); label != nil && (label.DataAtom == atom.Th || label.DataAtom == atom.Dt) {
		return fmt.Sprintf("%.4s", node.Document().Wrap(label).Text())
	}
	return ""
}

// givesUndercut reports whether a rule's first value is a price with a lower one beside it.
func (l lesson) givesUndercut(r Rule) bool {
	node, gives := l.source(r)
	values, _ := l.apply(r)
	return gives && !r.IsPlural && kindOf(values[0]) == priceKind && isUndercut(node, l.scope, values[0])
}
