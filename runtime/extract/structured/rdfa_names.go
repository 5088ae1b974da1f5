package structured

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/web/dom"
)

const xhtmlVocabulary = "http://www.w3.org/1999/xhtml/vocab#"

// usualPrefixes need no declaration; most are from the W3C's initial context.
var usualPrefixes = map[string]string{
	"": xhtmlVocabulary, "xhv": xhtmlVocabulary, "cc": "http://creativecommons.org/ns#", "dc": "http://purl.org/dc/terms/",
	"dcterms": "http://purl.org/dc/terms/", "dc11": "http://purl.org/dc/elements/1.1/", "dcat": "http://www.w3.org/ns/dcat#",
	"foaf": "http://xmlns.com/foaf/0.1/", "gr": "http://purl.org/goodrelations/v1#", "owl": "http://www.w3.org/2002/07/owl#",
	"prov": "http://www.w3.org/ns/prov#", "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "rdfa": "http://www.w3.org/ns/rdfa#",
	"rdfs": "http://www.w3.org/2000/01/rdf-schema#", "rev": "http://purl.org/stuff/rev#", "schema": "http://schema.org/",
	"sioc": "http://rdfs.org/sioc/ns#", "skos": "http://www.w3.org/2004/02/skos/core#", "v": "http://rdf.data-vocabulary.org/#",
	"vcard": "http://www.w3.org/2006/vcard/ns#", "xsd": "http://www.w3.org/2001/XMLSchema#", "fb": "http://ogp.me/ns/fb#",
}

var usualTerms = map[string]string{"license": xhtmlVocabulary + "license", "role": xhtmlVocabulary + "role", "describedby": "http://www.w3.org/2007/05/powder-s#describedby"}

// declarePrefixes puts an element's prefixes in force until the function that it returns is called.
func (r *rdfaReader) declarePrefixes(n *html.Node) (undo func()) {
	var replaced [][2]string
	declare := func(prefix, iri string) {
		replaced, r.prefixes[prefix] = append(replaced, [2]string{prefix, r.prefixes[prefix]}), iri
	}
	for _, a := range n.Attr {
		if prefix, isPrefix := strings.CutPrefix(a.Key, "xmlns:"); isPrefix {
			declare(prefix, a.Val)
		}
	}
	declaredPrefixes(n, declare)
	return func() {
		for _, pair := range slices.Backward(replaced) {
			r.prefixes[pair[0]] = pair[1]
		}
	}
}

func (r *rdfaReader) expand(curie string) (iri string, isCURIE bool) {
	prefix, name, hasColon := strings.Cut(curie, ":")
	prefix = strings.ToLower(prefix)
	namespace := cmp.Or(r.prefixes[prefix], usualPrefixes[prefix], openGraphNamespace(prefix))
	if !hasColon || namespace == "" || strings.HasPrefix(name, "//") || !r.Spend(len(namespace)) {
		return curie, hasColon && prefix == "_"
	}
	return namespace + name, true
}

func (r *rdfaReader) terms(attribute, vocabulary string) (iris []string) {
	for word := range strings.FieldsSeq(attribute) {
		switch {
		case strings.Contains(word, ":"):
			iri, _ := r.expand(word)
			iris = append(iris, iri)
		case vocabulary != "" && r.Spend(len(vocabulary)):
			iris = append(iris, vocabulary+word)
		case usualTerms[strings.ToLower(word)] != "":
			iris = append(iris, usualTerms[strings.ToLower(word)])
		}
	}
	return iris
}

// relations reads rel or rev. Beside a property, HTML's own words there do not count.
func (r *rdfaReader) relations(n *html.Node, attribute, vocabulary string) (iris []string, isGiven bool) {
	words, isGiven := dom.LookUp(n, attribute)
	if isGiven && has(n, "property") {
		words = strings.Join(slices.DeleteFunc(strings.Fields(words), func(word string) bool { return !strings.Contains(word, ":") }), " ")
		isGiven = words != ""
	}
	return r.terms(words, vocabulary), isGiven
}

func (r *rdfaReader) resource(n *html.Node, attribute string) string {
	ref, isGiven := dom.LookUp(n, attribute)
	if !isGiven {
		return ""
	}
	if attribute == "about" || attribute == "resource" {
		if iri, isCURIE := r.expand(strings.Trim(ref, "[] ")); isCURIE {
			return iri
		}
	}
	return cmp.Or(r.Resolve(ref), r.page)
}

func (r *rdfaReader) fragment(n *html.Node) string {
	if id := dom.Attr(n, "id"); id != "" && r.Spend(len(r.page)) {
		return r.page + "#" + id
	}
	return ""
}
