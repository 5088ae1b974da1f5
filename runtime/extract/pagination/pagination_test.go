package pagination

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

func TestScore(t *testing.T) {
	type labelled struct{ Label, URL, Text string }
	var all, heldOut, followable, pages F1
	var tally Tally
	for _, c := range Cases[struct {
		File, URL, Group string
		Expected         []labelled
	}](t, "pagination") {
		root := extracttest.Page(t, "pagination", c.File, c.URL)
		wanted := map[string][]string{}
		for _, link := range c.Expected {
			if url, err := weburl.Parse(link.URL); err == nil && !slices.Contains(wanted[link.Label], url.WithoutFragment().String()) {
				wanted[link.Label] = append(wanted[link.Label], url.WithoutFragment().String())
			}
		}
		got := Timed(&tally, func() string { return NextPage(root) })
		isWanted, same := len(wanted["NEXT"]) > 0, slices.Contains(wanted["NEXT"], got)
		// Some labels cannot be followed through a list: they run a script, or call the way back to newer posts "next".
		if !slices.ContainsFunc(c.Expected, func(l labelled) bool {
			text := strings.ToLower(l.Text)
			return l.Label == "NEXT" && (strings.HasPrefix(l.URL, "javascript:") || strings.Contains(text, "newer")) || l.Label == "PREV" && strings.Contains(text, "older")
		}) {
			followable.Add(got != "", isWanted, same)
		}
		all.Add(got != "", isWanted, same)
		if HeldOut(c.Group) {
			heldOut.Add(got != "", isWanted, same)
		} else if !same && (isWanted || got != "") {
			Miss(t, c.File, c.URL, "got", got, "want", wanted["NEXT"])
		}
		pages.Missed += len(wanted["PAGE"])
		for _, link := range Find(root) {
			if link.Kind == Page && slices.Contains(wanted["PAGE"], link.URL) {
				pages.True, pages.Missed = pages.True+1, pages.Missed-1
			} else if link.Kind == Page {
				pages.False++
			}
		}
	}
	all.Report(t, "next_page", 0.865, tally.Each())
	heldOut.Report(t, "next_page, held-out sites", 0.82, tally.Each())
	followable.Report(t, "next_page, labels that lead on", 0.96, tally.Each())
	pages.Report(t, "pagination: numbered links", 0.78, tally.Each())
}

func TestNextPage(t *testing.T) {
	for _, c := range [][3]string{
		{"/list", `<a href="?page=2">Next</a>`, "/list?page=2"},
		{"/list", `<link rel=next href="/list/page/2">`, "/list/page/2"},
		{"/list", `<a href="?cursor=eyJ4">Nächste Seite</a>`, "/list?cursor=eyJ4"},
		{"/", `<ul class=pager><li class=next><a href="catalogue/page-2.html">next</a></ul>`, "/catalogue/page-2.html"},
		{"/page/2/", `<a href="/">Newer posts</a> <a href="/page/3/">Older posts</a>`, "/page/3/"},
		{"/l?p=2", `<p><a href="?p=1">1</a> <b>2</b> <a href="?p=3">3</a> <a href="?p=9">9</a> <a href="?p=9">»</a>`, "/l?p=3"},
		{"/l?p=9", `<p class=pager><a href="?p=8">8</a> <b>9</b> <a href="?p=9">Next</a>`, ""},
		{"/l?p=9", `<p class=pager><a href="?p=8">8</a> <b>9</b> <a href="?p=1">Next</a>`, ""},
		{"/l?p=9", `<li class=disabled><a href="?p=10">Next</a>`, ""},
		{"/l?p=2", `<p class=pager><a href="?p=1">1</a> <b>2</b> <a href="?p=3">3</a> <a href="?p=10">»</a>`, "/l?p=3"},
		{"/page/2/", `<a href="/page/3/">« Previous Entries</a> <a href="/">Next Entries »</a>`, "/page/3/"},
		{"/newest", `<a href="newest?next=3901&n=31">More</a>`, "/newest?next=3901&n=31"},
		{"/", `<a href="?p=7">More</a> <a href="?p=8">More</a>`, ""},
		{"/list", `<a href="#">Next</a> <a href="javascript:go(2)">Next</a>`, ""},
		{"/list", `<div class=carousel><a href="/slide/b" class=next>›</a></div>`, ""},
		{"/a-story", `<a href="/another-story" rel=next>The next big thing in soup</a>`, ""},
	} {
		got := NextPage(extracttest.Parse(t, c[1], "http://a.test"+c[0]))
		Equal(t, c[1], strings.TrimPrefix(got, "http://a.test"), c[2])
	}
}

func TestLinks(t *testing.T) {
	page := `<nav><a href="?p=1">First</a> <a href="?p=3">‹</a> <a href="?p=3">3</a> <b>4</b> <a href="?p=5">5</a> <a href="?p=5">›</a> <a href="?p=9">Last</a></nav>`
	got := fmt.Sprint(Find(extracttest.Parse(t, page+page, "http://a.test/?p=4")))
	Equal(t, "links", strings.ReplaceAll(got, "http://a.test/?p=", ""), "[{1 first 0} {3 prev 0} {3 page 3} {5 page 5} {5 next 0} {9 last 0}]")
}
