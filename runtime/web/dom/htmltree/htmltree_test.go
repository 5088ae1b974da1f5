package htmltree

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

func reference(text string) (*html.Node, error) {
	return html.ParseWithOptions(strings.NewReader(text), html.ParseOptionEnableScripting(false))
}

// difference describes the first place at which two trees differ, or returns "".
func difference(got, want *html.Node) string {
	if got.Type != want.Type || got.DataAtom != want.DataAtom || got.Data != want.Data || got.Namespace != want.Namespace ||
		!slices.Equal(got.Attr, want.Attr) {
		return fmt.Sprintf(": got %v %.80q %.80q, want %v %.80q %.80q", got.Type, got.Data, got.Attr, want.Type, want.Data, want.Attr)
	}
	var previous *html.Node
	child, wanted := got.FirstChild, want.FirstChild
	for ; child != nil && wanted != nil; previous, child, wanted = child, child.NextSibling, wanted.NextSibling {
		if child.Parent != got || child.PrevSibling != previous {
			return "/" + got.Data + ": a child is linked wrongly"
		}
		if inner := difference(child, wanted); inner != "" {
			return "/" + got.Data + inner
		}
	}
	if child != nil || wanted != nil || got.LastChild != previous {
		return "/" + got.Data + ": the children differ in number"
	}
	return ""
}

// compare fails the test if Parse gives another tree than x/net/html, and reports whether it gave one.
func compare(t *testing.T, name, text string) bool {
	t.Helper()
	var slabs Slabs
	defer slabs.Recycle()
	got := Parse(text, &slabs)
	if got == nil {
		return false
	}
	want, err := reference(text)
	if err != nil {
		t.Fatalf("%q: parsed what x/net/html refuses: %v", name, err)
	}
	if place := difference(got, want); place != "" {
		t.Fatalf("%q: %s", name, place)
	}
	return true
}

func corpusPages(t testing.TB, folder string) map[string]string {
	paths, err := filepath.Glob(Corpus(t, folder, "*", "*.htm*.gz"))
	Must(t, err)
	pages := map[string]string{}
	for _, path := range paths {
		body := Gunzip(t, path)
		pages[path] = charset.Detect(body, "").Decode(body)
	}
	return pages
}

func TestCorpusGivesTheSameTrees(t *testing.T) {
	pages, served := corpusPages(t, "*"), 0
	for path, text := range pages {
		if compare(t, path, text) {
			served++
		}
	}
	t.Logf("%d of %d pages stay on the tuned path", served, len(pages))
	if len(pages) < 1000 || served < len(pages)*9/10 {
		t.Errorf("%d of %d pages were parsed, want 90%% of more than 1000", served, len(pages))
	}
}

var (
	soupNames = append(strings.Fields(`a a a b b i p p div div span li ul table table tr td td svg title g desc foreignObject
		linearGradient x-y option select form template font script body html DIV`), namesWithTraits()...)
	soupAttributes = []string{"", "", "", "", " a=1", ` b="2" a='1'`, " A=1 a=2/", "/", " type=hidden", " color", ` c="&amp;&not=&notx&#65"`,
		" viewbox xlink:href=x", " =a / b = c"}
	soupTexts = []string{"x", " ", "\n", "\r\n", " y ", "&amp;", "&notit;", "&#13;", "&#32;", "<", "&", "<!--c-->", "<!-->", "<!--", "-->", "--!>",
		"<?p>", "</>", "</ >", "<![CDATA[d]]>", "<!DOCTYPE html>", "<!doctype x>", ">", `"`}
)

func namesWithTraits() (names []string) {
	for _, k := range kinds {
		if k.name != "" && k.name != "plaintext" && k.name != "frameset" && k.name != "math" {
			names = append(names, k.name)
		}
	}
	slices.Sort(names)
	return names
}

// soup returns random markup from a few names, so that their tags meet.
func soup(random *rand.Rand) string {
	pick := func(list []string) string { return list[random.IntN(len(list))] }
	names := make([]string, 2+random.IntN(9))
	for i := range names {
		names[i] = pick(soupNames[:[]int{27, len(soupNames)}[random.IntN(2)]])
	}
	var markup strings.Builder
	for range 1 + random.IntN(40) {
		switch kind := random.IntN(10); {
		case kind < 5:
			markup.WriteString("<" + pick(names) + pick(soupAttributes) + ">")
		case kind < 8:
			markup.WriteString("</" + pick(names) + ">")
		default:
			markup.WriteString(pick(soupTexts))
		}
	}
	return markup.String()
}

func TestTagSoupGivesTheSameTrees(t *testing.T) {
	random, count, served := rand.New(rand.NewPCG(1, 2)), Sizes(10_000, 60_000, 3_000_000), 0
	for range count {
		if markup := soup(random); compare(t, markup, markup) {
			served++
		}
	}
	if served < count/2 {
		t.Errorf("only %d of %d were parsed", served, count)
	}
}

func TestDeclines(t *testing.T) {
	for _, text := range []string{"a\x00", "<frameset>", "<math>", "<template><tr>", strings.Repeat("<div>", 600), strings.Repeat("x</y>", 10_000)} {
		if Parse(text, new(Slabs)) != nil {
			t.Errorf("%.20q was parsed", text)
		}
	}
}

func TestStringsOutliveRecycling(t *testing.T) {
	var slabs Slabs
	p := Parse(`<p title="a&amp;b">c&lt;d`, &slabs).LastChild.LastChild.FirstChild
	title, text := p.Attr[0].Val, p.FirstChild.Data
	slabs.Recycle()
	Parse(`<p title="w&amp;x">y&lt;z`, &slabs)
	Equal(t, "the held strings", title+" "+text, "a&b c<d")
}

func FuzzSameTree(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		f.Add(soup(random))
	}
	f.Add("<script><!--<script>a</script>--></script><textarea>\n&lt;</textarea>")
	f.Fuzz(func(t *testing.T, text string) { compare(t, text, text) })
}

func BenchmarkArticles(b *testing.B) {
	pages := corpusPages(b, "article")
	each := func(parse func(string)) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				size := 0
				for _, text := range pages {
					parse(text)
					size += len(text)
				}
				b.SetBytes(int64(size))
			}
		}
	}
	b.Run("x/net/html", each(func(text string) { _, _ = reference(text) }))
	b.Run("new slabs", each(func(text string) { Parse(text, new(Slabs)) }))
	b.Run("recycled slabs", each(func(text string) {
		var slabs Slabs
		Parse(text, &slabs)
		slabs.Recycle()
	}))
}
