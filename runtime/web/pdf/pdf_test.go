package pdf

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"

	. "scrape/runtime/testenv"
)

func TestLinesAndParagraphs(t *testing.T) {
	d, err := Read(t.Context(), NewPDF("",
		PDFText(20, 700, "Plan")+PDFText(10, 680, "The \\256rst har-")+PDFText(10, 668, "bour is")+PDFText(10, 656, "old.")+PDFText(10, 630, "It leaks."),
		"", PDFPicture, PDFText(10, 700, "End")))
	Must(t, err)
	var pages []string
	for _, page := range d.Pages {
		pages = append(pages, page.Text())
	}
	Equal(t, "pages", strings.Join(pages, "|"), "Plan\n\nThe first harbour is\nold.\n\nIt leaks.|||End")
	Equal(t, "facts", d.Title+"|"+d.Author+"|"+d.Date, "Harbour plan|The Council|2024-03-05")
	Equal(t, "body", d.BodyHeight(), 10)
}

func TestAFileWithoutItsTextIsAnError(t *testing.T) {
	text := PDFText(10, 700, "a")
	whole, key := NewPDF("", text, text), strings.Repeat("ab", 32)
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"password":       {NewPDF("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+key+">/U<"+key+">>>", text), ErrEncrypted},
		"scan":           {NewPDF("", text, PDFPicture, PDFPicture), ErrScanned},
		"stamped scan":   {NewPDF("", PDFPicture+PDFText(8, 20, "Scanned, page 1"), PDFPicture+PDFText(8, 20, "Scanned, page 2")), ErrScanned},
		"no letters":     {NewPDF("", PDFText(10, 700, `\001\003\004\005\006\007`)), ErrNoLetters},
		"cut":            {whole[:len(whole)*2/3], ErrBroken},
		"cut addition":   {append(slices.Clone(whole), "9 0 obj\n<<"...), ErrBroken},
		"a page missing": {bytes.Replace(whole, []byte("6 0 R "), []byte("9 0 R "), 1), ErrBroken},
		"nonsense":       {[]byte("%PDF-1.4 x %%EOF"), ErrBroken},
		"pages":          {NewPDF("", make([]string, maxPages+1)...), ErrTooLarge},
	} {
		if _, err := Read(t.Context(), c.file); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestRaisedDigitsStayApart(t *testing.T) {
	d, err := Read(t.Context(), NewPDF("", "BT /F 10 Tf 72 700 Td (In 2024, 10) Tj /F 7 Tf 3 Ts (12) Tj /F 10 Tf 0 Ts ( tons) Tj ET"))
	Must(t, err)
	Equal(t, "text", d.Pages[0].Text(), "In 2024, 10^12 tons")
}

func TestADamagedDrawingIsAnError(t *testing.T) {
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	for i := range 50 {
		fmt.Fprint(writer, PDFText(10, 700-12*i, fmt.Sprint("line ", i*i)))
	}
	Must(t, writer.Close())
	check := func(data []byte) error {
		return checkStreams(t.Context(), fmt.Appendf(nil, "1 0 obj<</Filter/FlateDecode>>stream\r\n%s\r\nendstream endobj", data))
	}
	whole := packed.Bytes()
	Must(t, check(whole))
	Must(t, check(whole[:len(whole)-4]))
	Equal(t, "cut", errors.Is(check(whole[:len(whole)/2]), ErrBroken), true)
	whole[len(whole)/2] ^= 0x10
	Equal(t, "a bit changed", errors.Is(check(whole), ErrBroken), true)
}

func TestReadingEndsWithItsContext(t *testing.T) {
	_, err := Read(t.Context(), NewPDF("", PDFText(10, 700, "compiles PDFium")))
	Must(t, err)
	for range atOnce + 1 {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		_, err := Read(ctx, NewPDF("", slices.Repeat([]string{strings.Repeat(PDFText(10, 700, "word"), 5000)}, 100)...))
		cancel()
		Equal(t, "error", errors.Is(err, context.DeadlineExceeded), true)
	}
}

var word = regexp.MustCompile(`[\pL\pN]+`)

func TestWordsAgainstPdftotext(t *testing.T) {
	Slow(t)
	for _, path := range []string{
		"/usr/share/doc/debian-policy/policy.pdf.gz", "/usr/share/doc/debian/FAQ/debian-faq.en.pdf.gz", "/usr/share/doc/maint-guide/maint-guide.en.pdf",
		"/usr/share/developers-reference/developers-reference.pdf", "/usr/share/doc/bash-doc/bashref.pdf",
	} {
		file, err := os.ReadFile(path)
		if err != nil {
			Missing(t, path)
		} else if strings.HasSuffix(path, ".gz") {
			file = Gunzip(t, path)
		}
		pdftotext := exec.Command(Tool(t, "pdftotext"), "-", "-")
		pdftotext.Stdin = bytes.NewReader(file)
		theirs, err := pdftotext.Output()
		Must(t, err)
		begun := time.Now()
		d, err := Read(t.Context(), file)
		Must(t, err)
		spent := time.Since(begun)

		// Words are matched page by page.
		var ours, wanted, shared int
		theirPages := strings.Split(strings.TrimSuffix(norm.NFKC.String(string(theirs)), "\f"), "\f")
		Equal(t, "pages", len(d.Pages), len(theirPages))
		for i, page := range d.Pages {
			left := map[string]int{}
			for _, w := range word.FindAllString(theirPages[i], -1) {
				left[w]++
				wanted++
			}
			for _, w := range word.FindAllString(norm.NFKC.String(page.Text()), -1) {
				ours++
				if left[w] > 0 {
					left[w]--
					shared++
				}
			}
		}
		Score(t, filepath.Base(path), 2*float64(shared)/float64(ours+wanted), 0.97, fmt.Sprintf("%d pages in %.1f s", len(d.Pages), spent.Seconds()))
	}
}
