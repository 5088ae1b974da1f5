package e2e

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	. "scrape/runtime/testenv"
)

func TestPagesAndRepliesSavedInOtherWays(t *testing.T) {
	t.Parallel()
	const page = "<html><head>%s</head>\n<body><h1 class=\"t\">Сегодня хорошая\nпогода</h1>\n<table><tr><th>k</th></tr><tr><td>да</td></tr></table></body></html>"
	const reply = "{\n\"name\": \"Сегодня хорошая погода\"\n}"
	upperCase := strings.NewReplacer("h1", "H1", "class", "CLASS", "table", "TABLE", "<t", "<T", "</t", "</T")
	for name, c := range map[string]struct {
		charset, prefix, header, meta string
		change                        func(string) string
	}{
		"plain": {}, "BOM": {prefix: "\ufeff", header: "; charset=cp1251"}, "other case": {change: upperCase.Replace},
		"CRLF":     {change: strings.NewReplacer("\n", "\r\n").Replace},
		"UTF-16LE": {charset: "utf-16le", prefix: "\ufeff"}, "UTF-16BE with no BOM": {charset: "utf-16be"},
		"header": {charset: "koi8-r", header: "; CHARSET=KOI8-R"}, "meta": {charset: "shift_jis", meta: "<meta charset=sjis>", header: ""},
		"undeclared": {charset: "windows-1251"},
	} {
		server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			body, mediaType := fmt.Sprintf(page, c.meta), "text/html"
			if hit.Target == "/reply" {
				body, mediaType = reply, "application/json"
				if c.meta != "" { // JSON has no meta element
					return body
				}
			}
			if c.change != nil {
				body = c.change(body)
			}
			w.Header().Set("Content-Type", mediaType+c.header)
			encoding, _ := htmlindex.Get(cmp.Or(c.charset, "utf-8"))
			encoded, _ := encoding.NewEncoder().String(c.prefix + body)
			return encoded
		})
		run := newProject(t, `site { delay = 0 }
local page = fetch("$1/page")
emit { h = page:text("h1.t"), rows = page:table("table"), count = page:xpath("count(//td)"), name = fetch("$1/reply"):json().name }`, server).run(0)
		Equal(t, name, run.stdout.String(), `{"h":"Сегодня хорошая погода","rows":[{"k":"да"}],"count":1,"name":"Сегодня хорошая погода"}`+"\n")
	}
}

func TestLinksFeedsAndCookiesEndToEnd(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		if hit.Target == "/" {
			w.Header().Set("Content-Type", "text/html; charset=ISO-8859-15")
			w.Header().Set("Set-Cookie", `u={"a":1}`)
			return `<a href="/&hearts;?c=&euro;">x</a>`
		}
		w.Header().Set("Content-Type", "application/rss+xml")
		return "\n<?xml version='1.0'?><rss><item><link>" + hit.Target + "</link><title><![CDATA[" + r.Header.Get("Cookie") + "]]></title></item></rss>"
	})
	p := newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page) page:follow("a", "feed") end
function on.feed(page) emit { link = page:text("item > link"), cookie = xml.parse(page.body):xpath("//title/text()")[1] } end`, server)
	p.run(0, "--limit", "1")
	p.run(0).prints(`{"link":"/%E2%99%A5?c=%A4","cookie":"u={\"a\":1}"}`)
}

func TestTLSSettings(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "secure") }))
	defer server.Close()
	p := newProject(t, `site { delay = 0, cache = false } emit { h = fetch("`+server.URL+`").body }`)
	p.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.run(1).says("TLS certificate not accepted", "see the setting tls")
	p.run(0, "--set", "tls.ca=ca.pem").prints(item("secure"))
	p.run(0, "--set", "tls.verify=false").prints(item("secure"))
}
