package document

import (
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

func TestKind(t *testing.T) {
	for given, want := range map[string]Kind{
		"text/html|a|%PDF-1.4": PDF, "application/pdf|a|": PDF, "application/pdf|a.pdf|<html>Sign in": Markup, "text/html|a.pdf|Not found": Text,
		"application/octet-stream|a|PK\x03\x04 xl/workbook.xml": Workbook, "application/zip|a.zip|PK\x03\x04": Binary, "image/png|a|x": Binary,
		"text/html|a.csv|a,b": CSV, "text/csv|a|<TICKER>,<DATE>": CSV, "application/vnd.ms-excel|a.xls|<table>": Markup, "text/plain|a|a,b": Text,
		"text/html|a|Hello\n<b>you": Markup, "text/plain|a|[1,2]": JSON, "text/csv|a|{\"error\": 1}": JSON, "text/xml|a|<rss/>": Markup,
	} {
		parts := strings.SplitN(given, "|", 3)
		file := File{MediaType: parts[0], Name: parts[1], Body: []byte(parts[2]), Text: func() string { return parts[2] }}
		Equal(t, given, file.Kind(), want)
	}
}
