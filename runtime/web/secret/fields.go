package secret

import (
	"iter"
	"net/url"
	"regexp"
	"slices"
	"sync"

	"scrape/runtime/web/weburl"
)

// Field is a secret within a text, from Start up to End. Its Name is "" for a URL's credentials.
type Field struct {
	Name       string
	Start, End int
}

// namedValues finds a name and its value, each as a group: in a URL's credentials, a query or form, JSON, and a multipart body.
var namedValues = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`()://([^/?#\s]+)@|(?:^|[?&])([\w.%\[\]-]+)=([^&#\s]+)|"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"|; name="([^"]+)"\r\n\r\n([^\r]+)`)
})

// Fields yields, in order, the values in a URL or a request's body whose names suggest a secret.
func Fields(text string) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for _, match := range namedValues().FindAllStringSubmatchIndex(text, -1) {
			groups := match[2+slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 }):]
			name, _ := url.QueryUnescape(text[groups[0]:groups[1]]) // one that is not encoded right names no secret
			if (groups[0] == groups[1] || weburl.IsSecretName(name)) && !yield(Field{name, groups[2], groups[3]}) {
				return
			}
		}
	}
}

// MaskFields hides the Fields, and what Mask does.
func MaskFields(text string) string {
	var masked []byte
	done := 0
	for field := range Fields(text) {
		masked, done = append(append(masked, text[done:field.Start]...), "***"...), field.End
	}
	return Mask(string(masked) + text[done:])
}
