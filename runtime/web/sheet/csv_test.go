package sheet

import (
	"fmt"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/dom"
)

func shown(table dom.Table, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%q %q", table.Header, table.Rows)
}

const teas = `["Name" "Price"] [["Tea, green" "3"] ["5\" pot" ""]]`

var sameTable = map[string]string{
	"plain":            "Name,Price\n\"Tea, green\",3\n\"5\"\" pot\",\n",
	"semicolons":       "Name;Price\r\nTea, green;3\r\n5\" pot;",
	"tabs and CR":      "Name\tPrice\rTea, green\t3\r5\" pot\r",
	"bars and spaces":  " Name | Price\nTea, green | 3\n5\" pot |\n\x1a",
	"a hint":           "sep=:\nName:Price\nTea, green:3\n5\" pot:\n",
	"blank rows":       "\n,\nName,Price\n\n\"Tea, green\", 3\n,\n5\" pot,\n\n",
	"a title":          "Teas of May\nName;Price\nTea, green;3\n5\" pot;\n",
	"a comment":        "# made by us, in May, 2024\nName,Price\n\"Tea, green\",3\n5\" pot,\n",
	"empty columns":    ",Name,Price,,\n,\"Tea, green\",3,,\n,5\" pot,,,\n",
	"closing commas":   "Name,Price\n\"Tea, green\",3,\n5\" pot,,\n",
	"a padded title":   "Teas,\n,\nName,Price\n\"Tea, green\",3\n5\" pot,\n",
	"doubled CR":       "Name,Price\r\r\n\"Tea, green\",3\r\r\n5\" pot,\r\r\n",
	"a broken heading": "Name,\"Price\n\"\n\"Tea, green\",3\n5\" pot,\n",
}

func TestWaysToSaveOneTable(t *testing.T) {
	for name, text := range sameTable {
		Equal(t, name, shown(CSV(text, Options{})), teas)
	}
}

func TestShapes(t *testing.T) {
	for text, want := range map[string]string{
		"":                           `[] []`,
		"Name\nTea; green\nPot\nCup": `["Name"] [["Tea; green"] ["Pot"] ["Cup"]]`,
		",a,a\n0,x,\"y\nz\"":         `["1" "a" "a 2"] [["0" "x" "y\nz"]]`,
		"#,Name\n1,a":                `["#" "Name"] [["1" "a"]]`,
		"Land,2019,2020\nPeru,1.5,2": `["Land" "2019" "2020"] [["Peru" "1.5" "2"]]`,
		"Account:,7\nFrom:,May\n\na,b,c\n1,2,3\n4,5,6": `["a" "b" "c"] [["1" "2" "3"] ["4" "5" "6"]]`,
		"a\tb\n\"Best\" tea\t3":                        `["a" "b"] [["\"Best\" tea" "3"]]`,
		"# of,name\n1,a\n2,b\nTotal":                   `["# of" "name"] [["1" "a"] ["2" "b"] ["Total" ""]]`,

		"Name,City,\nann,Leeds,\n\ncat,Hull,moved\ndan,York,left\neve,Bath,new": "the headings may be in line 1 or 4",
		"Account,12345 X,\n\na,b,c\n1,2,3":                                      "the headings may be in line 1 or 3",
		"Prices,,March\na,b,c\n1,2,3":                                           "line 1 names only 2 of 3 columns",
		"Name\nSmith, John\nDoe, Jane":                                          "line 1 may be a title, or head one column",
		"Name;Preis (EUR, netto);Notiz\nA;1,5":                                  `both "," and ";" could part the cells`,
		"a,b\n1,2\nTea, green,3":                                                "line 3 has 3 cells, and the header in line 1 has 2",
		"a,b\n\n\"x,2\ny,3\n":                                                   "line 3 has a quote that is not closed",
		"a;b, EUR\nx;1,5\ny;2,5":                                                `both "," and ";" could part the cells`,
		"Tea,3\nPot,4":                                                          `line 1 has "3" where a heading should be`,
		"Made,May,,,\na,b,c,d,e\n1,2,3,4,5":                                     "line 1 names only 2 of 5 columns",
		strings.Repeat(strings.Repeat("a,", 999)+"a\n", 2001):                   "the table has more than 2 million cells",
	} {
		got := shown(CSV(text, Options{}))
		Equal(t, fmt.Sprintf("%.60q", text), got[:min(len(got), len(want))], want)
	}
}

func TestOptionsSettleWhatIsOpen(t *testing.T) {
	Equal(t, "no header", shown(CSV("Tea,3\nPot,4,x", Options{Header: dom.NoHeader})), `["1" "2" "3"] [["Tea" "3" ""] ["Pot" "4" "x"]]`)
	Equal(t, "a line", shown(CSV("a,b,c\n\nSize,1\nS,2", Options{Header: 3})), `["Size" "1"] [["S" "2"]]`)
	Equal(t, "a separator", shown(CSV("a;b, EUR\nx;1,5", Options{Separator: ';'})), `["a" "b, EUR"] [["x" "1,5"]]`)
}

func FuzzCSV(f *testing.F) {
	for _, text := range sameTable {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		table, _ := CSV(text, Options{})
		for _, cells := range table.Rows {
			Equal(t, "cells", len(cells), len(table.Header))
		}
	})
}
