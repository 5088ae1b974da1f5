//go:build linux

package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Each function here makes a site under www, and returns the path to start from.

func (b *bench) makeCatalogue() (string, error) {
	const perList = 100
	random := rand.New(rand.NewPCG(1, 1))
	var index strings.Builder
	for list := range b.size(2, 100) {
		fmt.Fprintf(&index, "<li><a class=list href=\"list-%d.html\">%s</a></li>\n", list, words(random, 2))
		var links strings.Builder
		for id := list * perList; id < (list+1)*perList; id++ {
			fmt.Fprintf(&links, "<li><a class=product href=\"product/%d.html\">%s</a></li>\n", id, words(random, 3))
			if err := writeFile(b.path("www", "shop", "product", fmt.Sprint(id, ".html")), productPage(random, id)); err != nil {
				return "", err
			}
		}
		if err := writeFile(b.path("www", "shop", fmt.Sprint("list-", list, ".html")), listPage(links.String())); err != nil {
			return "", err
		}
	}
	return "/shop/index.html", writeFile(b.path("www", "shop", "index.html"), listPage(index.String()))
}

func listPage(items string) string {
	return "<!DOCTYPE html><html><head><title>List</title></head><body><ul>\n" + items + "</ul></body></html>\n"
}

var vocabulary = strings.Fields(`oak steel linen copper wool glass amber slate cedar cotton lamp chair table kettle shelf
	basket mirror blanket clock vase sturdy light folding handmade classic narrow wide soft bright quiet for with and in
	the every kitchen garden study hallway lasts fits cleans easily well arrives packed flat café naïve`)

func words(random *rand.Rand, count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(list, " ")
}

// productPage is about 17 KB. Its fields lie behind the menu, and the last behind the reviews.
func productPage(random *rand.Rand, id int) string {
	var page strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	add(`<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>%s</title>`, words(random, 4))
	add(`<link rel="stylesheet" href="/site.css"><script>window.product = {"id": %d};</script></head><body>`, id)
	add(`<header><nav class="menu"><ul>`)
	for i := range 60 {
		add(`<li class="menu-item"><a href="/shop/category/%d">%s</a></li>`, i, words(random, 2))
	}
	add(`</ul></nav></header><main><div class="product" id="p%d"><h1>%s</h1>`, id, words(random, 4))
	add(`<img class="photo" src="/photos/%d.jpg" alt="%s">`, id, words(random, 3))
	add(`<p class="price">&pound;%d.%02d</p><div class="description">`, random.IntN(500), random.IntN(100))
	for range 6 {
		add(`<p>%s <em>%s</em> &amp; %s.</p>`, words(random, 30), words(random, 2), words(random, 30))
	}
	add(`</div><table class="details"><tr><th>Code</th><td class="sku">SKU-%06d</td></tr>`, id)
	for range 10 {
		add(`<tr><th>%s</th><td>%s</td></tr>`, words(random, 1), words(random, 3))
	}
	add(`</table></div><section class="reviews">`)
	for range 23 {
		add(`<article class="review"><h3>%s</h3><span class="stars" data-stars="%d"></span><p>%s</p></article>`,
			words(random, 3), 1+random.IntN(5), words(random, 38))
	}
	add(`</section><ul class="tags">`)
	for range 4 {
		add(`<li class="tag">%s</li>`, words(random, 1))
	}
	add(`</ul></main><footer><ul>`)
	for i := range 30 {
		add(`<li><a href="/help/%d">%s</a></li>`, i, words(random, 2))
	}
	add(`</ul></footer></body></html>`)
	return page.String()
}

func (b *bench) makeDocs() (string, error) {
	const manual = "/usr/share/doc/python3.11/html"
	if _, err := os.Stat(manual); err != nil {
		return "", errors.New("Debian's python3.11-doc is not installed") //nolint:staticcheck // a proper noun
	}
	return "/docs/index.html", os.Symlink(manual, b.path("www", "docs"))
}

// makeArticles serves each page under several URLs, so that starting a program is not most of the work.
func (b *bench) makeArticles() (string, error) {
	files, _ := filepath.Glob(filepath.Join(b.corpus, "article", "*", "*.html.gz"))
	if len(files) == 0 {
		return "", fmt.Errorf("there are no pages in %s; see -corpus", filepath.Join(b.corpus, "article"))
	}
	var links strings.Builder
	for i, file := range files {
		page, err := gunzip(file)
		if err != nil {
			return "", err
		}
		if err := writeFile(b.path("www", "articles", fmt.Sprint(i, ".html")), page); err != nil {
			return "", err
		}
		for replay := range b.size(1, 10) {
			fmt.Fprintf(&links, "<li><a href=\"%d.html?replay=%d\">article</a></li>\n", i, replay)
		}
	}
	return "/articles/index.html", writeFile(b.path("www", "articles", "index.html"), listPage(links.String()))
}

func gunzip(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(reader)
	return string(content), err
}
