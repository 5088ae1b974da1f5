// Package article finds a page's main text: the element whose prose most outweighs its links and clutter, less the
// clutter within it. It is written here because go-readability scores F1 0.952 on the public benchmark, and
// go-trafilatura (0.960) adds 370 ms to the program's start.
package article

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"

	"scrape/runtime/web/dom"
)

// Article has "" for what its page does not say.
type Article struct {
	Title, Text, Markdown, Author, Date, Lang string
}

// Read returns the article under a node. Its Text is "" if there is no prose.
func Read(root dom.Node) (Article, error) {
	o := outlineOf(root)
	o.weigh()
	facts := gatherFacts(root.Document())
	title, titleBlock := facts.title(o)
	container := o.container(titleBlock)
	if container == nil {
		return Article{}, nil
	}
	kept := o.keep(container, titleBlock)
	text := textOf(kept)
	if text == "" || isData(container, text) {
		return Article{}, nil
	}
	markdown, err := o.markdownOf(container, kept)
	return Article{
		Title: title, Text: text, Markdown: markdown,
		Author: facts.author(o, container, titleBlock), Date: facts.date(o, container, titleBlock), Lang: facts.lang,
	}, err
}

// isData knows JSON and binary files, which parse as pages of bare text.
func isData(container *region, text string) bool {
	controls := 0
	for _, r := range text {
		if r == utf8.RuneError || (unicode.IsControl(r) && !unicode.IsSpace(r)) {
			controls++
		}
	}
	return controls*20 > len(text) || (container.DataAtom == atom.Body && (text[0] == '{' || text[0] == '['))
}

// textOf parts paragraphs by an empty line, and a table's cells by a tab.
func textOf(blocks []*block) string {
	var text strings.Builder
	for i, b := range blocks {
		switch {
		case i == 0:
		case b.afterBreak:
			text.WriteString("\n")
		case b.owner != blocks[i-1].owner && b.owner.Parent == blocks[i-1].owner.Parent && b.owner.Parent.Data == "tr":
			text.WriteString("\t")
		default:
			text.WriteString("\n\n")
		}
		text.WriteString(b.text())
	}
	return text.String()
}
