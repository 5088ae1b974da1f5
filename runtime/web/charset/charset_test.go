package charset

import (
	"strings"
	"testing"
	"unicode/utf8"

	. "scrape/runtime/testenv"
)

func TestCorpus(t *testing.T) {
	type encodingCase struct{ ID, File, Expected string }
	for _, c := range Cases[encodingCase](t, "encoding") {
		Equal(t, c.ID, string(Detect(Gunzip(t, Corpus(t, "encoding", c.File)), "")), strings.ToLower(c.Expected))
	}
}

func encode(t testing.TB, c Charset, text string) []byte {
	encoded, err := c.encoding().NewEncoder().Bytes([]byte(text))
	Must(t, err)
	return encoded
}

func TestPrecedence(t *testing.T) {
	padding := strings.Repeat("a", 1100)
	for _, c := range []struct{ body, contentType, want string }{
		{"\ufeffПривет", "text/html; charset=cp1251", "Привет"},
		{padding + "é", "", padding + "é"},
		{"<meta charset=windows-1252>é", `TEXT/HTML; Charset="UTF-8"`, "<meta charset=windows-1252>é"},
		{"<meta charset=iso-8859-2>\xe8", "text/html; charset=nonsense", "<meta charset=iso-8859-2>č"},
		{"\n<?xml version='1.0' encoding='KOI8-R'?>\xc1", "text/xml", "\n<?xml version='1.0' encoding='KOI8-R'?>а"},
		{`{"a":"<meta charset=koi8-r>é"}`, "application/json", `{"a":"<meta charset=koi8-r>é"}`},
		{"<script>'<meta charset=gbk>'</script><meta charset=utf-8>é", "", "<script>'<meta charset=gbk>'</script><meta charset=utf-8>é"},
		{"\x81\x30\x84\x38", "text/html; charset=gb2312", "©"},
		{"[\x001\x00]\x00", "application/json", "[1]"},
		{"é é é é é \xff", "", "é é é é é \ufffd"},
	} {
		Equal(t, c.want, Detect([]byte(c.body), c.contentType).Decode([]byte(c.body)), c.want)
	}
}

func TestUndeclaredAndDeclaredOnlyInMeta(t *testing.T) {
	for text, charsets := range map[string][]Charset{
		"これは日本語のページです。":          {"shift_jis", "euc-jp", "iso-2022-jp"},
		"今天的天气很好，我们去公园散步。":       {"gbk"},
		"今天的天氣很好，我們去公園散步。":       {"big5"},
		"오늘은 날씨가 좋아서 산책을 갑니다.":   {"euc-kr"},
		"Сегодня хорошая погода": {"koi8-r", "windows-1251", "ibm866"},
		"Привет": {"koi8-r", "windows-1251"},
		"Un café très agréable à £5 – l’été": {Windows1252},
		"Größe für Mädchen":                  {Windows1252},
		"café":                               {Windows1252},
		"Příliš žluťoučký kůň úpěl ďábelské ódy": {"windows-1250", "iso-8859-2"},
		"Ο καιρός είναι καλός σήμερα":            {"windows-1253"},
		"מזג האוויר יפה היום":                    {"windows-1255"},
		"الطقس جميل اليوم في المدينة":            {"windows-1256"},
	} {
		for _, c := range charsets {
			for _, page := range []string{"<h1>" + text + "</h1>", "<META CHARSET=" + string(c) + "><h1>" + text + "</h1>"} {
				body := encode(t, c, page)
				Equal(t, string(c), Detect(body, "text/html").Decode(body), page)
			}
		}
	}
}

func FuzzDetect(f *testing.F) {
	f.Add([]byte(`<meta http-equiv=content-type content="a; charset='gbk'">`+"\xb0\xa1"), "text/html; charset=")
	f.Add([]byte("<?xml encoding='x'?>\x82\xa0"), "")
	f.Fuzz(func(t *testing.T, body []byte, contentType string) {
		Equal(t, "valid UTF-8", utf8.ValidString(Detect(body, contentType).Decode(body)), true)
	})
}
