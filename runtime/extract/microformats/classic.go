package microformats

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"scrape/runtime/web/dom"
)

// tagPrefix marks a property whose value is the last part of a link's path.
const tagPrefix = "tag"

var classicRoots = map[string]string{
	"adr": "h-adr", "geo": "h-geo", "vcard": "h-card", "vevent": "h-event", "hentry": "h-entry", "hfeed": "h-feed", "hnews": "h-news",
	"hproduct": "h-product", "hrecipe": "h-recipe", "hresume": "h-resume", "hreview": "h-review", "hreview-aggregate": "h-review-aggregate",
}

const addressParts = "post-office-box extended-address street-address locality region postal-code country-name "

// vocabularies list each type's classes: "class=prefix:name", where the prefix defaults to p and the name to the
// class. A class that begins with @ is a value of rel.
var vocabularies = map[string]string{
	"h-adr": addressParts,
	"h-geo": "latitude longitude",
	"h-card": "fn=name honorific-prefix given-name additional-name family-name honorific-suffix nickname u:email u:logo u:photo " +
		"u:url u:uid category adr label geo tel note dt:bday key org organization-name organization-unit title=job-title role tz " +
		"dt:rev u:sound agent mailer class sort-string",
	"h-event":   "summary=name dtstart=dt:start dtend=dt:end dt:duration description u:url category location geo attendee contact organizer",
	"h-entry":   "entry-title=name entry-summary=summary entry-content=e:content dt:published dt:updated author category @bookmark=u:url @tag=tag:category",
	"h-feed":    "author u:url u:photo @tag=tag:category",
	"h-news":    "entry source-org dateline geo @principles=u:principles @item-license=u:item-license",
	"h-product": "fn=name u:photo brand category description u:identifier u:url review price @tag=tag:category",
	"h-recipe":  "fn=name ingredient yield e:instructions dt:duration u:photo summary author dt:published nutrition @tag=tag:category",
	"h-resume":  "summary contact education experience skill affiliation",
	"h-item":    "fn=name u:photo u:url",
	"h-review": "summary=name item reviewer=author dtreviewed=dt:published rating best worst description=e:content " +
		"@bookmark=u:url @tag=tag:category",
	"h-review-aggregate": "summary=name item rating average best worst count votes",
}

var classicClasses = sync.OnceValue(func() map[[2]string]property {
	classes := map[[2]string]property{}
	for kind, entries := range vocabularies {
		for entry := range strings.FieldsSeq(entries) {
			class, meaning, isRenamed := strings.Cut(entry, "=")
			p := property{"p", cmp.Or(meaning, class)}
			if prefix, name, hasPrefix := strings.Cut(p.name, ":"); hasPrefix {
				p = property{prefix, name}
			}
			if !isRenamed {
				class = p.name
			}
			classes[[2]string{kind, class}] = p
		}
	}
	return classes
})

func classicTypes(n *html.Node) (types []string) {
	for _, class := range classesOf(n) {
		if kind := classicRoots[class]; kind != "" {
			types = append(types, kind)
		}
	}
	return types
}

func classicProperties(n *html.Node, types []string) (properties []property) {
	classes := classesOf(n)
	for rel := range strings.FieldsSeq(dom.Attr(n, "rel")) {
		classes = append(classes, "@"+rel)
	}
	for _, class := range classes {
		for _, kind := range types {
			p, isKnown := classicClasses()[[2]string{kind, class}]
			if isKnown && !slices.ContainsFunc(properties, func(earlier property) bool { return earlier.name == p.name }) {
				properties = append(properties, p)
			}
		}
	}
	return properties
}

// references returns the ids of the elements that count as part of n by the include pattern.
func references(n *html.Node) []string {
	ids := strings.Fields(dom.Attr(n, "itemref") + " " + dom.Attr(n, "headers"))
	if ref, _ := linkSources.of(n); strings.HasPrefix(ref, "#") && slices.Contains(classesOf(n), "include") {
		ids = append(ids, ref[1:])
	}
	return ids
}
