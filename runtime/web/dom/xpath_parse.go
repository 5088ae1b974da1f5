package dom

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"scrape/runtime/suggest"
)

// xpathParser reads by recursive descent. After a fault it stands at the end of the text, so that it unwinds.
type xpathParser struct {
	text  string
	at    int
	depth int
	err   error
}

const maxXPathDepth = 100

func parseXPath(text string) (expression, error) {
	p := &xpathParser{text: text}
	root := p.binary(0)
	if p.rest() != "" {
		p.unexpected()
	}
	return root, p.err
}

func (p *xpathParser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.at = len(p.text)
}

func (p *xpathParser) unexpected() {
	if r, size := utf8.DecodeRuneInString(p.rest()); size > 0 {
		p.fail(fmt.Errorf("unexpected %q at character %d", r, utf8.RuneCountInString(p.text[:p.at])+1))
	}
	p.fail(errors.New("it ends too early"))
}

// rest passes over white space, and returns what is left.
func (p *xpathParser) rest() string {
	rest := strings.TrimLeft(p.text[p.at:], xmlSpaces)
	p.at = len(p.text) - len(rest)
	return rest
}

// take passes over a symbol or a whole word.
func (p *xpathParser) take(token string) bool {
	if !strings.HasPrefix(p.rest(), token) || (leadingName(token) != "" && leadingName(p.rest()) != token) {
		return false
	}
	p.at += len(token)
	return true
}

func (p *xpathParser) expect(token string) {
	if !p.take(token) {
		p.unexpected()
	}
}

// leadingName returns the name, without a prefix, that text begins with.
func leadingName(text string) string {
	for i := range len(text) {
		b := text[i]
		isLetter := b >= utf8.RuneSelf || b == '_' || (b|0x20 >= 'a' && b|0x20 <= 'z')
		if !isLetter && (i == 0 || !strings.ContainsRune("0123456789-.", rune(b))) {
			return text[:i]
		}
	}
	return text
}

// binaryLevels lists the operators from the loosest binding to the tightest.
var binaryLevels = [][]string{{"or"}, {"and"}, {"=", "!="}, {"<=", "<", ">=", ">"}, {"+", "-"}, {"*", "div", "mod"}}

func (p *xpathParser) binary(level int) expression {
	if level == len(binaryLevels) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for {
		i := slices.IndexFunc(binaryLevels[level], p.take)
		if i < 0 {
			return left
		}
		left = combine(binaryLevels[level][i], left, p.binary(level+1))
	}
}

var xpathArithmetic = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b }, "div": func(a, b float64) float64 { return a / b }, "mod": math.Mod,
}

func combine(operator string, a, b expression) expression {
	e := expression{kind: boolType, positional: a.positional || b.positional}
	switch operate := xpathArithmetic[operator]; {
	case operate != nil:
		e.kind, e.evaluate = numberType, func(f focus) xvalue { return operate(toNumber(a.evaluate(f)), toNumber(b.evaluate(f))) }
	case operator == "or":
		e.evaluate = func(f focus) xvalue { return toBool(a.evaluate(f)) || toBool(b.evaluate(f)) }
	case operator == "and":
		e.evaluate = func(f focus) xvalue { return toBool(a.evaluate(f)) && toBool(b.evaluate(f)) }
	case operator == "|":
		e.kind, e.evaluate = setType, func(f focus) xvalue {
			return f.doc.inOrder(append(a.evaluate(f).(nodeSet), b.evaluate(f).(nodeSet)...))
		}
	default:
		e.evaluate = func(f focus) xvalue { return compare(f.evaluation, operator, a.evaluate(f), b.evaluate(f)) }
	}
	return e
}

func constant(kind xtype, value xvalue) expression {
	return expression{kind: kind, evaluate: func(focus) xvalue { return value }}
}

func (p *xpathParser) unary() expression {
	p.depth++
	if p.depth > maxXPathDepth {
		p.fail(errors.New("it is nested too deeply"))
	}
	defer func() { p.depth-- }()
	if p.take("-") {
		return combine("*", constant(numberType, -1.0), p.unary())
	}
	union := p.path()
	for p.take("|") {
		union = combine("|", p.needSet(union, "|"), p.needSet(p.path(), "|"))
	}
	return union
}

func (p *xpathParser) needSet(e expression, user string) expression {
	if e.kind != setType {
		p.fail(fmt.Errorf("%s needs nodes, not a string, number or boolean", user))
	}
	return e
}

var (
	contextNode = expression{evaluate: func(f focus) xvalue { return nodeSet{f.node} }}
	rootNode    = expression{evaluate: func(f focus) xvalue { return nodeSet{{f.doc.root, notAttribute}} }}
	nodeTypes   = map[string]nodeTest{
		"node": anyNode, "text": typeTest(html.TextNode), "comment": typeTest(html.CommentNode),
		"processing-instruction": typeTest(html.RawNode),
	}
)

func (p *xpathParser) path() expression {
	start, isPrimary := p.primary()
	var steps []*step
	switch rest := p.rest(); {
	case isPrimary:
		if predicates := p.predicates(); len(predicates) > 0 {
			unfiltered := p.needSet(start, "[")
			start.evaluate = func(f focus) xvalue { return filter(f.evaluation, unfiltered.evaluate(f).(nodeSet), predicates) }
		}
		if !strings.HasPrefix(p.rest(), "/") {
			return start
		}
		p.needSet(start, "/")
	case strings.HasPrefix(rest, "/"):
		start = rootNode
		if after := strings.TrimLeft(rest[1:], xmlSpaces); leadingName(after) == "" && strings.IndexAny(after, "/*@.") != 0 {
			p.at++
		}
	default:
		start, steps = contextNode, []*step{p.step()}
	}
	for more := true; more; {
		if p.take("//") {
			if next := p.step(); next.axisName == "child" && !next.isPositional() {
				next.axisName, steps = "descendant", append(steps, next)
			} else {
				steps = append(steps, &step{axisName: "descendant-or-self", test: anyNode}, next)
			}
		} else if p.take("/") {
			steps = append(steps, p.step())
		} else {
			more = false
		}
	}
	return expression{positional: start.positional, evaluate: func(f focus) xvalue {
		nodes := start.evaluate(f).(nodeSet)
		for _, s := range steps {
			nodes = s.apply(f.evaluation, nodes)
		}
		return nodes
	}}
}

func (p *xpathParser) literal() (text string, found bool) {
	rest := p.rest()
	if rest == "" || (rest[0] != '"' && rest[0] != '\'') {
		return "", false
	}
	text, _, closed := strings.Cut(rest[1:], rest[:1])
	p.at += len(text) + 2
	if !closed {
		p.fail(errors.New("a quote is not closed"))
	}
	return text, true
}

func (p *xpathParser) primary() (e expression, found bool) {
	if text, found := p.literal(); found {
		return constant(stringType, text), true
	}
	rest := p.rest()
	digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789."))]
	if number, err := strconv.ParseFloat(digits, 64); err == nil {
		p.at += len(digits)
		return constant(numberType, number), true
	}
	if p.take("(") {
		defer p.expect(")")
		return p.binary(0), true
	}
	if p.take("$") {
		p.fail(errors.New("there are no variables; put the value into the expression"))
	}
	name := leadingName(rest)
	if name == "" || nodeTypes[name] != nil || !strings.HasPrefix(strings.TrimLeft(rest[len(name):], xmlSpaces), "(") {
		return e, false
	}
	p.expect(name)
	p.expect("(")
	var args []expression
	for more := !strings.HasPrefix(p.rest(), ")"); more; more = p.take(",") {
		args = append(args, p.binary(0))
	}
	p.expect(")")
	return p.call(name, args), true
}

func (p *xpathParser) predicates() (predicates []expression) {
	for p.take("[") {
		predicates = append(predicates, p.binary(0))
		p.expect("]")
	}
	return predicates
}

func (p *xpathParser) step() *step {
	s := &step{axisName: "child", test: anyNode}
	switch name := leadingName(p.rest()); {
	case p.take(".."):
		s.axisName = "parent"
		return s
	case p.take("."):
		s.axisName = "self"
		return s
	case p.take("@"):
		s.axisName = "attribute"
	case name != "" && strings.HasPrefix(strings.TrimLeft(p.rest()[len(name):], xmlSpaces), "::"):
		p.expect(name)
		p.expect("::")
		s.axisName = name
		if axes[name].walk == nil {
			p.fail(fmt.Errorf("unsupported axis %s%s", name, suggest.Choice(name, slices.Sorted(maps.Keys(axes)))))
		}
	}
	s.test = p.nodeTest(s.axisName == "attribute")
	if first, _, closed := strings.Cut(strings.TrimPrefix(p.rest(), "["), "]"); closed && strings.HasPrefix(p.rest(), "[") &&
		strings.Trim(first, "0123456789") == "" {
		s.limit, _ = strconv.Atoi(first)
	}
	s.predicates = p.predicates()
	return s
}

func (p *xpathParser) nodeTest(onAttributes bool) nodeTest {
	if p.take("*") {
		return nameTest("*", onAttributes)
	}
	name := leadingName(p.rest())
	p.at += len(name)
	if name == "" {
		p.unexpected()
	}
	if local, hasPrefix := strings.CutPrefix(p.text[p.at:], ":"); hasPrefix {
		local = leadingName(local)
		if strings.HasPrefix(p.text[p.at:], ":*") {
			local = "*"
		}
		if local == "" {
			p.unexpected()
			return anyNode
		}
		name, p.at = name+":"+local, p.at+1+len(local)
	}
	test := nodeTypes[name]
	if test == nil || !p.take("(") {
		return nameTest(name, onAttributes)
	}
	defer p.expect(")")
	if name == "processing-instruction" {
		if target, found := p.literal(); found {
			return func(d *Document, x xnode) bool { return test(d, x) && x.name() == target }
		}
	}
	return test
}
