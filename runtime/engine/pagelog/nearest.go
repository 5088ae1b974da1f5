package pagelog

import (
	"slices"
	"strings"
)

const mostNearest = 5

// nearest keeps the URLs that are most like one, which is in its plain form.
type nearest struct {
	to   string
	best []candidate
}

type candidate struct {
	url      string
	distance int
}

// plain drops what people get wrong in a URL without meaning another page.
func plain(url string) string {
	_, url, _ = strings.Cut(strings.ToLower(url), "://")
	return strings.TrimSuffix(strings.TrimPrefix(url, "www."), "/")
}

// distance counts what is left of two texts between their common start and end. An edit distance would take too long
// for a run's millions of URLs.
func distance(a, b string) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) + len(b)
}

func (n *nearest) offer(url string) {
	next := candidate{url, distance(n.to, plain(url))}
	place, _ := slices.BinarySearchFunc(n.best, next.distance+1, func(c candidate, distance int) int { return c.distance - distance })
	if place < mostNearest && !slices.Contains(n.best, next) {
		n.best = slices.Insert(n.best, place, next)
		n.best = n.best[:min(len(n.best), mostNearest)]
	}
}

func (n *nearest) urls() (urls []string) {
	for _, c := range n.best {
		urls = append(urls, c.url)
	}
	return urls
}
