package dom

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Scripts that load pictures late keep the real address in one of these, and a placeholder in src.
var (
	lazySets    = strings.Fields("data-srcset data-lazy-srcset data-original-set data-original-srcset")
	lazySources = strings.Fields(`data-src data-lazy-src data-original data-original-src data-lazy data-lazyload data-lazy-load data-lazysrc
		data-actualsrc data-echo data-cfsrc data-delayed-url data-flickity-lazyload data-splide-lazy data-ezsrc nitro-lazy-src`)
)

// PictureOf returns the address, as it is written, of the largest picture that an img or a source element can show, or "".
// It is a data: URL only if there is nothing else.
func PictureOf(n *html.Node) string {
	own := ownPicture(n)
	if own != "" || n.DataAtom != atom.Img {
		return cmp.Or(own, Attr(n, "src"))
	}
	if n.Parent.DataAtom == atom.Picture {
		const sourcesTried = 16
		for source, left := firstElement(n.Parent), sourcesTried; source != n && own == "" && left > 0; source, left = nextElement(source), left-1 {
			own = ownPicture(source)
		}
	} else if beside := touching(n, 1); beside != nil && beside.DataAtom == atom.Noscript && firstElement(beside) != nil {
		own = ownPicture(firstElement(beside))
	}
	return cmp.Or(own, Attr(n, "src"))
}

func ownPicture(n *html.Node) string {
	if n.DataAtom != atom.Img && n.DataAtom != atom.Source {
		return ""
	}
	for _, name := range lazySets {
		if source := largestIn(Attr(n, name)); source != "" {
			return source
		}
	}
	for _, name := range lazySources {
		// The same names also hold flags such as "true", and patterns such as "a_{width}.jpg".
		if source := strings.TrimSpace(Attr(n, name)); strings.ContainsAny(source, "./") && !strings.Contains(source, "{") && !IsInline(source) {
			return source
		}
	}
	if source := cmp.Or(largestIn(Attr(n, "srcset")), strings.TrimSpace(Attr(n, "src"))); !IsInline(source) {
		return source
	}
	return ""
}

// IsInline reports whether an address is a data: URL.
func IsInline(source string) bool {
	const scheme = "data:"
	return len(source) >= len(scheme) && strings.EqualFold(source[:len(scheme)], scheme)
}

// largestIn returns the widest or densest picture of a srcset. As in browsers, a URL ends only at white space, so it may hold commas.
func largestIn(srcset string) (largest string) {
	const space = " \t\r\n\f"
	most := 0.0
	for {
		srcset = strings.TrimLeft(srcset, space+",")
		if srcset == "" {
			return largest
		}
		source, descriptor := srcset, ""
		if end := strings.IndexAny(srcset, space); end >= 0 {
			source = srcset[:end]
		}
		srcset = srcset[len(source):]
		if !strings.HasSuffix(source, ",") {
			descriptor, srcset, _ = strings.Cut(srcset, ",")
		}
		size := 1.0
		if words := strings.Fields(descriptor); len(words) > 0 {
			size, _ = strconv.ParseFloat(strings.TrimRight(words[0], "wx"), 64)
		}
		if size > most && !IsInline(source) {
			largest, most = strings.TrimRight(source, ","), size
		}
	}
}
