package pagination

import (
	"strings"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

var listPage = weburl.FromSerialized("https://a.test/list?page=2")

func TestNextInHeader(t *testing.T) {
	for header, want := range map[string]string{
		`<https://a.test/list?page=1>; rel="prev", <https://a.test/list?page=3>; rel="next"`: "https://a.test/list?page=3",
		"</a.css>; rel=preload\n<?page=3&f=a,b;c>;REL=Next":                                  "https://a.test/list?page=3&f=a,b;c",
		`</z>; title="<y>; rel=next, \" x"; rel="last next"`:                                 "https://a.test/z",
		`</z>; rel="next-archive", </y>; title=next`:                                         "",
		`<?page=2>; rel=next, <mailto:a@a.test>; rel=next, <>; rel=next`:                     "",
	} {
		Equal(t, header, NextInHeader(strings.Split(header, "\n"), listPage), want)
	}
}

func FuzzNextInHeader(f *testing.F) {
	f.Add(`</z>; title="a"; rel="last next"`)
	f.Fuzz(func(t *testing.T, header string) {
		if next := NextInHeader([]string{header}, listPage); next != "" && !strings.HasPrefix(next, "http") {
			t.Errorf("got %q", next)
		}
	})
}
