// Package extracttest gives the tests of extraction their pages.
package extracttest

import (
	"testing"

	"scrape/runtime/testenv"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// Parse returns the root of a page; url may be "".
func Parse(t testing.TB, text, url string) dom.Node {
	t.Helper()
	base, _ := weburl.Parse(url)
	doc, err := dom.ParseHTML(text, base, "utf-8")
	testenv.Must(t, err)
	return doc.Root()
}

// Page parses a file of the corpus.
func Page(t testing.TB, folder, file, url string) dom.Node {
	t.Helper()
	return Parse(t, string(testenv.Gunzip(t, testenv.Corpus(t, folder, file))), url)
}
