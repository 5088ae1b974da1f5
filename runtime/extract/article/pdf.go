package article

import (
	"cmp"
	"context"
	"strings"

	"scrape/runtime/extract/markdown"
	"scrape/runtime/web/document"
)

// ReadPDF takes all of a PDF for its article. The title is the one that the file states, or else its first paragraph.
func ReadPDF(ctx context.Context, file *document.File) (Article, error) {
	text, err := file.PDF(ctx)
	if err != nil {
		return Article{}, err
	}
	var paragraphs []string
	for _, page := range text.Pages {
		for _, paragraph := range page.Paragraphs() {
			paragraphs = append(paragraphs, strings.ReplaceAll(paragraph.Text, "\n", " "))
		}
	}
	page, err := file.Page(ctx)
	if err != nil || len(paragraphs) == 0 {
		return Article{}, err
	}
	a := Article{Title: text.Title, Text: strings.Join(paragraphs, "\n\n"), Author: text.Author, Date: text.Date}
	const longestTitle = 200
	if len(paragraphs[0]) <= longestTitle {
		a.Title = cmp.Or(a.Title, paragraphs[0])
	}
	a.Markdown, err = markdown.Of(page.Root())
	return a, err
}
