package dom

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/weburl"
)

func parse(t testing.TB, markup string) Node {
	document, err := ParseHTML(markup, weburl.FromSerialized("http://example.com/d/p"), charset.UTF8)
	Must(t, err)
	return document.Root()
}

func all(t testing.TB, from Node, css string) []Node {
	selector, err := Compile(css)
	Must(t, err)
	return slices.Collect(from.Select(selector))
}

func texts(t testing.TB, from Node, css string) string {
	var found []string
	for _, n := range all(t, from, css) {
		found = append(found, n.Text())
	}
	return strings.Join(found, "|")
}

const sample = `<div id=main class="a  md:w-1/2"><p data-id=5 lang=en-GB>1</p><section><p class=x>2</p><i></i></section><p title="a b">3</p></div>
<dl><dt>Price</dt><dd>4</dd><dt>Size</dt><dd>5</dd></dl><noscript><a href=x TYPE=Text>6</a></noscript>
<svg><linearGradient viewBox=v>7</linearGradient></svg><o:p id=123>8</o:p><input type=radio checked><template><p class=x>9</p></template>`

func TestSelectors(t *testing.T) {
	root := parse(t, sample)
	for css, want := range map[string]string{
		"#main > p:nth-child(3)": "3", "DIV P": "1|2|3", `.md\:w-1\/2 > :first-child`: "1", "[data-id=5]": "1", `#\31 23`: "8", "#123": "8",
		":is(dd, .x):not(:last-child)": "2|4", ":where(section) p": "2", "div :has(> p.x)": "2", "dt:has(+ dd:contains(5))": "Size",
		"p:has(~ section .x)": "1", `dt:contains("price") + dd`: "4", "dt ~ dd": "4|5", "noscript a": "6", "template .x": "9", "[type=text]": "6",
		"[title='A B' i]": "3", "[title~=b]": "3", "[lang|=en]": "1", "p:lang(en)": "1", "linearGradient[viewBox]": "7", `o\:p`: "8",
		"dl > :nth-child(2 of dd)": "5", "dd:nth-last-of-type(-n + 2)": "4|5", "section:has(i:empty)": "2", "p:only-of-type": "2",
		"body:has(:checked) .x": "2", "div:not(:has(section p)) p": "",
	} {
		Equal(t, css, texts(t, root, css), want)
	}
	main := all(t, root, "#main")[0]
	for css, want := range map[string]string{
		"> p": "1|3", ":scope > p": "1|3", ":scope": "1 2 3", "+ dl dd": "4|5", "div": "", "body p": "1|2|3", "+ dl > dd, dt, .x": "2|4|5",
	} {
		Equal(t, "within: "+css, texts(t, main, css), want)
	}
	for _, css := range []string{"", "a,", "a >", "a[", "a[b=", "a::text", "a:eq(1)", "a:hover", "//a", ":nth-child(x)", ":not(", "a)", ".", "[a='b]"} {
		if _, err := Compile(css); err == nil {
			t.Errorf("%q compiles", css)
		}
	}
}

func TestLongAndDeepDocuments(t *testing.T) {
	const count = 100_000 // quadratic matching would outlast the test
	wide := parse(t, "<ul><li class=first>"+strings.Repeat("<li>x", count)+"</ul>")
	for css, want := range map[string]int{".first ~ li": count, ".none ~ li": 0, "li:nth-child(even)": count / 2, "li:nth-last-of-type(1)": 1} {
		Equal(t, css, len(all(t, wide, css)), want)
	}
	for expression, want := range map[string]float64{"count(//li/following-sibling::li)": count, "count(//li/preceding-sibling::li[1])": count} {
		Equal(t, expression, evaluate(t, wide, expression), any(want))
	}
	Equal(t, "backtracking", len(all(t, parse(t, strings.Repeat("<div>", 400)), "p"+strings.Repeat(" div", 12))), 0)
	var distinct strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&distinct, "<x-%d>", i)
	}
	for _, opening := range []string{
		strings.Repeat("<font>", 600), strings.Repeat("<div>", count), strings.Repeat("<table><tr><td><b><i>", 500),
		strings.Repeat("<ul><li><span>", 1000), distinct.String(), strings.Repeat("<div>", 600) + strings.Repeat("</div>", 600),
	} {
		Equal(t, "after "+opening[:20], texts(t, parse(t, opening+"<h1><em>x</em></h1>"), "h1"), "x")
	}
}

func TestText(t *testing.T) {
	for markup, want := range map[string]string{
		"<div>a<script>b</script><p>c</p><p>d&nbsp;e</p></div>":                "a c d e",
		"<div> <b>£</b>9<sup>.99</sup><br>in&shy;cl.\n</div>":                  "£9.99 incl.",
		"<div><table><tr><td>a<td>b</table><ul><li>c<li>d</ul></div>":          "a b c d",
		"<div>a<i hidden>b</i><i style='color:red; DISPLAY: none'>c</i></div>": "a",
		"<div hidden>asked for<template>x</template><!-- y --></div>":          "asked for",

		"<div>10<sup>6</sup> 10<sup><a>−3</a></sup> 101<sub>2</sub><sup>3</sup> <sup>1</sup>2019 2<sup>8</sup>-1": "10^6 10^−3 101_2^3 1 2019 2^8-1",
		"<div>m<sup>2</sup> H<sub>2</sub>O 1<sup>st</sup> <b>1</b>9 2<sup>1<i>0</i></sup>":                        "m2 H2O 1st 19 2^10",
		"<div><ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rtc>east</rtc></ruby>":                                      "東京",

		"<div><x-a>lost<b slot=n>1</b><template shadowrootmode=open><p>a <slot name=n>no</slot> <slot name=n>b</slot></template></x-a>": "a 1 b",
		"<div><x-a><template shadowrootmode=closed><x-b><template shadowrootmode=open>(<slot></slot>)</template><slot></slot></x-b></template>" +
			"<template shadowrootmode=open>second</template>1</x-a>": "(1)",

		"<div>2<math> <msup><mn>10</mn> <mn>6</mn></msup><mo>+</mo><mfrac><mn>1</mn><mrow><mi>n</mi><mo>+</mo><msqrt><mn>2</mn></msqrt></mrow></mfrac></math>": "2 10^6+1/(n+√2)",
		"<div><span><span><math><semantics><mi>F</mi><annotation>F</annotation></semantics></math></span><span aria-hidden=true>F</span></span>":               "F",
		"<div><math><mi>f</mi><mfenced><mi>a</mi><mi>b</mi></mfenced></math> <i aria-hidden=true>so</i>":                                                       "f(a,b) so",
		"<div><math><mo>(</mo><mfrac linethickness=0pt><mi>n</mi><mi>k</mi></mfrac><mo>)</mo></math>":                                                          "(n; k)",
		"<div><span style='display: none'><math><mi>F</mi></math> </span><img aria-hidden=true alt=F> and <i aria-hidden=true>so</i>":                          "F and so",
	} {
		Equal(t, markup, texts(t, parse(t, markup), "div"), want)
	}
}

func TestSelectorsEnterShadowRoots(t *testing.T) {
	root := parse(t, "<x-a><template shadowrootmode=open><p>1</p><slot></slot></template><p>2</p></x-a><template><p>3</template>")
	for css, want := range map[string]string{"x-a p": "1|2", "x-a > p": "2", "p": "1|2", "template p": "1|3"} {
		Equal(t, css, texts(t, root, css), want)
	}
}

func TestLinkOfAPicture(t *testing.T) {
	for markup, want := range map[string]string{
		`<img src=a.png>`:                                                              "/d/a.png",
		`<img src=grey.png data-original=/a.jpg>`:                                      "/a.jpg",
		`<img src=a.png data-lazy=true>`:                                               "/d/a.png",
		`<img src=a.png data-src="a_{width}.png">`:                                     "/d/a.png",
		`<img src=s.png srcset="m.png 1.5x,l.png 2x, s">`:                              "/d/l.png",
		`<img srcset="/w_8,h_6/a.jpg 800w, /w_4,h_3/a.jpg 400w">`:                      "/w_8,h_6/a.jpg",
		`<img srcset="data:image/gif;base64,R0 1w" data-srcset="a.jpg 10w,b.jpg 20w">`: "/d/b.jpg",
		`<picture><source srcset="a.webp, b.webp 2x"><img src="data:,"></picture>`:     "/d/b.webp",
		`<img src="data:,"> <noscript><img src=a.jpg></noscript>`:                      "/d/a.jpg",
	} {
		link, _ := all(t, parse(t, markup), "img")[0].Link()
		Equal(t, markup, link.Target(), want)
	}
}

func TestBase(t *testing.T) {
	for head, want := range map[string]string{
		`<!-- <base href="/no/"> -->`: "/d/x", `<base target=_top><BASE HREF="/b/"><base href="/c/">`: "/b/x", `<base href="javascript:1">`: "/d/x",
	} {
		link, _ := all(t, parse(t, head+"<a href=x>"), "a")[0].Link()
		Equal(t, head, link.Target(), want)
	}
}

func TestTable(t *testing.T) {
	for markup, want := range map[string]string{
		"<tr><th>A<th>B<tr><td rowspan=2>1<td>2<tr><td>3<tr><td colspan=2>4":                                   "[A B] [[1 2] [1 3] [4 4]]",
		"<thead><tr><th>N<th>V<tr><td>a<td>1":                                                                  "[N V] [[a 1]]",
		"<thead><tr><th rowspan=2>N<th colspan=2>Size<tr><th>W<th>H<tfoot><tr><td>f<tbody><tr><th>a<td>1<td>2": "[N Size W Size H] [[a 1 2] [f]]",
		"<tr><td>A<td>A<td><tr><td>1<td>2<td>3<td>4":                                                           "[1 2 3 4] [[A A ] [1 2 3 4]]",
		"<tr><th colspan=2>Title<tr><td></td><th>B<tr><td>1<td><table><tr><td>in<td>ner</table>":               "[1 B] [[1 in ner]]",
		"<tr><th>A<th>B<tr><td rowspan=0>1<td rowspan=x>2<tr><td>3":                                            "[A B] [[1 2] [1 3]]",
		"<tr><th colspan=2>Box<tr><th>Name<td>Bob<tr hidden><th>x<td>y<tr><th>Age<td>3":                        "[1 2] [[Box Box] [Name Bob] [Age 3]]",
		"<tr><td colspan=2>Title<tr><th>A<th>B<tr><th>1<td>2":                                                  "[A B] [[1 2]]",
		"<tr><td><b>A</b><td><font><b>A</b></font><td>&nbsp;<tr><td><b>1</b><td>2<td>3<td>4":                   "[A A 2 3 4] [[1 2 3 4]]",
		"<tr><td><b>Name</b><td><tr><td><b>Age</b><td>3":                                                       "[1 2] [[Name ] [Age 3]]",
		"<tr><th>A<th>B<tbody hidden><tr><td>x<tbody><tr><td style=display:none>id<td>1<td>2":                  "[A B] [[1 2]]",
		"<tr><th colspan=2>A<th>B<tr><td colspan=999>Fruit<tr><td colspan=2 rowspan=2>1<td rowspan=9>2<tr>":    "[A B] [[Fruit Fruit] [1 2]]",
		"": "[] []",
	} {
		table, err := parse(t, "<div><table>"+markup+"</table></div>").Table(FindHeader)
		Must(t, err)
		Equal(t, markup, fmt.Sprint(table.Header, table.Rows), want)
	}
	_, err := parse(t, "<table>"+strings.Repeat("<tr><td rowspan=65000 colspan=1000>", 3000)).Table(FindHeader)
	Equal(t, "a bomb of spans", err, ErrTableTooLarge)
	sections, err := parse(t, "<table>"+strings.Repeat("<tr><td colspan=1000>a<tr><td>1<td>2", 3000)).Table(FindHeader)
	Must(t, err)
	Equal(t, "rows between wide spans", len(sections.Rows), 6000)
	for header, want := range map[Header]string{NoHeader: "[1] [[a] [b] [c]]", 1: "[a] [[b] [c]]", 2: "[b] [[c]]", 9: "[] []"} {
		table, _ := parse(t, "<table><tr><th>a<tr><td>b<tr><td>c").Table(header)
		Equal(t, fmt.Sprint("header ", header), fmt.Sprint(table.Header, table.Rows), want)
	}
}

func TestXML(t *testing.T) {
	document, err := ParseXML(`
<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE rss [<!ENTITY own "é">]><rss xmlns="urn:d" xmlns:dc="urn:dc"><item><title><![CDATA[a<b]]> &amp; c&nbsp;& d</title>
<link>/x</link><pubDate>&own;</pubDate><dc:creator>e`+"\x01"+`</dc:creator></item></rss>`, weburl.FromSerialized("http://example.com/"))
	Must(t, err)
	root := document.Root()
	Equal(t, "texts", texts(t, root, `title, pubDate, pubdate, dc|creator`), "a<b & c & d|é|e")
	link, _ := all(t, root, "item > link")[0].Link()
	Equal(t, "link", link.String(), "http://example.com/x")
	Equal(t, "by prefix", evaluate(t, root, "string(/rss/item/dc:creator)"), any("e"))
	for _, bad := range []string{"", "text", "<a><b></a>", "<a><b>cut", strings.Repeat("<a>", 100_000)} {
		if _, err := ParseXML(bad, nil); err == nil {
			t.Errorf("%.20q parses", bad)
		}
	}
}

// FuzzSelectors holds plain selectors to cascadia's results, and all others to not panicking.
func FuzzSelectors(f *testing.F) {
	for _, css := range []string{"div > p + * ~ p, dl dd", "#main .x:not(i)", "p:nth-child(2n+1):has(> i)", `[title^="a" i]:is(p)`} {
		f.Add(css)
	}
	root := parse(f, sample)
	f.Fuzz(func(t *testing.T, css string) {
		selector, err := compileSelector(css)
		if err != nil {
			return
		}
		got := slices.Collect(root.Select(selector))
		isPlain := !strings.ContainsFunc(css, func(r rune) bool { return !strings.ContainsRune("abcdefhijklmnopqrstuvwxyz#.*>+~, ", r) })
		if other, err := cascadia.ParseGroup(css); err == nil && isPlain {
			Equal(t, "matches", len(got), len(cascadia.QueryAll(root.node, other)))
		}
	})
}

func FuzzDocuments(f *testing.F) {
	f.Add("<table><tr><th rowspan=2 colspan=3>a<tr><td>b</table>")
	f.Add("<a xmlns:b='c'><b:d e='&lt;'>f<![CDATA[g]]><?h i?></b:d></a>")
	f.Fuzz(func(t *testing.T, text string) {
		table, _ := parse(t, flatten(text, 2)).Table(FindHeader)
		Equal(t, "distinct column names", len(slices.Compact(slices.Sorted(slices.Values(table.Header)))), len(table.Header))
		if document, err := ParseXML(text, nil); err == nil {
			_, err := document.Root().InnerHTML()
			Must(t, err)
			Equal(t, "has an element", len(all(t, document.Root(), "*")) > 0, true)
		}
	})
}

func evaluate(t testing.TB, from Node, expression string) any {
	compiled, err := CompileXPath(expression)
	Must(t, err)
	result, err := from.XPath(context.Background(), compiled)
	Must(t, err)
	return result
}
