package weburl

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

const upperHex = "0123456789ABCDEF"

func writeEscaped(out *strings.Builder, b byte) {
	out.WriteByte('%')
	out.WriteByte(upperHex[b>>4])
	out.WriteByte(upperHex[b&15])
}

func isUnreserved(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || strings.IndexByte("-._~", b) >= 0
}

// escapeAt returns the byte that s[i:] begins with as a percent escape.
func escapeAt(s string, i int) (b byte, ok bool) {
	if s[i] != '%' || i+2 >= len(s) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[i+1:i+3], 16, 8)
	return byte(n), err == nil
}

// Escape percent-encodes all but letters, digits and "-._~", so that the result fits anywhere in a URL.
func Escape(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if isUnreserved(b) {
			out.WriteByte(b)
		} else {
			writeEscaped(&out, b)
		}
	}
	return out.String()
}

// EscapeForm is Escape with a space as "+", for queries and form bodies.
func EscapeForm(text string) string { return strings.ReplaceAll(Escape(text), "%20", "+") }

// Unescape decodes percent escapes, and leaves malformed ones as they are.
func Unescape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if b, ok := escapeAt(text, i); ok {
			out.WriteByte(b)
			i += 2
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

// UnescapeForm is Unescape with "+" as a space.
func UnescapeForm(text string) string { return Unescape(strings.ReplaceAll(text, "+", " ")) }

// NormalizeEscapes gives equivalent spellings one form: unreserved bytes plain, other escapes in upper case,
// and bytes outside visible ASCII escaped.
func NormalizeEscapes(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == '%' || r <= ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		b, escaped := escapeAt(text, i)
		if escaped {
			i += 2
		} else {
			b = text[i]
		}
		if isUnreserved(b) || (!escaped && b > ' ' && b <= '~') {
			out.WriteByte(b)
		} else {
			writeEscaped(&out, b)
		}
	}
	return out.String()
}

// Canonical returns the URL's form for cache keys and deduplication; it is never sent. The fragment is dropped,
// escapes are normalised, and parameters are sorted by name, those of one name keeping their order.
func (u *URL) Canonical() string {
	query := NormalizeEscapes(u.Query)
	if strings.Contains(query, "&") {
		parameters := strings.Split(query[1:], "&")
		slices.SortStableFunc(parameters, func(a, b string) int {
			a, _ = cutBefore(a, '=')
			b, _ = cutBefore(b, '=')
			return strings.Compare(a, b)
		})
		query = "?" + strings.Join(parameters, "&")
	}
	authorityEnd := len(u.href) - len(u.Fragment) - len(u.Query) - len(u.Path)
	return u.href[:authorityEnd] + NormalizeEscapes(u.Path) + query
}

// WithParameters returns the URL with an encoded query added to its own.
func (u *URL) WithParameters(encoded string) (*URL, error) {
	encoded = strings.ReplaceAll(strings.TrimPrefix(encoded, "?"), "#", "%23")
	switch {
	case encoded == "":
		return u, nil
	case len(u.Query) > 1:
		return Resolve(u, u.Query+"&"+encoded, nil)
	}
	return Resolve(u, "?"+encoded, nil)
}

// escapeForeignBytes percent-encodes what the parser would misread: bytes that are not UTF-8, and the query of a
// link on a page in another charset.
func escapeForeignBytes(ref string, queryCharset encoding.Encoding) string {
	var out strings.Builder
	inQuery, inFragment := false, false
	for i := 0; i < len(ref); {
		r, size := utf8.DecodeRuneInString(ref[i:])
		inFragment = inFragment || r == '#'
		inQuery = (inQuery || r == '?') && !inFragment
		switch {
		case r == utf8.RuneError && size == 1:
			writeEscaped(&out, ref[i])
		case r >= utf8.RuneSelf && inQuery && queryCharset != nil:
			encoded, err := queryCharset.NewEncoder().String(string(r))
			if err != nil {
				encoded = "&#" + strconv.Itoa(int(r)) + ";"
			}
			out.WriteString(Escape(encoded))
		default:
			out.WriteString(ref[i : i+size])
		}
		i += size
	}
	return out.String()
}
