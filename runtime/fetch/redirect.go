package fetch

import (
	"maps"
	"net/http"

	"scrape/runtime/web/weburl"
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

// follow returns the hop that comes after h, whose answer sent it to target. It is still to be aimed.
func (h *hop) follow(got *answer, target *weburl.URL) *hop {
	next := *h
	next.url, next.ownHeader = target.WithoutFragment(), h.ownHeader.Clone()
	next.afterPublic, next.referrer = h.afterPublic || got.public, referrerFor(h.referrer, target)
	keepsMethod := got.status == http.StatusTemporaryRedirect || got.status == http.StatusPermanentRedirect ||
		h.method == http.MethodHead ||
		(h.method != http.MethodPost && (got.status == http.StatusMovedPermanently || got.status == http.StatusFound))
	if !keepsMethod {
		next.method, next.body = http.MethodGet, nil
		next.ownHeader.Del("Content-Type")
	}
	if target.Origin() != h.url.Origin() {
		maps.DeleteFunc(next.ownHeader, func(name string, _ []string) bool { return !isHarmless(name) && name != "Content-Type" })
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
