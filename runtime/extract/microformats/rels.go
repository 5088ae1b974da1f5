package microformats

import (
	"slices"
	"strings"

	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// Rels returns the URLs for each value of rel, and what the links say of each URL.
func Rels(r *markup.Reader) (urlsByRel, byURL *value.Object) {
	urlsByRel, byURL = &value.Object{}, &value.Object{}
	seen := map[[2]string]bool{}
	for n := range dom.Elements(r.Root) {
		rels := strings.Fields(dom.Attr(n, "rel"))
		ref, isLink := dom.LookUp(n, "href")
		if !isLink || len(rels) == 0 {
			continue
		}
		url := r.Resolve(ref)
		about := byURL.Child(url)
		if about == nil {
			about = &value.Object{}
			byURL.With(url, about)
		}
		for _, rel := range rels {
			if pair := [2]string{rel, url}; r.Spend(len(url)) && !seen[pair] {
				seen[pair] = true
				urlsByRel.Append(rel, url)
				about.Append("rels", rel)
			}
		}
		for _, name := range []string{"hreflang", "media", "title", "type", "text"} {
			text := dom.Attr(n, name)
			if name == "text" {
				text = r.Text(n, markup.Verbatim)
			}
			if text != "" && about.Get(name) == nil {
				about.With(name, text)
			}
		}
	}
	for url := range byURL.All() {
		slices.SortFunc(value.Several(byURL.Child(url).Get("rels")), func(a, b value.Value) int { return strings.Compare(value.JSON(a), value.JSON(b)) })
	}
	return urlsByRel, byURL
}
