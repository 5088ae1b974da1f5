package pdf

import (
	"cmp"
	"math"
	"regexp"
	"sort"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// hyphenated is what PDFium puts in place of a hyphen and the line's end after it.
const hyphenated = "\ufffe"

// drawing says what a page draws.
type drawing struct {
	objects int
	// hasPicture is looked for only among a few objects, as a scan has.
	hasPicture bool
}

func (r reader) drawing(page requests.Page) (drawn drawing, err error) {
	const few = 8
	count, err := r.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return drawn, err
	}
	drawn.objects = count.Count
	for i := 0; i < drawn.objects && drawn.objects <= few; i++ {
		object, err := r.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			return drawn, err
		}
		kind, err := r.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil {
			return drawn, err
		}
		drawn.hasPicture = drawn.hasPicture || kind.Type == enums.FPDF_PAGEOBJ_IMAGE
	}
	return drawn, nil
}

// page reads a page's lines.
func (r reader) page(index int) (lines Page, drawn drawing, err error) {
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: r.file, Index: index}}
	loaded, err := r.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, drawn, err
	}
	defer func() { _, _ = r.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	count, err := r.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return nil, drawn, err
	}
	all, err := r.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: count.Count})
	if err != nil {
		return nil, drawn, err
	}
	at := 0
	for text := range strings.Lines(strings.ReplaceAll(all.Text, "\x02", hyphenated)) {
		var line Line
		line.Text = clean(r.partDigits(loaded.TextPage, text, at))
		for part := range strings.SplitAfterSeq(text, hyphenated) {
			if strings.TrimSpace(part) != "" {
				baseline, height := r.measure(loaded.TextPage, at+middleLetter(part))
				line.Baseline, line.End, line.Height = cmp.Or(line.Baseline, baseline), baseline, cmp.Or(line.Height, height)
			}
			at += lengthInUTF16(part)
		}
		if line.Text != "" {
			lines = append(lines, line)
		}
	}
	drawn, err = r.drawing(page)
	return lines, drawn, err
}

func lengthInUTF16(text string) (length int) {
	for _, c := range text {
		length += utf16.RuneLen(c)
	}
	return length
}

var digitRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d[-−–+\d]*\d`) })

// partDigits writes a number's raised or lowered digits as a node's text has them, as in "10^6". offset is the line's own.
func (r reader) partDigits(page references.FPDF_TEXTPAGE, line string, offset int) string {
	const smaller = 0.85
	var text strings.Builder
	written, counted := 0, 0
	for _, run := range digitRun().FindAllStringIndex(line, -1) {
		offset, counted = offset+lengthInUTF16(line[counted:run[0]]), run[0]
		digits := []rune(line[run[0]:run[1]])
		baseline, height := r.measure(page, offset)
		differs := func(i int) bool {
			_, other := r.measure(page, offset+i)
			return min(height, other) < smaller*max(height, other)
		}
		if !differs(len(digits) - 1) {
			continue
		}
		change := sort.Search(len(digits), differs)
		sign := "_"
		if otherBaseline, other := r.measure(page, offset+change); other > height { // a footnote's mark came first
			sign = " "
		} else if otherBaseline > baseline {
			sign = "^"
		}
		text.WriteString(line[written:run[0]] + string(digits[:change]) + sign + string(digits[change:]))
		written = run[1]
	}
	return text.String() + line[written:]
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
