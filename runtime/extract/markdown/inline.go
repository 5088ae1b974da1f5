package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

// mark is an element around a stretch of text: a link if it has a url, or else what its tag says. Equal marks side by side
// become one.
type mark struct {
	tag, url string
	node     *html.Node
}

type tokenKind int

const (
	textToken tokenKind = iota
	codeToken
	// rawToken is Markdown already.
	rawToken
	breakToken
	openToken
	closeToken
)

type token struct {
	kind tokenKind
	text []byte
	// mark and closer, the index of its closeToken, belong to an openToken.
	mark   mark
	closer int
}

// place is what a line of text stands in.
type place int

const (
	inParagraph place = iota
	inHeading
	inCell
)

// gap is the white space that waits for more text. So none lies at the edge of a mark, where it would undo the mark.
type gap int

const (
	noGap gap = iota
	spaceInCode
	spaceGap
	lineGap
)

// inlineWriter gathers the text of one block.
type inlineWriter struct {
	place  place
	gap    gap
	tokens []token
	// open has the indexes of the openTokens that are not closed.
	open   []int
	budget *markup.Reader
}

// addText folds white space as a node's text does, and reports whether there was more than that.
func (w *inlineWriter) addText(text string, isCode bool, marks []mark) bool {
	kind, space := textToken, spaceGap
	if isCode {
		kind, space = codeToken, spaceInCode
	}
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsSpace(first) {
		w.gap = max(w.gap, space)
	}
	folded := dom.Fold(text)
	if folded != "" {
		w.add(kind, folded, marks)
	}
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsSpace(last) {
		w.gap = max(w.gap, space)
	}
	return folded != ""
}

func (w *inlineWriter) add(kind tokenKind, text string, marks []mark) {
	shared := 0
	for shared < min(len(marks), len(w.open)) && w.tokens[w.open[shared]].mark == marks[shared] {
		shared++
	}
	w.closeTo(shared)
	switch {
	case len(w.tokens) == 0 || w.gap == noGap:
	case w.gap == lineGap && w.place != inHeading:
		w.tokens = append(w.tokens, token{kind: breakToken})
	case w.gap == spaceInCode && kind == codeToken && w.tokens[len(w.tokens)-1].kind == codeToken && shared == len(marks):
		w.extend(codeToken, " ")
	default:
		w.extend(textToken, " ")
	}
	w.gap = noGap
	for _, m := range marks[shared:] {
		if m.url != "" && !w.budget.Spend(len(m.url)) { // a link around many blocks is written for each
			m.url = "#"
		}
		w.open = append(w.open, len(w.tokens))
		w.tokens = append(w.tokens, token{kind: openToken, mark: m})
	}
	w.extend(kind, text)
}

func (w *inlineWriter) extend(kind tokenKind, text string) {
	if len(w.tokens) == 0 || w.tokens[len(w.tokens)-1].kind != kind {
		w.tokens = append(w.tokens, token{kind: kind})
	}
	last := &w.tokens[len(w.tokens)-1]
	last.text = append(last.text, text...)
}

func (w *inlineWriter) closeTo(depth int) {
	for ; len(w.open) > depth; w.open = w.open[:len(w.open)-1] {
		w.tokens[w.open[len(w.open)-1]].closer = len(w.tokens)
		w.tokens = append(w.tokens, token{kind: closeToken})
	}
}

// finish returns the Markdown of what was gathered, and empties the writer.
func (w *inlineWriter) finish() string {
	w.closeTo(0)
	var out strings.Builder
	var closers []string
	for i, t := range w.tokens {
		switch t.kind {
		case textToken:
			text := escape(string(t.text), w.place == inParagraph && (i == 0 || w.tokens[i-1].kind == breakToken))
			if i+1 < len(w.tokens) && w.tokens[i+1].mark.url != "" && strings.HasSuffix(text, "!") { // it would make the link a picture
				text = text[:len(text)-1] + `\!`
			}
			out.WriteString(text)
		case codeToken:
			out.WriteString(codeSpan(string(t.text), slices.ContainsFunc(closers, func(closer string) bool { return closer[0] == ']' })))
		case rawToken:
			out.Write(t.text)
		case breakToken:
			out.WriteString(map[place]string{inParagraph: "  \n", inCell: " <br>"}[w.place])
		case openToken:
			opener, closer := w.delimiters(i, out.String(), closers)
			out.WriteString(opener)
			closers = append(closers, closer)
		case closeToken:
			out.WriteString(closers[len(closers)-1])
			closers = closers[:len(closers)-1]
		}
	}
	w.tokens, w.gap = w.tokens[:0], noGap
	text := out.String()
	if w.place == inCell {
		return strings.ReplaceAll(text, "|", `\|`)
	} else if w.place == inHeading && strings.HasSuffix(text, "#") { // it would close the heading
		return text[:len(text)-1] + `\#`
	}
	return text
}

var signsOfTags = map[string][]string{"em": {"*", "_"}, "strong": {"**", "__"}, "del": {"~~"}}

// delimiters returns what opens and closes the mark at a token. Markdown's own signs are used only where they cannot be misread:
// where CommonMark's rules on flanking hold, and the same sign neither encloses nor touches them. Elsewhere HTML stands in.
func (w *inlineWriter) delimiters(at int, written string, enclosing []string) (opener, closer string) {
	t := w.tokens[at]
	if t.mark.url != "" {
		return "[", "](" + t.mark.url + ")"
	}
	before, first := w.edge(at-1, utf8.DecodeLastRune), w.edge(at+1, utf8.DecodeRune)
	last, after := w.edge(t.closer-1, utf8.DecodeLastRune), w.edge(t.closer+1, utf8.DecodeRune)
	for _, sign := range signsOfTags[t.mark.tag] {
		isTaken := strings.HasSuffix(written, sign[:1]) || last == rune(sign[0])
		for _, outer := range enclosing {
			isTaken = isTaken || outer[0] == sign[0]
		}
		worksInWords := sign[0] != '_'
		opens := isBoundary(before) || (worksInWords && isWord(first))
		closes := isBoundary(after) || (worksInWords && isWord(last))
		if !isTaken && opens && closes {
			return sign, sign
		}
	}
	return "<" + t.mark.tag + ">", "</" + t.mark.tag + ">"
}

// edge returns a token's first or last character, as far as flanking cares.
func (w *inlineWriter) edge(at int, decode func([]byte) (rune, int)) rune {
	if at < 0 || at >= len(w.tokens) {
		return ' '
	} else if w.tokens[at].kind != textToken {
		return '.'
	}
	c, _ := decode(w.tokens[at].text)
	return c
}

func isWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// isBoundary leaves out the symbols beyond ASCII, on which CommonMark's versions disagree.
func isBoundary(c rune) bool {
	return c == ' ' || unicode.IsPunct(c) || (c < utf8.RuneSelf && unicode.IsSymbol(c))
}
