package dom

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns what a reader would see in the node, on one line: white space is folded and trimmed, and blocks
// are kept apart. A node that is itself hidden still gives its text, and a script or style its source.
func (n Node) Text() string {
	if holdsRawText(n.node) {
		return strings.TrimSpace(RawText(n.node))
	}
	if n.node.DataAtom == atom.Math {
		return Fold(FormulaText(n.node))
	}
	var text textWriter
	text.writeContents(n.doc, n.node)
	return text.String()
}

// RawText joins all the text under n.
func RawText(n *html.Node) string {
	var text strings.Builder
	for at := n; at != nil; at = following(at, n) {
		if at.Type == html.TextNode {
			text.WriteString(at.Data)
		}
	}
	return text.String()
}

type textWriter struct {
	strings.Builder
	spaceDue bool
	// last is the latest node whose text was written.
	last *html.Node
}

func (w *textWriter) writeContents(d *Document, n *html.Node) {
	for child := range d.Shown(n) {
		switch {
		case child.Type == html.TextNode:
			w.writeNode(child)
		case child.Type != html.ElementNode || (!d.isXML && IsInvisible(child)):
		case child.DataAtom == atom.Math:
			w.writeNode(child)
		default:
			apart := d.isXML && !hasOwnText(n) || !d.isXML && IsBlock(child.DataAtom)
			w.spaceDue = w.spaceDue || apart
			w.writeContents(d, child)
			w.spaceDue = w.spaceDue || apart
		}
	}
}

// writeNode takes a text node or a math element.
func (w *textWriter) writeNode(n *html.Node) {
	text := n.Data
	if n.Type == html.ElementNode {
		text = FormulaText(n)
	}
	if !w.spaceDue && endsInDigit(w.String()) {
		w.WriteString(digitGap(w.last, n, text))
	}
	w.writeText(text)
	w.last = n
}

// Join returns the text of a run of text nodes and math elements, as Text would give it.
func Join(nodes []*html.Node) string {
	var text textWriter
	for _, n := range nodes {
		text.writeNode(n)
	}
	return text.String()
}

// digitGap returns what keeps a digit in one node from running into a number in the next, where only one of them is
// raised or lowered: "10^6", "2_8", and a space on the way back.
func digitGap(before, after *html.Node, text string) string {
	unsigned := strings.TrimLeft(text, "+-−–")
	if !beginsWithDigit(unsigned) {
		return ""
	}
	switch script := scriptOf(after); {
	case script == scriptOf(before):
	case script != nil && script.DataAtom == atom.Sup:
		return "^"
	case script != nil && script.DataAtom == atom.Sub:
		return "_"
	case unsigned == text:
		return " "
	}
	return ""
}

// scriptOf returns the nearest sup, sub or math element around a node within its block, or nil.
func scriptOf(n *html.Node) *html.Node {
	for ; n != nil && !IsBlock(n.DataAtom); n = n.Parent {
		if n.DataAtom == atom.Sup || n.DataAtom == atom.Sub || n.DataAtom == atom.Math {
			return n
		}
	}
	return nil
}

func beginsWithDigit(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsDigit(first)
}

func endsInDigit(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return unicode.IsDigit(last)
}

// hasOwnText tells XML that is marked-up prose from XML whose children are fields, by its ends.
func hasOwnText(n *html.Node) bool {
	isText := func(child *html.Node) bool {
		return child.Type == html.TextNode && strings.TrimSpace(child.Data) != ""
	}
	return isText(n.FirstChild) || isText(n.LastChild)
}

func (w *textWriter) writeText(text string) {
	wordStart := 0
	endWord := func(end, next int) {
		if end > wordStart {
			if w.spaceDue && w.Len() > 0 {
				w.WriteByte(' ')
			}
			w.WriteString(text[wordStart:end])
			w.spaceDue = false
		}
		wordStart = next
	}
	for i := 0; i < len(text); {
		if b := text[i]; b > ' ' && b < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case unicode.IsSpace(r):
			endWord(i, i+size)
			w.spaceDue = true
		case r == '\u00ad' || r == '\u200b' || r == '\ufeff': // hints for line breaking, which show as nothing
			endWord(i, i+size)
		}
		i += size
	}
	endWord(len(text), len(text))
}

// IsInvisible reports whether an element adds nothing to the text, by its kind or its own attributes. Ruby's readings and a
// formula's drawing are seen, but only repeat what stands beside them.
func IsInvisible(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Head, atom.Title, atom.Iframe, atom.Noembed, atom.Noframes,
		atom.Datalist, atom.Rp, atom.Rt, atom.Rtc:
		return true
	}
	for i := range n.Attr {
		switch a := &n.Attr[i]; a.Key {
		case "hidden":
			if a.Val != "until-found" {
				return true
			}
		case "aria-hidden":
			if isDrawnFormula(n) {
				return true
			}
		case "style":
			if strings.Contains(";"+strings.ToLower(strings.Join(strings.Fields(a.Val), "")), ";display:none") {
				return !isSourceOfDrawing(n)
			}
		}
	}
	return false
}

// IsBlock reports whether an element's text stands apart from its neighbours'.
func IsBlock(element atom.Atom) bool {
	switch element {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Br, atom.Button, atom.Caption,
		atom.Center, atom.Dd, atom.Details, atom.Dialog, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset,
		atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
		atom.Header, atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Listing, atom.Main, atom.Menu, atom.Nav, atom.Ol,
		atom.Optgroup, atom.Option, atom.P, atom.Plaintext, atom.Pre, atom.Section, atom.Select, atom.Summary,
		atom.Table, atom.Tbody, atom.Td, atom.Textarea, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul, atom.Xmp:
		return true
	}
	return false
}

// OwnText is Text without that of the node's child elements.
func (n Node) OwnText() string {
	var text textWriter
	for child := range n.node.ChildNodes() {
		if child.Type == html.TextNode {
			text.writeText(child.Data)
		} else {
			text.spaceDue = true
		}
	}
	return text.String()
}

// TextAfter returns the first visible piece of text that follows the node and has a letter or a digit, as a value
// follows its label.
func (n Node) TextAfter() (string, bool) {
	for at := afterSubtree(n.node, n.doc.root); at != nil; {
		switch {
		case at.Type == html.TextNode && HasWord(at.Data):
			return Fold(at.Data), true
		case at.Type == html.ElementNode && !n.doc.isXML && IsInvisible(at):
			at = afterSubtree(at, n.doc.root)
		default:
			at = following(at, n.doc.root)
		}
	}
	return "", false
}

// HasWord reports whether a text is more than space and punctuation.
func HasWord(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// Fold treats white space as Text does.
func Fold(text string) string {
	var folded textWriter
	folded.writeText(text)
	return folded.String()
}
