package article

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/dom"
)

func TestAManualKeepsItsHeadings(t *testing.T) {
	pages, _ := filepath.Glob("/usr/share/doc/python3.11/html/faq/*.html")
	if len(pages) == 0 {
		Missing(t, "python3.11-doc")
	}
	find := func(from dom.Node, css string) []dom.Node {
		selector, err := dom.Compile(css)
		Must(t, err)
		return slices.Collect(from.Select(selector))
	}
	all, kept := 0, 0
	for _, path := range pages {
		page, err := os.ReadFile(path)
		Must(t, err)
		body := find(extracttest.Parse(t, string(page), "http://a.test/"), "div.body")[0]
		found, err := Read(body)
		Must(t, err)
		for _, heading := range find(body, "h2, h3, h4") {
			all++
			if strings.Contains(found.Text, strings.TrimSuffix(heading.Text(), "¶")+"\n") {
				kept++
			} else {
				t.Logf("%s lacks %q", path, heading.Text())
			}
		}
	}
	Equal(t, "headings", kept, all)
}
