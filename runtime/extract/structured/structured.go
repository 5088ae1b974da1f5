// Package structured reads the data that pages state for machines: JSON-LD, microdata, RDFa, OpenGraph and
// microformats. Each has the shape that Python's extruct gives it; no Go library reads them all, or broken JSON-LD.
package structured

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/jsliteral"
	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/microformats"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// Read returns a list for each syntax. It is not whole where the data is out of all proportion to the page.
func Read(root dom.Node) (data *value.Object, isWhole bool) {
	r := markup.NewReader(root)
	data = value.Of("jsonld", jsonLD(r)).With("opengraph", openGraph(r)).With("microdata", microdata(r)).
		With("rdfa", rdfa(r)).With("microformats", microformats.Items(r))
	rels, urls := microformats.Rels(r)
	return data.With("rels", rels).With("rel_urls", urls), !r.Exhausted()
}

func jsonLD(r *markup.Reader) (items value.List) {
	for n := range dom.Elements(r.Root) {
		if n.DataAtom != atom.Script || !strings.Contains(strings.ToLower(dom.Attr(n, "type")), "ld+json") {
			continue
		}
		text := dom.RawText(n)
		if !strings.Contains(text, `"`) && strings.Contains(text, "&") { // a template has escaped it as HTML
			text = html.UnescapeString(text)
		}
		for _, found := range jsliteral.Mended(text) {
			for _, member := range value.Several(found) {
				if item, _ := member.(*value.Object); item.Len() > 0 {
					items = append(items, item)
				}
			}
		}
	}
	return items
}

// declaredPrefixes reads an attribute such as prefix="og: http://ogp.me/ns#".
func declaredPrefixes(n *html.Node, each func(prefix, iri string)) {
	words := strings.Fields(dom.Attr(n, "prefix"))
	for i := 0; i+1 < len(words); i++ {
		if prefix, isPrefix := strings.CutSuffix(words[i], ":"); isPrefix {
			each(strings.ToLower(prefix), words[i+1])
			i++
		}
	}
}
