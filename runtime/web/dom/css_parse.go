package dom

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/memo"
)

var selectors memo.Cache[*Selector]

// Compile returns the selector for css. Each is compiled only once.
func Compile(css string) (*Selector, error) { return selectors.Get(css, compileSelector) }

func compileSelector(css string) (*Selector, error) {
	p := cssParser{text: css}
	selector, err := p.selectorList(false)
	if err == nil && !p.atEnd() {
		err = p.unexpected()
	}
	if err != nil {
		if strings.HasPrefix(css, "/") || strings.HasPrefix(css, "./") {
			err = errors.New("this looks like XPath, which goes to :xpath")
		}
		return nil, fmt.Errorf("invalid selector %q: %w", css, err)
	}
	return selector, nil
}

type cssParser struct {
	text  string
	at    int
	depth int
	// sawScope is set by :scope.
	sawScope bool
}

const maxSelectorDepth = 32

func (p *cssParser) atEnd() bool { return p.at >= len(p.text) }

func (p *cssParser) peek() byte {
	if p.atEnd() {
		return 0
	}
	return p.text[p.at]
}

func (p *cssParser) take(b byte) bool {
	if p.peek() != b {
		return false
	}
	p.at++
	return true
}

func (p *cssParser) skipSpace() bool {
	start := p.at
	for isSpace(p.peek()) {
		p.at++
	}
	return p.at > start
}

func (p *cssParser) unexpected() error {
	if p.atEnd() {
		return errors.New("it ends too early")
	}
	r, _ := utf8.DecodeRuneInString(p.text[p.at:])
	return fmt.Errorf("unexpected %q at character %d", r, utf8.RuneCountInString(p.text[:p.at])+1)
}

// selectorList reads selectors separated by commas. Relative ones, as in :has, all start from the scope.
func (p *cssParser) selectorList(relative bool) (*Selector, error) {
	p.depth++
	if p.depth > maxSelectorDepth {
		return nil, errors.New("it is nested too deeply")
	}
	defer func() { p.depth-- }()
	selector := &Selector{}
	for more := true; more; more = p.take(',') {
		p.skipSpace()
		var last *compound
		combinator := p.combinator()
		if combinator != ' ' || relative {
			last = scopeStep
			selector.leavesScope = selector.leavesScope || combinator == '+' || combinator == '~'
		}
		for {
			step, err := p.compound()
			if err != nil {
				return nil, err
			}
			selector.entersTemplates = selector.entersTemplates || step.lowerTag == "template"
			step.before, step.combinator, last = last, combinator, step
			spaced := p.skipSpace()
			if p.atEnd() || p.peek() == ',' || p.peek() == ')' {
				break
			}
			combinator = p.combinator()
			if combinator == ' ' && !spaced {
				return nil, p.unexpected()
			}
		}
		selector.list = append(selector.list, last)
	}
	if p.depth == 1 && (p.sawScope || selector.leavesScope) {
		selector.leavesScope = true
		confineToScope(selector)
	}
	return selector, nil
}

// confineToScope keeps the selectors of a list that start elsewhere from matching outside the scope, now that
// the search covers its siblings too.
func confineToScope(selector *Selector) {
	for _, last := range selector.list {
		first := last
		for first.before != nil {
			first = first.before
		}
		if first == scopeStep || first.isScope {
			continue
		}
		last.tests = append(last.tests, func(q *query, n *html.Node) bool {
			for n != nil && n != q.scope {
				n = n.Parent
			}
			return n != nil
		})
	}
}

func (p *cssParser) combinator() byte {
	for _, b := range []byte(">+~") {
		if p.take(b) {
			p.skipSpace()
			return b
		}
	}
	return ' '
}

func (p *cssParser) compound() (*compound, error) {
	step, start := &compound{}, p.at
	if !p.take('*') {
		step.tag = p.name()
	}
	if p.take('|') { // a prefix, as in dc|creator
		if step.tag != "" {
			step.tag += ":"
		}
		local := p.name()
		if local == "" {
			return nil, p.unexpected()
		}
		step.tag += local
	}
	step.lowerTag = strings.ToLower(step.tag)
	if step.lowerTag != "foreignobject" { // the one name that has a second atom, with capitals
		step.atom = atom.Lookup([]byte(step.lowerTag))
	}
	for {
		var next test
		var err error
		switch {
		case p.take('#'):
			next, err = p.id(step)
		case p.take('.'):
			next, err = p.class(step)
		case p.take('['):
			next, err = p.attribute(step)
		case p.take(':'):
			next, err = p.pseudoClass(step)
		case p.at == start:
			return nil, p.unexpected()
		default:
			return step, nil
		}
		if err != nil {
			return nil, err
		}
		if next != nil {
			step.tests = append(step.tests, next)
		}
	}
}

// id reads what follows a "#". It returns a test only where the step asks for two different ids.
func (p *cssParser) id(step *compound) (test, error) {
	name := p.name()
	switch {
	case name == "":
		return nil, p.unexpected()
	case step.id != "" && step.id != name:
		return never, nil
	}
	step.id, step.leastAttributes = name, 1
	return nil, nil
}

// class reads what follows a ".". It returns a test only for a name with an escaped space, which no class has.
func (p *cssParser) class(step *compound) (test, error) {
	name := p.name()
	switch {
	case name == "":
		return nil, p.unexpected()
	case strings.ContainsAny(name, " \t\n\r\f"):
		return never, nil
	}
	step.classes, step.leastAttributes = append(step.classes, name), 1
	return nil, nil
}

func never(*query, *html.Node) bool { return false }

// name reads an identifier; unlike CSS, it lets one begin with a digit.
func (p *cssParser) name() string {
	return p.escapedUntil(func(b byte) bool {
		return b < utf8.RuneSelf && b != '-' && b != '_' && (b < '0' || b > '9') && (b|0x20 < 'a' || b|0x20 > 'z')
	})
}

func (p *cssParser) escapedUntil(ends func(byte) bool) string {
	var text strings.Builder
	for !p.atEnd() {
		if p.peek() == '\\' && p.at+1 < len(p.text) {
			p.at++
			text.WriteRune(p.escape())
		} else if ends(p.peek()) {
			break
		} else {
			text.WriteByte(p.peek())
			p.at++
		}
	}
	return text.String()
}

func (p *cssParser) escape() rune {
	start := p.at
	for p.at-start < 6 && strings.IndexByte("0123456789abcdefABCDEF", p.peek()) >= 0 {
		p.at++
	}
	if code, err := strconv.ParseInt(p.text[start:p.at], 16, 32); err == nil {
		if isSpace(p.peek()) {
			p.at++
		}
		return rune(code)
	}
	r, size := utf8.DecodeRuneInString(p.text[p.at:])
	p.at += size
	return r
}

// value reads a quoted string, or anything up to a space or the closer.
func (p *cssParser) value(closer byte) (string, error) {
	quote := p.peek()
	if quote != '"' && quote != '\'' {
		if value := p.escapedUntil(func(b byte) bool { return b == closer || isSpace(b) }); value != "" {
			return value, nil
		}
		return "", p.unexpected()
	}
	p.at++
	value := p.escapedUntil(func(b byte) bool { return b == quote })
	if !p.take(quote) {
		return "", errors.New("a quote is not closed")
	}
	return value, nil
}
