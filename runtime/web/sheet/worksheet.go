package sheet

import (
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"
)

// mostCells bounds a sheet, and a workbook's strings.
const mostCells = 8_000_000

var errLargeSheet = fmt.Errorf("the xlsx file is too large: it has more than %d million cells", mostCells/1_000_000)

// richText is a string's element. The readings of Japanese words that it may hold are left out.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

var escapedCharacter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

func unescape(text string) string {
	if strings.Contains(text, "_x") {
		text = escapedCharacter().ReplaceAllStringFunc(text, func(escaped string) string {
			code, _ := strconv.ParseUint(escaped[2:6], 16, 16) // the pattern has checked it
			return string(rune(code))
		})
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}

func (t richText) String() string { return unescape(t.Plain + strings.Join(t.Runs, "")) }

func (w *Workbook) readStrings(part string) error {
	return w.eachElement(part, func(decoder *xml.Decoder, start xml.StartElement) error {
		if start.Name.Local != "si" {
			return nil
		} else if len(w.strings) == mostCells {
			return errLargeSheet
		}
		var text richText
		err := decodeElement(decoder, start, &text)
		w.strings = append(w.strings, text.String())
		return err
	})
}

type cellElement struct {
	Name    string   `xml:"r,attr"`
	Type    string   `xml:"t,attr"`
	Style   int      `xml:"s,attr"`
	Value   string   `xml:"v"`
	Formula *string  `xml:"f"`
	Inline  richText `xml:"is"`
}

// sheetReader gathers a sheet's rows as they stream by.
type sheetReader struct {
	book *Workbook
	name string
	rows []row
	// x and y are the latest cell's column and row, from 1.
	x, y int
	// cells counts the room that the rows take.
	cells int
}

func (w *Workbook) readSheet(s sheetEntry) ([]row, error) {
	r := &sheetReader{book: w, name: s.Name}
	err := w.eachElement(s.part, func(decoder *xml.Decoder, start xml.StartElement) error {
		switch start.Name.Local {
		case "row":
			r.x, r.y = 0, r.y+1
			if number, err := strconv.Atoi(attribute(start, "r")); err == nil {
				r.y = number
			}
		case "c":
			var cell cellElement
			if err := decodeElement(decoder, start, &cell); err != nil {
				return err
			}
			return r.add(cell)
		case "mergeCell":
			return r.merge(attribute(start, "ref"))
		}
		return nil
	})
	return r.rows, err
}

func attribute(start xml.StartElement, name string) string {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (r *sheetReader) add(cell cellElement) (err error) {
	r.x++
	if cell.Name != "" {
		r.x, r.y, err = excelize.CellNameToCoordinates(cell.Name)
		if err != nil {
			return broken(err)
		}
	}
	text, err := r.book.textOf(cell)
	if err != nil {
		name, _ := excelize.CoordinatesToCellName(r.x, r.y)
		return fmt.Errorf("cell %s of the sheet %q %w", name, r.name, err)
	} else if text == "" {
		return nil
	}
	switch last := len(r.rows) - 1; {
	case last < 0 || r.rows[last].number < r.y:
		r.rows = append(r.rows, row{number: r.y, followsBlank: last >= 0 && r.rows[last].number+1 < r.y})
	case r.rows[last].number > r.y:
		return broken(errors.New("its rows are out of order"))
	}
	return r.set(&r.rows[len(r.rows)-1], r.x, text)
}

func (r *sheetReader) set(in *row, column int, text string) error {
	missing := max(0, column-len(in.cells))
	r.cells += max(1, missing)
	if r.cells > mostCells {
		return errLargeSheet
	}
	in.cells = append(in.cells, make([]string, missing)...)
	in.cells[column-1] = text
	return nil
}

// merge repeats a range's first cell in the others, as for spans in HTML. A title, alone in its row, stays one cell.
func (r *sheetReader) merge(area string) error {
	from, to, _ := strings.Cut(area, ":")
	left, top, err := excelize.CellNameToCoordinates(from)
	right, bottom, endErr := excelize.CellNameToCoordinates(to)
	at, found := slices.BinarySearchFunc(r.rows, top, func(r row, number int) int { return r.number - number })
	if err != nil || endErr != nil || !found || left > len(r.rows[at].cells) {
		return nil //nolint:nilerr // there is nothing to repeat
	}
	text := r.rows[at].cells[left-1]
	if text == "" || (len(r.rows[at].cells) == left && r.rows[at].filled() == 1 && right > left) {
		return nil
	}
	for ; at < len(r.rows) && r.rows[at].number <= bottom; at++ {
		for x := left; x <= max(left, right); x++ {
			if err := r.set(&r.rows[at], x, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Workbook) textOf(cell cellElement) (string, error) {
	value := strings.TrimSpace(cell.Value)
	switch {
	case cell.Type == "inlineStr":
		return cell.Inline.String(), nil
	case cell.Formula != nil && value == "" && cell.Type != "str":
		return "", errors.New("has a formula whose result was not saved; open the file in a spreadsheet and save it again")
	case value == "":
		return "", nil
	case cell.Type == "s":
		index, err := strconv.Atoi(value)
		if err != nil || index < 0 || index >= len(w.strings) {
			return "", errors.New("is broken: its text is missing")
		}
		return w.strings[index], nil
	case cell.Type == "b":
		return strings.ToUpper(strconv.FormatBool(value == "1" || value == "true")), nil
	case cell.Type == "d":
		return strings.TrimSuffix(strings.TrimSuffix(value, "Z"), "T00:00:00"), nil
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || (cell.Type != "" && cell.Type != "n") {
		return unescape(value), nil //nolint:nilerr // a formula's text, or an error such as #N/A
	}
	var format numberFormat
	if cell.Style >= 0 && cell.Style < len(w.formats) {
		format = w.formats[cell.Style]
	}
	return format.write(value, number, w.is1904), nil
}
