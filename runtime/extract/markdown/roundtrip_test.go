package markdown

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
)

var commonMark = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))

var (
	blockTags  = regexp.MustCompile(`^(p|div|br|hr|h\d|ul|ol|li|dl|dt|dd|t[dhr]|table|caption|pre|blockquote|section|aside|nav|form|figure|figcaption|details|summary)$`)
	unseenTags = regexp.MustCompile(`^(head|script|style|template)$`)
	headings   = regexp.MustCompile(`^h\d$`)
)

// contents reads a page with none of the code under test, and lists its words, headings, code blocks and cells.
func contents(t testing.TB, page string) map[string][]string {
	root, err := html.ParseWithOptions(strings.NewReader(page), html.ParseOptionEnableScripting(false))
	Must(t, err)
	found := map[string][]string{}
	var textOf func(*html.Node) string
	textOf = func(n *html.Node) string {
		if n.Type == html.TextNode {
			return strings.NewReplacer("\u00ad", "", "\u200b", "").Replace(n.Data)
		} else if n.Type == html.CommentNode || unseenTags.MatchString(n.Data) {
			return ""
		}
		for _, a := range n.Attr {
			if a.Key == "hidden" || (a.Key == "style" && strings.Contains(a.Val, "display: none")) {
				return ""
			}
		}
		var joined strings.Builder
		for child := range n.ChildNodes() {
			joined.WriteString(textOf(child))
		}
		text := joined.String()
		switch folded := strings.Join(strings.Fields(text), " "); {
		case folded == "":
		case n.Data == "pre":
			found["code blocks"] = append(found["code blocks"], strings.TrimRight(text, "\n"))
		case n.Data == "td" || n.Data == "th":
			found["cells"] = append(found["cells"], folded)
		case headings.MatchString(n.Data):
			found["headings"] = append(found["headings"], n.Data+" "+folded)
		}
		if blockTags.MatchString(n.Data) {
			return "\n" + text + "\n"
		}
		return text
	}
	found["words"] = strings.Fields(textOf(root))
	return found
}

// difference renders a page's Markdown again, and describes the first change in one of the kinds of its contents.
func difference(t testing.TB, page string, kinds ...string) string {
	text, err := Of(extracttest.Parse(t, page, "http://a.test/d/p"))
	Must(t, err)
	var again bytes.Buffer
	Must(t, commonMark.Convert([]byte(text), &again))
	before, after := contents(t, page), contents(t, again.String())
	for _, kind := range kinds {
		want, got := append(before[kind], "the end"), append(after[kind], "the end")
		for i := range min(len(want), len(got)) {
			if want[i] != got[i] {
				return fmt.Sprintf("%s: after %.80q comes %.200q, not %.200q", kind, want[max(0, i-3):i], got[i], want[i])
			}
		}
	}
	return ""
}

func TestPythonsManualReadsBackTheSame(t *testing.T) {
	const manual = "/usr/share/doc/python3.11/html/"
	var pages []string
	_ = filepath.WalkDir(manual, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".html") {
			pages = append(pages, path)
		}
		return nil
	})
	if len(pages) == 0 {
		Missing(t, "python3.11-doc")
	}
	read := 0
	for i := 0; i < len(pages); i += Sizes(25, 3, 1) {
		page, err := os.ReadFile(pages[i])
		Must(t, err)
		Equal(t, pages[i], difference(t, string(page), "words", "headings", "code blocks", "cells"), "")
		read++
	}
	t.Log(read, "pages")
}

// TestTagSoupReadsBackTheSame mixes Markdown's own signs with the tags that give them a meaning.
func TestTagSoupReadsBackTheSame(t *testing.T) {
	pieces := strings.Split("<b>,</b>,<i>,</i>,<s>,</s>,<code>,</code>,<a href=x>,</a>,<sup>,</sup>,<br>,<p>,<li>,<ol start=3>,</ol>,<ul>,</ul>,<blockquote>,"+
		"</blockquote>,<h2>,</h2>,<hr>,<img src=x>, , ,a,b,é,1,。,€,*,_,`,~,#,-,+,=,.,),(,[,],!,\\,|,:,&lt;,>,&amp;,;,lt", ",")
	for seed := range uint64(Sizes(3000, 20_000, 300_000)) {
		random := rand.New(rand.NewPCG(seed, 0))
		page := []string{"", "", "<table><tr><th>"}[seed%3]
		for range 2 + random.IntN(16) {
			page += pieces[random.IntN(len(pieces))]
		}
		if changed := difference(t, page, "words"); changed != "" {
			text, _ := Of(extracttest.Parse(t, page, "http://a.test/"))
			t.Fatalf("%s\n%s\n%s", page, text, changed)
		}
	}
}
