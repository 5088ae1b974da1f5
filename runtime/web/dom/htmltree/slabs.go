package htmltree

import (
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/net/html"
)

// The slabs' lengths keep each within Go's size classes for small objects.
const (
	nodesPerSlab      = 156
	attributesPerSlab = 170
)

// usualAttributes is the room that a tag is given; one with more may move to memory of its own.
const usualAttributes = 6

type (
	nodeSlab      [nodesPerSlab]html.Node
	attributeSlab [attributesPerSlab]html.Attribute
)

var (
	freeNodes      = sync.Pool{New: func() any { return new(nodeSlab) }}
	freeAttributes = sync.Pool{New: func() any { return new(attributeSlab) }}
)

// Slabs is the memory of one tree. Its zero value is ready. Unless it is recycled, it is garbage like any other.
type Slabs struct {
	// FormOwners gives the form of each control that came between its tags and yet lies outside it in the tree.
	FormOwners map[*html.Node]*html.Node
	// HasTemplate says that the tree has a template element.
	HasTemplate bool

	nodeSlabs      []*nodeSlab
	attributeSlabs []*attributeSlab
	// nodes and attributes are the unused parts of the last slabs.
	nodes      []html.Node
	attributes []html.Attribute
}

// fitSmall gives a short text no more memory than it needs, since a script may hold many such trees.
func (s *Slabs) fitSmall(text string) {
	const small, implied = 2048, 4
	if len(text) < small {
		s.nodes = make([]html.Node, 2*strings.Count(text, "<")+implied+1)
		s.attributes = make([]html.Attribute, strings.Count(text, "=")+usualAttributes)
	}
}

// Size returns how many bytes the slabs take.
func (s *Slabs) Size() int {
	return len(s.nodeSlabs)*int(unsafe.Sizeof(nodeSlab{})) + len(s.attributeSlabs)*int(unsafe.Sizeof(attributeSlab{}))
}

// Recycle hands the memory to later trees. No node of this tree may be used afterwards.
func (s *Slabs) Recycle() {
	for _, slab := range s.nodeSlabs {
		clear(slab[:])
		freeNodes.Put(slab)
	}
	for _, slab := range s.attributeSlabs {
		clear(slab[:])
		freeAttributes.Put(slab)
	}
	*s = Slabs{}
}

func (b *builder) newNode(kind html.NodeType, data string) *html.Node {
	s := b.slabs
	if len(s.nodes) == 0 {
		s.addNodes()
	}
	n := &s.nodes[0]
	s.nodes = s.nodes[1:]
	n.Type, n.Data = kind, data
	return n
}

func (s *Slabs) addNodes() {
	slab := freeNodes.Get().(*nodeSlab)
	s.nodeSlabs, s.nodes = append(s.nodeSlabs, slab), slab[:]
}

// attributeRoom returns an empty list to append a tag's attributes to; keepAttributes must follow.
func (s *Slabs) attributeRoom() []html.Attribute {
	if len(s.attributes) < usualAttributes {
		slab := freeAttributes.Get().(*attributeSlab)
		s.attributeSlabs, s.attributes = append(s.attributeSlabs, slab), slab[:]
	}
	return s.attributes[:0]
}

func (s *Slabs) keepAttributes(list []html.Attribute) []html.Attribute {
	if len(list) == 0 {
		return nil
	}
	s.attributes = s.attributes[min(len(list), len(s.attributes)):]
	return list[:len(list):len(list)]
}
