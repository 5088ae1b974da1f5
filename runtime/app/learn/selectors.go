package learn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// The costs of a rule's parts say how likely each is to break, on another page or another day. An id or an itemprop
// costs 10, a class 20 and a mere tag 40.
const (
	costUnit      = 10
	costLabel     = 16
	costHeading   = 26
	costAddress   = 28 // the start of a link's address
	costOddName   = 42 // an id or a class that looks generated, or is about looks
	costAllOfIt   = 30 // the record itself, whose text takes in whatever is added to it
	costStep      = 8
	costPosition  = 30
	costReading   = 8
	costAttribute = 15
	costPattern   = 22
	costByOrder   = 15 // the first of several matches that differ
	costByChance  = 25 // and they are not alike
	costName      = 30 // a capitalised word beside a value, which may be another value
	// These are for a rule that fails on all the siblings.
	costNoValue, costOddValue = 120, 160
)

// proposal is a selector with its cost.
type proposal struct {
	css  string
	cost int
}

var (
	plainName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w-]{0,80}$`) })
	addressHead = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:mailto|tel):|/[a-zA-Z_-]{3,20}/|[?&][a-zA-Z_-]{3,20}=`)
	})
)

func tagOf(n *html.Node) string { return strings.NewReplacer(":", `\:`, ".", `\.`).Replace(n.Data) }

// stepsOf adds the doubtful descriptions of an element to the sound ones.
func stepsOf(n *html.Node) (steps []proposal) {
	add := func(css string, cost int) {
		if !slices.ContainsFunc(steps, func(p proposal) bool { return p.css == css }) {
			steps = append(steps, proposal{css, cost})
		}
	}
	for css, cost := range dom.Steps(n) {
		add(css, cost*costUnit)
		if css[0] == '.' {
			add(tagOf(n)+css, cost*costUnit+2)
		}
	}
	if id := dom.Attr(n, "id"); plainName().MatchString(id) {
		if at := strings.LastIndexByte(id, '_'); at > 0 && len(id)-at > 4 && !strings.ContainsAny(id[at:], "0123456789") {
			add(fmt.Sprintf("[id$='%s']", id[at:]), costUnit+costStep) // as ASP.NET makes them
		}
		add("#"+id, costOddName)
	}
	for _, name := range []string{"property", "name", "itemprop"} {
		if given := dom.Attr(n, name); plainName().MatchString(strings.NewReplacer(":", "", ".", "").Replace(given)) {
			add(fmt.Sprintf("[%s='%s']", name, given), costUnit+4)
		}
	}
	classes := strings.Fields(dom.Attr(n, "class"))
	for _, class := range classes[:min(len(classes), 4)] {
		if plainName().MatchString(class) {
			add("."+class, costOddName)
		}
	}
	if i := slices.IndexFunc(steps, func(p proposal) bool { return p.css == n.Data }); i >= 0 {
		switch n.DataAtom {
		case atom.Title:
			steps[i].cost = 2 * costUnit
		case atom.H1, atom.H2, atom.H3, atom.H4:
			steps[i].cost = costHeading
		}
	}
	for _, head := range addressHead().FindAllString(dom.Attr(n, "href"), 3) {
		add(fmt.Sprintf("a[href*='%s']", head), costAddress)
	}
	return steps
}

// selectorsFor proposes selectors within scope that the element matches; others may match too.
func selectorsFor(n *html.Node, scope dom.Node) []proposal {
	if n == scope.Raw() {
		return []proposal{{cost: costAllOfIt}}
	}
	const ancestorsTried = 7
	own := stepsOf(n)
	proposals := slices.Concat(own, byLabel(n, scope))
	path, positions, pathCost, positionsCost := "", "", 0, 0
	for at, depth := n, 0; at.Parent != nil && at != scope.Raw(); at, depth = at.Parent, depth+1 {
		step, cost := stepWithPosition(at)
		base := 4 * costUnit
		if at.Parent == scope.Raw() && at.Parent.DataAtom == atom.Tr { // a column's place is what it means
			base, cost = 2*costUnit, 0
		}
		path, positions = " > "+tagOf(at)+path, " > "+step+positions
		pathCost, positionsCost = pathCost+costStep, positionsCost+costStep+cost
		if at.Parent == scope.Raw() || at.Parent.DataAtom == atom.Body {
			return append(proposals, proposal{strings.TrimPrefix(bodyOrScope(at.Parent, scope)+positions, " "), base + positionsCost})
		}
		for _, outer := range stepsOf(at.Parent) {
			proposals = append(proposals, proposal{outer.css + path, outer.cost + costUnit + pathCost}, proposal{outer.css + positions, outer.cost + costUnit + positionsCost})
			for i := 0; i < len(own) && depth < ancestorsTried; i++ {
				cost := (min(outer.cost, own[i].cost)+2*own[i].cost+outer.cost)/4 + costStep + 2*depth
				proposals = append(proposals, proposal{outer.css + " " + own[i].css, cost})
			}
		}
	}
	return proposals
}

func bodyOrScope(n *html.Node, scope dom.Node) string {
	if n == scope.Raw() {
		return ""
	}
	return "body"
}

func stepWithPosition(n *html.Node) (step string, cost int) {
	position := 1
	for before := n.PrevSibling; before != nil; before = before.PrevSibling {
		if before.Type == html.ElementNode && before.Data == n.Data {
			position++
		}
	}
	if position == 1 {
		return tagOf(n), 0
	}
	return fmt.Sprintf("%s:nth-of-type(%d)", tagOf(n), position), costPosition
}

// asLabel returns the test for an element by its text, if that can be a label's.
func asLabel(text string) (test string, cost int, isLabel bool) {
	const longest, mostWords = 40, 5
	if len(text) > longest || len(strings.Fields(text)) > mostWords || strings.ContainsAny(text, `'"\`) || !strings.ContainsFunc(text, unicode.IsLetter) || len(text) < len("No") {
		return "", 0, false
	}
	cost = costLabel
	if !strings.HasSuffix(text, ":") {
		cost += costStep
	}
	return fmt.Sprintf(":text('%s')", text), cost, true
}

// labelSelectors finds an element by its own text.
func labelSelectors(label *html.Node, scope dom.Node) (proposals []proposal) {
	test, cost, isLabel := asLabel(scope.Document().Wrap(label).Text())
	if !isLabel || label.DataAtom == atom.H1 { // that names the page's item
		return nil
	}
	if slices.ContainsFunc(slices.Collect(dom.Elements(label)), func(n *html.Node) bool { return n.DataAtom == atom.A }) { // a menu names no value
		cost += costName
	} else if label.DataAtom == atom.Th || label.DataAtom == atom.Dt || label.DataAtom == atom.Label {
		cost = costLabel
	}
	proposals = []proposal{{tagOf(label) + test, cost}}
	for at, depth := label.Parent, 0; at != nil && at != scope.Raw() && depth < 5; at, depth = at.Parent, depth+1 {
		for css, outer := range dom.Steps(at) {
			if outer <= 2 {
				proposals = append(proposals, proposal{css + " " + tagOf(label) + test, cost + costStep + outer})
			}
		}
	}
	return proposals
}

// byLabel finds an element by the text before it: in a neighbour, or at the start of an element around it.
func byLabel(n *html.Node, scope dom.Node) (proposals []proposal) {
	if first := n.FirstChild; first != nil { // the label may be within it, for a pattern to cut off
		if label, _, found := strings.Cut(scope.Document().Wrap(n).Text(), ":"); found {
			if _, cost, isLabel := asLabel(label + ":"); isLabel {
				proposals = append(proposals, proposal{fmt.Sprintf("%s:contains('%s:')", tagOf(n), label), cost + costStep})
			}
		}
	}
	text := textBefore(n, scope.Raw())
	if text == nil {
		return proposals
	}
	inner := ""
	for at, depth := n, 0; at != scope.Raw() && depth < 4; at, depth = at.Parent, depth+1 {
		if holds(at.Parent, text) {
			beside := at.PrevSibling
			for beside != nil && beside.Type != html.ElementNode {
				beside = beside.PrevSibling
			}
			if beside != nil && holds(beside, text) {
				for _, label := range labelSelectors(beside, scope) {
					proposals = append(proposals, proposal{label.css + " + " + tagOf(at) + inner, label.cost + 3*depth})
				}
			}
			if _, cost, isLabel := asLabel(dom.Fold(text.Data)); isLabel && at.Parent != scope.Raw() {
				around := fmt.Sprintf("%s:contains('%s') > %s%s", tagOf(at.Parent), dom.Fold(text.Data), tagOf(at), inner)
				proposals = append(proposals, proposal{around, cost + costStep + 3*depth})
			}
			break
		}
		inner = " " + tagOf(at) + inner
	}
	return proposals
}
