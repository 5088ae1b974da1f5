// Package weburl resolves and normalises URLs as browsers do (the WHATWG URL standard). net/url is not used for
// this: it rejects addresses that servers use, and changes the bytes of others.
package weburl

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// URL is an absolute URL in its serialised form. Joined in order, the parts give the whole.
type URL struct {
	Scheme string
	// Userinfo is "user" or "user:password", percent-encoded.
	Userinfo string
	// Host has the port unless it is the scheme's default.
	Host string
	Path string
	// Query and Fragment begin with "?" and "#" where present.
	Query, Fragment string

	href string
}

// String returns the whole URL.
func (u *URL) String() string { return u.href }

// IsHTTP reports whether the URL can be fetched.
func (u *URL) IsHTTP() bool { return u.Scheme == "http" || u.Scheme == "https" }

// Origin returns scheme, host and port.
func (u *URL) Origin() string { return u.Scheme + "://" + u.Host }

// Target returns path and query, as sent to the server.
func (u *URL) Target() string { return u.Path + u.Query }

// HasRoute reports whether the fragment looks like a page of an app, as "#/item/7", "#!item" and "#page=2" do, rather
// than a place within a page.
func (u *URL) HasRoute() bool {
	route := strings.TrimLeft(u.Fragment, "#!/")
	return route != "" && strings.ContainsAny(u.Fragment, "!/=") && !strings.Contains(route, ":~:")
}

// WithoutFragment returns the URL up to its "#".
func (u *URL) WithoutFragment() *URL {
	if u.Fragment == "" {
		return u
	}
	bare := *u
	bare.href, bare.Fragment = u.href[:len(u.href)-len(u.Fragment)], ""
	return &bare
}

// SplitHost separates a Host into its name and its port, which may be "".
func SplitHost(host string) (name, port string) {
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		return host[:colon], host[colon+1:]
	}
	return host, ""
}

// Parse reads an absolute URL.
func Parse(text string) (*URL, error) { return Resolve(nil, text, nil) }

// ParseHTTP resolves ref against base, which may be nil, and requires an http or https URL.
func ParseHTTP(base *URL, ref string) (*URL, error) {
	u, err := Resolve(base, ref, nil)
	switch {
	case err == nil && u.IsHTTP():
		return u, nil
	case base == nil && !strings.Contains(ref, "://"):
		return nil, fmt.Errorf("%q is not an absolute URL; begin it with https:// or http://", Redact(ref))
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("%q is not an http or https URL", Redact(ref))
}

// ParseTyped reads an http or https URL as a person types it. Without a scheme it is https, or http for an address
// or a name that cannot have a public certificate.
func ParseTyped(text string) (*URL, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "://") {
		return ParseHTTP(nil, text)
	}
	u, err := Parse("http://" + strings.TrimPrefix(text, "//"))
	if err != nil || u.Userinfo != "" || (strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//")) {
		return nil, fmt.Errorf("%q is not a URL", Redact(text))
	}
	name, _ := SplitHost(u.Host)
	_, notAddress := netip.ParseAddr(strings.Trim(name, "[]"))
	switch {
	case notAddress == nil && strings.HasPrefix(text, name), name == "localhost", strings.HasSuffix(name, ".localhost"), strings.HasSuffix(name, ".test"):
		return u, nil
	case notAddress == nil || !strings.Contains(strings.Trim(name, "."), "."):
		return nil, fmt.Errorf("%q is not a URL; begin it with https:// or http://", Redact(text))
	}
	return Parse("https://" + strings.TrimPrefix(text, "//"))
}

// Resolve reads ref relative to base, which may be nil. A query is encoded in queryCharset, the charset of the
// page that holds the link; nil means UTF-8.
func Resolve(base *URL, ref string, queryCharset encoding.Encoding) (*URL, error) {
	if u := resolvePlain(base, ref); u != nil {
		return u, nil
	}
	return resolveAny(base, escapeForeignBytes(ref, queryCharset))
}

func resolveAny(base *URL, ref string) (u *URL, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the parser indexes past the end of some malformed hosts
			err = errors.New("malformed")
		}
		if err != nil {
			u, err = nil, fmt.Errorf("%q is not a valid URL", Redact(ref))
		}
	}()
	var parsed *whatwg.Url
	if base == nil {
		parsed, err = whatwg.Parse(ref)
	} else {
		parsed, err = whatwg.ParseRef(base.href, ref)
	}
	if err != nil {
		return nil, err
	}
	return FromSerialized(parsed.Href(false)), nil
}

// FromSerialized takes apart, without checking it, a URL that String returned.
func FromSerialized(href string) *URL {
	u := &URL{href: href}
	var rest string
	u.Scheme, rest, _ = strings.Cut(href, ":")
	rest, u.Fragment = cutBefore(rest, '#')
	rest, u.Query = cutBefore(rest, '?')
	authority, hasAuthority := strings.CutPrefix(rest, "//")
	if !hasAuthority {
		u.Path = rest
		return u
	}
	u.Host, u.Path = cutBefore(authority, '/')
	if userinfo, host, found := strings.Cut(u.Host, "@"); found {
		u.Userinfo, u.Host = userinfo, host
	}
	return u
}

// cutBefore splits s in front of the first separator.
func cutBefore(s string, separator byte) (before, from string) {
	if i := strings.IndexByte(s, separator); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// Rebase resolves each of some xml:base values against the one before, and passes over those that are invalid.
func Rebase(base *URL, refs []string) *URL {
	for _, ref := range refs {
		if next, err := Resolve(base, ref, nil); err == nil {
			base = next
		}
	}
	return base
}
