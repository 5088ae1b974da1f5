package sitemap

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	. "scrape/runtime/testenv"
)

func packed(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return out.String()
}

func read(body string) (entries string) {
	err := Read([]byte(body), "", 1<<20, func(entry Entry) error {
		entries += entry.URL
		if entry.IsSitemap {
			entries += "(index)"
		}
		if !entry.Modified.IsZero() {
			entries += "@" + entry.Modified.UTC().Format(time.DateTime)
		}
		entries += " "
		return nil
	})
	if err != nil {
		entries += "!" + err.Error()
	}
	return strings.TrimSpace(entries)
}

const plain = `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>http://a/é</loc></url></urlset>`

func examples() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	return map[string]string{
		"\n\n " + plain: "http://a/é", "\ufeff" + plain: "http://a/é", packed(packed(plain)): "http://a/é", utf16: "http://a/é",
		"<?xml version='1.0' encoding='ISO-8859-1'?><urlset><url><loc>http://a/\xe9</loc></url></urlset>": "http://a/é",
		`<urlset><url><image:image><image:loc>no</image:loc></image:image><xhtml:link rel="alternate" href="no"/><loc>
			<![CDATA[http://a/?b&c]]> </loc><lastmod>2026-01-02</lastmod></url><url><loc>http://a/?d&e=&amp;</loc></url></urlset>`: "http://a/?b&c@2026-01-02 23:59:59 http://a/?d&e=&",
		`<s:sitemapindex><s:sitemap><s:loc>/b.xml</s:loc><s:lastmod>2026-01-02T03:04+01:00</s:lastmod></s:sitemap></s:sitemapindex>`: "/b.xml(index)@2026-01-02 02:04:00",
		`<rss><channel><link>no</link><item><atom:link href="no"/><link>http://a/1</link><pubDate>Fri, 2 Jan 2026 03:04:05 GMT</pubDate></item>
			<item><guid>http://a/2</guid></item></channel></rss>`: "http://a/1@2026-01-02 03:04:05 http://a/2",
		`<feed><link href="no"/><entry><link rel="edit" href="no"/><link href="/1"/><updated>2026-01-02T03:04:05.5Z</updated></entry></feed>`: "/1@2026-01-02 03:04:05",
		`<rdf:RDF><item><link>http://a/1</link></item></rdf:RDF>`:                                                                             "http://a/1",
		"http://a/1\r\n\r\n# note\r\n HTTP://a/2 ":                                                                                            "http://a/1 HTTP://a/2",
		"<urlset><url><loc>http://a/caf\xe9-cr\xe8me</loc></url></urlset>":                                                                    "http://a/café-crème",
		"<urlset/>": "", " \n": "!" + errEmpty.Error(),
		"<urlset><url><loc>/1</loc></url><url><loc>/2": "/1 !the sitemap is cut or malformed at line 1: unexpected EOF",
		"<!DOCTYPE html><html><a href=http://a/>":      "!" + errNoList.Error(),
		"Not found": "!" + errNoList.Error(),
		packed("<urlset>" + strings.Repeat(" ", 2<<20)): "!" + ErrTooLarge.Error(),
	}
}

func TestRead(t *testing.T) {
	for body, want := range examples() {
		Equal(t, body[:min(len(body), 60)], read(body), want)
	}
}

func TestZonesOfFeeds(t *testing.T) {
	for zone, want := range map[string]string{
		"PST": "20:00 for 0s", "edt": "16:00 for 0s", "CEST": "10:00 for 0s", "UT": "12:00 for 0s", "+0530": "06:30 for 0s", "+01:00": "11:00 for 0s",
		"GMT+0100": "11:00 for 0s", "-0800 (PST)": "20:00 for 0s", "IST": "22:00 for 26h0m0s",
	} {
		moment, length := ParseTime("Fri, 2 Jan 2026 12:00:00 " + zone)
		Equal(t, zone, moment.UTC().Format("15:04")+" for "+length.String(), want)
	}
}

func FuzzRead(f *testing.F) {
	for body := range examples() {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		_ = Read([]byte(body), "", 1<<16, func(entry Entry) error {
			Equal(t, "an empty or untrimmed URL", entry.URL == "" || entry.URL != strings.TrimSpace(entry.URL), false)
			return nil
		})
	})
}
