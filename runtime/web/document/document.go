// Package document tells PDFs, workbooks and CSV files from web pages, and reads them as pages and tables.
package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"scrape/runtime/web/dom"
	"scrape/runtime/web/pdf"
	"scrape/runtime/web/sheet"
)

// Kind is what a body holds.
type Kind int

// Servers often send the wrong type, so a body's first bytes count for more than its type and its name.
const (
	// Markup is HTML or XML.
	Markup Kind = iota
	JSON
	PDF
	Workbook
	// CSV is text that is labelled as CSV or TSV, and Text any other.
	CSV
	Text
	Binary
)

// File is a response's body with its labels. It is for use by one goroutine at a time.
type File struct {
	Body []byte
	// Text returns the body as UTF-8.
	Text func() string
	// MediaType is in lower case, and Name is the one that a download would get.
	MediaType, Name string

	pdf    *pdf.Document
	pdfErr error
	page   *dom.Document
}

var knownTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(!doctype|!--|\?xml|(html|head|title|meta|link|style|script|body|div|p|a|b|br|h\d|span|img|ul|li|pre|table|tr|form)[\s/>])`)
})

// IsBinary reports whether a body is a PDF or a zip archive, in which a parser of HTML would find only nonsense.
func IsBinary(body []byte) bool { return isPDF(body) || sheet.IsContainer(body) }

func isPDF(body []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(body[:min(len(body), 1024)], "\xef\xbb\xbf \t\r\n"), []byte("%PDF-"))
}

func (f *File) isLabelled(mediaTypes string, extensions ...string) bool {
	return slices.ContainsFunc(strings.Fields(mediaTypes), func(end string) bool { return strings.HasSuffix(f.MediaType, end) }) ||
		slices.Contains(extensions, strings.ToLower(path.Ext(f.Name)))
}

// Kind tells what the body holds.
func (f *File) Kind() Kind {
	const sniffed = 1024
	switch {
	case isPDF(f.Body), f.isLabelled("pdf", ".pdf") && bytes.Contains(f.Body[:min(len(f.Body), sniffed)], []byte("%PDF-")):
		return PDF
	case sheet.IsContainer(f.Body) && (f.isLabelled("excel sheet", ".xlsx", ".xls", ".csv") || bytes.Contains(f.Body, []byte("xl/workbook"))):
		return Workbook
	case sheet.IsContainer(f.Body):
		return Binary
	}
	head := strings.TrimSpace(f.Text()[:min(len(f.Text()), sniffed)])
	firstLine, _, _ := strings.Cut(head, "\n")
	isHTML, isCSV := strings.Contains(f.MediaType, "html"), f.isLabelled("csv separated-values excel", ".csv", ".tsv", ".tab")
	switch {
	case head != "" && head[0] == '<' && (!isCSV || knownTag().MatchString(head)):
		return Markup
	case f.isLabelled("pdf") || (f.isLabelled("", ".pdf") && !isHTML):
		return PDF
	case f.isLabelled("sheet") && !isCSV && strings.Contains(head, "\x00"):
		return Workbook
	case strings.Contains(head, "\x00") && !isHTML, strings.HasPrefix(f.MediaType, "image/"):
		return Binary
	case f.isLabelled("json") || strings.HasPrefix(head, "{") || (strings.HasPrefix(head, "[") && !isCSV):
		return JSON
	case isCSV:
		return CSV
	case knownTag().MatchString(firstLine), isHTML && (strings.Contains(f.Text(), "</") || knownTag().MatchString(head)):
		return Markup
	}
	return Text
}

// Described names the body for a message, as in "a web page".
func (f *File) Described() string {
	if kind := f.Kind(); kind != Binary {
		return map[Kind]string{Markup: "a web page", JSON: "JSON", PDF: "a PDF", Workbook: "a workbook", CSV: "a CSV file", Text: "plain text"}[kind]
	} else if bytes.HasPrefix(f.Body, []byte("\x1f\x8b")) {
		return "a gzipped file"
	} else if sheet.IsContainer(f.Body) {
		return "a zip archive or an Office file other than xlsx"
	}
	return fmt.Sprintf("binary data of the type %q", f.MediaType)
}

// PDF returns the text of a PDF, which is read on the first call.
func (f *File) PDF(ctx context.Context) (*pdf.Document, error) {
	if f.Kind() != PDF {
		return nil, fmt.Errorf("the response is %s, not a PDF", f.Described())
	} else if f.IsUnreadPDF() {
		f.pdf, f.pdfErr = pdf.Read(ctx, f.Body)
	}
	return f.pdf, f.pdfErr
}

// IsUnreadPDF reports whether the next call of PDF or Page may take long.
func (f *File) IsUnreadPDF() bool { return f.pdf == nil && f.pdfErr == nil && f.Kind() == PDF }

// Table returns the table of a workbook or a text. isTable is false for markup and JSON, which have none of their own.
func (f *File) Table(opts sheet.Options) (table dom.Table, isTable bool, err error) {
	kind := f.Kind()
	if opts.Sheet != "" && kind != Workbook {
		return table, true, fmt.Errorf("the response is %s, and has no sheet %q", f.Described(), opts.Sheet)
	}
	switch kind {
	case Workbook:
		book, err := sheet.Open(f.Body)
		if err == nil {
			table, err = book.Table(opts)
		}
		return table, true, err
	case CSV, Text:
		table, err = sheet.CSV(f.Text(), opts)
		// A page that only says "No results" is no table of one column.
		return table, kind == CSV || err != nil || len(table.Header) > 1 || !strings.Contains(f.MediaType, "html"), err
	case PDF:
		return table, true, errors.New("a PDF's tables cannot be read; page:pages() gives its lines")
	case Binary:
		return table, true, fmt.Errorf("the response is %s, not a table", f.Described())
	}
	return table, false, nil
}

// ClaimsTable reports whether the body's type or name is that of a CSV file or a workbook.
func (f *File) ClaimsTable() bool {
	return f.isLabelled("csv separated-values excel sheet", ".csv", ".tsv", ".xlsx", ".xls")
}
