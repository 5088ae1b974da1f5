package teach

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// wish is for a page. isPublic says that a public one links to it, so that it must not be private.
type wish struct {
	url                string
	isDetail, isPublic bool
}

// page is one of the site's, which is being fetched until it has a root or a fault.
type page struct {
	wish
	id    int
	root  dom.Node
	fault error
	// looksEmpty says that it seems a block page or a JavaScript shell.
	looksEmpty bool
	// elements are in the document's order, and numbers is the reverse.
	elements []*html.Node
	numbers  map[*html.Node]int
}

func (p *page) isReady() bool { return p.root != dom.Node{} }

func (p *page) setRoot(root dom.Node) {
	p.root, p.elements, p.numbers = root, slices.Collect(dom.Elements(root.Raw())), map[*html.Node]int{}
	for i, element := range p.elements {
		p.numbers[element] = i
	}
}

// pages are all that have been wished for.
type pages struct {
	all []*page
	// version counts those that have arrived.
	version int
}

func (ps *pages) find(url string, isDetail bool) *page {
	if i := slices.IndexFunc(ps.all, func(p *page) bool { return p.url == url && p.isDetail == isDetail }); i >= 0 {
		return ps.all[i]
	}
	return nil
}

// add returns the pages that are new.
func (ps *pages) add(wishes []wish) (added []*page) {
	for _, w := range wishes {
		if ps.find(w.url, w.isDetail) == nil {
			p := &page{wish: w, id: len(ps.all)}
			ps.all, added = append(ps.all, p), append(added, p)
		}
	}
	return added
}

func (ps *pages) isLoading() bool {
	return slices.ContainsFunc(ps.all, func(p *page) bool { return !p.isReady() && p.fault == nil })
}

type listedPage struct {
	ID         int    `json:"id"`
	URL        string `json:"url"`
	IsDetail   bool   `json:"detail"`
	IsReady    bool   `json:"ready"`
	Fault      string `json:"fault,omitempty"`
	LooksEmpty bool   `json:"empty"`
}

func (ps *pages) listed() (list []listedPage) {
	for _, p := range ps.all {
		entry := listedPage{ID: p.id, URL: weburl.Redact(p.url), IsDetail: p.isDetail, IsReady: p.isReady(), LooksEmpty: p.looksEmpty}
		if p.fault != nil {
			entry.Fault = p.fault.Error()
		}
		list = append(list, entry)
	}
	return list
}

// fetchWanted begins to fetch what the lesson lacks. The first comes by itself, since somebody waits for it.
func (s *Server) fetchWanted() {
	if added := s.pages.add(s.lesson.wanted()); len(added) > 0 {
		go func() {
			s.fetch(added[:1])
			s.fetch(added[1:])
		}()
	}
}

// request gets responses with a setting's overrides, each of which may be nil with its error.
func (s *Server) request(requests []*fetch.Request, overrides ...string) ([]*task.Page, []error) {
	var start []string
	for _, url := range s.URLs {
		start = append(start, url.String())
	}
	s.site.Lock()
	defer s.site.Unlock()
	got, errs, err := s.Session.With(overrides...).FetchFor(s.ctx, cmp.Or(s.Script, "entities.lua"), start, requests)
	if err != nil {
		return make([]*task.Page, len(requests)), slices.Repeat([]error{err}, len(requests))
	}
	return got, errs
}

// fetch must be called without the lock.
func (s *Server) fetch(wanted []*page) {
	var requests []*fetch.Request
	for _, p := range wanted {
		request := fetch.Get(weburl.FromSerialized(p.url))
		request.PublicOnly, requests = p.isPublic, append(requests, request)
	}
	if len(requests) == 0 {
		return
	}
	got, errs := s.request(requests, fmt.Sprint("render=", s.Render))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages.version++
	for i, p := range wanted {
		p.fault = errs[i]
		if p.fault == nil {
			p.fault = p.take(got[i].Response)
		}
	}
}

func (p *page) take(response *fetch.Response) error {
	document, err := response.Document()
	if err != nil {
		return err
	} else if contentType := response.Header.Get("Content-Type"); document.IsXML() || response.IsBinary() || (contentType != "" && !strings.Contains(contentType, "html")) {
		return fmt.Errorf("%s is %s, and only HTML can be clicked on", weburl.Redact(p.url), contentType)
	}
	p.isPublic, p.looksEmpty = response.Public, response.Obstacle() != ""
	p.setRoot(document.Root())
	return nil
}

// clone copies a tree. replace returns what stands for a node, given its plain copy with the children that it has by then.
func clone(n *html.Node, replace func(original, copied *html.Node) []*html.Node) []*html.Node {
	copied := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: slices.Clone(n.Attr)}
	for child := range n.ChildNodes() {
		for _, node := range clone(child, replace) {
			copied.AppendChild(node)
		}
	}
	copied.Attr = slices.DeleteFunc(copied.Attr, func(a html.Attribute) bool { return strings.HasPrefix(a.Key, "data-scrape") })
	return replace(n, copied)
}

// numberAttribute is how the page's script knows the parts of a copy.
const numberAttribute = "data-scrape-n"

func setAttribute(n *html.Node, name, value string) {
	n.Attr = append(slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }), html.Attribute{Key: name, Val: value})
}
