package urllist

import (
	"path"
	"slices"
	"strings"
	"sync"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// scope holds the folders under which a crawl stays, as folderOf writes them.
type scope map[string]bool

func scopeOf(lines []Line) scope {
	s := scope{}
	for _, line := range lines {
		if line.Err == nil {
			s[folderOf(line.URL)] = true
		}
	}
	return s
}

// placeOf leaves out the scheme and "www.", between which sites move their readers.
func placeOf(url *weburl.URL) string {
	return strings.TrimPrefix(url.Host, "www.") + weburl.NormalizeEscapes(url.Path)
}

// folderOf returns what lies under a URL: "/docs/" for /docs, /docs/ and /docs/index.html. "/3.12" names no file.
func folderOf(url *weburl.URL) string {
	place := placeOf(url)
	if hasPageExtension(url.Path) {
		return path.Dir(place) + "/"
	}
	return strings.TrimSuffix(place, "/") + "/"
}

// hasPageExtension tells "intro.html" from a folder such as "node.js" or "v1.0-beta".
func hasPageExtension(name string) bool {
	extensions := strings.Fields(".html .htm .xhtml .shtml .php .asp .aspx .jsp .cfm .md")
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// contains reports whether a URL lies in one of the folders, or in a further one, which may be "".
func (s scope) contains(url *weburl.URL, further string) bool {
	place := placeOf(url) + "/"
	for end := range len(place) {
		if folder := place[:end+1]; place[end] == '/' && (s[folder] || folder == further) {
			return true
		}
	}
	return false
}

var links = sync.OnceValue(func() *dom.Selector {
	selector, _ := dom.Compile("a[href], area[href], frame[src], iframe[src]") // it is valid
	return selector
})

// follow queues the links that stay in the scope. Where a listed URL redirects, the folder in which it ends counts too, and
// travels with the visits as their data.
func (s *Script) follow(t *task.Task, page *task.Page, document *dom.Document) {
	further := page.Data
	if page.Depth == 0 && !s.scope.contains(page.Final, "") {
		further = []byte(folderOf(page.Final))
	}
	policy := document.ReferrerPolicy()
	for anchor := range document.Root().Select(links()) {
		if href, _ := anchor.Href(); strings.HasPrefix(href, "#") {
			continue
		}
		if link, isLink := anchor.Link(); isLink && link.IsHTTP() && s.scope.contains(link, string(further)) {
			request := fetch.Get(link)
			request.Referrer = page.ReferrerOf(link, policy, anchor.ReferrerPolicy())
			t.Visit(frontier.Visit{Request: request, Data: further, Followed: true, All: strings.EqualFold(path.Ext(link.Path), ".pdf"), Anchor: anchor})
		}
	}
}
