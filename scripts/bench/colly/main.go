// Command colly runs the benchmark's jobs in Colly: colly JOB START_URL CACHE_FOLDER, where the folder may be "".
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"
)

const connections = 32

type item map[string]any

// A job queues a page's links, and returns its item or nil.
var jobs = map[string]func(page *colly.HTMLElement) item{
	"catalogue": func(page *colly.HTMLElement) item {
		if !strings.Contains(page.Request.URL.Path, "/product/") {
			follow(page, "a.list, a.product")
			return nil
		}
		return item{
			"title": firstText(page, "h1"), "price": firstText(page, ".price"), "sku": firstText(page, "table.details .sku"),
			"photo": first(page, "img.photo").AttrOr("src", ""),
			"tags":  page.DOM.Find(".tags .tag").Map(func(_ int, tag *goquery.Selection) string { return text(tag) }),
		}
	},
	"docs": func(page *colly.HTMLElement) item {
		follow(page, `a[href*=".html"]`)
		return item{"url": page.Request.URL.String(), "title": firstText(page, "title"), "functions": attributes(page, "dl.function > dt", "id")}
	},
	"articles": func(page *colly.HTMLElement) item {
		if page.Request.Depth == 1 {
			follow(page, "a")
			return nil
		}
		return item{
			"url": page.Request.URL.String(), "title": firstText(page, "title"),
			"summary": first(page, `meta[property="og:description"]`).AttrOr("content", ""),
			"dates":   attributes(page, "time", "datetime"), "scripts": attributes(page, "script", "src"),
		}
	},
}

func first(page *colly.HTMLElement, css string) *goquery.Selection {
	return page.DOM.FindMatcher(goquery.Single(css)).First()
}

func text(node *goquery.Selection) string { return strings.Join(strings.Fields(node.Text()), " ") }

func firstText(page *colly.HTMLElement, css string) string { return text(first(page, css)) }

func attributes(page *colly.HTMLElement, css, name string) []string {
	values := []string{}
	for _, node := range page.DOM.Find(css).EachIter() {
		if value, found := node.Attr(name); found {
			values = append(values, value)
		}
	}
	return values
}

// queued is needed because Colly's own test for repeats is not atomic, and lets some pages through twice.
var queued sync.Map

func follow(page *colly.HTMLElement, css string) {
	seen := map[string]bool{}
	for _, href := range attributes(page, css, "href") {
		href, _, _ = strings.Cut(href, "#")
		if !seen[href] {
			seen[href] = true
			link := page.Request.AbsoluteURL(href)
			if _, repeated := queued.LoadOrStore(link, true); !repeated {
				_ = page.Request.Visit(link) // an error is the start page, or another host
			}
		}
	}
}

func main() {
	if len(os.Args) != 4 || jobs[os.Args[1]] == nil {
		log.Fatal("usage: colly catalogue|docs|articles START_URL CACHE_FOLDER")
	}
	if err := run(jobs[os.Args[1]], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(job func(*colly.HTMLElement) item, start, cache string) error {
	site, err := url.Parse(start)
	if err != nil {
		return err
	}
	collector := colly.NewCollector(colly.Async(), colly.AllowedDomains(site.Hostname()), colly.CacheDir(cache))
	collector.WithTransport(&http.Transport{MaxIdleConnsPerHost: connections})
	if err := collector.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: connections}); err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	var writing sync.Mutex
	collector.OnHTML("html", func(page *colly.HTMLElement) {
		if found := job(page); found != nil {
			writing.Lock()
			defer writing.Unlock()
			_ = json.NewEncoder(out).Encode(found) // Flush reports it
		}
	})
	if err := collector.Visit(start); err != nil {
		return err
	}
	collector.Wait()
	return out.Flush()
}
