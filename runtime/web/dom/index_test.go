package dom

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/charset"
)

var indexedSelectors = []string{"a", "div p", ".content", "ul > li.active", "#main", "div#content a", "svg path", "clipPath",
	"foreignObject", "template p", "h1, h2", "li:first-child", "> html", ".a.b", "[href]", "#x#y", `.a\ b`}

func articles(t testing.TB) (pages []string) {
	paths, err := filepath.Glob(Corpus(t, "article", "*", "*.gz"))
	Must(t, err)
	for _, path := range paths {
		pages = append(pages, string(Gunzip(t, path)))
	}
	return pages
}

func TestIndexFindsWhatWalkingFinds(t *testing.T) {
	const odd = `<p class="a b a" id=x><template><p class=a></template><svg><clipPath/><foreignObject><p class="b&#9;a">`
	matches := 0
	for _, page := range append(articles(t), odd) {
		d, err := ParseHTML(page, nil, charset.UTF8)
		Must(t, err)
		for _, css := range indexedSelectors {
			selector, err := Compile(css)
			Must(t, err)
			d.walked = 0
			walked := slices.Collect(d.Root().Select(selector))
			d.walked, matches = d.size, matches+len(walked)
			if indexed := slices.Collect(d.Root().Select(selector)); !slices.Equal(indexed, walked) {
				t.Fatalf("%s: %d by the index, %d by walking", css, len(indexed), len(walked))
			}
		}
		Equal(t, "indexed", d.index != nil, true)
	}
	Equal(t, "many matches", matches > 10_000, true)
}

// BenchmarkIndex shows from how many searches of a whole page on the index pays.
func BenchmarkIndex(b *testing.B) {
	var documents []*Document
	for _, page := range articles(b) {
		d, err := ParseHTML(page, nil, charset.UTF8)
		Must(b, err)
		documents = append(documents, d)
	}
	selector, err := Compile(".price")
	Must(b, err)
	for _, searches := range []int{1, 10, 100} {
		for name, walked := range map[string]int{"never": -1 << 30, "at once": 1 << 28, "when due": 0} {
			b.Run(fmt.Sprint(searches, " searches/", name), func(b *testing.B) {
				for b.Loop() {
					for _, d := range documents {
						d.index, d.walked = nil, walked
						for range searches {
							_ = slices.Collect(d.Root().Select(selector))
						}
					}
				}
			})
		}
	}
}
