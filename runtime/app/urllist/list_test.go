package urllist

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	. "scrape/runtime/testenv"
)

func summary(name, content, column string) string {
	lines, err := Read(name, []byte(content), column)
	if err != nil {
		return "!" + err.Error()
	}
	var parts []string
	for _, line := range lines {
		if line.Err != nil {
			parts = append(parts, "!"+line.Place)
		} else {
			parts = append(parts, line.URL.String())
		}
	}
	return strings.Join(parts, " ")
}

var lists = []struct{ name, content, want string }{
	{"l", "\ufeff# mine\r\n\r\nhttp://a.org/1,2;3\r\n b.org/x # note\r\nnot a url\r\nftp://c.org/\r\n127.0.0.1:81\r\n42\r\n", "http://a.org/1,2;3 https://b.org/x !l:5 !l:6 http://127.0.0.1:81/ !l:8"},
	{"l", "oops\nhttp://a.org/a b\nme@a.org\nhttp://a.org/#top", "!l:1 http://a.org/a%20b !l:3 http://a.org/#top"},
	{"l", "\xff\xfea\x00.\x00o\x00r\x00g\x00\r\x00\n\x00", "https://a.org/"},
	{"l", "url\na.org\n", "https://a.org/"},
	{"l", "name,logo,URL\n\"Two\nlines, here\",http://x.org/l.png,a.org\nb,,\n\nc,,\"http://c.org/1,2\"", "https://a.org/ !l:4 http://c.org/1,2"},
	{"l", "sep=;\nNr;Preis;Seite\n1;1,50;http://a.org/\n", "http://a.org/"},
	{"l", "1,a.org\n2,b.org\n", "https://a.org/ https://b.org/"},
	{"l.csv", "http://a.org/,first\nhttp://b.org/,second\n", "http://a.org/ http://b.org/"},
	{"l", "http://a.org/\tfirst\n", "http://a.org/"},
	{"l", "# a note, with a comma\n#,url\n#1,http://a.org/\n# 2,http://b.org/\n", "http://a.org/ http://b.org/"},
	{"l", "# from, http://x.org/\nname,url\n#1 Best Shop,a.org\n# a note, with a comma\n#2 Next,\n#tag,b.org", "https://a.org/ !l:5 https://b.org/"},
	{"l.csv", "url,name\n#http://a.org/,off\nhttp://b.org/,on\n", "http://b.org/"},
	{"l", "# see, http://x.org/\nhttp://a.org/1,2\n", "http://a.org/1,2"},
	{"l", "name,page\nAmazon.com,http://a.org/\n", "http://a.org/"},
	{"l", twoColumns, `!l has URLs in the columns Website and logo; choose one, as in --column "Website"`},
	{"l.csv", "a.org,b.org\n", `!l.csv has URLs in the columns 1 and 2; choose one, as in --column "1"`},
	{"l", "name,url\n\"Open,http://a.org/\nb,http://b.org/\n\"c, d\",http://c.org/\n5\" nail,\"http://d.org/1,2\"", "http://a.org/ http://b.org/ http://c.org/ http://d.org/1,2"},
	{"l", "http://a.org/ http://b.org/\nhttp://a.org/,http://b.org/\nhttp://a.org/?to=1,http://b.org/", "!l:1 !l:2 http://a.org/?to=1,http://b.org/"},
	{"l", "PK\x03\x04", "!l: the xlsx file is broken: zip: not a valid zip file"},
	{"l", "\x7fELF\x00", "!l is not text; give a file with a URL on each line, a CSV or an xlsx"},
	{"l.csv", "Shops of May\n\nName;Page\nA;http://a.org/\n", "http://a.org/"},
	{"l.csv", "Shops of May,,\nName,URL,Note\nA,a.org,\n", "https://a.org/"},
	{"l", "http://a.org/\nlink\nhttp://b.org/\n", "http://a.org/ !l:2 http://b.org/"},
	{"l", "{\"n\":1,\"page\":\"http://a.org/\"}\n{\"n\":2}\n", "http://a.org/ !l:2"},
}

const twoColumns = "name,Website,logo\nA,http://a.org/,http://a.org/l.png\n"

func TestColumnIsChosen(t *testing.T) {
	for column, want := range map[string]string{
		"website": "http://a.org/", " LOGO": "http://a.org/l.png", "3": "http://a.org/l.png",
		"4": "!l has no column 4; its columns are name, Website, logo", "0": "!l has no column 0; its columns are name, Website, logo",
	} {
		Equal(t, column, summary("l", twoColumns, column), want)
	}
	Equal(t, "a plain list", summary("l", "a.org\n", "url"), "!l has no column url; it is read as a URL on each line")
}

func TestRead(t *testing.T) {
	for _, list := range lists {
		Equal(t, list.content, summary(list.name, list.content, ""), list.want)
	}
}

func FuzzRead(f *testing.F) {
	for _, list := range lists {
		f.Add(list.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		lines, _ := Read("list.csv", []byte(content), "")
		for _, line := range lines {
			Equal(t, "a URL or an error", line.Err == nil, line.URL != nil && line.URL.IsHTTP())
		}
	})
}

func TestAWorkbook(t *testing.T) {
	book := excelize.NewFile()
	defer book.Close()
	for cell, value := range map[string]string{"B1": "Shops of May", "B3": "Name", "C3": "Page", "B4": "A", "C4": "http://a.org/", "B5": "B"} {
		Must(t, book.SetCellStr("Sheet1", cell, value))
	}
	saved, err := book.WriteToBuffer()
	Must(t, err)
	Equal(t, "lines", summary("l.xlsx", saved.String(), ""), "http://a.org/ !l.xlsx:5")
}
