package dom

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/memo"
)

// XPath is a compiled XPath 1.0 expression, safe for concurrent use. Names are matched as they are written in the
// document, so a default namespace needs no prefix.
type XPath struct{ root expression }

var xpaths memo.Cache[*XPath]

// CompileXPath returns the expression for text. Each is compiled only once.
func CompileXPath(text string) (*XPath, error) {
	return xpaths.Get(text, func(text string) (*XPath, error) {
		root, err := parseXPath(text)
		if err != nil {
			return nil, fmt.Errorf("invalid XPath %q: %w", text, err)
		}
		return &XPath{root}, nil
	})
}

// Match is a node that an expression selected: an element or the root, or else the text of another kind of node.
type Match struct {
	IsElement bool
	Node      Node
	Text      string
}

// XPath evaluates an expression from n. The result is a []Match in document order, a float64, a string or a bool.
// The error is the cause of ctx, if that ends first.
func (n Node) XPath(ctx context.Context, x *XPath) (any, error) {
	e := &evaluation{doc: n.doc, ctx: ctx}
	result := x.root.evaluate(focus{e, xnode{n.node, notAttribute}, 1, 1})
	if e.cancelled {
		return nil, context.Cause(ctx)
	}
	nodes, isSet := result.(nodeSet)
	if !isSet {
		return result, nil
	}
	matches := make([]Match, len(nodes))
	for i, found := range nodes {
		if found.isElement() || found.node.Type == html.DocumentNode {
			matches[i] = Match{IsElement: true, Node: Node{n.doc, found.node}}
		} else {
			matches[i].Text = found.text()
		}
	}
	return matches, nil
}

// xnode is a node, or one of its attributes.
type xnode struct {
	node      *html.Node
	attribute int
}

const notAttribute = -1

func (x xnode) isAttribute() bool { return x.attribute != notAttribute }

func (x xnode) isElement() bool { return !x.isAttribute() && x.node.Type == html.ElementNode }

// name includes any prefix.
func (x xnode) name() string {
	switch {
	case x.isAttribute():
		return qualifiedKey(&x.node.Attr[x.attribute])
	case x.node.Type == html.ElementNode:
		return x.node.Data
	case x.node.Type == html.RawNode:
		target, _, _ := strings.Cut(x.node.Data, " ")
		return target
	}
	return ""
}

// text is the node's string-value.
func (x xnode) text() string {
	switch {
	case x.isAttribute():
		return x.node.Attr[x.attribute].Val
	case x.node.Type == html.ElementNode || x.node.Type == html.DocumentNode:
		return RawText(x.node)
	case x.node.Type == html.RawNode:
		_, instruction, _ := strings.Cut(x.node.Data, " ")
		return instruction
	}
	return x.node.Data
}

// nodeSet is in document order, without repeats.
type nodeSet []xnode

// xvalue is a nodeSet, a float64, a string or a bool.
type xvalue any

type xtype int

const (
	setType xtype = iota
	numberType
	stringType
	boolType
)

// expression is compiled; its type is known without evaluating it.
type expression struct {
	kind     xtype
	evaluate func(focus) xvalue
	// positional expressions use position() or last().
	positional bool
}

type evaluation struct {
	doc       *Document
	ctx       context.Context
	steps     int
	cancelled bool
}

// goesOn is asked for each node visited.
func (e *evaluation) goesOn() bool {
	e.steps++
	if e.steps%4096 == 0 && e.ctx.Err() != nil {
		e.cancelled = true
	}
	return !e.cancelled
}

// focus is XPath's context.
type focus struct {
	*evaluation
	node           xnode
	position, size int
}

// inOrder sorts nodes and removes the repeats.
func (d *Document) inOrder(nodes nodeSet) nodeSet {
	if len(nodes) < 2 {
		return nodes
	}
	if d.order == nil {
		d.order = map[*html.Node]int{}
		for n := d.root; n != nil; n = following(n, d.root) {
			d.order[n] = len(d.order)
		}
	}
	slices.SortFunc(nodes, func(a, b xnode) int { return cmp.Or(d.order[a.node]-d.order[b.node], a.attribute-b.attribute) })
	return slices.Compact(nodes)
}

func toBool(v xvalue) bool {
	switch v := v.(type) {
	case nodeSet:
		return len(v) > 0
	case float64:
		return v != 0 && !math.IsNaN(v)
	case string:
		return v != ""
	}
	return v.(bool)
}

const xmlSpaces = " \t\r\n"

func toNumber(v xvalue) float64 {
	switch v := v.(type) {
	case float64:
		return v
	case bool:
		return float64(index(v))
	}
	text := strings.Trim(toString(v), xmlSpaces)
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(strings.TrimPrefix(text, "-"), "0123456789.") == "" &&
		!strings.ContainsAny(text, "eExX_") {
		return number
	}
	return math.NaN()
}

func toString(v xvalue) string {
	switch v := v.(type) {
	case nodeSet:
		if len(v) == 0 {
			return ""
		}
		return v[0].text()
	case bool:
		return strconv.FormatBool(v)
	case float64:
		if v == 0 {
			return "0"
		}
		return strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity").Replace(strconv.FormatFloat(v, 'f', -1, 64))
	}
	return v.(string)
}

// compare applies a comparison; with a set it holds if it does for any of its nodes.
func compare(e *evaluation, operator string, a, b xvalue) bool {
	_, aIsBool := a.(bool)
	_, bIsBool := b.(bool)
	aSet, aIsSet := a.(nodeSet)
	bSet, bIsSet := b.(nodeSet)
	switch {
	case (aIsSet && bIsBool) || (bIsSet && aIsBool):
		return compare(e, operator, toBool(a), toBool(b))
	case aIsSet:
		return slices.ContainsFunc(aSet, func(x xnode) bool { return e.goesOn() && compare(e, operator, x.text(), b) })
	case bIsSet:
		return slices.ContainsFunc(bSet, func(x xnode) bool { return e.goesOn() && compare(e, operator, a, x.text()) })
	}
	switch operator {
	case "<":
		return toNumber(a) < toNumber(b)
	case "<=":
		return toNumber(a) <= toNumber(b)
	case ">":
		return toNumber(a) > toNumber(b)
	case ">=":
		return toNumber(a) >= toNumber(b)
	}
	_, aIsString := a.(string)
	_, bIsString := b.(string)
	switch wantsEqual := operator == "="; {
	case aIsBool || bIsBool:
		return (toBool(a) == toBool(b)) == wantsEqual
	case aIsString && bIsString:
		return (a == b) == wantsEqual
	default:
		return (toNumber(a) == toNumber(b)) == wantsEqual
	}
}
