package output

import (
	"fmt"
	"strconv"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

// largestExactInExcel is the largest number whose digits Excel all keeps.
const largestExactInExcel = 999_999_999_999_999

// writeXLSX writes one sheet. What exceeds Excel's limits is an error: the library would cut it short silently.
func writeXLSX(d *Destination, items Items) error {
	t, err := tabulate(items)
	if err != nil {
		return err
	}
	if t.rows >= excelize.TotalRows || len(t.columns) > excelize.MaxColumns {
		return fmt.Errorf("%d items with %d fields do not fit an xlsx sheet; choose another format", t.rows, len(t.columns))
	}
	book := excelize.NewFile()
	defer book.Close()
	const sheetName = "items"
	if err := book.SetSheetName(book.GetSheetName(0), sheetName); err != nil {
		return err
	}
	sheet, err := book.NewStreamWriter(sheetName)
	if err != nil {
		return err
	}
	cells, line := make([]any, len(t.columns)), 1
	for i, name := range t.columns {
		cells[i] = name
	}
	if err := sheet.SetRow("A1", cells); err != nil {
		return err
	}
	err = t.eachRow(func(row []string) error {
		line++
		for i, value := range row {
			cells[i] = typedCell(value)
			switch cell := cells[i].(type) {
			case int64:
				if cell > largestExactInExcel || cell < -largestExactInExcel {
					cells[i] = value
				}
			case string:
				if len(cell) > excelize.TotalCellChars && len(utf16.Encode([]rune(cell))) > excelize.TotalCellChars {
					return fmt.Errorf("the field %s of item %d is longer than the %d characters of an xlsx cell; choose another format",
						t.columns[i], line-1, excelize.TotalCellChars)
				}
			}
		}
		return sheet.SetRow("A"+strconv.Itoa(line), cells)
	})
	if err == nil {
		err = sheet.Flush()
	}
	if err != nil {
		return err
	}
	return book.Write(d.out)
}
