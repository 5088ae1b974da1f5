package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// elementIndex lists an HTML document's elements outside templates, in document order.
type elementIndex struct {
	byTag, byClass, byID map[string][]*html.Node
}

// bytesPerWalkedNode is when the index pays: building it costs about as much as searches that pass one node for
// each so many bytes of the source, which on real pages is some ten searches of the whole.
const bytesPerWalkedNode = 10

// candidates returns a list that holds every match under n, if the document has been searched enough to be indexed
// and the index can serve the selector.
func (n Node) candidates(selector *Selector) (list []*html.Node, indexed bool) {
	d, last := n.doc, selector.list[0]
	if d.walked*bytesPerWalkedNode < d.size || d.isXML || n.node != d.root || len(selector.list) > 1 || selector.entersTemplates ||
		(last.tag == "" && last.leastAttributes == 0) {
		return nil, false
	}
	if d.index == nil {
		d.index = newElementIndex(d.root)
	}
	switch {
	case last.id != "":
		return d.index.byID[last.id], true
	case last.classes != nil:
		return d.index.byClass[last.classes[0]], true
	}
	return d.index.byTag[last.lowerTag], true
}

func newElementIndex(root *html.Node) *elementIndex {
	index := &elementIndex{map[string][]*html.Node{}, map[string][]*html.Node{}, map[string][]*html.Node{}}
	add := func(lists map[string][]*html.Node, key string, n *html.Node) {
		if list := lists[key]; len(list) == 0 || list[len(list)-1] != n {
			lists[key] = append(list, n)
		}
	}
	for n := root; n != nil; {
		if n.Type == html.ElementNode {
			add(index.byTag, strings.ToLower(n.Data), n)
			if id, found := attribute(n, "id"); found {
				add(index.byID, id, n)
			}
			classes, _ := attribute(n, "class")
			for class := range strings.FieldsFuncSeq(classes, func(r rune) bool { return r <= ' ' && isSpace(byte(r)) }) {
				add(index.byClass, class, n)
			}
		}
		if n.DataAtom == atom.Template {
			n = afterSubtree(n, root)
		} else {
			n = following(n, root)
		}
	}
	return index
}
