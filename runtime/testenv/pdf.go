package testenv

import (
	"fmt"
	"strings"
)

// PDFText returns the drawing of a line of text, in a size and at a height on the page.
func PDFText(size, y int, text string) string {
	return fmt.Sprintf("BT /F %d Tf 72 %d Td (%s) Tj ET\n", size, y, text)
}

// PDFPicture is the drawing of a picture that fills a page.
const PDFPicture = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q\n"

// NewPDF returns a file with a page for each drawing. trailer holds further entries of its trailer.
func NewPDF(trailer string, drawings ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Title(Harbour plan)/Author(The Council)/CreationDate(D:20240305120000Z)>>"}
	var kids strings.Builder
	for _, drawing := range drawings {
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(drawing), drawing))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(drawings), kids.String())
	file, index := []byte("%PDF-1.4\n"), []byte("0000000000 65535 f \n")
	for i, object := range objects {
		index = fmt.Appendf(index, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R/Info 3 0 R%[3]s>>\nstartxref\n%d\n%%%%EOF\n", len(objects)+1, index, trailer, len(file))
}
