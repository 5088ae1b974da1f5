package article

import (
	"strings"
	"testing"

	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
)

const sentence = "This sentence is long enough to be taken for prose."

func read(t *testing.T, page string) Article {
	found, err := Read(extracttest.Parse(t, strings.ReplaceAll(page, "…", sentence), "http://a.test/2020/05/06/soup"))
	Must(t, err)
	found.Text, found.Markdown = strings.ReplaceAll(found.Text, sentence, "…"), strings.ReplaceAll(found.Markdown, sentence, "…")
	return found
}

func TestText(t *testing.T) {
	for page, want := range map[string]string{
		`<nav>…</nav><h1>Soup</h1><p>1 …<div class=ad>…</div><p>2 …<p>Follow us for more, every day of the week.`:                                    "1 …\n\n2 …",
		`<div><p>1 …</div><div id=comments><p>… …<p>… …</div>`:                                                                                       "1 …",
		`<div class=content-sidebar-wrap><h1>Soup</h1><div><p>1 …<p>2 …</div></div><p>…`:                                                             "1 …\n\n2 …",
		`<div>1 …<br>2 …<br><br>3 …</div>`:                                                                                                           "1 …\n2 …\n\n3 …",
		`<p>…<p><a href=/other>Another story with a long title</a><p>Advertisement<p>…`:                                                              "…\n\n…",
		`<article><h1>T</h1><div><p>… … … …</div><div><h2>Parts</h2><ul><li><label>2 eggs</label><li>Salt<li>Bake for an hour.</ul></div></article>`: "… … … …\n\nParts\n\n2 eggs\n\nSalt\n\nBake for an hour.",
		`<p>…<section id=cookies><h2>Jar<a href=#cookies>¶</a></h2><p>…</section><pre><span class=comment># x</span></pre>`:                          "…\n\nJar\n\n…\n\n# x",
		`<ul><li><a href=/a>One link</a><li><a href=/b>And another</a></ul>`:                                                                         "",
	} {
		Equal(t, page, read(t, page).Text, want)
	}
}

func TestMarkdownKeepsTheStructure(t *testing.T) {
	got := read(t, `<h1>Soup</h1><article><p>… <a href=b>See</a> <em>this</em>.<h2>Parts</h2>
<figure><img src=/p.png alt=Pot><figcaption>A pot</figcaption></figure><ol><li>Water<li>Salt</ol>
<table><tr><th>a<th>b<tr><td>1<td>2</table><pre><code class=language-go>if a {
	b()
}</code></pre><blockquote>…</blockquote><p>…</article>`)
	Equal(t, "markdown", got.Markdown, "… [See](http://a.test/2020/05/06/b) *this*.\n\n## Parts\n\n![Pot](http://a.test/p.png)\n\n1. Water\n2. Salt\n\n"+
		"| a | b |\n|---|---|\n| 1 | 2 |\n\n```go\nif a {\n\tb()\n}\n```\n\n> …\n\n…")
	Equal(t, "text", got.Text, "… See this.\n\nParts\n\nWater\n\nSalt\n\na\tb\n\n1\t2\n\nif a {\n\tb()\n}\n\n…\n\n…")
}

func TestTheBodyKeepsItsParts(t *testing.T) {
	const table = "| Port | Boats |\n|---|---|\n| [Northwick](http://a.test/n) | 12 |"
	for part, want := range map[string]string{
		`<table><tr><th>Port<th>Boats<tr><td><a href=/n>Northwick</a><td class=date>12</table>`:                 table,
		`<p>Pick a guide:<ul><li><a href=/p>The long guide to boats and harbours</a><li><a href=/g>Go</a></ul>`: "Pick a guide:\n\n- [The long guide to boats and harbours](http://a.test/p)\n- [Go](http://a.test/g)",
		`<p>Read more:<ul><li><a href=/p>One</a><li><a href=/g>Two</a></ul><h2>Boats</h2>`:                      "## Boats",
		`<div class=wp-caption><img src=s.gif data-original=/q.jpg><p class=wp-caption-text>At dawn</div>`:      "![](http://a.test/q.jpg)",
		`<div class=share><img src=/icon.png></div><img srcset="/s.jpg 1x, /l.jpg 2x">`:                         "![](http://a.test/l.jpg)",
		`<h2><a href=#toc>Why boats?</a></h2>`:                                                                  "## [Why boats?](http://a.test/2020/05/06/soup#toc)",
	} {
		Equal(t, part, read(t, "<article><h1>T</h1><p>1 …<p>2 …</p>"+part+"<p>3 …</article>").Markdown, "1 …\n\n2 …\n\n"+want+"\n\n3 …")
		if !strings.HasPrefix(want, "##") {
			Equal(t, "at the end: "+part, read(t, "<article><h1>T</h1><p>1 …<p>2 …</p>"+part+"</article>").Markdown, "1 …\n\n2 …\n\n"+want)
		}
	}
	got := read(t, "<p>… 10<sup>6</sup> <ruby>東<rt>とう</ruby> <math><mi>F</mi><annotation>F</annotation></math><pre><div>a</div><div> b</div></pre><p>…")
	Equal(t, "text", got.Text, "… 10^6 東 F\n\na\n b\n\n…")
}

func TestFacts(t *testing.T) {
	for page, want := range map[string]string{
		`<html lang=de><title>Hot soup today | The Site</title><h1><a href=/>The Site</a></h1><h2>Hot soup today</h2>`:      "Hot soup today||2020-05-06|de",
		`<title>Hot soup today | Site</title><meta name=author content="By The Cook"><time datetime=2019-01-02>then</time>`: "Hot soup today|The Cook|2019-01-02|",
		`<h1>Soup</h1><p>By The Cook | March 4, 2021`:                                                                       "Soup|The Cook|2021-03-04|",
		`<h1>Soup</h1><time class=updated datetime=2021-03-09>a</time> <time datetime=2021-03-04>b</time>`:                  "Soup||2021-03-04|",
		`<script type=application/ld+json>{"@graph": [{"@type": "NewsArticle", "headline": "Soup", "datePublished": "2018-01-02T03:04:05Z",
			"author": [{"@id": "a"}, "B"]}, {"@id": "a", "name": "A"}]}</script>`: "Soup|A, B|2018-01-02T03:04:05+00:00|",
	} {
		a := read(t, page+"<p>…")
		Equal(t, page, a.Title+"|"+a.Author+"|"+a.Date+"|"+a.Lang, want)
	}
}
