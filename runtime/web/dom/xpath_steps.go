package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// axis visits nodes, nearest first, until visit returns false.
type axis struct {
	walk    func(from xnode, visit func(xnode) bool)
	reverse bool
}

// chain returns the walk from a first node along next. A doctype is no node to XPath.
func chain(first func(xnode) *html.Node, next func(from xnode, at *html.Node) *html.Node) func(xnode, func(xnode) bool) {
	return func(from xnode, visit func(xnode) bool) {
		for at := first(from); at != nil; at = next(from, at) {
			if at.Type != html.DoctypeNode && !visit(xnode{at, notAttribute}) {
				return
			}
		}
	}
}

func unlessAttribute(step func(*html.Node) *html.Node) func(xnode) *html.Node {
	return func(x xnode) *html.Node {
		if x.isAttribute() {
			return nil
		}
		return step(x.node)
	}
}

func along(step func(*html.Node) *html.Node) func(xnode, *html.Node) *html.Node {
	return func(_ xnode, at *html.Node) *html.Node { return step(at) }
}

func orSelf(walk func(xnode, func(xnode) bool)) func(xnode, func(xnode) bool) {
	return func(from xnode, visit func(xnode) bool) {
		if visit(from) {
			walk(from, visit)
		}
	}
}

func owner(x xnode) *html.Node {
	if x.isAttribute() {
		return x.node
	}
	return x.node.Parent
}

func firstChild(n *html.Node) *html.Node      { return n.FirstChild }
func nextSibling(n *html.Node) *html.Node     { return n.NextSibling }
func previousSibling(n *html.Node) *html.Node { return n.PrevSibling }
func nothing(*html.Node) *html.Node           { return nil }

var (
	ancestors   = chain(owner, along(parent))
	descendants = chain(unlessAttribute(firstChild), func(from xnode, at *html.Node) *html.Node { return following(at, from.node) })

	axes = map[string]axis{
		"self":               {walk: func(from xnode, visit func(xnode) bool) { visit(from) }},
		"child":              {walk: chain(unlessAttribute(firstChild), along(nextSibling))},
		"parent":             {walk: chain(owner, along(nothing))},
		"ancestor":           {walk: ancestors, reverse: true},
		"ancestor-or-self":   {walk: orSelf(ancestors), reverse: true},
		"descendant":         {walk: descendants},
		"descendant-or-self": {walk: orSelf(descendants)},
		"following-sibling":  {walk: chain(unlessAttribute(nextSibling), along(nextSibling))},
		"preceding-sibling":  {walk: chain(unlessAttribute(previousSibling), along(previousSibling)), reverse: true},
		"following":          {walk: chain(firstFollowing, func(_ xnode, at *html.Node) *html.Node { return following(at, nil) })},
		"preceding":          {walk: walkPreceding, reverse: true},
		"attribute":          {walk: walkAttributes},
	}
)

func firstFollowing(x xnode) *html.Node {
	if x.isAttribute() {
		return following(x.node, nil)
	}
	return afterSubtree(x.node, nil)
}

func walkPreceding(from xnode, visit func(xnode) bool) {
	for at, ancestor := from.node, from.node.Parent; at != nil; {
		if at.PrevSibling == nil {
			at = at.Parent
			if at == ancestor {
				if at != nil {
					ancestor = at.Parent
				}
				continue
			}
		} else {
			for at = at.PrevSibling; at.LastChild != nil; {
				at = at.LastChild
			}
		}
		if at.Type != html.DoctypeNode && !visit(xnode{at, notAttribute}) {
			return
		}
	}
}

func walkAttributes(from xnode, visit func(xnode) bool) {
	if !from.isElement() {
		return
	}
	for i, a := range from.node.Attr {
		if declaresNamespace := a.Key == "xmlns" || a.Namespace == "xmlns"; !declaresNamespace && !visit(xnode{from.node, i}) {
			return
		}
	}
}

type nodeTest func(d *Document, x xnode) bool

func anyNode(*Document, xnode) bool { return true }

func typeTest(kind html.NodeType) nodeTest {
	return func(_ *Document, x xnode) bool { return !x.isAttribute() && x.node.Type == kind }
}

// nameTest matches "*", "prefix:*" or a name, which in HTML may have any letter case.
func nameTest(pattern string, onAttributes bool) nodeTest {
	prefix, isWildcard := strings.CutSuffix(pattern, "*")
	return func(d *Document, x xnode) bool {
		switch {
		case !onAttributes && !x.isElement():
			return false
		case isWildcard:
			return strings.HasPrefix(x.name(), prefix)
		}
		return x.name() == pattern || (!d.isXML && strings.EqualFold(x.name(), pattern))
	}
}

type step struct {
	axisName   string
	test       nodeTest
	predicates []expression
	// limit is how many nodes of the axis are needed, where the first predicate is a number; 0 means all.
	limit int
}

// apply returns what the step selects from any of the nodes.
func (s *step) apply(e *evaluation, from nodeSet) nodeSet {
	along := axes[s.axisName]
	var selected, candidates nodeSet
	// Where no predicate counts positions, a node that was reached before can add nothing, nor can those beyond it.
	var reached map[xnode]bool
	if len(from) > 1 && !s.isPositional() && s.axisName != "child" && s.axisName != "attribute" && s.axisName != "preceding" {
		reached = map[xnode]bool{}
	}
	for _, origin := range from {
		candidates = candidates[:0]
		along.walk(origin, func(x xnode) bool {
			if reached != nil {
				if reached[x] {
					return false
				}
				reached[x] = true
			}
			if s.test(e.doc, x) {
				candidates = append(candidates, x)
			}
			return e.goesOn() && (s.limit == 0 || len(candidates) < s.limit)
		})
		kept := filter(e, candidates, s.predicates)
		if along.reverse {
			slices.Reverse(kept)
		}
		selected = append(selected, kept...)
		if len(selected) > 1<<20 && len(selected) > 4*len(e.doc.order) {
			selected = e.doc.inOrder(selected) // repeats would otherwise take quadratic memory
		}
	}
	if len(from) > 1 && s.axisName != "attribute" && s.axisName != "self" {
		return e.doc.inOrder(selected)
	}
	return selected
}

func (s *step) isPositional() bool {
	return slices.ContainsFunc(s.predicates, func(p expression) bool { return p.positional || p.kind == numberType })
}

// filter keeps, in place, the nodes that pass each predicate in turn.
func filter(e *evaluation, nodes nodeSet, predicates []expression) nodeSet {
	for _, predicate := range predicates {
		size, kept := len(nodes), nodes[:0]
		for i, x := range nodes {
			if !e.goesOn() {
				return nil
			}
			value := predicate.evaluate(focus{e, x, i + 1, size})
			if place, isPlace := value.(float64); place == float64(i+1) || (!isPlace && toBool(value)) {
				kept = append(kept, x)
			}
		}
		nodes = kept
	}
	return nodes
}
