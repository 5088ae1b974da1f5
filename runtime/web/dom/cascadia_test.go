package dom

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"

	"github.com/andybalholm/cascadia"
)

// TestWhereCascadiaIsWrong holds a case for each part of a selector that is matched here. One that cascadia comes to get
// right is a reason to hand that part over.
func TestWhereCascadiaIsWrong(t *testing.T) {
	for _, c := range []struct{ markup, css, want string }{
		{`<p>a</p>`, `:scope > body > p`, "a"}, {`<p>a</p>`, `> html p`, "a"}, {`<p>a</p>`, `:is(p, b)`, "a"}, {`<p>a</p>`, `:where(p)`, "a"},
		{`<div><p>a</div>`, `div:has(> p)`, "a"}, {`<p id=5>a`, `[id=5]`, "a"}, {`<form method=POST>a`, `[method=post]`, "a"},
		{`<svg viewBox="0">a</svg>`, `[viewBox]`, "a"}, {`<svg><clipPath>a</svg>`, `clipPath`, "a"},
		{`<p>a</p><template><p>b</p></template>`, `p`, "a"}, {`<p> </p><b>a</b>`, `p:not(:empty) + b`, "a"},
		{`<select><option>a<option>b</select>`, `:checked`, "a"}, {`<p>a<script>b</script><p>b`, `p:contains(b)`, "b"},
		{`<i></i><p>a`, `:nth-child(1 of p)`, "a"},
	} {
		root := parse(t, c.markup)
		Equal(t, c.css, texts(t, root, c.css), c.want)
		if theirs, err := cascadia.Compile(c.css); err == nil && slices.Equal(slices.Collect(root.each(root.selection().FindMatcher(theirs))), all(t, root, c.css)) {
			t.Errorf("cascadia gets %s right", c.css)
		}
	}
}

// BenchmarkAgainstCascadia times the selectors that both get right, on pages that have no index.
func BenchmarkAgainstCascadia(b *testing.B) {
	var roots []Node
	for _, page := range articles(b) {
		roots = append(roots, parse(b, page))
	}
	long := []Node{parse(b, strings.Repeat("<p>a", 5000))}
	for css, roots := range map[string][]Node{
		"h1": roots, ".title": roots, "#content": roots, "a[href]": roots, `[href^="/"]`: roots, "div p": roots, "ul > li a": roots, "h2 + p": roots,
		"li:first-child": roots, "a:not(.more)": roots, "p:nth-child(odd)": long, "h2 ~ p": long,
	} {
		b.Run(css, func(b *testing.B) {
			ours, err := Compile(css)
			Must(b, err)
			theirs := cascadia.MustCompile(css)
			var own, other time.Duration
			for b.Loop() {
				// Each has a pass of its own, so that neither finds a page in the processor's cache.
				begun := time.Now()
				for _, root := range roots {
					root.doc.walked = 0
					root.Select(ours)
				}
				between := time.Now()
				for _, root := range roots {
					root.selection().FindMatcher(theirs)
				}
				own, other = own+between.Sub(begun), other+time.Since(between)
			}
			b.ReportMetric(float64(other)/float64(own), "times-as-fast")
		})
	}
}
