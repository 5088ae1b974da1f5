package dom

import (
	"iter"
	"math"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Select yields the elements under n that match, in document order.
func (n Node) Select(selector *Selector) iter.Seq[Node] { return n.find(selector, math.MaxInt) }

// SelectFirst yields only the first of those, and searches no further.
func (n Node) SelectFirst(selector *Selector) iter.Seq[Node] { return n.find(selector, 1) }

func (n Node) find(selector *Selector, most int) iter.Seq[Node] {
	root := n.node
	candidates := n.candidates(selector)
	if candidates != nil { // goquery calls a Matcher for each child of the root
		root = n.doc.root
	} else if selector.leavesScope && root.Parent != nil {
		root = root.Parent
	}
	return n.each(selectionOf(root).FindMatcher(&matcher{query{doc: n.doc, scope: n.node}, selector, most, candidates}))
}

// Closest returns the nearest of n and its ancestors that matches.
func (n Node) Closest(selector *Selector) (Node, bool) {
	return n.first(n.selection().ClosestMatcher(&matcher{query: query{doc: n.doc, scope: n.node}, selector: selector}))
}

// matcher is a Selector during one search. It implements goquery.Matcher.
type matcher struct {
	query
	selector *Selector
	// room is how many more matches are wanted.
	room int
	// candidates, if set, include all the matches.
	candidates iter.Seq[*html.Node]
}

func (m *matcher) Match(n *html.Node) bool { return m.matchesAny(m.selector.list, n) }

func (m *matcher) Filter(nodes []*html.Node) (found []*html.Node) {
	for i := 0; i < len(nodes) && m.room > 0; i++ {
		if m.Match(nodes[i]) {
			found, m.room = append(found, nodes[i]), m.room-1
		}
	}
	return found
}

// matchCandidates finds nothing when it is called again.
func (m *matcher) matchCandidates() (found []*html.Node) {
	for n := range m.candidates {
		if m.Match(n) {
			found = append(found, n)
		}
		if len(found) == m.room {
			break
		}
	}
	m.candidates = func(func(*html.Node) bool) {}
	return found
}

// MatchAll searches root and what is under it, apart from the contents of templates.
func (m *matcher) MatchAll(root *html.Node) (found []*html.Node) {
	if m.candidates != nil {
		return m.matchCandidates()
	}
	sieve := m.selector.sieve()
	for at := root; at != nil && m.room > 0; {
		m.doc.walked++
		if sieve.passes(at) && m.Match(at) {
			found, m.room = append(found, at), m.room-1
		}
		if at.DataAtom == atom.Template && at != m.scope && !m.selector.entersTemplates {
			at = afterSubtree(at, root)
		} else {
			at = following(at, root)
		}
	}
	return found
}
