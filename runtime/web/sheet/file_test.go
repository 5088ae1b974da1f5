package sheet

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/charset"
)

// readFile returns a file's rows, each after its line, or the error without the file's path.
func readFile(t *testing.T, name, content string, encoding charset.Charset) string {
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o666))
	file, err := OpenFile(path, Options{}, encoding)
	if err != nil {
		return strings.TrimPrefix(err.Error(), path+": ")
	}
	defer file.Close()
	var rows []string
	for {
		var row any
		var line int
		if file.Records != nil {
			row, line, err = file.Records.Next()
		} else {
			row, line, err = file.Stream.Next()
		}
		if errors.Is(err, io.EOF) {
			return strings.Join(rows, " ")
		}
		Must(t, err)
		rows = append(rows, fmt.Sprint(line, ":", row))
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Code\tName\r\n007\tCafé\r\n")
	Must(t, err)
	long := "Code,Name\n" + strings.Repeat("007,Café\n", 1000)
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", "\ufeffCode;Name\r\n007;Café\r\n", "2:[007 Café]"},
		{"a.txt", utf16, "2:[007 Café]"},
		{"a.csv", "Our list\n\nCode,Name\n,\n\"=\"\"007\"\"\",Café\n008,\"a\nb\"\n=\"009\",c", "5:[007 Café] 6:[008 a\nb] 8:[009 c]"},
		{"a.csv", "Code,Name\n007,Caf\xe9\n", "line 2 is not UTF-8"},
		{"a.csv", long + "008,Caf\xe9\n", "line 1002 is not UTF-8"},
		{"a.csv", long + "008,Tea, green\n", "line 1002 has 3 cells"},
		{"a.csv", long + "008,\"Tea\n009,Pot\n", "line 1002 has a quote that is not closed"},
		{"a.csv", utf16[2:], "line 1 is not text"},
		{"a.csv", "B07XJ8C8F5\nB01N5IB20Q\n", `line 1 has "B07XJ8C8F5" where a heading should be`},
		{"a.csv", "sku-1\nsku-22\n", `line 1 has "sku-1" where a heading should be`},
		{"a.csv", "EAN13,col2\n4006381333931,b1\n", "2:[4006381333931 b1]"},
		{"a.csv", "```csv\nCode\nA1\n```", "it begins with ```"},
		{"a.xls", "<html><table><tr><td>1", "it is a web page"},
		{"a.csv", "", "it is empty"},
		{"a.csv", "Code\n", ""},
		{"a.csv", "Wanted list 2026\n\nCode\nA1\nB2", "4:[A1] 5:[B2]"},
		{"a.csv", "Code\n\nA1\nB2", "3:[A1] 4:[B2]"},
		{"a.csv", "Wanted list\nCode\nA1\nB2", "the headings may be in line 1 or 2"},
		{"a.csv", "Wanted\n\nTerm\nlamp\nchair", "the headings may be in line 1 or 3"},
		{"a.csv", "Prices\nName,Price\nTea,3\nPot,4", "3:[Tea 3] 4:[Pot 4]"},
		{"a.csv", "Code,\napple,red\npear,green\nplum,blue", "the headings may be in line 1 or 2"},
		{"a.csv", "Export,2024-05-01,\nCode,Name,Qty\nabc,Nail,\ndef,Screw,", "the headings may be in line 1 or 2"},
		{"a.csv", "Search term\nshoes|boots\nhats|caps", "line 1 may be a title, or head one column"},
		{"a.csv", "Price\n1,50\n2,75", "line 1 may be a title, or head one column"},
		{"a.jsonl", "\ufeff{\"a\":1}\r\n\r\n {\"a\":\"007\"}", `1:{"a":1} 3:{"a":"007"}`},
		{"a.txt", " [\n{\"a\":1},\n{\"a\":2}]\n", `2:{"a":1} 3:{"a":2}`},
		{"a.json", "[]", ""},
		{"a.jsonl", "{\"a\":1}\n\n{\"a\":", "the record at line 3 is not JSON"},
		{"a.jsonl", "{\"a\":1}\n]\n{\"a\":2}", "the record at line 2 is not JSON"},
		{"a.jsonl", "{\"a\":1}\nnull\n", "line 2 has null, and a record is an object"},
		{"a.json", "[{\"a\":1}", "the list is not closed"},
		{"a.json", "[{\"a\":1}]\n[{\"a\":2}]", "more text follows the list"},
	} {
		got := readFile(t, c.name, c.content, "")
		if c.want != "" && !strings.Contains(c.want, ":") {
			got = got[:min(len(got), len(c.want))]
		}
		Equal(t, fmt.Sprintf("%.40q", c.content), got, c.want)
	}
	Equal(t, "a named encoding", readFile(t, "a.csv", "Code,Name\n007,Caf\xe9\n", "windows-1252"), "2:[007 Café]")
}
