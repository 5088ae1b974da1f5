// Package markdown writes what a reader sees of a node as CommonMark, with GitHub's tables.
//
// It is written here because html-to-markdown's output for 47 of the 530 pages of Python's manual reads back with other words,
// code or cells.
package markdown

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

var errTooLarge = errors.New("the page's links make its Markdown more than 32 times the page's size")

// Of returns the Markdown of a node, with nothing left out but what is hidden.
func Of(root dom.Node) (string, error) {
	return Pruned(root, func(*html.Node) bool { return true })
}

// Pruned is Of without the nodes that keeps refuses, and all within them.
func Pruned(root dom.Node, keeps func(*html.Node) bool) (string, error) {
	r := &renderer{doc: root.Document(), links: markup.NewReader(root), keeps: keeps}
	r.line.budget = r.links
	if r.doc.IsXML() {
		r.text(root.Text())
	} else {
		r.element(root.Raw())
	}
	r.endBlock()
	if r.err != nil {
		return "", r.err
	} else if r.links.Exhausted() {
		return "", errTooLarge
	}
	return r.out.String(), nil
}

// renderer walks the tree. It gathers text in line, and hands that to out at the end of each block.
type renderer struct {
	doc   *dom.Document
	links *markup.Reader
	keeps func(*html.Node) bool
	out   blockWriter
	line  inlineWriter
	// marks and inCode describe the elements around the present node.
	marks  []mark
	inCode bool
	// list is the innermost one, unless an item or a quotation is nearer.
	list *list
	// lastPicture is the address of the latest picture, if no text has followed it.
	lastPicture string
	err         error
}

func (r *renderer) children(n *html.Node) {
	for child := range r.doc.Shown(n) {
		switch {
		case child.Type == html.TextNode && r.keeps(child):
			r.text(child.Data)
		case child.Type == html.ElementNode && !dom.IsInvisible(child) && r.keeps(child) && r.err == nil:
			r.element(child)
		}
	}
}

func (r *renderer) text(text string) {
	if r.line.addText(text, r.inCode, r.marks) {
		r.lastPicture = ""
	}
}

func (r *renderer) element(n *html.Node) {
	switch n.DataAtom {
	case atom.B, atom.Strong:
		r.marked(n, mark{tag: "strong"})
	case atom.I, atom.Em, atom.Var, atom.Cite, atom.Dfn:
		r.marked(n, mark{tag: "em"})
	case atom.S, atom.Del, atom.Strike:
		r.marked(n, mark{tag: "del"})
	case atom.Sup, atom.Sub:
		r.marked(n, mark{tag: n.Data, node: n})
	case atom.A:
		r.link(n)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		outer := r.inCode
		r.inCode = true
		r.children(n)
		r.inCode = outer
	case atom.Img:
		r.picture(n)
	case atom.Math:
		r.formula(n)
	case atom.Br:
		r.lineBreak()
	case atom.Pre, atom.Listing, atom.Xmp, atom.Plaintext:
		r.codeBlock(n)
	default:
		if !dom.IsBlock(n.DataAtom) {
			r.children(n)
			return
		}
		r.endBlock()
		r.block(n)
		r.endBlock()
	}
}

func (r *renderer) block(n *html.Node) {
	if r.line.place != inParagraph { // a heading or a cell holds no blocks
		r.children(n)
		return
	}
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if text := r.oneLine(n, inHeading); text != "" {
			r.out.write(strings.Repeat("#", int(n.Data[1]-'0')) + " " + text)
		}
	case atom.Ul, atom.Ol, atom.Menu, atom.Dir:
		r.within(r.out.newList(n.DataAtom == atom.Ol, number(n, "start", 1)), func() { r.children(n) })
	case atom.Li:
		r.item(n)
	case atom.Blockquote:
		r.within(nil, func() {
			r.out.push(container{marker: "> ", indent: "> "})
			r.children(n)
		})
	case atom.Hr:
		r.out.rule()
	case atom.Table, atom.Thead, atom.Tbody, atom.Tfoot:
		r.table(n)
	default:
		r.children(n)
	}
}

// within closes the containers that render opens.
func (r *renderer) within(l *list, render func()) {
	outer, depth := r.list, r.out.depth()
	r.list = l
	render()
	r.endBlock()
	r.out.popTo(depth)
	r.list = outer
}

// item stays open until the next one, so that a list which follows it directly lies within it, as it seems to in a browser.
func (r *renderer) item(n *html.Node) {
	l := r.list
	if l == nil {
		r.within(r.out.newList(false, 1), func() { r.item(n) })
		return
	}
	l.next = number(n, "value", l.next)
	r.out.openItem(l)
	r.within(nil, func() { r.children(n) })
}

// number reads an attribute that Markdown can take as an item's number.
func number(n *html.Node, name string, otherwise int) int {
	const largest = 99_999_999
	value, err := strconv.Atoi(strings.TrimSpace(dom.Attr(n, name)))
	if err != nil || value < 0 || value > largest {
		return otherwise
	}
	return value
}

func (r *renderer) endBlock() {
	if r.line.place != inParagraph {
		r.line.gap = lineGap
	} else if text := r.line.finish(); text != "" {
		r.out.write(text)
	}
}

// lineBreak takes two in a row for the end of a paragraph.
func (r *renderer) lineBreak() {
	if r.line.gap == lineGap {
		r.endBlock()
	}
	r.line.gap = lineGap
}

// oneLine returns the contents of a heading or a cell.
func (r *renderer) oneLine(n *html.Node, where place) string {
	r.line.place = where
	r.children(n)
	text := r.line.finish()
	r.line.place = inParagraph
	return text
}

// marked renders an element's contents with a mark, unless they have it already. Links cannot nest.
func (r *renderer) marked(n *html.Node, m mark) {
	const mostMarks = 12
	outer := r.marks
	isRepeat := slices.ContainsFunc(outer, func(other mark) bool { return other == m || (other.url != "" && m.url != "") })
	if !isRepeat && len(outer) < mostMarks {
		r.marks = append(outer, m)
	}
	r.children(n)
	r.marks = outer
}

func (r *renderer) link(n *html.Node) {
	href, isLink := dom.LookUp(n, "href")
	if address := r.address(href); isLink && address != "" && !dom.IsInline(address) {
		r.marked(n, mark{node: n, url: address})
	} else {
		r.children(n)
	}
}

// address returns a link's destination as Markdown takes it, or "" for one that runs a script.
func (r *renderer) address(ref string) string {
	ref = strings.Map(func(c rune) rune {
		if c < ' ' {
			return -1
		}
		return c
	}, ref)
	absolute := r.links.Resolve(ref)
	scheme, _, _ := strings.Cut(absolute, ":")
	if strings.EqualFold(scheme, "javascript") || strings.EqualFold(scheme, "vbscript") {
		return ""
	}
	return escapeURL(absolute)
}

// picture passes over the copy that a page gives to browsers without scripts.
func (r *renderer) picture(n *html.Node) {
	source := dom.PictureOf(n)
	if source == "" {
		return
	}
	source = r.address(source)
	if source != "" && (source != r.lastPicture || n.Parent.DataAtom != atom.Noscript) {
		r.line.add(rawToken, "!["+escape(dom.Fold(dom.Attr(n, "alt")), false)+"]("+source+")", r.marks)
		r.lastPicture = source
	}
}

func (r *renderer) formula(n *html.Node) {
	if source := dom.TeX(n); source != "" && !strings.ContainsAny(source, "$`") {
		r.line.add(rawToken, "$"+escapeTeX(source)+"$", r.marks)
	} else {
		r.text(dom.FormulaText(n))
	}
}
