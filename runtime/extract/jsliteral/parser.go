package jsliteral

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"scrape/runtime/extract/value"
)

const deepest = 500

// parser never moves back over more than one token, so that a failure costs no more than what it has read.
type parser struct {
	text      string
	at, depth int
	// mends has it accept what is meant as JSON and is not even JavaScript: bare quotes and missing commas.
	mends bool
	// isCode has it accept holes and shorthands, which elsewhere are signs of broken data.
	isCode bool
	// hasMember is set once a key has had its colon, or a list has begun.
	hasMember bool
}

func (p *parser) rest() string { return p.text[p.at:] }

// skipComment reports whether there was one.
func (p *parser) skipComment() bool {
	var closer string
	switch rest := p.rest(); {
	case strings.HasPrefix(rest, "//"):
		closer = "\n"
	case strings.HasPrefix(rest, "/*"):
		closer = "*/"
	default:
		return false
	}
	_, after, _ := strings.Cut(p.text[p.at+2:], closer)
	p.at = len(p.text) - len(after)
	return true
}

// peek returns the next byte that is neither space nor comment, or 0 at the end.
func (p *parser) peek() byte {
	for p.at < len(p.text) {
		if r, size := utf8.DecodeRuneInString(p.rest()); unicode.IsSpace(r) || r == '\ufeff' {
			p.at += size
		} else if !p.skipComment() {
			return p.text[p.at]
		}
	}
	return 0
}

func (p *parser) take(b byte) bool {
	if p.peek() != b {
		return false
	}
	p.at++
	return true
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// word reads a name or the digits of a number, with its dots and an exponent's sign.
func (p *parser) word() string {
	start := p.at
	for p.at < len(p.text) {
		r, size := utf8.DecodeRuneInString(p.rest())
		inExponent := (r == '+' || r == '-') && p.at > start && p.text[p.at-1]|0x20 == 'e' && p.text[start] <= '9'
		if !isWordRune(r) && r != '.' && !inExponent {
			break
		}
		p.at += size
	}
	return p.text[start:p.at]
}

// literal reads a value that needs no code to be run. isLiteral is false for other code, and ok for broken syntax.
func (p *parser) literal() (v value.Value, isLiteral, ok bool) {
	switch next := p.peek(); next {
	case '{', '[':
		p.depth++
		if p.depth > deepest {
			return nil, false, false
		}
		p.at++
		if next == '{' {
			v, ok = p.object()
		} else {
			v, ok = p.list()
		}
		p.depth--
		return v, ok, ok
	case '"', '\'', '`':
		v, ok = p.joinedString()
		return v, ok, ok
	case '!': // as minifiers write booleans
		p.at++
		word := p.word()
		return word == "0", word == "0" || word == "1", true
	case '-', '+':
		p.at++
		p.peek()
		v, isLiteral = number(strings.TrimPrefix(string(next), "+"), p.word())
		return v, isLiteral, true
	}
	switch word := p.word(); word {
	case "true", "false":
		return word == "true", true, true
	case "null":
		return nil, true, true
	case "JSON.parse":
		v, isLiteral = p.parsedJSON()
		return v, isLiteral, true
	default:
		v, isLiteral = number("", word)
		return v, isLiteral, true
	}
}

// parsedJSON reads the argument of JSON.parse, or nothing.
func (p *parser) parsedJSON() (value.Value, bool) {
	start := p.at
	if p.depth < deepest && p.take('(') && isQuote(p.peek()) {
		if source, ok := p.joinedString(); ok && p.take(')') {
			v, isLiteral, _ := (&parser{text: source, depth: p.depth + deepest/4}).literal()
			return v, isLiteral
		}
	}
	p.at = start
	p.peek()
	p.skipToken()
	return nil, false
}

func number(sign, word string) (json.Number, bool) {
	word = strings.TrimSuffix(strings.ReplaceAll(word, "_", ""), "n")
	const longest = 400
	if word == "" || len(word) > longest || (word[0] != '.' && !unicode.IsDigit(rune(word[0]))) {
		return "", false
	} else if json.Valid([]byte(word)) {
		return json.Number(sign + word), true
	} else if whole, isWhole := new(big.Int).SetString(word, 0); isWhole {
		return json.Number(sign + whole.String()), true
	}
	fraction, err := strconv.ParseFloat(word, 64)
	return json.Number(sign + strconv.FormatFloat(fraction, 'g', -1, 64)), err == nil && !math.IsInf(fraction, 0)
}

// member reads a value up to its comma or bracket. Code gives its own text.
func (p *parser) member() (value.Value, bool) {
	p.peek()
	start := p.at
	v, isLiteral, ok := p.literal()
	next := p.peek()
	switch {
	case !ok:
		return nil, false
	case isLiteral && (next == ',' || next == '}' || next == ']' || (p.mends && (next == '"' || next == '{'))):
		return v, true
	case isLiteral && (isQuote(next) || isWordRune(rune(next))):
		return nil, false
	}
	for next != 0 && !strings.ContainsRune(",}])", rune(next)) {
		p.skipToken()
		next = p.peek()
	}
	return strings.TrimSpace(p.text[start:p.at]), p.at > start
}

// more reads what follows a member, and reports whether that is as it should be.
func (p *parser) more(closer byte) bool {
	separated := p.take(',')
	for p.mends && p.peek() == ',' {
		p.at++
	}
	return separated || p.peek() == closer || p.mends
}

func (p *parser) list() (value.Value, bool) {
	p.hasMember = true
	list := value.List{}
	for !p.take(']') {
		if p.isCode && p.take(',') { // a hole
			list = append(list, nil)
			continue
		}
		member, ok := p.member()
		if !ok || !p.more(']') {
			return nil, false
		}
		list = append(list, member)
	}
	return list, true
}

func (p *parser) object() (value.Value, bool) {
	object := &value.Object{}
	for !p.take('}') {
		key, ok := p.key()
		isMethod := ok && p.peek() == '(' && object.Len() > 0
		if next := p.peek(); ok && p.isCode && object.Len() > 0 && (next == ',' || next == '}') { // a shorthand, or a spread
			object.With(key, key)
			p.take(',')
			continue
		}
		if !ok || (!isMethod && !p.take(':')) {
			return nil, false
		}
		p.hasMember = true
		member, ok := p.member()
		if !ok || !p.more('}') {
			return nil, false
		}
		object.With(key, member)
	}
	return object, true
}

func (p *parser) key() (string, bool) {
	if isQuote(p.peek()) {
		return p.quoted()
	}
	word := p.word()
	return word, word != ""
}

// skipToken passes over one byte, or a whole string, regular expression or pair of brackets.
func (p *parser) skipToken() {
	for open := 0; p.at < len(p.text); p.peek() {
		switch next := p.text[p.at]; {
		case isQuote(next):
			p.quoted()
		case next == '/' && p.mayBeginPattern():
			p.skipPattern()
		default:
			p.at++
			if strings.IndexByte("([{", next) >= 0 {
				open++
			} else if strings.IndexByte(")]}", next) >= 0 {
				open--
			}
		}
		if open <= 0 {
			return
		}
	}
}

// mayBeginPattern tells a regular expression's slash from a division's, by what is before it.
func (p *parser) mayBeginPattern() bool {
	before := strings.TrimRight(p.text[:p.at], " \t\r\n")
	return before == "" || strings.IndexByte("(,=:[!&|?{;", before[len(before)-1]) >= 0 || strings.HasSuffix(before, "return")
}

func (p *parser) skipPattern() {
	inClass := false
	for p.at++; p.at < len(p.text) && p.text[p.at] != '\n'; p.at++ {
		switch b := p.text[p.at]; {
		case b == '\\' && p.at+1 < len(p.text):
			p.at++
		case b == '[' || b == ']':
			inClass = b == '['
		case b == '/' && !inClass:
			p.at++
			return
		}
	}
}
