package dom

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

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

// randomTree returns elements of a few kinds, nested up to a depth.
func randomTree(random *rand.Rand, depth int) string {
	var out strings.Builder
	for range random.IntN(5) * min(depth, 1) {
		tag := []string{"i", "b", "u", "i", "b", "u", "template"}[random.IntN(7)]
		fmt.Fprintf(&out, `<x-%s id=n%d class=c%d>text %s</x-%[1]s>`, tag, random.IntN(20), random.IntN(3), randomTree(random, depth-1))
	}
	return strings.ReplaceAll(out.String(), "x-template", "template")
}

func TestAnchorsMissNothing(t *testing.T) {
	random, matches, served := rand.New(rand.NewPCG(1, 2)), 0, 0
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	complexSelector := func() string {
		css := pick("", "", "", "+ ", "~ ", "> ", ":scope ", ":scope + ")
		for steps := 1 + random.IntN(3); steps > 0; steps-- {
			css += pick("x-i", "X-B", "*", ".c1", "#n3", "[id=n7]", "[ID=N5 i]", "x-u:nth-child(2)", ":nth-last-of-type(3)", ":not(#n1)", ":has(+ #n2)")
			css += pick(" ", " > ", " + ", " ~ ")
		}
		return strings.TrimRight(css, " >+~")
	}
	for range Sizes(40, 200, 2000) {
		d, err := ParseHTML(randomTree(random, 5), nil, charset.UTF8)
		Must(t, err)
		scopes := append(slices.Collect(d.root.Descendants()), d.root)
		for range 100 {
			css := complexSelector() + pick("", "", ", "+complexSelector())
			selector, err := Compile(css)
			Must(t, err)
			scope := Node{d, scopes[random.IntN(len(scopes))]}
			if scope.node.Type != html.ElementNode {
				scope = d.Root()
			}
			d.walked = -1 << 30
			walked := slices.Collect(scope.Select(selector))
			d.walked = 1 << 24
			if scope.candidates(selector) != nil {
				matches, served = matches+len(walked), served+1
			}
			first, all := slices.Collect(scope.SelectFirst(selector)), slices.Collect(scope.Select(selector))
			if !slices.Equal(all, walked) || !slices.Equal(first, walked[:min(len(walked), 1)]) {
				t.Fatalf("%s from <%s>: %d by the index, %d by walking", css, scope.Tag(), len(all), len(walked))
			}
		}
	}
	if served < 1000 || matches < 1000 {
		t.Errorf("the index has served only %d searches, with %d matches", served, matches)
	}
}

func TestASearchForEachRowLooksAtFewElements(t *testing.T) {
	const rows = 2000
	var page strings.Builder
	for i := 1; i <= rows; i++ {
		fmt.Fprintf(&page, `<li id=r%d data-n=%[1]d><p class=a>%[1]d</p><p>x</p></li>`, i)
	}
	d, err := ParseHTML("<ul id=list>"+page.String(), nil, charset.UTF8)
	Must(t, err)
	list := d.root.FirstChild.LastChild.FirstChild
	row := slices.Collect(list.ChildNodes())[1499]
	for css, from := range map[string]*html.Node{
		"#r1501 p.a": d.root, "#r1500 + li > p": d.root, `[data-n="1501"] p`: d.root, "#list > li:nth-child(1501) p:nth-child(1)": d.root, "#none, #r1501 p": d.root,
		"li:nth-of-type(1501) .a": list, "+ li p": row, "~ li .a": row, ":scope + li p": row,
	} {
		selector, err := Compile(css)
		Must(t, err)
		d.walked = d.size // as after a few hundred searches
		looked, found := 0, ""
		for n := range (Node{d, from}).candidates(selector) {
			looked++
			if (&query{doc: d, scope: from}).matchesAny(selector.list, n) {
				found = Node{d, n}.Text()
				break
			}
		}
		Equal(t, css, fmt.Sprint(found, " after at most ", max(looked, 5)), "1501 after at most 5")
	}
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
