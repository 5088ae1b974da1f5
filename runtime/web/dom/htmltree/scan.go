package htmltree

import (
	"strings"

	"golang.org/x/net/html"
)

// scanner is the place in the source.
type scanner struct {
	source string
	at     int
	// nextAmpersand is the first one that decoding has not passed.
	nextAmpersand int
	// decoded holds the strings that differ from their source.
	decoded strings.Builder
}

// The classes of a byte within a tag.
const (
	space = 1 << iota
	slash
	closer
	equals
	upper
	letter
)

var classes = func() (table [256]uint8) {
	for _, c := range " \t\n\f\r" {
		table[c] = space
	}
	for c := 'a'; c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = letter, letter|upper
	}
	table['/'], table['>'], table['='] = slash, closer, equals
	return table
}()

// skip returns the place of the first byte from i on that is in none of the classes.
func skip(s string, i int, class uint8) int {
	for i < len(s) && classes[s[i]]&class != 0 {
		i++
	}
	return i
}

func trimSpace(text string) string { return text[skip(text, 0, space):] }

// readName reads from start, whose byte it takes whatever it is, up to a byte of the ending classes.
func readName(s string, start int, ending uint8) (name string, end int) {
	seen := classes[s[start]]
	for end = start + 1; end < len(s) && classes[s[end]]&ending == 0; end++ {
		seen |= classes[s[end]]
	}
	if seen&upper != 0 {
		return lowerASCII(s[start:end]), end
	}
	return s[start:end], end
}

func lowerASCII(name string) string {
	lower := []byte(name)
	for i, c := range lower {
		if classes[c]&upper != 0 {
			lower[i] = c | 0x20
		}
	}
	return string(lower)
}

// nextMarkup returns the place of the next "<" that begins a tag or a comment, or the end.
func nextMarkup(s string, from int) int {
	for from < len(s) {
		if s[from] != '<' {
			offset := strings.IndexByte(s[from:], '<')
			if offset < 0 {
				break
			}
			from += offset
		}
		from++
		if from < len(s) && (classes[s[from]]&(letter|slash) != 0 || s[from] == '!' || s[from] == '?') {
			return from - 1
		}
	}
	return len(s)
}

func (b *builder) readTokens() {
	s := b.source
	var t tag
	for {
		start := nextMarkup(s, b.at)
		if start > b.at {
			b.text(b.decode(b.at, start, false))
		}
		switch {
		case start == len(s):
			return
		case classes[s[start+1]]&letter != 0:
			if b.readTag(start+1, &t) {
				b.startTag(&t)
			}
		case s[start+1] == '/' && start+2 < len(s) && classes[s[start+2]]&letter != 0:
			if !b.closeCurrent(start+2) && b.readTag(start+2, &t) {
				t.attributes = nil
				b.endTag(&t)
			}
		default:
			b.readDeclaration(start)
		}
	}
}

// closeCurrent is the short way for the usual end tag, which is that of the current element and does no more than
// close it. It reports whether the tag whose name begins at start is such a one.
func (b *builder) closeCurrent(start int) bool {
	top := b.top()
	end := start + len(top.node.Data)
	if end >= len(b.source) || b.source[end] != '>' || b.mode < inBody || b.mode > inCell ||
		top.traits&(bounds|foreign) != 0 || top.node == b.form || b.source[start:end] != top.node.Data {
		return false
	}
	switch last := len(b.formatting) - 1; {
	case top.traits&formats == 0:
		if top.traits&ownRule != 0 && top.traits&endsImplicitly == 0 {
			return false
		}
	case last >= 0 && b.formatting[last] == top.node:
		b.formatting = b.formatting[:last]
	default:
		return false
	}
	b.pop()
	b.at = end + 1
	return true
}

// manyAttributes is where the search for repeated names would begin to cost.
const manyAttributes = 200

// readTag reads the tag whose name begins at start, and reports whether the source holds all of it.
func (b *builder) readTag(start int, t *tag) bool {
	s := b.source
	name, i := readName(s, start, space|slash|closer)
	t.kind, t.attributes, t.selfClosing = kindOf(name), nil, false
	if i < len(s) && s[i] == '>' {
		b.at = i + 1
		return true
	}
	attributes, lastValueEnd := b.slabs.attributeRoom(), 0
	for i = skip(s, i, space|slash); i < len(s) && s[i] != '>'; i = skip(s, i, space|slash) {
		var key string
		key, i = readName(s, i, space|slash|closer|equals)
		from, to := i, i
		i = skip(s, i, space)
		if i < len(s) && s[i] == '=' {
			from, to, i = readValue(s, skip(s, i+1, space))
		}
		if !hasKey(attributes, key) {
			attributes, lastValueEnd = append(attributes, html.Attribute{Key: key, Val: b.decode(from, to, true)}), to
		}
		if len(attributes) > manyAttributes {
			decline()
		}
	}
	b.at = min(i+1, len(s))
	if i == len(s) {
		return false
	}
	t.attributes, t.selfClosing = b.slabs.keepAttributes(attributes), s[i-1] == '/' && lastValueEnd != i
	return true
}

// readValue returns the bounds of the attribute value at start, and the place after it.
func readValue(s string, start int) (from, to, next int) {
	if start < len(s) && (s[start] == '"' || s[start] == '\'') {
		length := strings.IndexByte(s[start+1:], s[start])
		if length < 0 {
			return start, start, len(s)
		}
		return start + 1, start + 1 + length, start + 2 + length
	}
	for to = start; to < len(s) && classes[s[to]]&(space|closer) == 0; {
		to++
	}
	return start, to, to
}

func hasKey(attributes []html.Attribute, key string) bool {
	for i := range attributes {
		if attributes[i].Key == key {
			return true
		}
	}
	return false
}

// through moves past the first closing from a place on, and returns where that begins.
func (s *scanner) through(from int, closing string) int {
	length := strings.Index(s.source[from:], closing)
	if length < 0 {
		decline()
	}
	s.at = from + length + len(closing)
	return from + length
}

// readDeclaration reads a comment, a doctype, or what browsers take for a comment.
func (b *builder) readDeclaration(start int) {
	const doctype, cdata = "<!doctype", "<![CDATA["
	switch rest := b.source[start:]; {
	case strings.HasPrefix(rest, "<!--"):
		b.comment(b.readComment(start + len("<!--")))
	case hasCaselessPrefix(rest, doctype):
		b.doctype(b.source[start : b.through(start, ">")+1])
	case strings.HasPrefix(rest, cdata) && b.top().traits&foreign != 0:
		if end := b.through(start+len(cdata), "]]>"); end > start+len(cdata) {
			b.text(b.decode(start+len(cdata), end, false))
		}
	case rest[1] == '?':
		b.comment(b.decode(start+1, b.through(start, ">"), false))
	default:
		b.comment(b.decode(start+2, b.through(start, ">"), false))
	}
}

func (s *scanner) readComment(start int) string {
	for s.at = start; ; {
		end := s.through(s.at, ">")
		switch text := s.source[start:end]; {
		case text == "" || text == "-":
			return ""
		case strings.HasSuffix(text, "--"):
			return s.decode(start, end-len("--"), false)
		case strings.HasSuffix(text, "--!"):
			return s.decode(start, end-len("--!"), false)
		}
	}
}

// hasCaselessPrefix compares ASCII letters without their case. The prefix is in lower case.
func hasCaselessPrefix(text, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if c := text[i]; c != prefix[i] && (classes[c]&upper == 0 || c|0x20 != prefix[i]) {
			return false
		}
	}
	return true
}
