package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// nestingLimits are tried in turn on a page that nests deeper than the 512 elements that the parser allows.
var nestingLimits = []int{100, 16, 2}

// nestingNames is how many different elements may have children in a flattened page.
const nestingNames = 160

// flatten rewrites text so that at most limit elements of one name are open at once; further ones become
// siblings, as in a browser. Other elements keep their structure.
func flatten(text string, limit int) string {
	type nesting struct{ written, open int }
	counts := map[string]*nesting{}
	var out strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(text))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := string(tokens.Raw())
		nameBytes, _ := tokens.TagName()
		name := string(nameBytes)
		if name == "noscript" && kind != html.EndTagToken {
			tokens.NextIsNotRawText()
		}
		if name == "" || closesItself(atom.Lookup(nameBytes)) {
			out.WriteString(raw)
			continue
		}
		count := counts[name]
		if count == nil && (len(counts) < nestingNames || atom.Lookup(nameBytes) != 0) {
			count = &nesting{}
			counts[name] = count
		}
		switch {
		case count == nil:
			out.WriteString(raw + "</" + name + ">")
		case kind != html.EndTagToken:
			count.written++
			if count.open < limit {
				count.open++
			} else {
				out.WriteString("</" + name + ">")
			}
			out.WriteString(raw)
		default:
			count.written = max(0, count.written-1)
			if count.open == limit || count.written < count.open {
				count.open--
				out.WriteString(raw)
			}
		}
	}
	return out.String()
}

// closesItself reports whether an element is empty or is ended by the next of its kind.
func closesItself(element atom.Atom) bool {
	switch element {
	case atom.Html, atom.Head, atom.Body, atom.P, atom.Li, atom.Dd, atom.Dt, atom.Option,
		atom.Tr, atom.Td, atom.Th, atom.Tbody, atom.Thead, atom.Tfoot:
		return true
	}
	return isVoid(element)
}

// isVoid reports whether an element can have no contents and no end tag.
func isVoid(element atom.Atom) bool {
	switch element {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}
