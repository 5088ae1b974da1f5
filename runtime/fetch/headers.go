package fetch

import (
	"maps"
	"net/http"
	"strings"

	"scrape/runtime/web/weburl"
)

// isHarmless reports whether a header may go to any host.
func isHarmless(name string) bool { return name == "User-Agent" || strings.HasPrefix(name, "Accept") }

// siteHeaders are what the site adds to a request for one of its own hosts, and for any other.
type siteHeaders struct{ own, foreign http.Header }

// setHeaders takes those that the login has supplied, or nil.
func (f *Fetcher) setHeaders(fromLogin http.Header) {
	own := http.Header{"User-Agent": {f.UserAgent}, "Accept": {"*/*"}, "Accept-Encoding": {acceptEncoding}}
	maps.Copy(own, f.Header)
	foreign := maps.Clone(own)
	maps.DeleteFunc(foreign, func(name string, _ []string) bool { return !isHarmless(name) })
	maps.Copy(own, fromLogin)
	f.headers.Store(&siteHeaders{own, foreign})
}

func (f *Fetcher) userAgent() string { return f.headers.Load().own.Get("User-Agent") }

// aim gives a hop the headers and the reach that its host is due. Every request passes here, whoever named its URL.
func (f *Fetcher) aim(h *hop) *hop {
	site, isOwn := f.headers.Load(), f.IsOwn(h.url)
	h.isConfined = f.Network.confines(h.url.Host)
	h.header, h.publicOnly = site.foreign, h.isConfined || (h.afterPublic && !isOwn)
	if isOwn {
		h.header = site.own
	}
	if len(h.ownHeader) > 0 {
		h.header = maps.Clone(h.header)
		maps.Copy(h.header, h.ownHeader)
	}
	return h
}

// withholds reports whether a host goes without the site's headers, and says so for the first few.
func (f *Fetcher) withholds(url *weburl.URL) bool {
	const mostNoted = 5
	site := f.headers.Load()
	if len(site.own) == len(site.foreign) || f.IsOwn(url) {
		return false
	}
	if f.withheldCount.Load() >= mostNoted {
		return true
	}
	if _, isNoted := f.withheld.LoadOrStore(url.Origin(), nil); !isNoted {
		f.withheldCount.Add(1)
		f.Log.Info("the site's headers are not sent to " + url.Origin() + ", which the script does not name; if it should have them, list it in hosts")
	}
	return true
}
