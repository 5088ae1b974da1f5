package dom

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"scrape/runtime/suggest"
)

var (
	ownPseudoClasses = strings.Fields(`not is where has scope contains empty any-link first-child last-child only-child
		first-of-type last-of-type only-of-type nth-child nth-last-child nth-of-type nth-last-of-type checked`)
	cascadiaPseudoClasses = strings.Fields(`root link enabled disabled input lang`)
)

// pseudoClass reads what follows a ":".
func (p *cssParser) pseudoClass(step *compound) (test, error) {
	start := p.at - 1
	if p.take(':') {
		return nil, errors.New("pseudo-elements are not nodes; use :text(css) or :attr(css, name) for ::text and ::attr")
	}
	name := strings.ToLower(p.name())
	fromEnd, ofType := strings.Contains(name, "last"), strings.HasSuffix(name, "-of-type")
	switch name {
	case "":
		return nil, p.unexpected()
	case "not", "is", "where", "has":
		return parenthesised(p, func() (test, error) { return p.logical(name) })
	case "contains":
		return parenthesised(p, func() (test, error) { return p.byText(strings.Contains) })
	case "text":
		return parenthesised(p, func() (test, error) { return p.byText(func(text, want string) bool { return text == want }) })
	case "nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type":
		return parenthesised(p, func() (test, error) { return p.nth(step, fromEnd, ofType) })
	case "first-child", "last-child", "first-of-type", "last-of-type":
		return func(q *query, n *html.Node) bool { return q.doc.place(n, fromEnd, ofType) == 1 }, nil
	case "only-child", "only-of-type":
		return func(q *query, n *html.Node) bool {
			return q.doc.place(n, false, ofType) == 1 && q.doc.place(n, true, ofType) == 1
		}, nil
	case "scope":
		p.sawScope, step.isScope = true, true
		return func(q *query, n *html.Node) bool {
			return n == q.scope || (n.Parent == q.scope && q.scope.Type == html.DocumentNode)
		}, nil
	case "empty":
		return isEmpty, nil
	case "checked":
		return isChecked, nil
	case "any-link":
		return viaCascadia(":link")
	case "first", "last", "eq", "gt", "lt", "even", "odd":
		return nil, fmt.Errorf(":%s is jQuery, not CSS; index the list from :all, or use :nth-child", name)
	}
	if !slices.Contains(cascadiaPseudoClasses, name) {
		return nil, fmt.Errorf("unknown pseudo-class :%s%s", name,
			suggest.Hint(name, slices.Concat(ownPseudoClasses, cascadiaPseudoClasses)))
	}
	if p.take('(') {
		p.escapedUntil(func(b byte) bool { return b == ')' })
		p.take(')')
	}
	return viaCascadia(p.text[start:p.at])
}

// isChecked goes by the state of a page that has just loaded, where a select with no choice shows its first option.
func isChecked(_ *query, n *html.Node) bool {
	if n.Data == "input" {
		kind, _ := attribute(n, "type")
		return (strings.EqualFold(kind, "checkbox") || strings.EqualFold(kind, "radio")) && hasAttribute(n, "checked")
	} else if n.Data != "option" {
		return false
	}
	for before := n.PrevSibling; before != nil && !hasAttribute(n, "selected"); before = before.PrevSibling {
		if before.Type == html.ElementNode && before.Data == "option" && !isDisabled(before) {
			return false // without reading the whole list for each of its options
		}
	}
	for list := range n.Ancestors() {
		if list.Data == "select" {
			return slices.Contains(chosenOptions(list), n)
		}
	}
	return hasAttribute(n, "selected")
}

func viaCascadia(pseudoClass string) (test, error) {
	matcher, err := cascadia.Parse(pseudoClass)
	if err != nil {
		return nil, err
	}
	return func(_ *query, n *html.Node) bool { return matcher.Match(n) }, nil
}

func parenthesised(p *cssParser, inside func() (test, error)) (test, error) {
	if !p.take('(') {
		return nil, p.unexpected()
	}
	p.skipSpace()
	result, err := inside()
	p.skipSpace()
	if err == nil && !p.take(')') {
		err = p.unexpected()
	}
	return result, err
}

func (p *cssParser) logical(name string) (test, error) {
	inner, err := p.selectorList(name == "has")
	if name == "has" {
		return func(q *query, n *html.Node) bool { return q.has(inner, n) }, err
	}
	wanted := name != "not"
	return func(q *query, n *html.Node) bool { return q.matchesAny(inner.list, n) == wanted }, err
}

// byText matches by the text that Text would give, in any letter case.
func (p *cssParser) byText(fits func(text, want string) bool) (test, error) {
	var want string
	var err error
	if p.peek() == '"' || p.peek() == '\'' {
		want, err = p.value(')')
	} else {
		want = strings.TrimSpace(p.escapedUntil(func(b byte) bool { return b == ')' }))
	}
	want = strings.ToLower(want)
	return func(q *query, n *html.Node) bool {
		return fits(strings.ToLower(Node{q.doc, n}.Text()), want)
	}, err
}

func isEmpty(_ *query, n *html.Node) bool {
	for child := range n.ChildNodes() {
		if child.Type != html.CommentNode {
			return false
		}
	}
	return true
}

// nth reads "an+b", with "of selector" after it for the child forms.
func (p *cssParser) nth(owner *compound, fromEnd, ofType bool) (test, error) {
	length := strings.IndexByte(p.text[p.at:], ')')
	if length < 0 {
		return nil, errors.New("a parenthesis is not closed")
	}
	formula, _, filtered := strings.Cut(p.text[p.at:p.at+length], " of ")
	step, offset, err := parseFormula(strings.ToLower(strings.Join(strings.Fields(formula), "")))
	if err != nil || (filtered && ofType) {
		return nil, fmt.Errorf("%q is not a place such as 3, odd or 2n+1", p.text[p.at:p.at+length])
	}
	p.at += len(formula)
	fits := func(place int) bool {
		if step == 0 {
			return place == offset
		}
		return (place-offset)%step == 0 && (place-offset)/step >= 0
	}
	if !filtered {
		if step == 0 {
			owner.indexKeys = append(owner.indexKeys, indexKey{property{kind: byPlace, fromEnd: fromEnd, ofType: ofType}, strconv.Itoa(offset)})
		}
		return func(q *query, n *html.Node) bool { return fits(q.doc.place(n, fromEnd, ofType)) }, nil
	}
	p.at += len(" of ")
	among, err := p.selectorList(false)
	return func(q *query, n *html.Node) bool {
		place := q.placeAmong(among, n, fromEnd)
		return place > 0 && fits(place)
	}, err
}

// placeAmong returns n's place among its siblings that match, or 0. It numbers them all at once.
func (q *query) placeAmong(among *Selector, n *html.Node, fromEnd bool) int {
	if place, known := q.places[placeKey{among, n}]; known {
		return place
	}
	if q.places == nil {
		q.places = map[placeKey]int{}
	}
	siblings := slices.Collect(n.Parent.ChildNodes())
	if fromEnd {
		slices.Reverse(siblings)
	}
	count := 0
	for _, sibling := range siblings {
		q.places[placeKey{among, sibling}] = 0
		if q.matchesAny(among.list, sibling) {
			count++
			q.places[placeKey{among, sibling}] = count
		}
	}
	return q.places[placeKey{among, n}]
}

type placeKey struct {
	among *Selector
	node  *html.Node
}

func parseFormula(formula string) (step, offset int, err error) {
	switch formula {
	case "odd":
		return 2, 1, nil
	case "even":
		return 2, 0, nil
	}
	factor, rest, hasStep := strings.Cut(formula, "n")
	if !hasStep {
		offset, err = strconv.Atoi(formula)
		return 0, offset, err
	}
	if factor == "" || factor == "+" || factor == "-" {
		factor += "1"
	}
	if step, err = strconv.Atoi(factor); err != nil || rest == "" {
		return step, 0, err
	}
	if rest[0] != '+' && rest[0] != '-' {
		return 0, 0, strconv.ErrSyntax
	}
	offset, err = strconv.Atoi(rest)
	return step, offset, err
}
