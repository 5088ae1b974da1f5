package fetch

import (
	"maps"
	"net/http"
	"slices"

	"scrape/runtime/weburl"
)

// location returns where an HTTP redirect leads.
func (a *answer) location() (string, bool) {
	switch a.status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		location := a.header.Get("Location")
		return location, location != ""
	}
	return "", false
}

// harmlessHeaders may follow a redirect to another origin.
var harmlessHeaders = []string{"User-Agent", "Accept", "Accept-Language", "Accept-Encoding", "Content-Type"}

func keepHarmless(header http.Header) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { return !slices.Contains(harmlessHeaders, name) })
}

// follow returns the hop that comes after h, whose answer sent it to target.
func (h *hop) follow(got *answer, target *weburl.URL) *hop {
	next := *h
	next.url, next.header = target.WithoutFragment(), h.header.Clone()
	next.publicOnly = h.publicOnly || got.public
	keepsMethod := got.status == http.StatusTemporaryRedirect || got.status == http.StatusPermanentRedirect ||
		h.method == http.MethodHead ||
		(h.method != http.MethodPost && (got.status == http.StatusMovedPermanently || got.status == http.StatusFound))
	if !keepsMethod {
		next.method, next.body = http.MethodGet, nil
		next.header.Del("Content-Type")
	}
	if target.Origin() != h.url.Origin() {
		keepHarmless(next.header)
	}
	return &next
}

// redirectTarget returns where the response sends a browser next, or nil.
func redirectTarget(got *answer, response *Response) (*weburl.URL, *Error) {
	location, redirects := got.location()
	if !redirects {
		return metaRefreshTarget(got, response), nil
	}
	target, err := weburl.Resolve(response.Final, location, nil)
	if err != nil {
		return nil, failure(Limit, response.Final, "refused: a redirect to an invalid URL")
	}
	if !target.IsHTTP() {
		return nil, failure(Limit, response.Final, "refused: a redirect to the scheme %s", target.Scheme)
	}
	return target, nil
}
