package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	. "scrape/runtime/testenv"
)

// treeCards is a list whose cards are links. Page 2's have no height.
func treeCards(page int) string {
	var cards strings.Builder
	for i, name := range [][]string{{"Oak", "Elm", "Ash"}, {"Yew", "Fir"}}[page-1] {
		fmt.Fprintf(&cards, `<a class=card href="/tree/%s"><h2>%s</h2>%s</a>`, name, name, map[int]string{1: fmt.Sprintf("<p class=height>%d m</p>", 20+i)}[page])
	}
	return `<title>Trees</title><h1>Woodland</h1><main>` + cards.String() + `</main>` + map[int]string{1: `<nav><a class=next href="/2">Next</a></nav>`}[page]
}

func TestTeachShowsWhatIsAwaitedMissingOrFailed(t *testing.T) {
	released := make(chan struct{})
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch name, isTree := strings.CutPrefix(hit.Target, "/tree/"); {
		case name == "Elm":
			return Status(w, 404)
		case isTree:
			select {
			case <-released:
			case <-r.Context().Done():
			}
			return `<title>Tree</title><p class=latin>` + name + `us vulgaris</p>`
		case hit.Target == "/2":
			return treeCards(2)
		}
		return treeCards(1)
	})
	p := newProject(t, "")
	te := p.teach("trees", site.URL+"/")
	te.choose("a.next", "")
	te.button("#next")
	te.choose("h2", "Oak")
	te.name("tree")
	te.choose(".height", "")
	te.name("height")
	te.hasRows(5)
	te.sees("weak", "none")
	te.await(`panel.querySelectorAll("small.bad-text").length == 1`)
	te.choose("h2", "Oak")
	te.button("#link")
	te.sees("loading", "Detail 1…", "Fetching pages…")
	te.button("#save")
	te.sees("saving", "Saving…")
	close(released)
	te.await(`!notice.hidden && copy.contentDocument.querySelector(".latin") && copy.contentDocument.URL.endsWith("/" + copy.dataset.page)`)
	te.await(`pages.innerText.includes("404") && !pages.innerText.includes("…")`) // that line moves the page down
	te.choose(".latin", "")
	te.name("latin")
	te.sees("failed", "404", "Ashus vulgaris")

	te.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
		return err
	}))
	te.sees("dark")
	te.do(chromedp.EmulateViewport(390, 1500))
	te.await(`document.documentElement.scrollWidth <= 390`)
	te.sees("phone")

	Must(t, os.RemoveAll(filepath.Join(p.dir, "trees.tests")))
	p.write("trees.tests", "in the way of the tests' folder")
	te.button("#save")
	te.sees("unrecorded", "Saved trees.lua", "Its tests are not recorded")
	te.await(`notice.className == ""`)
	run := p.do(1, "run", "trees.lua", "--set", "delay=0").shows(`{"tree":"Oak","height":"20 m","latin":"Oakus vulgaris"}`, `{"tree":"Fir","latin":"Firus vulgaris"}`)
	Equal(t, "items", run.itemCount(), 4)
}

func TestTeachsTableAgreesWithTheRun(t *testing.T) {
	site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch hit.Target {
		case "/old":
			http.Redirect(w, r, "/", http.StatusFound)
			return ""
		case "/2":
			return treeCards(2)
		}
		return treeCards(1)
	})
	p := newProject(t, "")
	te := p.teach("trees", site.URL+"/old", site.URL+"/")
	te.choose("h1", "")
	te.name("wood")
	te.choose("h2", "Oak")
	te.name("tree")
	te.hasRows(3)
	te.choose("a.next", "")
	te.button("#next")
	te.hasRows(5)
	te.await(`!window.field`)
	te.button("#undo")
	te.hasRows(3)
	te.button("#save")
	te.sees("agreed", "Saved trees.lua")
	p.do(0, "run", "trees.lua", "--set", "delay=0").prints(`{"wood":"Woodland","tree":"Oak"}`, `{"wood":"Woodland","tree":"Elm"}`, `{"wood":"Woodland","tree":"Ash"}`)
}

func TestTeachSaysWhenAPageNeedsRendering(t *testing.T) {
	site := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string {
		return `<title>App</title><noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div><script src=/app.js></script>`
	})
	te := newProject(t, "").teach("app", site.URL+"/")
	te.sees("shell", "start again with --render")
	te.button("#save")
	te.sees("nothing", "there is no field yet")
}
