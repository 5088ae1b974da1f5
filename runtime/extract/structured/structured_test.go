package structured

import (
	"encoding/json"
	"strings"
	"testing"

	"scrape/runtime/extract/extracttest"
	"scrape/runtime/extract/value"
	. "scrape/runtime/testenv"
)

func script(text string) string { return `<script type="application/ld+json">` + text + `</script>` }

var oneProduct = map[string]string{
	"JSON-LD": script(`{"@context":"https://schema.org","@type":"Product","name":["Salt &amp; pepper"],"offers":{"@type":"Offer","price":4.50}}`),
	"a graph": script(`{"@graph":[{"@type":"schema:Product","name":{"@value":"Salt & pepper"},"offers":{"@id":"_:o"}},{"@id":"_:o","@type":"Offer","price":"4.50"}]}`),
	"broken JSON-LD": script(`<!-- {'@type':'Product', name: "Salt & pepper", // ours
		"offers":{"@type":"Offer","price":"4.50",},}; -->`),
	"escaped JSON-LD": script(strings.ReplaceAll(`{"@type":"Product","name":"Salt &amp; pepper","offers":{"@type":"Offer","price":"4.50"}}`, `"`, "&quot;")),
	"microdata": `<div itemscope itemtype="http://schema.org/Product"><h1 itemprop=name>Salt &amp; pepper</h1>
		<p itemprop=offers itemscope itemtype="https://schema.org/Offer"><b itemprop=price content=4.50>4,50 €</b></div>`,
	"RDFa": `<div vocab="https://schema.org/" typeof=Product><h1 property=name>Salt &amp; pepper</h1>
		<p property=offers typeof=Offer><b property=price>4.50</b></div>`,
	"microformats": `<div class=h-product><h1 class=p-name>Salt &amp; pepper</h1><b class=p-price>4.50</b></div>`,
	"OpenGraph": `<meta property=og:type content=product><meta property=og:title content="Salt &amp; pepper">
		<meta property=product:price:amount content=4.50>`,
}

func schemaOf(t *testing.T, page, kind string) string {
	t.Helper()
	found, isWhole := Schema(extracttest.Parse(t, page, "http://shop.test/a"), kind)
	Equal(t, "is whole", isWhole, true)
	return value.JSON(found)
}

func TestEverySyntaxGivesOneShape(t *testing.T) {
	const offer = `{"@type":"Offer","price":"4.50"}`
	const product = `[{"@type":"Product","name":"Salt & pepper","offers":` + offer + `}]`
	var all string
	for syntax, page := range oneProduct {
		Equal(t, syntax, schemaOf(t, page, "Product"), product)
		Equal(t, syntax+", nested", schemaOf(t, page, "https://schema.org/Offer"), "["+offer+"]")
		Equal(t, syntax+", another type", schemaOf(t, page, "Event"), "[]")
		all += page
	}
	Equal(t, "all at once", schemaOf(t, all, "Product"), product)
}

func TestSchema(t *testing.T) {
	for _, c := range [][3]string{
		{`{"@type":["Thing","ReportageNewsArticle"]}`, "Article", `[{"@type":["Thing","ReportageNewsArticle"]}]`},
		{`{"@type":"BlogPosting"}`, "article", `[{"@type":"BlogPosting"}]`},
		{`{"@type":"Article"}`, "NewsArticle", `[]`},
		{`{"@type":"Offer","availability":"http://schema.org/InStock","url":"http://a.test/?a=1&copy=2","sku":""}`, "Offer",
			`[{"@type":"Offer","availability":"InStock","url":"http://a.test/?a=1&copy=2"}]`},
		{`[{"@id":"a","@type":"Person","knows":{"@id":"b"}},{"@id":"b","knows":{"@id":"a"},"url":{"@id":"c"}}]`, "Person",
			`[{"@id":"a","@type":"Person","knows":{"@id":"b","knows":"a","url":"c"}}]`},
		{`{"@id":"a","@type":"Article","mainEntityOfPage":{"@type":"WebPage","@id":"a"}}`, "WebPage", `[{"@type":"WebPage","@id":"a"}]`},
	} {
		Equal(t, c[0], schemaOf(t, script(c[0]), c[1]), c[2])
	}
}

func FuzzRead(f *testing.F) {
	for _, page := range oneProduct {
		f.Add(page)
	}
	f.Add(`<p id=a itemscope itemprop=x itemref="a b" class="vcard"><a id=b class="include fn" href=#a>x</a><time class="dt-a"><i class=value>1:2pm`)
	f.Fuzz(func(t *testing.T, page string) {
		root := extracttest.Parse(t, page, "http://shop.test/")
		data, _ := Read(root)
		things, _ := Schema(root, "Thing")
		Equal(t, "is JSON", json.Valid([]byte(value.JSON(value.List{data, things}))), true)
	})
}
