// Package pagination finds the links to the other pages of a list. It weighs what a link says, what its markup is
// called, whether it stands among page numbers, and how its URL differs from the page's.
package pagination

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// Kind says where a link leads.
type Kind string

// The kinds. Page is a numbered page.
const (
	Next     Kind = "next"
	Previous Kind = "prev"
	First    Kind = "first"
	Last     Kind = "last"
	Page     Kind = "page"
)

func (k Kind) direction() int {
	if k == Previous || k == First {
		return -1
	}
	return 1
}

// Link leads to another page of the same list.
type Link struct {
	URL  string
	Kind Kind
	// Number is that of a Page.
	Number int
}

// convincing is the weight of evidence that a link needs.
const convincing = 5

type candidate struct {
	node *html.Node
	url  *weburl.URL
	address
	number int
	hints  []hint
	// isOfBlog says that its label speaks of entries or posts, and isMore that it says only "more".
	isOfBlog, isMore bool
}

// NextPage returns the URL of the page after this one, or "".
func NextPage(root dom.Node) string { return readPager(root).best(Next) }

// Find returns at most one link of each kind but Page, in the order first, previous, pages, next, last.
func Find(root dom.Node) (links []Link) {
	p := readPager(root)
	for _, kind := range []Kind{First, Previous, Page, Next, Last} {
		if kind == Page {
			links = append(links, p.numbered.links()...)
		} else if url := p.best(kind); url != "" {
			links = append(links, Link{URL: url, Kind: kind})
		}
	}
	return links
}

type pager struct {
	*markup.Reader
	here       address
	url        *weburl.URL
	candidates []candidate
	numbered   series
}

func readPager(root dom.Node) *pager {
	p := &pager{Reader: markup.NewReader(root), url: root.Document().URL(), here: address{position: -1}}
	if p.url != nil {
		p.here = addressOf(p.url)
	}
	for n := range dom.Elements(root.Raw()) {
		href := strings.TrimSpace(dom.Attr(n, "href"))
		if (n.DataAtom != atom.A && n.DataAtom != atom.Link) || href == "" || href[0] == '#' || p.Exhausted() {
			continue
		}
		c := describe(n)
		if c.number == 0 && len(c.hints) == 0 {
			continue
		}
		if url, err := root.Document().Resolve(href); err == nil && p.Spend(len(url.String())) && url.IsHTTP() {
			c.url, c.address = url.WithoutFragment(), addressOf(url)
			p.candidates = append(p.candidates, c)
		}
	}
	p.numbered = p.findSeries()
	p.reconsider()
	return p
}

// reconsider corrects the hints that the rest of the page belies.
func (p *pager) reconsider() {
	mores := map[string]bool{}
	for _, c := range p.candidates {
		if c.isMore {
			mores[c.url.String()] = true
		}
	}
	for i := range p.candidates {
		c := &p.candidates[i]
		if len(c.hints) == 0 {
			continue
		}
		kind, step := c.hints[0].kind, p.here.stepTo(c.address)
		neighbour := p.neighbour(kind)
		switch {
		case c.isOfBlog && step*kind.direction() < 0: // "previous entries" are earlier in time, and later in the list
			c.hints = []hint{{map[Kind]Kind{Next: Previous, Previous: Next}[kind], c.hints[0].weight}}
		case neighbour != nil && c.position >= 0 && neighbour.stepTo(c.address)*kind.direction() > 0: // it leaps over the next number
			c.hints = []hint{{map[Kind]Kind{Next: Last, Previous: First}[kind], c.hints[0].weight - 1}}
		case c.isMore && len(mores) == 1 && c.list == p.here.list:
			c.hints[0].weight = 3
		}
	}
}

// describe gathers a link's hints, the surest source first.
func describe(n *html.Node) candidate {
	c := candidate{node: n}
	add := func(h hint) {
		if h.weight > 0 {
			c.hints = append(c.hints, h)
		}
	}
	if n.DataAtom == atom.A {
		text, _ := markup.Glimpse(n, 12)
		titles, names := markup.Attrs(n, "title", "aria-label"), markup.Attrs(n, "class", "id")
		for inner, left := n.FirstChild, 6; inner != nil && left > 0; inner, left = cmp.Or(inner.FirstChild, inner.NextSibling), left-1 {
			source := markup.Attrs(inner, "src")
			titles += markup.Attrs(inner, "alt", "title")
			names += markup.Attrs(inner, "class") + source[strings.LastIndexByte(source, '/')+1:]
		}
		c.number = pageNumber(text)
		if c.number > 0 {
			return c
		}
		if periods().HasWordOf(text + " " + titles) { // a calendar's
			return c
		}
		add(readLabel(text))
		c.isOfBlog = markup.ContainsAny(strings.ToLower(text), "entries|posts")
		c.isMore = moreWords()[strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), "load "), "show ")]
		if first, _, _ := strings.Cut(titles, " - "); len(c.hints) == 0 || c.hints[0].weight < 4 {
			add(readLabel(first))
		}
		add(readNames(names + markup.Attrs(n.Parent, "class", "id")))
	}
	for rel := range strings.FieldsSeq(strings.ToLower(markup.Attrs(n, "rel"))) {
		if kind := Kind(strings.TrimSuffix(rel, "ious")); slices.Contains(kinds, kind) {
			add(hint{kind, 3})
		}
	}
	return c
}

// best returns the URL with the most evidence for a kind, if that is convincing.
func (p *pager) best(kind Kind) (url string) {
	most := convincing - 1
	for i := range p.candidates {
		if weight := p.weigh(&p.candidates[i], kind); weight > most {
			url, most = p.candidates[i].url.String(), weight
		}
	}
	if neighbour := p.neighbour(kind); url == "" && neighbour != nil {
		return neighbour.url.String()
	}
	return url
}

func (p *pager) weigh(c *candidate, kind Kind) (weight int) {
	if len(c.hints) == 0 || slices.MaxFunc(c.hints, func(a, b hint) int { return a.weight - b.weight }).kind != kind || p.isHere(c) {
		return 0
	}
	if c.node.DataAtom == atom.Link && p.url != nil && p.url.Target() == "/" {
		return 0 // blog software declares a second page for any front page, list or not
	}
	for _, h := range c.hints {
		if h.kind == kind {
			weight += h.weight
		}
	}
	weight = min(weight, 6) + p.setting(c.node)
	if p.url != nil && strings.TrimPrefix(c.url.Host, "www.") != strings.TrimPrefix(p.url.Host, "www.") {
		weight -= 3
	}
	switch step := p.here.stepTo(c.address) * kind.direction(); {
	case step == 1:
		weight += 4
	case step > 1:
		weight += 3
	case step < 0 && c.position >= 0:
		weight -= 6
	case c.position >= 0, c.list == p.here.list:
		weight += 2
	case kind.direction() > 0 && !p.numbered.isNear(c.node):
		weight--
	}
	if neighbour := p.neighbour(kind); neighbour != nil && neighbour.url.String() == c.url.String() {
		weight += 4
	} else if neighbour != nil && p.numbered.holds(c) {
		weight -= 6
	}
	return weight
}

func (p *pager) isHere(c *candidate) bool {
	return p.url != nil && c.url.Path == p.url.Path && c.url.Query == p.url.Query
}

// setting weighs the elements around a link.
func (p *pager) setting(n *html.Node) (weight int) {
	if p.numbered.isNear(n) {
		weight = 2
	}
	for level := 0; n != nil && level < 5; n, level = n.Parent, level+1 {
		switch names := strings.ToLower(markup.Attrs(n, "class", "id", "aria-label")); {
		case level < 2 && strings.Contains(names, "disabled"), dom.Attr(n, "aria-disabled") == "true":
			return -10
		case n.DataAtom == atom.Body:
		case markup.ContainsAny(names, "carousel|slider|slick|swiper|calendar|datepicker"):
			return weight - 4
		case markup.ContainsAny(names, "pagina|pager|paging|pagenav|page-nav|page_nav|page-num|pagelink|page-link|pages|pagebar"):
			return 2
		}
	}
	return weight
}
