package fetch

import (
	"slices"
	"strings"

	"scrape/runtime/web/weburl"
)

// referrerFor returns what a browser tells a target of the page that has led to it: its URL on the same origin, only
// its origin elsewhere, and nothing from https to http. from may be nil.
func referrerFor(from, target *weburl.URL) *weburl.URL {
	const longest = 4096
	switch {
	case from == nil || (from.Scheme == "https" && target.Scheme != "https"):
		return nil
	case from.Origin() == target.Origin() && len(from.Target()) <= longest:
		return weburl.FromSerialized(from.Origin() + from.Target())
	}
	return weburl.FromSerialized(from.Origin() + "/")
}

// ReferrerOf returns the Referrer for a link of the response. The page's policy may withhold more than a browser's default
// does, but never less. policies are those in its markup, the link's own last.
func (r *Response) ReferrerOf(link *weburl.URL, policies ...string) *weburl.URL {
	from := r.Final
	for _, list := range slices.Concat(r.Header["Referrer-Policy"], policies) {
		for policy := range strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }) {
			switch policy {
			case "no-referrer", "never":
				from = nil
			case "origin", "strict-origin":
				from = weburl.FromSerialized(r.Final.Origin() + "/")
			case "same-origin":
				from = map[bool]*weburl.URL{true: r.Final}[link.Origin() == r.Final.Origin()]
			case "strict-origin-when-cross-origin", "origin-when-cross-origin", "no-referrer-when-downgrade", "unsafe-url", "always", "default":
				from = r.Final
			}
		}
	}
	return referrerFor(from, link)
}
