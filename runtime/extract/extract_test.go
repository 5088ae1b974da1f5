// Package extract_test gives every kind of extraction the inputs that it was not made for.
package extract_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"scrape/runtime/extract/article"
	"scrape/runtime/extract/date"
	"scrape/runtime/extract/extracttest"
	"scrape/runtime/extract/fuzzy"
	"scrape/runtime/extract/jsliteral"
	"scrape/runtime/extract/loginform"
	"scrape/runtime/extract/markdown"
	"scrape/runtime/extract/pagination"
	"scrape/runtime/extract/price"
	"scrape/runtime/extract/structured"
	"scrape/runtime/extract/value"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/dom"
)

// calls return what they find, as a value.Value.
var calls = map[string]func(text string, root dom.Node) value.Value{
	"article": func(_ string, root dom.Node) value.Value { return fmt.Sprint(article.Read(root)) },
	"markdown": func(_ string, root dom.Node) value.Value {
		text, err := markdown.Of(root)
		if err != nil {
			return err.Error()
		}
		return text
	},
	"structured": func(_ string, root dom.Node) value.Value { data, _ := structured.Read(root); return data },
	"schema": func(_ string, root dom.Node) value.Value {
		things, _ := structured.Schema(root, "Thing")
		return things
	},
	"pagination": func(_ string, root dom.Node) value.Value { return fmt.Sprint(pagination.Find(root)) },
	"login_form": func(_ string, root dom.Node) value.Value { login, _ := loginform.Find(root); return login.User },
	"page js":    func(_ string, root dom.Node) value.Value { v, _ := jsliteral.InPage(root, "a"); return v },
	"js":         func(text string, _ dom.Node) value.Value { v, _ := jsliteral.First(text); return v },
	"date":       func(text string, _ dom.Node) value.Value { return date.Parse(text, date.Options{}) },
	"price": func(text string, _ dom.Node) value.Value {
		return fmt.Sprint(price.Parse(text, price.Options{Nearby: text}))
	},
	"fuzzy": func(text string, _ dom.Node) value.Value {
		return fmt.Sprint(fuzzy.Weighted(text, "a short text"), fuzzy.Weighted(text, text[len(text)/2:]))
	},
}

func extractAll(t *testing.T, name, text string) {
	root := extracttest.Parse(t, text, "http://a.test/list?page=2")
	for call, extract := range calls {
		if found := value.JSON(extract(text, root)); !json.Valid([]byte(found)) || len(found) > 8<<20+200*len(text) {
			t.Errorf("%s gives %d bytes for the %d of %s: %.200s", call, len(found), len(text), name, found)
		}
	}
}

const prose = "A sentence that is long enough to count as prose. "

// shapes are a start, and a part to repeat, in which # counts up.
var shapes = map[string][2]string{
	"json": {"[", `{"a":[#,"x"]},`}, "brackets": {"<script>a=", "[{a:"}, "quotes": {"<script>", `a="'{`}, "assignments": {"<script>", "a=[1,"},
	"digits": {"", "1.2,"}, "spaced digits": {"", "1 "}, "paragraphs": {"", "<p>" + prose}, "one paragraph": {"<p>", prose + "*_[<b>x</b><br>"},
	"escapes": {"<p>" + prose, "*_[`#<!-1. "}, "breaks": {"<p>" + prose, "a<br><br>"}, "bold runs": {"<p>" + prose, "<b>x</b>"}, "spaces": {"<p>" + prose, "<i> </i>x"},
	"quotations": {"", "<blockquote><ul><li>" + prose}, "divs": {"", "<div class=a>" + prose}, "items": {"<ol>", "<li>" + prose},
	"lists": {"", "<ul><li>" + prose + "</ul>"}, "rows": {"<table>", "<tr><td>" + prose + "<td>#"}, "cells": {"<table><tr>", "<td>" + prose},
	"code": {"<pre>" + prose, "`\n"}, "headings": {"<title>a b c</title>", "<h1>a b #</h1>" + prose}, "pictures": {"<p>" + prose, "<img src=#>x"},
	"page numbers": {"", `<a href="?page=#">#</a> `}, "pagers": {"", `<p class=pager><b>1</b><a href="?page=#">2</a><a href="?p=#">next</a></p>`},
	"nested pagers": {"", `<div><a href="?page=#">#</a>`}, "forms": {"", "<form><input name=u><input type=password name=p></form>"},
	"fields":           {"<form>", "<input name=u#><input type=password name=p#><button>Log in</button>"},
	"nested items":     {"", `<div itemscope itemtype=Thing itemprop="a b" class="h-a p-a e-b" typeof=Thing property=a>x`},
	"references":       {"", `<i id=a# itemscope itemtype=T itemprop=a itemref="a1 a2 a3 a#" class=vcard>x</i>`},
	"graph":            {`<script type=application/ld+json>[`, `{"@id":"#","@type":"Article","author":[{"@id":"1"},{"@id":"2"},{"@id":"#0"},{"@id":"#1"}]},`},
	"introduced lists": {"<p>" + prose, "a:<ul><li>b</ul>"}, "tables": {"", "<table><tr><th>a<th>b<tr><td>#<td>"}, "formulas": {"<p>" + prose, "<math><msup><mn>1</mn>"},
	"slots": {"", "<x-a><template shadowrootmode=open><slot></slot></template>1<sup>2</sup>"}, "multiples": {"", "1万"},
	"long base": {`<base href="/` + strings.Repeat("x", 20000) + `/">` + prose, `<a class="h-a" rel=next href=#>#</a>` + prose},
}

func shape(name string, size int) string {
	var text strings.Builder
	if name == "binary" {
		random := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(random)
		return string(random)
	}
	text.WriteString(shapes[name][0])
	for i := 1; text.Len() < size; i++ {
		text.WriteString(strings.ReplaceAll(shapes[name][1], "#", fmt.Sprint(i)))
	}
	return text.String()
}

func shapeNames() []string { return append(slices.Sorted(maps.Keys(shapes)), "binary") }

func TestAnyShapeGivesAResultInProportion(t *testing.T) {
	extractAll(t, "nothing", "")
	for _, name := range shapeNames() {
		extractAll(t, name, shape(name, Size(30_000, 1_000_000)))
	}
}

func TestEveryPageOfTheCorpus(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(filepath.Dir(Corpus(t, "article")), "*", "pages", "*.gz"))
	Must(t, err)
	Equal(t, "has pages", len(files) > 900, true)
	for i := 0; i < len(files); i += Sizes(50, 10, 1) {
		extractAll(t, files[i], string(Gunzip(t, files[i])))
	}
}

func FuzzPages(f *testing.F) {
	for _, name := range shapeNames() {
		f.Add(shape(name, 200))
	}
	f.Fuzz(func(t *testing.T, text string) { extractAll(t, "the input", text) })
}

// BenchmarkGrowth reports how much longer a byte takes in 800 KB than in 100 KB: linear is 1, and quadratic 8.
func BenchmarkGrowth(b *testing.B) {
	for call, extract := range calls {
		b.Run(call, func(b *testing.B) {
			worst, slowest := 0.0, time.Duration(0)
			for _, name := range shapeNames() {
				var spent [2]time.Duration
				for i, size := range []int{100_000, 800_000} {
					text := shape(name, size)
					root := extracttest.Parse(b, text, "http://a.test/list?page=2")
					begun := time.Now()
					extract(text, root)
					spent[i] = max(time.Since(begun), 10*time.Millisecond) // less is mostly noise
				}
				growth := float64(spent[1]) / float64(spent[0]) / 8
				worst, slowest = max(worst, growth), max(slowest, spent[1])
				if growth > 2.5 || spent[1] > 2*time.Second {
					b.Logf("%s: %v, then %v", name, spent[0], spent[1])
				}
			}
			b.ReportMetric(worst, "worst-growth")
			b.ReportMetric(slowest.Seconds(), "worst-s")
		})
	}
}
