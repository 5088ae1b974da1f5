package output

import (
	"fmt"
	"strconv"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

// largestExactInExcel is the largest number whose digits Excel all keeps.
const largestExactInExcel = 999_999_999_999_999

// writeXLSX writes a sheet for each dataset.
func writeXLSX(d *File, batch Batch) error {
	if err := CheckParts(batch.datasets.All()); err != nil {
		return err
	}
	book := excelize.NewFile()
	defer book.Close()
	if err := book.SetSheetName(book.GetSheetName(0), batch.Tables[0].Dataset); err != nil {
		return err
	}
	for _, t := range batch.Tables {
		if err := writeSheet(book, t); err != nil {
			return err
		}
	}
	return book.Write(d.out)
}

// writeSheet refuses what exceeds Excel's limits: the library would cut it short silently.
func writeSheet(book *excelize.File, t *Table) error {
	if t.Rows >= excelize.TotalRows || len(t.Columns) > excelize.MaxColumns {
		return fmt.Errorf("%d items with %d fields do not fit an xlsx sheet; choose another format", t.Rows, len(t.Columns))
	}
	if _, err := book.NewSheet(t.Dataset); err != nil {
		return err
	}
	sheet, err := book.NewStreamWriter(t.Dataset)
	if err != nil {
		return err
	}
	cells, line := make([]any, len(t.Columns)), 1
	for i, column := range t.Columns {
		cells[i] = column.Name
	}
	if err := sheet.SetRow("A1", cells); err != nil {
		return err
	}
	err = t.EachRow(func(row []string) error {
		line++
		for i, value := range row {
			cells[i] = TypedCell(value)
			switch cell := cells[i].(type) {
			case int64:
				if cell > largestExactInExcel || cell < -largestExactInExcel {
					cells[i] = value
				}
			case string:
				if len(cell) > excelize.TotalCellChars && len(utf16.Encode([]rune(cell))) > excelize.TotalCellChars {
					return fmt.Errorf("the field %s of item %d is longer than the %d characters of an xlsx cell; choose another format",
						t.Columns[i].Name, line-1, excelize.TotalCellChars)
				}
			}
		}
		return sheet.SetRow("A"+strconv.Itoa(line), cells)
	})
	if err != nil {
		return err
	}
	return sheet.Flush()
}
