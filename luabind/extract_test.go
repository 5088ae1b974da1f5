package luabind

import (
	"io"
	"maps"
	"slices"
	"testing"

	"scrape/runtime"
	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
)

func TestExtractedURLsCountAsAPublicPagesLinks(t *testing.T) {
	shell := NewShell(runtime.DefaultSettings(""), Environment{Stderr: io.Discard}, nil)
	root := extracttest.Parse(t, `<script type=application/ld+json>{"@type": "Thing", "url": "//schema.test"}</script>
		<script>a = ["http://js.test/"]</script><a href="http://next.test/?page=2" rel=next>Next page</a>`, "http://public.test/")
	shell.in.L.SetGlobal("doc", shell.in.newNode(node{root, origin{public: true}}))
	Must(t, shell.Eval(t.Context(), `local _ = { doc:schema("Thing"), doc:js("a"), doc:next_page() }`, true))
	sameNames(t, "links", slices.Collect(maps.Keys(shell.in.publicLinks)), []string{"http://schema.test/", "http://js.test/", "http://next.test/?page=2"})
}
