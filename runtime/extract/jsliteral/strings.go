package jsliteral

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

func isQuote(b byte) bool { return b == '"' || b == '\'' || b == '`' }

// joinedString reads a string, with any others that are added to it.
func (p *parser) joinedString() (string, bool) {
	var joined strings.Builder
	for {
		text, ok := p.quoted()
		joined.WriteString(text)
		if !ok || p.peek() != '+' {
			return joined.String(), ok
		}
		after := strings.TrimLeft(p.text[p.at+1:], " \t\r\n")
		if after == "" || !isQuote(after[0]) {
			return joined.String(), true
		}
		p.at = len(p.text) - len(after)
	}
}

// quoted reads a string, which may span lines.
func (p *parser) quoted() (string, bool) {
	quote := p.text[p.at]
	var text []byte
	for p.at++; p.at < len(p.text); {
		b := p.text[p.at]
		p.at++
		switch {
		case b == quote && (!p.mends || p.endsString()):
			return string(text), true
		case b == '\\' && p.at < len(p.text):
			text = append(text, p.escape()...)
		default:
			text = append(text, b)
		}
	}
	return "", false
}

// endsString tells a closing quote from one that should have been escaped, by what follows it.
func (p *parser) endsString() bool {
	after := strings.TrimLeft(p.rest(), " \t")
	if rest, hasComma := strings.CutPrefix(after, ","); hasComma {
		rest = strings.TrimLeft(rest, " \t")
		return rest == "" || strings.IndexByte("\"'{[]}/,-0123456789\r\n", rest[0]) >= 0 ||
			strings.HasPrefix(rest, "true") || strings.HasPrefix(rest, "false") || strings.HasPrefix(rest, "null")
	}
	return after == "" || strings.IndexByte(":]}\r\n", after[0]) >= 0 || strings.HasPrefix(after, "//") || strings.HasPrefix(after, "/*") ||
		(after[0] == '"' && len(after) < len(p.rest()))
}

// escape reads what follows a backslash.
func (p *parser) escape() string {
	b := p.text[p.at]
	p.at++
	if i := strings.IndexByte("bfnrtv0", b); i >= 0 {
		return "\b\f\n\r\t\v\x00"[i : i+1]
	}
	if r, ok := p.codePoint(b); ok {
		if start := p.at; utf16.IsSurrogate(r) && strings.HasPrefix(p.rest(), `\u`) {
			p.at += 2
			if low, _ := p.codePoint('u'); utf16.IsSurrogate(low) {
				return string(utf16.DecodeRune(r, low))
			}
			p.at = start
		}
		return string(r)
	}
	if b == '\n' {
		return ""
	}
	return p.text[p.at-1 : p.at]
}

// codePoint reads the digits of \xFF, \uFFFF or \u{FFFFF}.
func (p *parser) codePoint(kind byte) (rune, bool) {
	const longest = len("{10FFFF}")
	ahead := p.text[p.at:min(len(p.text), p.at+longest)]
	digits, length := "", 0
	switch end := strings.IndexByte(ahead, '}'); {
	case kind == 'u' && end > 0 && ahead[0] == '{':
		digits, length = ahead[1:end], end+1
	case kind == 'u' && len(ahead) >= 4:
		digits, length = ahead[:4], 4
	case kind == 'x' && len(ahead) >= 2:
		digits, length = ahead[:2], 2
	}
	code, err := strconv.ParseUint(digits, 16, 31)
	if err == nil {
		p.at += length
	}
	return rune(code), err == nil
}
