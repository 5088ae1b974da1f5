// Package jsliteral reads the data in JavaScript without running it. Inside a literal, what would need running
// (a name, a call, a function, a regular expression) is given as its own text.
//
// The JavaScript parsers for Go want a whole, valid program; this reads fragments, and broken JSON too.
package jsliteral

import (
	"iter"
	"strings"
	"unicode/utf8"

	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// First returns the first object or array in text. Where the code has none, one in a string will do.
func First(text string) (value.Value, bool) {
	for _, attempt := range []iter.Seq[value.Value]{
		All(text), (&parser{text: text}).literals(false), (&parser{text: strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(text)}).literals(false),
	} {
		for v := range attempt {
			return v, true
		}
	}
	return nil, false
}

// All yields the outermost objects and arrays in text.
func All(text string) iter.Seq[value.Value] { return (&parser{text: text}).literals(true) }

// Mended is like All for text that is meant as JSON, and passes over its commonest faults.
func Mended(text string) (values []value.Value) {
	for _, mends := range []bool{false, true} {
		for v := range (&parser{text: text, mends: mends}).literals(false) {
			values = append(values, v)
		}
		if len(values) > 0 {
			break
		}
	}
	return values
}

func (p *parser) literals(skipsStrings bool) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		for p.at < len(p.text) {
			previous, _ := utf8.DecodeLastRuneInString(p.text[:p.at])
			switch next := p.text[p.at]; {
			case next == '{' || (next == '[' && !isWordRune(previous) && previous != ')') || strings.HasPrefix(p.rest(), "JSON.parse("):
				p.isCode = !p.mends && strings.HasSuffix(strings.TrimRight(p.text[max(0, p.at-8):p.at], " "), "=")
				if v, found := p.literalOrSkip(); found && !yield(v) {
					return
				}
			case skipsStrings && isQuote(next) && !isWordRune(previous):
				p.quoted()
			case previous == ':' || !p.skipComment():
				p.at++
			}
		}
	}
}

// literalOrSkip passes over a broken literal whole, so that no part is taken for it, but enters a block of code.
func (p *parser) literalOrSkip() (value.Value, bool) {
	start := p.at
	p.depth, p.hasMember = 0, false
	v, isLiteral, _ := p.literal()
	if reached := p.at; !isLiteral && p.hasMember {
		p.at = start
		p.skipToken()
		p.at = max(p.at, reached)
	}
	return v, isLiteral
}

// Variable returns the literal that code assigns to a name, or else gives a key of that name. An empty one counts
// only if no other follows.
func Variable(name string, scripts ...string) (v value.Value, found bool) {
	for _, operator := range []byte{'=', ':'} {
		for _, script := range scripts {
			for assigned := range (&parser{text: script}).assignments(name, operator) {
				v, found = assigned, true
				if !isEmpty(v) {
					return v, true
				}
			}
		}
		if found {
			break
		}
	}
	return v, found
}

func isEmpty(v value.Value) bool {
	object, isObject := v.(*value.Object)
	return (isObject && object.Len() == 0) || len(value.Several(v)) == 0
}

func (p *parser) assignments(name string, operator byte) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		for name != "" && p.findInCode(name) {
			p.take(']')
			if !p.take(operator) {
				continue
			}
			p.depth, p.isCode = 0, true
			v, isLiteral, _ := p.literal()
			if next := p.peek(); isLiteral && strings.IndexByte(".+-*/?|&<>", next) < 0 && !yield(v) {
				return
			}
		}
	}
}

// findInCode moves past the next use of a name, bare or quoted, that is in no comment and no longer string.
func (p *parser) findInCode(name string) bool {
	if !strings.Contains(p.rest(), name) {
		return false
	}
	for next := p.peek(); p.at < len(p.text); next = p.peek() {
		switch {
		case isQuote(next):
			if text, _ := p.quoted(); text == name {
				return true
			}
		case next == '/' && p.mayBeginPattern():
			p.skipPattern()
		default:
			if word := p.word(); word == "" {
				p.at++
			} else if owner, isName := strings.CutSuffix(word, name); isName && (owner == "" || strings.HasSuffix(owner, ".")) {
				return true
			}
		}
	}
	return false
}

// InPage returns the JSON of the script with an id, or else a Variable of the scripts under root.
func InPage(root dom.Node, name string) (value.Value, bool) {
	var scripts []string
	for n := range dom.Elements(root.Raw()) {
		if n.Data != "script" {
			continue
		}
		source := dom.RawText(n)
		if id := dom.Attr(n, "id"); id != "" && id == strings.TrimPrefix(name, "#") {
			if v, found := Variable(name, source); found && !strings.Contains(dom.Attr(n, "type"), "json") {
				return v, true
			}
			return First(source)
		}
		scripts = append(scripts, source)
	}
	return Variable(strings.TrimPrefix(name, "window."), scripts...)
}
