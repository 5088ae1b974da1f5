package markdown

import (
	"strings"
	"testing"

	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
)

var examples = map[string]string{
	`<nav><a href=/>Home</a></nav><h2>C<i>x</i> #</h2><p>a<br>b<br><br>c<hr><p hidden>d`: "[Home](http://a.test/)\n\n## C*x* \\#\n\na  \nb\n\nc\n\n---",
	`<b> a </b><b><i>b</i></b> <i>(c)</i>d <s>e</s>`:                                     "**a _b_** <em>(c)</em>d ~~e~~",
	`1. a_b _c_ &amp;copy; R&D &lt;b> a < b [x] <p>- 2*3`:                                "1\\. a_b \\_c\\_ \\&copy; R&D \\<b> a < b \\[x\\]\n\n\\- 2\\*3",
	`Wow!<a href="x (1)">a</a> <a href=" java&#9;script:x()">b</a> <a href=#c></a>`:      `Wow\![a](http://a.test/d/x%20\(1\)) b`,
	`<a href=x><h3>T</h3><p>t</p></a>`:                                                   "### [T](http://a.test/d/x)\n\n[t](http://a.test/d/x)",
	`<img src=s.gif data-src=a.jpg alt="[A]"><noscript><img src=a.jpg></noscript>`:       `![\[A\]](http://a.test/d/a.jpg)`,
	"<code><b>a</b> `b</code> <code>c</code> 10<sup>6</sup><sup>1</sup>":                 "**`a`** `` `b `` `c` 10<sup>6</sup><sup>1</sup>",

	`<ul><li>a</li><ul><li>b</ul><li><p>c<p>d</ul><ol start=9><li>e<li>f<ol start=2><li>g</ol></ol><ol><li>h</ol>`: "- a\n  - b\n- c\n\n  d\n\n9. e\n10. f\n\n    2. g\n\n1) h",
	"<blockquote>a<pre class=language-go>```\n\n\tb\n</pre></blockquote>":                                          "> a\n>\n> ````go\n> ```\n>\n> \tb\n> ````",
	`<pre><table><tr><td>cd src</td></tr> <tr><td>make</td></tr></table></pre>`:                                    "```\ncd src\nmake\n```",

	`<table><caption>T</caption><tr><th>A<th>B<tr><td rowspan=2><code>a|b</code><td>c<br>d<tr><td><pre>e` + "\n" + ` f</pre>`: "T\n\n| A | B |\n|---|---|\n| `a\\|b` | c <br>d |\n|  | <pre><code>e&#10; f</code></pre> |",
	`<table><tr><td>a<td hidden>x<td>1</table>`:              "|  |  |\n|---|---|\n| a | 1 |",
	`<table><tr><td><h1>a</h1>b<td><table><tr><th>c</table>`: "# a\n\nb\n\n| c |\n|---|",

	`<math><semantics><mi>a</mi><annotation encoding=application/x-tex>a &lt;b_1</annotation></semantics></math>`: `$a \lt b_1$`,
	`<math><msup><mi>x</mi><mn>2</mn></msup></math> <ruby>東<rt>とう</ruby>`:                                         "x^2 東",
	`<x-a><template shadowrootmode=open><h1><slot></slot></h1></template>T</x-a>`:                                 "# T",
}

func TestExamples(t *testing.T) {
	for page, want := range examples {
		got, err := Of(extracttest.Parse(t, page, "http://a.test/d/p"))
		Must(t, err)
		Equal(t, page, got, want)
	}
}

func TestLinksCannotMultiplyAPage(t *testing.T) {
	long := strings.Repeat("x", 20_000)
	for _, page := range []string{`<base href="/` + long + `/">` + strings.Repeat("<a href=a>a</a>", 500), "<a href=" + long + ">" + strings.Repeat("<p>a", 500)} {
		_, err := Of(extracttest.Parse(t, page, "http://a.test/"))
		Equal(t, page[:10], err, errTooLarge)
	}
}
