package htmltree

import (
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/memo"
)

// The standard's long tables (references, doctypes, SVG's names) are not repeated here: x/net/html is asked about
// each entry that a page needs, and its answer is remembered.

var (
	textReferences, attributeReferences memo.Cache[string]
	doctypes                            memo.Cache[doctype]
	svgElements                         memo.Cache[kind]
	svgAttributes                       memo.Cache[html.Attribute]
)

// longestQuestion bounds the memory of what is remembered.
const longestQuestion = 1024

func remembered[T any](cache *memo.Cache[T], question string, ask func(string) T) T {
	if len(question) > longestQuestion {
		return ask(question)
	}
	answer, _ := cache.Get(question, func(question string) (T, error) { return ask(question), nil })
	return answer
}

// lastNode parses a probe, and returns its document and the node that comes last.
func lastNode(probe string) (document, last *html.Node) {
	document, err := html.Parse(strings.NewReader(probe))
	if err != nil {
		decline()
	}
	for last = document; last.LastChild != nil; {
		last = last.LastChild
	}
	return document, last
}

func rareMeaningOf(reference string, inAttribute bool) string {
	if !inAttribute {
		return remembered(&textReferences, reference, html.UnescapeString)
	}
	return remembered(&attributeReferences, reference, func(reference string) string {
		tokens := html.NewTokenizer(strings.NewReader(`<i a="` + reference + `">`))
		tokens.Next()
		return tokens.Token().Attr[0].Val
	})
}

type doctype struct {
	name        string
	identifiers []html.Attribute
	quirks      bool
}

func doctypeOf(declaration string) doctype {
	return remembered(&doctypes, declaration, func(declaration string) doctype {
		document, table := lastNode(declaration + "<p><table>") // only in quirks mode can a p hold a table
		return doctype{document.FirstChild.Data, document.FirstChild.Attr, table.Parent.Data == "p"}
	})
}

// svgKindOf restores the capitals of a name such as linearGradient.
func svgKindOf(t *tag) kind {
	const shortestMixed = len("feTile")
	if len(t.name) < shortestMixed {
		return t.kind
	}
	return remembered(&svgElements, t.name, func(name string) kind {
		_, element := lastNode("<svg><" + name + ">")
		return kind{name: element.Data, atom: element.DataAtom}
	})
}

// adjustSVGAttributes restores the capitals of names such as viewBox, and splits those such as xlink:href.
func adjustSVGAttributes(attributes []html.Attribute) {
	const shortestMixed = len("refX")
	for i := range attributes {
		if a := &attributes[i]; len(a.Key) >= shortestMixed {
			adjusted := remembered(&svgAttributes, a.Key, func(key string) html.Attribute {
				_, element := lastNode("<svg " + key + ">")
				return element.Attr[0]
			})
			a.Namespace, a.Key = adjusted.Namespace, adjusted.Key
		}
	}
}
