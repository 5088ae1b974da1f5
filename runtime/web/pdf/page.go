package pdf

import (
	"cmp"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// hyphenated is what PDFium puts in place of a hyphen and the line's end after it.
const hyphenated = "\ufffe"

// page reads a page's lines. isBlank says that it draws nothing at all.
func (r reader) page(index int) (lines Page, isBlank bool, err error) {
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: r.file, Index: index}}
	loaded, err := r.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, false, err
	}
	defer func() { _, _ = r.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	count, err := r.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return nil, false, err
	}
	all, err := r.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: count.Count})
	if err != nil {
		return nil, false, err
	}
	at := 0
	for text := range strings.Lines(strings.ReplaceAll(all.Text, "\x02", hyphenated)) {
		var line Line
		for part := range strings.SplitAfterSeq(text, hyphenated) {
			if strings.TrimSpace(part) != "" {
				baseline, height := r.measure(loaded.TextPage, at+middleLetter(part))
				line.Baseline, line.End, line.Height = cmp.Or(line.Baseline, baseline), baseline, cmp.Or(line.Height, height)
			}
			for _, c := range part {
				at += utf16.RuneLen(c)
			}
		}
		line.Text = clean(text)
		if line.Text != "" {
			lines = append(lines, line)
		}
	}
	objects, err := r.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	return lines, err == nil && objects.Count == 0, err
}

// middleLetter returns the offset in UTF-16 of a letter that is typical of a line: not its bullet, number or footnote.
func middleLetter(line string) (offset int) {
	at := 0
	for i, c := range line {
		if unicode.IsLetter(c) && (offset == 0 || i <= len(line)/2) {
			offset = at
		}
		at += utf16.RuneLen(c)
	}
	return offset
}

// measure returns a character's baseline and its font's height, or zeros.
func (r reader) measure(page references.FPDF_TEXTPAGE, offset int) (baseline, height float64) {
	char, err := r.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: page, NTextIndex: offset})
	if err != nil {
		return 0, 0
	}
	origin, err := r.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: page, Index: char.CharIndex})
	if err != nil {
		return 0, 0
	}
	size, err := r.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: page, Index: char.CharIndex})
	if err != nil {
		return 0, 0
	}
	scale, err := r.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: page, Index: char.CharIndex})
	if err != nil {
		return 0, 0
	}
	return origin.Y, math.Abs(size.FontSize) * math.Hypot(float64(scale.Matrix.C), float64(scale.Matrix.D))
}

// clean joins a hyphenated word, unless it goes on with a capital or a digit, and spells out ligatures. A code that is no
// character becomes U+FFFD.
func clean(line string) string {
	var text strings.Builder
	for i, c := range line {
		switch {
		case string(c) == hyphenated:
			previous, _ := utf8.DecodeLastRuneInString(line[:i])
			if next, _ := utf8.DecodeRuneInString(line[i+len(hyphenated):]); unicode.IsDigit(next) || (unicode.IsUpper(next) && unicode.IsLower(previous)) {
				text.WriteByte('-')
			}
		case c == '\u00ad':
		case '\ufb00' <= c && c <= '\ufb06':
			text.WriteString(norm.NFKC.String(string(c)))
		case unicode.IsControl(c) && !unicode.IsSpace(c):
			text.WriteRune(unicode.ReplacementChar)
		default:
			text.WriteRune(c)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
