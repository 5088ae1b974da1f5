package markdown

import (
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/web/dom"
)

func (r *renderer) codeBlock(n *html.Node) {
	code := r.doc.Preformatted(n, r.keeps)
	if strings.TrimSpace(code) == "" {
		return
	}
	r.endBlock()
	switch r.line.place {
	case inParagraph:
		fence := backticksFor(code, 3)
		r.out.write(fence + languageOf(n) + "\n" + code + "\n" + fence)
	case inHeading:
		r.line.addText(code, true, r.marks)
	case inCell: // a cell is one line, so only HTML can hold the block
		r.line.add(rawToken, "<pre><code>"+strings.ReplaceAll(escape(code, false), "\n", "&#10;")+"</code></pre>", nil)
	}
	r.endBlock()
}

// backticksFor returns a run that is longer than any in the code.
func backticksFor(code string, least int) string {
	run := 0
	for i := range len(code) {
		if code[i] == '`' {
			run++
			least = max(least, run+1)
		} else {
			run = 0
		}
	}
	return strings.Repeat("`", least)
}

func codeSpan(code string, inLink bool) string {
	if inLink && strings.Contains(code, "]:") { // the link would read as the definition of a reference
		return "<code>" + escape(code, false) + "</code>"
	}
	fence := backticksFor(code, 1)
	if code[0] == '`' || code[len(code)-1] == '`' {
		code = " " + code + " "
	}
	return fence + code + fence
}

// languageOf finds the class by which highlighters name a block's language: on its code element, itself, or a wrapper.
func languageOf(pre *html.Node) string {
	for _, n := range []*html.Node{pre.FirstChild, pre, pre.Parent, pre.Parent.Parent} {
		if n == nil {
			continue
		}
		for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
			for _, prefix := range []string{"language-", "lang-", "highlight-source-", "highlight-"} {
				name, found := strings.CutPrefix(class, prefix)
				isName := !strings.ContainsFunc(name, func(c rune) bool { return !isWord(c) && !strings.ContainsRune("+#-", c) })
				if found && isName && len(name) <= 32 && name != "default" && name != "none" {
					return name
				}
			}
		}
	}
	return ""
}
