package structured

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

func openGraphNamespace(prefix string) string {
	switch prefix {
	case "og":
		return "http://ogp.me/ns#"
	case "music", "video", "article", "book", "profile", "product":
		return "http://ogp.me/ns/" + prefix + "#"
	}
	return ""
}

// openGraph gives pairs, since the order of the tags says which image a width belongs to. Tags in the body count
// too: one stray element ends a head early.
func openGraph(r *markup.Reader) value.List {
	namespaces := &value.Object{}
	var pairs value.List
	for n := range dom.Elements(r.Root) {
		if n.DataAtom == atom.Html || n.DataAtom == atom.Head {
			declaredPrefixes(n, func(prefix, iri string) { namespaces.With(prefix, iri) })
		}
		property, content, isTag := metaProperty(n)
		prefix, _, hasPrefix := strings.Cut(property, ":")
		if !isTag || !hasPrefix {
			continue
		}
		if known := openGraphNamespace(prefix); known != "" {
			namespaces.With(prefix, known)
		}
		if namespaces.Get(prefix) != nil {
			pairs = append(pairs, value.List{property, content})
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	return value.List{value.Of("namespace", namespaces).With("properties", pairs)}
}

func metaProperty(n *html.Node) (property, content string, isTag bool) {
	if n.DataAtom != atom.Meta {
		return "", "", false
	}
	property = strings.TrimSpace(dom.Attr(n, "property"))
	if property == "" && strings.HasPrefix(dom.Attr(n, "name"), "og:") {
		property = strings.TrimSpace(dom.Attr(n, "name"))
	}
	content, isTag = dom.LookUp(n, "content")
	return property, content, isTag
}
