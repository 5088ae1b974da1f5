package obstacle

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

func pageOf(t *testing.T, status int, text string) Page {
	document, err := dom.ParseHTML(text, weburl.FromSerialized("http://a.test/"), charset.UTF8)
	Must(t, err)
	return Page{Status: status, Body: []byte(text), Root: document.Root()}
}

func TestObstaclesAreNamed(t *testing.T) {
	const guard = `<script src="/cdn-cgi/challenge-platform/a.js"></script>`
	menu := strings.Repeat("<a>Home and garden</a> ", 20)
	Holds(t, pageOf(t, 403, guard).Block(), "block page by Cloudflare")
	Holds(t, pageOf(t, 200, `<h1>Please verify you are a human</h1>`).Block(), "block page.", "blocked")
	Holds(t, Page{Status: 202, Header: http.Header{"X-Amzn-Waf-Action": {"challenge"}}}.Block(), "block page")
	Holds(t, pageOf(t, 200, `<body><noscript>`+menu+`</noscript><main></main><script src=a.js></script>`).Shell(), "render = true")
	Holds(t, pageOf(t, 200, menu+`<div id=__next></div><script>__NEXT_DATA__={}</script>`).Shell(), `page:js("__NEXT_DATA__")`)
	for _, ordinary := range []Page{
		pageOf(t, 200, menu+guard), pageOf(t, 404, "<h1>Not found</h1><script></script>"), pageOf(t, 200, "<h1>Short</h1>"),
		pageOf(t, 200, strings.Repeat("<p>Why is access denied to a file? ", 100)), {Status: 400, Body: []byte("{}")},
	} {
		Equal(t, string(ordinary.Body), ordinary.Block()+ordinary.Shell(), "")
	}
}

func TestRealArticlesHaveNoObstacle(t *testing.T) {
	paths, err := filepath.Glob(Corpus(t, "article", "pages", "*.gz"))
	Must(t, err)
	for _, path := range paths {
		page := pageOf(t, 200, string(Gunzip(t, path)))
		Equal(t, path, page.Block()+page.Shell(), "")
	}
}
