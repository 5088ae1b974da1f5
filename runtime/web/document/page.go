package document

import (
	"context"
	"fmt"
	"html"
	"strings"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/pdf"
	"scrape/runtime/web/sheet"
)

// Page returns the file as a web page of headings, paragraphs, tables or preformatted text, or nil if it is a page already.
func (f *File) Page(ctx context.Context) (_ *dom.Document, err error) {
	if f.page != nil {
		return f.page, nil
	}
	var page strings.Builder
	switch f.Kind() {
	case PDF:
		var text *pdf.Document
		if text, err = f.PDF(ctx); err == nil {
			writePDF(&page, text)
		}
	case Workbook:
		err = writeWorkbook(&page, f.Body)
	case CSV:
		var table dom.Table
		table, err = sheet.CSV(f.Text(), sheet.Options{Header: dom.NoHeader})
		writeTable(&page, table)
	case Binary:
		err = fmt.Errorf("the response is %s, which has no text", f.Described())
	case JSON, Text:
		if strings.Contains(f.MediaType, "html") {
			return nil, nil
		}
		page.WriteString("<pre>\n" + html.EscapeString(f.Text()))
	case Markup:
		return nil, nil
	}
	if err == nil && page.Len() > largestPage {
		err = errTooLarge
	}
	if err == nil {
		f.page, err = dom.ParseHTML(page.String(), nil, charset.UTF8)
	}
	return f.page, err
}

// writePDF takes a short paragraph in a larger font than the body's for a heading.
func writePDF(page *strings.Builder, text *pdf.Document) {
	const longestHeading = 200
	body := text.BodyHeight()
	for _, p := range text.Pages {
		for _, paragraph := range p.Paragraphs() {
			tag := "p"
			switch size := paragraph.Height / body; {
			case len(paragraph.Text) > longestHeading || body == 0 || !dom.HasWord(paragraph.Text):
			case size >= 1.9:
				tag = "h1"
			case size >= 1.4:
				tag = "h2"
			case size >= 1.15:
				tag = "h3"
			}
			fmt.Fprintf(page, "<%s>%s</%[1]s>", tag, withBreaks(paragraph.Text))
		}
	}
}

func withBreaks(text string) string { return strings.ReplaceAll(html.EscapeString(text), "\n", "<br>") }

func writeWorkbook(page *strings.Builder, file []byte) error {
	book, err := sheet.Open(file)
	if err != nil {
		return err
	}
	cells := 0
	for _, name := range book.Names() {
		table, err := book.Table(sheet.Options{Header: dom.NoHeader, Sheet: name})
		cells += len(table.Rows) * len(table.Header)
		if err != nil {
			return err
		} else if cells > dom.MaxTableCells {
			return dom.ErrTableTooLarge
		} else if len(table.Rows) > 0 {
			page.WriteString("<h2>" + html.EscapeString(name) + "</h2>")
			writeTable(page, table)
		}
	}
	return nil
}

// largestPage bounds what a workbook can make of one long string in many cells.
const largestPage = 128 << 20

var errTooLarge = fmt.Errorf("the file has more than %d MB of text", largestPage>>20)

// writeTable keeps every row, and shows the first as the header.
func writeTable(page *strings.Builder, table dom.Table) {
	page.WriteString("<table>")
	tag := "<th>"
	for _, row := range table.Rows {
		page.WriteString("<tr>")
		for _, cell := range row {
			if page.Len() <= largestPage {
				page.WriteString(tag + withBreaks(cell))
			}
		}
		tag = "<td>"
	}
	page.WriteString("</table>")
}
