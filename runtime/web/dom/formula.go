package dom

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// holdsOnlyFormula reports whether an element is a math element, or a wrapper of one.
func holdsOnlyFormula(n *html.Node) bool {
	for wrappers := 2; n != nil && wrappers >= 0; wrappers-- {
		if n.DataAtom == atom.Math {
			return true
		}
		child := firstElement(n)
		if child == nil || nextElement(child) != nil || hasOwnText(n) {
			return false
		}
		n = child
	}
	return false
}

// isDrawnFormula knows the second copy that KaTeX, MathJax and MediaWiki put beside a formula's MathML, for the eye alone.
func isDrawnFormula(n *html.Node) bool {
	isWrapper := func(beside *html.Node) bool { return holdsOnlyFormula(beside) && beside.DataAtom != atom.Math }
	return n != nil && Attr(n, "aria-hidden") == "true" && (isWrapper(touching(n, -1)) || isWrapper(touching(n, 1)))
}

// isSourceOfDrawing knows the MathML of such a pair, which may be hidden from the eye.
func isSourceOfDrawing(n *html.Node) bool {
	return holdsOnlyFormula(n) && (isDrawnFormula(touching(n, -1)) || isDrawnFormula(touching(n, 1)))
}

// touching returns the element just before (-1) or after (1) a node, or nil if text lies between them.
func touching(n *html.Node, side int) *html.Node {
	for range 2 {
		if side < 0 {
			n = n.PrevSibling
		} else {
			n = n.NextSibling
		}
		if n == nil || n.Type == html.ElementNode {
			return n
		} else if strings.TrimSpace(n.Data) != "" {
			break
		}
	}
	return nil
}

func firstElement(n *html.Node) *html.Node {
	if n.FirstChild == nil || n.FirstChild.Type == html.ElementNode {
		return n.FirstChild
	}
	return nextElement(n.FirstChild)
}

// TeX returns the source that a math element gives for itself, or "".
func TeX(math *html.Node) string {
	if semantics := firstElement(math); semantics != nil {
		for child := range semantics.ChildNodes() {
			if child.Data == "annotation" && Attr(child, "encoding") == "application/x-tex" {
				return Fold(RawText(child))
			}
		}
	}
	return ""
}

// formulaSigns go before the second and third parts of a MathML element.
var formulaSigns = map[string]string{
	"mfrac": "/", "msup": "^", "mover": "^", "msub": "_", "munder": "_", "msubsup": "_^", "munderover": "_^",
}

// FormulaText writes MathML on one line, as in "x^2+1/(n+1)".
func FormulaText(n *html.Node) string {
	const deepest = 32 // each level copies the text below it
	return formulaText(n, deepest)
}

func formulaText(n *html.Node, levels int) string {
	switch {
	case n.Type == html.CommentNode, n.Data == "annotation", n.Data == "annotation-xml", n.Data == "mphantom":
		return ""
	case n.Data == "mspace":
		return " "
	case n.Data == "mtext" && n.Type == html.ElementNode:
		return RawText(n)
	case n.Type == html.TextNode || levels == 0:
		return strings.Trim(Fold(RawText(n)), "\u2061\u2062\u2063\u2064") // operators that show as nothing
	}
	var parts []string
	for child := range n.ChildNodes() {
		if part := formulaText(child, levels-1); part != "" || child.Type == html.ElementNode {
			parts = append(parts, part)
		}
	}
	if thickness := Attr(n, "linethickness"); n.Data == "mfrac" && thickness != "" && !strings.ContainsAny(thickness, "123456789i") {
		return strings.Join(parts, "; ") // no line, as in a binomial
	}
	if signs := formulaSigns[n.Data]; signs != "" && len(parts) == len(signs)+1 {
		text := grouped(parts[0])
		for i, part := range parts[1:] {
			text += signs[i:i+1] + grouped(part)
		}
		return text
	}
	switch {
	case n.Data == "msqrt":
		return "√" + grouped(strings.Join(parts, ""))
	case n.Data == "mroot" && len(parts) == 2:
		return grouped(parts[0]) + "^(1/" + grouped(parts[1]) + ")"
	case n.Data == "mfenced":
		return cmp.Or(Attr(n, "open"), "(") + strings.Join(parts, cmp.Or(Attr(n, "separators"), ",")) + cmp.Or(Attr(n, "close"), ")")
	case n.Data == "mtable":
		return strings.Join(parts, "; ")
	case n.Data == "mtr":
		return strings.Join(parts, " ")
	}
	var row strings.Builder
	for _, part := range parts {
		if endsInDigit(row.String()) && beginsWithDigit(part) {
			row.WriteByte(' ')
		}
		row.WriteString(part)
	}
	return row.String()
}

// grouped puts brackets around what is more than one number or sign.
func grouped(part string) string {
	if len([]rune(part)) <= 1 || !strings.ContainsFunc(part, func(r rune) bool { return !unicode.IsDigit(r) && r != '.' }) {
		return part
	}
	return "(" + part + ")"
}
