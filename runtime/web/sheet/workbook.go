package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"scrape/runtime/web/dom"
)

// maxUnpacked bounds all that a Workbook reads of its parts.
const maxUnpacked = 256 << 20

// oleMagic begins the files of older Excel, and encrypted ones.
const oleMagic = "\xd0\xcf\x11\xe0"

// IsContainer reports whether a file is a zip archive or one of older Office, as every workbook is.
func IsContainer(file []byte) bool {
	return bytes.HasPrefix(file, []byte("PK\x03\x04")) || bytes.HasPrefix(file, []byte(oleMagic))
}

// Workbook is an open xlsx file. It is read here because excelize, when it streams a sheet, passes over faults in the XML and gives
// no cell's type, and otherwise holds the whole sheet in memory and searches every merged range for each cell.
type Workbook struct {
	archive *zip.Reader
	// left is how many more bytes may be unpacked.
	left    uint64
	sheets  []sheetEntry
	strings []string
	formats []numberFormat
	is1904  bool
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

type relationships struct {
	All []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:"Type,attr"`
		Target string `xml:"Target,attr"`
	} `xml:"Relationship"`
}

func broken(err error) error { return fmt.Errorf("the xlsx file is broken: %w", err) }

// Open reads what a workbook's sheets share.
func Open(file []byte) (*Workbook, error) {
	if bytes.HasPrefix(file, []byte(oleMagic)) {
		if bytes.Contains(file, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00")) {
			return nil, errors.New("the workbook is encrypted, and needs a password")
		}
		return nil, errors.New("the file is in Excel's old xls format; only xlsx can be read")
	}
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, broken(err)
	}
	w := &Workbook{archive: archive, left: maxUnpacked}
	if w.find("xl/workbook.xml") == nil {
		return nil, errors.New("the file is a zip archive but no xlsx workbook; ods, xlsb and zipped CSV cannot be read")
	}
	var book struct {
		Properties struct {
			Is1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	var related relationships
	if err := decodePart(w, "xl/workbook.xml", &book); err != nil {
		return nil, err
	} else if err := decodePart(w, "xl/_rels/workbook.xml.rels", &related); err != nil {
		return nil, err
	}
	w.is1904 = book.Properties.Is1904
	parts := map[string]string{}
	for _, r := range related.All {
		part := strings.TrimPrefix(r.Target, "/")
		if part == r.Target {
			part = path.Join("xl", part)
		}
		switch path.Base(r.Type) {
		case "worksheet":
			parts[r.ID] = part
		case "sharedStrings":
			err = w.readStrings(part)
		case "styles":
			err = w.readFormats(part)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, s := range book.Sheets {
		s.part = parts[s.ID]
		if s.part != "" { // a chart has none
			w.sheets = append(w.sheets, s)
		}
	}
	return w, nil
}

func (w *Workbook) find(part string) *zip.File {
	for _, file := range w.archive.File {
		if strings.EqualFold(strings.ReplaceAll(file.Name, `\`, "/"), part) {
			return file
		}
	}
	return nil
}

// eachElement calls visit for each element of a part that it has not read itself.
func (w *Workbook) eachElement(part string, visit func(*xml.Decoder, xml.StartElement) error) error {
	file := w.find(part)
	if file == nil {
		return broken(fmt.Errorf("it lacks %s", part))
	} else if file.UncompressedSize64 > w.left { // archive/zip holds a file to its stated size
		return fmt.Errorf("the xlsx file is too large: it unpacks to more than %d MB", maxUnpacked>>20)
	}
	w.left -= file.UncompressedSize64
	content, err := file.Open()
	if err != nil {
		return broken(err)
	}
	defer content.Close()
	decoder := xml.NewDecoder(content)
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return broken(err)
		}
		if start, isStart := token.(xml.StartElement); isStart {
			if err := visit(decoder, start); err != nil {
				return err
			}
		}
	}
}

func decodeElement[T any](decoder *xml.Decoder, start xml.StartElement, into *T) error {
	if err := decoder.DecodeElement(into, &start); err != nil {
		return broken(err)
	}
	return nil
}

// decodePart reads one of the small parts whole.
func decodePart[T any](w *Workbook, part string, into *T) error {
	const largest = 16 << 20
	if file := w.find(part); file != nil && file.UncompressedSize64 > largest {
		return fmt.Errorf("the xlsx file is too large: its %s has more than %d MB", part, largest>>20)
	}
	return w.eachElement(part, func(decoder *xml.Decoder, start xml.StartElement) error { return decodeElement(decoder, start, into) })
}

// Names lists the sheets that are not hidden.
func (w *Workbook) Names() (names []string) {
	for _, s := range w.sheets {
		if s.State == "" || s.State == "visible" {
			names = append(names, s.Name)
		}
	}
	return names
}

// Table reads the sheet of a name. Without one it takes the first that has rows and columns, so that a cover is passed over.
func (w *Workbook) Table(opts Options) (dom.Table, error) {
	stream, err := w.Stream(opts)
	if err != nil {
		return dom.Table{}, err
	}
	return stream.table()
}

// Stream is Table, a row at a time. The sheet is held whole, since its merged cells are listed after its rows.
func (w *Workbook) Stream(opts Options) (*Stream, error) {
	rows, err := w.chooseRows(opts.Sheet)
	if err != nil {
		return nil, err
	}
	return newStream(sourceOf(rows), opts.Header, "row", func(row) error { return nil })
}

func (w *Workbook) chooseRows(sheet string) (chosen []row, err error) {
	names := w.Names()
	if sheet != "" {
		names = []string{sheet}
	}
	for _, name := range names {
		rows, err := w.rowsOf(name)
		if err != nil || (len(rows) > 1 && usual(rows, row.filled) > 1) {
			return rows, err
		} else if len(chosen) <= 1 && len(rows) > len(chosen) {
			chosen = rows
		}
	}
	return chosen, nil
}

func (w *Workbook) rowsOf(name string) ([]row, error) {
	var all []string
	for _, s := range w.sheets {
		if strings.EqualFold(strings.TrimSpace(s.Name), strings.TrimSpace(name)) {
			return w.readSheet(s)
		}
		all = append(all, s.Name)
	}
	return nil, fmt.Errorf("the workbook has no sheet %q; its sheets are %q", name, all)
}
