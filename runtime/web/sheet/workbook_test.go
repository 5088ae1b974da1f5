package sheet

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	. "scrape/runtime/testenv"
)

func saved(t testing.TB, fill func(*excelize.File), opts ...excelize.Options) []byte {
	book := excelize.NewFile()
	fill(book)
	var file bytes.Buffer
	Must(t, book.Write(&file, opts...))
	return file.Bytes()
}

func read(file []byte, opts Options) string {
	book, err := Open(file)
	if err != nil {
		return err.Error()
	}
	return shown(book.Table(opts))
}

// withSheet returns a workbook whose sheet is written by hand.
func withSheet(t testing.TB, content string) []byte {
	empty := saved(t, func(*excelize.File) {})
	from, err := zip.NewReader(bytes.NewReader(empty), int64(len(empty)))
	Must(t, err)
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range from.File {
		if part.Name != "xl/worksheets/sheet1.xml" {
			Must(t, archive.Copy(part))
		}
	}
	part, err := archive.Create("xl/worksheets/sheet1.xml")
	Must(t, err)
	_, err = io.WriteString(part, "<worksheet><sheetData>"+content+"</sheetData></worksheet>")
	Must(t, err)
	Must(t, archive.Close())
	return file.Bytes()
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	day := time.Date(2024, 3, 5, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		value        any
		format, want string
	}{
		{3.14159, "0.00", "3.14159"}, {0.15, "0%", "0.15"}, {1234.5, `#,##0 "days";[Red]-0`, "1234.5"}, {0.30000000000000004, "General", "0.3"},
		{4006381333931, "0.00E+00", "4006381333931"}, {501, "00000", "00501"}, {"007", "@", "007"}, {true, "General", "TRUE"},
		{day, "d/m/yy", "2024-03-05"}, {day, "[$-409]mmm", "2024-03-05"}, {day.Add(90 * time.Minute), "m/d/yy", "2024-03-05T01:30:00"},
		{0.75, "h:mm AM/PM", "18:00:00"}, {1.5, "[h]:mm", "36:00:00"}, {1.5, "h:mm", "36:00:00"}, {1310100, "00000-000", "01310100"},
	} {
		for _, is1904 := range []bool{false, true} {
			file := saved(t, func(book *excelize.File) {
				Must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &is1904}))
				Must(t, book.SetSheetCol("Sheet1", "B2", &[]any{"v", c.value}))
				style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
				Must(t, err)
				Must(t, book.SetCellStyle("Sheet1", "B3", "B3", style))
			})
			Equal(t, c.format, read(file, Options{}), `["v"] [["`+c.want+`"]]`)
		}
	}
}

func TestSheetsAndMergedCells(t *testing.T) {
	file := saved(t, func(book *excelize.File) {
		Must(t, book.SetCellValue("Sheet1", "A1", "A cover"))
		_, err := book.NewSheet("Teas")
		Must(t, err)
		for cell, values := range map[string][]any{"A1": {"Teas of May"}, "A2": {"Kind", "Name"}, "A3": {"green", "a"}, "B4": {"b"}} {
			Must(t, book.SetSheetRow("Teas", cell, &values))
		}
		Must(t, book.MergeCell("Teas", "A1", "B1"))
		Must(t, book.MergeCell("Teas", "A3", "A4"))
		Must(t, book.SetRowVisible("Teas", 4, false))
	})
	Equal(t, "the first table", read(file, Options{}), `["Kind" "Name"] [["green" "a"] ["green" "b"]]`)
	Equal(t, "by name", read(file, Options{Sheet: "sheet1"}), `["A cover"] []`)
	Equal(t, "another name", read(file, Options{Sheet: "x"}), `the workbook has no sheet "x"; its sheets are ["Sheet1" "Teas"]`)
}

const inlineCells = `<row><c t="inlineStr"><is><r><t>a_x000A_</t></r><r><t>b</t></r><rPh><t>c</t></rPh></is></c></row><row><c t="e"><v>#N/A</v></c></row>`

func TestAFaultyWorkbookIsAnError(t *testing.T) {
	whole := withSheet(t, inlineCells)
	Equal(t, "a sound one", read(whole, Options{}), `["a b"] [["#N/A"]]`)
	for want, file := range map[string][]byte{
		"is broken: zip":            whole[:len(whole)/2],
		"is broken: XML":            withSheet(t, inlineCells+"<row><c><v>1"),
		"its text is missing":       withSheet(t, `<row><c t="s"><v>7</v></c></row>`),
		"result was not saved":      withSheet(t, `<row><c r="B1"><f>1+1</f></c></row>`),
		"more than 2 million cells": withSheet(t, strings.Repeat(`<row><c><v>1</v></c></row>`, 200)+`<row><c r="XFD900"><v>1</v></c></row>`),
		"unpacks to more than":      withSheet(t, strings.Repeat(" ", maxUnpacked)),
		"is encrypted":              saved(t, func(*excelize.File) {}, excelize.Options{Password: "p"}),
		"old xls":                   []byte(oleMagic),
	} {
		Holds(t, read(file, Options{Header: 1}), want)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(inlineCells + `<row r="5"><c r="B5" s="1"><v>1e3</v></c></row><mergeCell ref="B5:C9"/>`)
	f.Fuzz(func(t *testing.T, content string) {
		book, err := Open(withSheet(t, content))
		Must(t, err)
		table, _ := book.Table(Options{})
		for _, cells := range table.Rows {
			Equal(t, "cells", len(cells), len(table.Header))
		}
	})
}
