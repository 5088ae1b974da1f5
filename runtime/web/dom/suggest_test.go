package dom

import (
	"slices"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/charset"
)

func TestSuggestPrefersWhatLasts(t *testing.T) {
	for page, want := range map[string]string{
		`<p>a</p><p class="css-1x2y3z mt-4 price">Target</p>`:                                    ".price",
		`<p class=big>a</p><span class=value itemprop=price>The target</span>`:                   "[itemprop='price']",
		`<div id=product-4711><b>a</b></div><div id=offer><b>target</b></div>`:                   "#offer b",
		`<table><tr><th>Size<td>a<tr><th>Code:<td>target</table>`:                                "th:contains('Code') + td",
		`<ul class=menu><li>a</ul><ul class=tags><li>b<li>target</ul>`:                           ".tags li",
		`<script>target</script><p>a long text about the target</p><h1>Target</h1>`:              "h1",
		`<div><p>a</p></div><section><div><i>b</i><p>c</p></div></section><div><p>tar<b>get</b>`: "div:nth-of-type(2) > p",
		`<p>nothing</p>`: "",
	} {
		d, err := ParseHTML(page, nil, charset.UTF8)
		Must(t, err)
		Equal(t, page, append(d.Root().Suggest("target"), "")[0], want)
	}
}

func TestSuggestionsFindTheirTextOnRealPages(t *testing.T) {
	paragraphs, err := Compile("body p")
	Must(t, err)
	for _, page := range articles(t)[:Size(20, 124)] {
		d, err := ParseHTML(page, nil, charset.UTF8)
		Must(t, err)
		visible := d.Root().Text()
		for p := range d.Root().Select(paragraphs) {
			text := p.Text()
			if len(text) < 80 || !strings.Contains(visible, text) {
				continue
			}
			suggested := d.Root().Suggest(text)
			Equal(t, "any for "+text, len(suggested) > 0, true)
			for _, css := range suggested {
				selector, err := Compile(css)
				Must(t, err)
				Equal(t, css+" finds its text", slices.ContainsFunc(slices.Collect(d.Root().Select(selector)), func(n Node) bool {
					return strings.Contains(strings.ToLower(n.Text()), strings.ToLower(text))
				}), true)
			}
			break
		}
	}
}
