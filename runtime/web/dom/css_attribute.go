package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var attributeOperators = map[string]func(value, want string) bool{
	"=":  func(value, want string) bool { return value == want },
	"!=": func(value, want string) bool { return value != want },
	"~=": func(value, want string) bool { return hasWord(value, want) && !strings.ContainsAny(want, " \t\n") },
	"|=": func(value, want string) bool { return value == want || strings.HasPrefix(value, want+"-") },
	"^=": func(value, want string) bool { return want != "" && strings.HasPrefix(value, want) },
	"$=": func(value, want string) bool { return want != "" && strings.HasSuffix(value, want) },
	"*=": func(value, want string) bool { return want != "" && strings.Contains(value, want) },
}

// caselessAttributes are those whose values the HTML standard has selectors compare without regard to case.
var caselessAttributes = strings.Fields(`accept accept-charset align alink axis bgcolor charset checked clear codetype
	color compact declare defer dir direction disabled enctype face frame hreflang http-equiv lang language link media
	method multiple nohref noresize noshade nowrap readonly rel rev rules scope scrolling selected shape target text
	type valign valuetype vlink`)

// attribute reads what follows a "[".
func (p *cssParser) attribute(step *compound) (test, error) {
	p.skipSpace()
	name := p.name()
	for name != "" && !strings.HasPrefix(p.text[p.at:], "|=") && (p.take('|') || p.take(':')) {
		name += ":" + p.name()
	}
	if name == "" {
		return nil, p.unexpected()
	}
	p.skipSpace()
	if p.take(']') {
		return func(q *query, n *html.Node) bool {
			_, found := q.doc.attribute(n, name)
			return found
		}, nil
	}
	operator := p.text[p.at:min(p.at+2, len(p.text))]
	if p.peek() == '=' {
		operator = "="
	}
	compare := attributeOperators[operator]
	if compare == nil {
		return nil, p.unexpected()
	}
	p.at += len(operator)
	p.skipSpace()
	want, err := p.value(']')
	if err != nil {
		return nil, err
	}
	p.skipSpace()
	caseless := p.take('i') || p.take('I')
	exact := !caseless && (p.take('s') || p.take('S'))
	caselessInHTML := !exact && slices.Contains(caselessAttributes, strings.ToLower(name))
	p.skipSpace()
	if !p.take(']') {
		return nil, p.unexpected()
	}
	lowerWant := strings.ToLower(want)
	if operator == "=" {
		step.indexKeys = append(step.indexKeys, indexKey{property{kind: byAttribute, name: name}, lowerWant})
	}
	return func(q *query, n *html.Node) bool {
		value, found := q.doc.attribute(n, name)
		if !found {
			return operator == "!="
		}
		if caseless || (caselessInHTML && !q.doc.isXML) {
			return compare(strings.ToLower(value), lowerWant)
		}
		return compare(value, want)
	}, nil
}
