package teach

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/fetch"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// assets serves the styles, pictures and fonts of the copies. Each is known by an id that cannot be guessed, so that
// nobody else can have a URL fetched.
type assets struct {
	server *Server
	origin string
	// turn lets one at a time wait for the site, so that a page is not behind many.
	turn sync.Mutex

	mu   sync.Mutex
	byID map[string]asset
	ids  map[asset]string
}

type asset struct {
	url      string
	isPublic bool
}

// policy is a copy's: it runs nothing, goes nowhere, and loads only assets.
func (a *assets) policy() string {
	return "sandbox allow-same-origin; default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; " +
		strings.ReplaceAll("img-src @ data:; font-src @ data:; style-src @ 'unsafe-inline'", "@", a.origin)
}

// address returns the one that stands for a URL. Any but an http one stays, for the policy to judge.
func (a *assets) address(url *weburl.URL, isPublic bool) string {
	if !url.IsHTTP() {
		return url.String()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	wanted := asset{url.WithoutFragment().String(), isPublic}
	if a.ids[wanted] == "" {
		a.ids[wanted] = rand.Text()
		a.byID[a.ids[wanted]] = wanted
	}
	return a.origin + "/" + a.ids[wanted]
}

var styleURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))\s*\)|@import\s*(?:"([^"]*)"|'([^']*)')`)
})

// inStyle replaces the URLs in a style sheet. One that it misses is not loaded.
func (a *assets) inStyle(css string, resolve func(string) (*weburl.URL, error), isPublic bool) string {
	return styleURL().ReplaceAllStringFunc(css, func(found string) string {
		reference := strings.Join(styleURL().FindStringSubmatch(found)[1:], "")
		url, err := resolve(reference)
		if err != nil || !url.IsHTTP() || reference == "" || reference[0] == '#' {
			return found
		}
		return map[bool]string{true: "@import "}[found[0] == '@'] + "url(" + a.address(url, isPublic) + ")"
	})
}

// disarm makes a page's copy fit to show: whatever would run or connect is gone, and its assets come from here.
func (a *assets) disarm(copied *html.Node, p *page) *html.Node {
	document := p.root.Document()
	for _, n := range slices.Collect(copied.Descendants()) { // templates too, which may be shadow roots
		if n.Type != html.ElementNode {
			continue
		}
		link, isLink := document.Wrap(n).Link()
		n.Attr = slices.DeleteFunc(n.Attr, func(attribute html.Attribute) bool {
			return strings.HasPrefix(attribute.Key, "on") || slices.Contains(strings.Fields("src srcset srcdoc ping data poster background integrity crossorigin action formaction autofocus"), attribute.Key)
		})
		switch isStyleSheet := slices.Contains(strings.Fields(strings.ToLower(dom.Attr(n, "rel"))), "stylesheet"); {
		case n.DataAtom == atom.Link && isStyleSheet && isLink:
			n.Attr = []html.Attribute{{Key: "rel", Val: "stylesheet"}, {Key: "href", Val: a.address(link, p.isPublic)}, {Key: "media", Val: dom.Attr(n, "media")}}
		case slices.Contains([]atom.Atom{atom.Script, atom.Link, atom.Meta, atom.Base, atom.Source, atom.Noscript}, n.DataAtom):
			n.Parent.RemoveChild(n)
		case n.DataAtom == atom.Img && isLink:
			setAttribute(n, "src", a.address(link, p.isPublic))
			setAttribute(n, "loading", "lazy")
		case n.DataAtom == atom.Style && n.FirstChild != nil:
			n.FirstChild.Data = a.inStyle(n.FirstChild.Data, document.Resolve, p.isPublic)
		case (n.DataAtom == atom.A || n.DataAtom == atom.Area) && isLink:
			setAttribute(n, "href", "#")
		}
		if style := dom.Attr(n, "style"); style != "" {
			setAttribute(n, "style", a.inStyle(style, document.Resolve, p.isPublic))
		}
	}
	return copied
}

func (a *assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	wanted, isKnown := a.byID[strings.TrimPrefix(r.URL.Path, "/")]
	a.mu.Unlock()
	a.turn.Lock()
	defer a.turn.Unlock()
	if !isKnown || r.Context().Err() != nil {
		http.NotFound(w, r)
		return
	}
	request := fetch.Get(weburl.FromSerialized(wanted.url))
	request.PublicOnly = wanted.isPublic
	got, errs := a.server.request([]*fetch.Request{request}, "render=false", "retry.attempts=1", "timeout=10")
	if errs[0] != nil {
		http.NotFound(w, r)
		return
	}
	response, header := got[0].Response, w.Header()
	contentType, body := response.Header.Get("Content-Type"), response.Body
	if strings.Contains(contentType, "text/css") {
		resolve := func(reference string) (*weburl.URL, error) { return weburl.Resolve(response.Final, reference, nil) }
		contentType, body = "text/css; charset=utf-8", []byte(a.inStyle(response.Text(), resolve, wanted.isPublic || response.Public))
	}
	header.Set("Content-Type", contentType)
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
	header.Set("Access-Control-Allow-Origin", "*") // fonts need it
	header.Set("Cache-Control", "private, max-age=3600")
	_, _ = w.Write(body) // the client has gone
}
