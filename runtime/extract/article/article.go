// Package article finds a page's main text: the element whose prose most outweighs its links and clutter, less the
// clutter within it. It is written here because go-readability scores F1 0.952 on the public benchmark, and
// go-trafilatura (0.960) adds 370 ms to the program's start.
package article

import (
	"strings"

	"scrape/runtime/dom"
)

// Article has "" for what its page does not say.
type Article struct {
	Title, Text, Markdown, Author, Date, Lang string
}

// Read returns the article under a node, if there is any prose.
func Read(root dom.Node) (Article, bool) {
	o := outlineOf(root.Raw())
	o.weigh()
	facts := gatherFacts(root.Document())
	title, titleBlock := facts.title(o)
	container := o.container(titleBlock)
	if container == nil {
		return Article{}, false
	}
	kept := o.keep(container, titleBlock)
	if len(kept) == 0 {
		return Article{}, false
	}
	return Article{
		Title: title, Text: textOf(kept), Markdown: markdownOf(root.Document(), container, kept),
		Author: facts.author(o, container), Date: facts.date(o, container, titleBlock), Lang: facts.lang,
	}, true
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
