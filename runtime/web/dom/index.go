package dom

import (
	"iter"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A script that searches a page once for each of its rows would take quadratic time. So a page that has been searched
// enough gets an index. A search then starts from the elements that fit the rarest step of its selector, its anchors, and
// looks only where a match could be from there.

// elementIndex numbers a document's elements outside templates, in document order.
type elementIndex struct {
	elements []*html.Node
	// ends holds the number that follows each element's descendants, and parents its parent's, or -1.
	ends, parents []int32
	// numbers and each of lists are made on first use.
	numbers map[*html.Node]int32
	lists   map[property]map[string][]int32
}

// property is something by whose value elements are listed.
type property struct {
	kind propertyKind
	// name is an attribute's.
	name            string
	fromEnd, ofType bool
}

type propertyKind int

const (
	byTag propertyKind = iota
	byClass
	byAttribute
	byPlace
)

// indexKey is a value that a step requires of a property.
type indexKey struct {
	property
	value string
}

const (
	// bytesPerWalkedNode is when the index pays: building it costs about as much as searches that pass one node for
	// each so many bytes of the source, which on real pages is some ten searches of the whole.
	bytesPerWalkedNode = 10
	// A search within an element gains less, and needs the numbers too.
	laterWithinElements = 10
)

func newElementIndex(root *html.Node) *elementIndex {
	x := &elementIndex{lists: map[property]map[string][]int32{}}
	open := int32(-1)
	closeUpTo := func(parent *html.Node) {
		for ; open >= 0 && x.elements[open] != parent; open = x.parents[open] {
			x.ends[open] = int32(len(x.elements))
		}
	}
	for n := root; n != nil; {
		if n.Type == html.ElementNode {
			closeUpTo(n.Parent)
			x.elements, x.ends, x.parents = append(x.elements, n), append(x.ends, 0), append(x.parents, open)
			open = int32(len(x.elements) - 1)
		}
		if n.DataAtom == atom.Template {
			n = afterSubtree(n, root)
		} else {
			n = following(n, root)
		}
	}
	closeUpTo(nil)
	return x
}

func (x *elementIndex) numberOf(n *html.Node) (number int32, isListed bool) {
	if x.numbers == nil {
		x.numbers = make(map[*html.Node]int32, len(x.elements))
		for i, element := range x.elements {
			x.numbers[element] = int32(i)
		}
	}
	number, isListed = x.numbers[n]
	return number, isListed
}

// listed returns the elements that have a key, in order.
func (d *Document) listed(key indexKey) []int32 {
	lists := d.index.lists[key.property]
	if lists != nil {
		return lists[key.value]
	}
	lists = map[string][]int32{}
	for i, n := range d.index.elements {
		add := func(value string) {
			if list := lists[value]; len(list) == 0 || list[len(list)-1] != int32(i) {
				lists[value] = append(list, int32(i))
			}
		}
		switch key.kind {
		case byTag:
			add(strings.ToLower(localName(n.Data)))
		case byClass:
			classes, _ := attribute(n, "class")
			for class := range strings.FieldsFuncSeq(classes, func(r rune) bool { return r <= ' ' && isSpace(byte(r)) }) {
				add(class)
			}
		case byAttribute:
			if value, found := d.attribute(n, key.name); found {
				add(strings.ToLower(value))
			}
		case byPlace:
			add(strconv.Itoa(d.place(n, key.fromEnd, key.ofType)))
		}
	}
	d.index.lists[key.property] = lists
	return lists[key.value]
}

// keys yields what a step requires. An element that has them all may still not match.
func (c *compound) keys(yield func(indexKey) bool) {
	keys := c.indexKeys
	if c.id != "" && !yield(indexKey{property{kind: byAttribute, name: "id"}, strings.ToLower(c.id)}) {
		return
	}
	if c.tag != "" && !yield(indexKey{property{kind: byTag}, localName(c.lowerTag)}) {
		return
	}
	for _, class := range c.classes {
		if !yield(indexKey{property{kind: byClass}, class}) {
			return
		}
	}
	for i := 0; i < len(keys) && yield(keys[i]); {
		i++
	}
}

// anchors are the elements that may fit one step of a selector. The rest of it leads from an anchor to so many of its
// next siblings, and if it descends, into those or the anchor itself.
type anchors struct {
	list     []int32
	siblings int
	descends bool
}

// allSiblings is more than any element has.
const allSiblings = 1 << 30

// reach returns the number that follows the last element which a match from an anchor can be.
func (x *elementIndex) reach(a *anchors, anchor int32) int32 {
	parentEnd := int32(len(x.elements))
	if parent := x.parents[anchor]; parent >= 0 {
		parentEnd = x.ends[parent]
	}
	if a.siblings >= allSiblings {
		return parentEnd
	}
	for i := 0; i < a.siblings && x.ends[anchor] < parentEnd; i++ {
		anchor = x.ends[anchor]
	}
	if a.descends {
		return x.ends[anchor]
	}
	return anchor + 1
}

// bestAnchors returns those that promise the least work for one selector of a list, if that is less than most. scope is
// -1 for the whole document.
func (d *Document) bestAnchors(last *compound, scope int32, most int) (best anchors, found bool) {
	var rest anchors
	consider := func(list []int32) {
		work := len(list)
		if work > 0 {
			work *= int(d.index.reach(&rest, list[0]) - list[0])
		}
		if work <= most {
			best, best.list, found, most = rest, list, true, work
		}
	}
	for step := last; step != nil; step = step.before {
		if scope >= 0 && (step == scopeStep || step.isScope) {
			consider([]int32{scope})
		}
		for key := range step.keys {
			consider(d.listed(key))
		}
		switch step.combinator {
		case '+':
			rest.siblings++
		case '~':
			rest.siblings = allSiblings
		default:
			rest.siblings, rest.descends = 0, true
		}
	}
	return best, found
}

// candidates yields, in order, elements that include every match of a search from n. It returns nil where the document
// has not been searched enough, or the index would not help.
func (n Node) candidates(selector *Selector) iter.Seq[*html.Node] {
	d, due := n.doc, n.doc.size
	if n.node != d.root {
		due *= laterWithinElements
	}
	if d.walked*bytesPerWalkedNode < due || selector.entersTemplates || n.node.DataAtom == atom.Template {
		return nil
	}
	if d.index == nil {
		d.index = newElementIndex(d.root)
	}
	x, scope, within := d.index, int32(-1), int32(-1)
	if n.node != d.root {
		var isListed bool
		if scope, isListed = x.numberOf(n.node); !isListed {
			return nil
		}
		within = scope
		if selector.leavesScope {
			within = x.parents[scope]
		}
	}
	from, end := within+1, int32(len(x.elements))
	if within >= 0 {
		end = x.ends[within]
	}
	all := make([]anchors, len(selector.list))
	for i, last := range selector.list {
		var found bool
		if all[i], found = d.bestAnchors(last, scope, int(end-from)); !found {
			return nil
		}
	}
	return func(yield func(*html.Node) bool) { x.walk(all, from, end, yield) }
}

// walk yields the elements from one number to another that lie within the reach of any anchor, each once.
func (x *elementIndex) walk(all []anchors, from, end int32, yield func(*html.Node) bool) {
	for {
		var next *anchors
		for i := range all {
			if a := &all[i]; len(a.list) > 0 && (next == nil || a.list[0] < next.list[0]) {
				next = a
			}
		}
		if next == nil || next.list[0] >= end {
			return
		}
		anchor := next.list[0]
		next.list, from = next.list[1:], max(from, anchor)
		for reach := min(end, x.reach(next, anchor)); from < reach; from++ {
			if !yield(x.elements[from]) {
				return
			}
		}
	}
}
