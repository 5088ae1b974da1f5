package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Selector is a compiled CSS selector list, safe for concurrent use.
type Selector struct {
	list []*compound
	// leavesScope is set where the scope itself or its siblings can match, as in ":scope" and "+ p".
	leavesScope bool
	// entersTemplates is set where it names that element, whose contents are otherwise no part of the page.
	entersTemplates bool
}

// compound is the rightmost step of a complex selector: the tests on one element, and how that element relates
// to the step before it.
type compound struct {
	tag, lowerTag string    // "" for any
	atom          atom.Atom // of lowerTag, or 0
	// leastAttributes is 1 if the step has an id or a class.
	leastAttributes int
	id              string
	classes         []string
	tests           []test
	// indexKeys are those that its tests imply.
	indexKeys  []indexKey
	combinator byte // ' ', '>', '+' or '~'
	before     *compound
	isScope    bool // it has :scope
}

type test func(q *query, n *html.Node) bool

// query is the state of one search.
type query struct {
	doc   *Document
	scope *html.Node
	// chains remembers whether a step matches a node or anything further along its ancestors or earlier siblings.
	chains map[chainKey]bool
	places map[placeKey]int
}

type chainKey struct {
	step *compound
	node *html.Node
}

// sieve rules out most nodes more cheaply than matches does.
type sieve struct {
	atom            atom.Atom
	leastAttributes int
}

func (s *Selector) sieve() sieve {
	if len(s.list) > 1 {
		return sieve{}
	}
	return sieve{s.list[0].atom, s.list[0].leastAttributes}
}

func (s sieve) passes(n *html.Node) bool {
	return n.Type == html.ElementNode && len(n.Attr) >= s.leastAttributes && (s.atom == n.DataAtom || s.atom == 0 || n.DataAtom == 0)
}

func (q *query) matchesAny(list []*compound, n *html.Node) bool {
	for _, step := range list {
		if q.matches(step, n) {
			return true
		}
	}
	return false
}

func (q *query) matches(step *compound, n *html.Node) bool {
	if !q.matchesOwn(step, n) {
		return false
	}
	if step.before == nil {
		return true
	}
	switch step.combinator {
	case '>':
		return n.Parent != nil && q.matches(step.before, n.Parent)
	case '+':
		previous := previousElement(n)
		return previous != nil && q.matches(step.before, previous)
	case '~':
		return q.matchesAlong(step.before, n, previousElement)
	}
	return q.matchesAlong(step.before, n, parent)
}

func (q *query) matchesOwn(step *compound, n *html.Node) bool {
	if step == scopeStep {
		return n == q.scope
	}
	if n.Type != html.ElementNode || (step.tag != "" && !q.hasTag(step, n)) {
		return false
	}
	if step.id != "" {
		if id, _ := attribute(n, "id"); id != step.id {
			return false
		}
	}
	if step.classes != nil {
		list, _ := attribute(n, "class")
		for _, class := range step.classes {
			if !hasWord(list, class) {
				return false
			}
		}
	}
	for _, passes := range step.tests {
		if !passes(q, n) {
			return false
		}
	}
	return true
}

// scopeStep stands before a selector that begins with a combinator.
var scopeStep = &compound{}

func (q *query) hasTag(step *compound, n *html.Node) bool {
	if q.doc.isXML {
		return n.Data == step.tag || localName(n.Data) == step.tag
	}
	return n.Data == step.lowerTag || (n.Namespace != "" && strings.EqualFold(n.Data, step.tag))
}

func localName(qualified string) string { return qualified[strings.IndexByte(qualified, ':')+1:] }

// shortWalk is the number of steps that are cheaper to repeat than to remember.
const shortWalk = 32

// matchesAlong reports whether step matches any node that next leads to from n. Remembering the answer keeps
// long sibling lists linear, and selectors of many steps from backtracking exponentially.
func (q *query) matchesAlong(step *compound, n *html.Node, next func(*html.Node) *html.Node) bool {
	first := next(n)
	found, walked := false, 0
	for at := first; at != nil && !found; at = next(at) {
		if known, isKnown := q.chains[chainKey{step, at}]; isKnown {
			found, walked = known, shortWalk
			break
		}
		found = q.matches(step, at)
		walked++
	}
	if first != nil && (walked >= shortWalk || (step.before != nil && step.before.before != nil)) {
		if q.chains == nil {
			q.chains = map[chainKey]bool{}
		}
		q.chains[chainKey{step, first}] = found
	}
	return found
}

// has reports whether a relative selector, anchored at n, matches anything.
func (q *query) has(relative *Selector, n *html.Node) bool {
	inner := query{doc: q.doc, scope: n}
	for _, last := range relative.list {
		// steps counts the siblings that a chain of "+" can reach; deep says that it descends.
		steps, unbounded, deep, toSiblings := 0, false, false, false
		for step := last; step.before != nil; step = step.before {
			toSiblings = step.combinator == '+' || step.combinator == '~'
			deep, unbounded = deep || !toSiblings, unbounded || step.combinator == '~'
			steps++
		}
		if !toSiblings {
			if inner.matchesUnder(last, n) {
				return true
			}
			continue
		}
		for sibling := nextElement(n); sibling != nil && (unbounded || steps > 0); sibling = nextElement(sibling) {
			if inner.matches(last, sibling) || (deep && inner.matchesUnder(last, sibling)) {
				return true
			}
			steps--
		}
	}
	return false
}

func (q *query) matchesUnder(step *compound, root *html.Node) bool {
	for at := root.FirstChild; at != nil; at = following(at, root) {
		if q.matches(step, at) {
			return true
		}
	}
	return false
}

func parent(n *html.Node) *html.Node { return n.Parent }

func previousElement(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

func nextElement(n *html.Node) *html.Node {
	for n = n.NextSibling; n != nil && n.Type != html.ElementNode; {
		n = n.NextSibling
	}
	return n
}

// position is an element's place among its sibling elements, counted from 1, indexed by [fromEnd][ofType].
type position [2][2]int32

// place returns n's place among its siblings, or among those of its name.
func (d *Document) place(n *html.Node, fromEnd, ofType bool) int {
	next := previousElement
	if fromEnd {
		next = nextElement
	}
	place := 1
	for at, walked := next(n), 0; at != nil; at, walked = next(at), walked+1 {
		if walked == shortWalk {
			return int(d.position(n)[index(fromEnd)][index(ofType)])
		}
		if !ofType || at.Data == n.Data {
			place++
		}
	}
	return place
}

func index(flag bool) int {
	if flag {
		return 1
	}
	return 0
}

// position numbers all of n's siblings at once.
func (d *Document) position(n *html.Node) position {
	if known, found := d.positions[n]; found {
		return known
	}
	if d.positions == nil {
		d.positions = map[*html.Node]position{}
	}
	var siblings []*html.Node
	totals := map[string]int32{}
	for sibling := range n.Parent.ChildNodes() {
		if sibling.Type == html.ElementNode {
			siblings = append(siblings, sibling)
			totals[sibling.Data]++
		}
	}
	seen := map[string]int32{}
	for i, sibling := range siblings {
		seen[sibling.Data]++
		ofType := seen[sibling.Data]
		d.positions[sibling] = position{{int32(i + 1), ofType}, {int32(len(siblings) - i), totals[sibling.Data] - ofType + 1}}
	}
	return d.positions[n]
}

// hasWord reports whether word, which has no space, is one of the space-separated words of list.
func hasWord(list, word string) bool {
	for start, last := 0, len(list)-len(word); start <= last && word != ""; start++ {
		if end := start + len(word); list[start] == word[0] && (start == 0 || isSpace(list[start-1])) &&
			(start == last || isSpace(list[end])) && list[start:end] == word {
			return true
		}
	}
	return false
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' || b == '\f' }
