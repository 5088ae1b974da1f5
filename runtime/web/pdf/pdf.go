// Package pdf reads a PDF's text with PDFium, the library that Chromium uses. It runs as WebAssembly, with no access to files
// or the network, and is compiled only when the first PDF is read.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// The limits on one file.
const (
	maxPages  = 10_000
	maxText   = 64 << 20
	maxMemory = 256 << 20
	maxTime   = 5 * time.Minute
)

// The reasons for which a PDF gives no text.
var (
	ErrEncrypted = errors.New("the PDF is encrypted, and needs a password")
	ErrScanned   = errors.New("the PDF is scanned: most of its pages are pictures, with no text to read")
	ErrNoLetters = errors.New("the PDF has no readable text: its fonts do not say which letters they draw")
	ErrBroken    = errors.New("the PDF is broken")
	ErrTooLarge  = errors.New("the PDF is too large to read")
)

// Document is a PDF's text, with "" for the facts that it does not state.
type Document struct {
	Title, Author string
	// Date is the day on which it was made, in ISO 8601.
	Date  string
	Pages []Page
}

// Page is a page's lines, in the order in which the file draws them.
type Page []Line

// Line is a line of text. Its lengths are in points.
type Line struct {
	Text string
	// Baseline is measured from the foot of the page. End is lower where a hyphenated word has joined two lines.
	Baseline, End float64
	// Height is that of the font.
	Height float64
}

// Text returns the page with a line feed between its lines, and an empty line between paragraphs.
func (p Page) Text() string {
	var paragraphs []string
	for _, paragraph := range p.Paragraphs() {
		paragraphs = append(paragraphs, paragraph.Text)
	}
	return strings.Join(paragraphs, "\n\n")
}

// Read returns the whole text of a file, or an error that wraps one of this package's.
func Read(ctx context.Context, file []byte) (*Document, error) {
	// PDFium would mend such a file, and give the pages that it has left for the whole.
	if end := bytes.LastIndex(file, []byte("%%EOF")); end < 0 || bytes.Contains(file[end:], []byte(" obj")) {
		return nil, fmt.Errorf("%w: its end is missing", ErrBroken)
	} else if len(file) > maxMemory/2 {
		return nil, fmt.Errorf("%w: it has more than %d MB", ErrTooLarge, maxMemory>>21)
	} else if err := checkStreams(ctx, file); err != nil {
		return nil, err
	}
	var document *Document
	err := withPDFium(ctx, func(library pdfium.Pdfium) error {
		opened, err := library.OpenDocument(&requests.OpenDocument{File: &file})
		switch {
		case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
			return ErrEncrypted
		case err != nil:
			return fmt.Errorf("%w: it has no readable list of pages", ErrBroken)
		}
		document, err = reader{library, opened.Document}.document()
		return err
	})
	return document, err
}

// reader is an open file.
type reader struct {
	pdfium.Pdfium
	file references.FPDF_DOCUMENT
}

func (r reader) document() (*Document, error) {
	count, err := r.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.file})
	if err != nil || count.PageCount == 0 {
		return nil, fmt.Errorf("%w: it has no pages", ErrBroken)
	} else if count.PageCount > maxPages {
		return nil, fmt.Errorf("%w: it has more than %d pages", ErrTooLarge, maxPages)
	}
	d := &Document{Title: r.fact("Title"), Author: r.fact("Author"), Date: dayOf(r.fact("CreationDate"))}
	var withText, withoutText, size, unreadable int
	stamps := map[string]int{}
	for i := range count.PageCount {
		page, drawn, err := r.page(i)
		if err != nil {
			return nil, fmt.Errorf("%w: page %d cannot be read within %d MB", ErrBroken, i+1, maxMemory>>20)
		}
		if len(page) > 0 {
			withText++
		} else if drawn.objects > 0 {
			withoutText++
		}
		if len(page) > 0 && drawn.hasPicture {
			stamps[strings.Join(strings.FieldsFunc(page.Text(), unicode.IsDigit), "")]++
		}
		for _, line := range page {
			size, unreadable = size+len(line.Text), unreadable+strings.Count(line.Text, "\ufffd")*len("\ufffd")
		}
		if size > maxText {
			return nil, fmt.Errorf("%w: it has more than %d MB of text", ErrTooLarge, maxText>>20)
		}
		d.Pages = append(d.Pages, page)
	}
	for _, pages := range stamps { // a scanner's name or a page number, on one picture after another, is no text of theirs
		if pages > 1 {
			withText, withoutText = withText-pages, withoutText+pages
		}
	}
	if withoutText > withText {
		return nil, ErrScanned
	} else if 2*unreadable > size {
		return nil, ErrNoLetters
	}
	return d, nil
}

func (r reader) fact(name string) string {
	fact, err := r.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: r.file, Tag: name})
	if err != nil {
		return ""
	}
	return strings.Join(strings.FieldsFunc(fact.Value, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }), " ")
}

// dayOf reads a time such as "D:20240305120000Z".
func dayOf(stamp string) string {
	const layout = "20060102"
	stamp = strings.TrimPrefix(stamp, "D:")
	day, err := time.Parse(layout, stamp[:min(len(stamp), len(layout))])
	if err != nil {
		return ""
	}
	return day.Format(time.DateOnly)
}
