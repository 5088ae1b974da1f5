package curl

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// longestBody bounds the body that a Command holds.
const longestBody = 16 << 10

// Command returns a line for bash that makes a request, with *** in place of its secrets. A body that is long, or that
// no argument can hold, is left out, and a comment says so.
func Command(method, url string, header http.Header, body []byte) string {
	words := []string{"curl", quote(secret.MaskFields(url))}
	if strings.ContainsAny(url, "[]{}") {
		words = append(words, "--globoff")
	}
	if method == http.MethodHead {
		words = append(words, "--head")
	} else if method != http.MethodGet || len(body) > 0 {
		words = append(words, "-X", quote(method))
	}
	if len(header["Accept-Encoding"]) > 0 {
		words = append(words, "--compressed")
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			words = append(words, "-H", quote(headerLine(name, value)))
		}
	}
	if len(body) > 0 && len(header["Content-Type"]) == 0 { // or curl would add its own
		words = append(words, "-H", "Content-Type:")
	}
	if len(body) > longestBody || slices.Contains(body, 0) {
		words = append(words, fmt.Sprintf("# and a body of %d bytes", len(body)))
	} else if len(body) > 0 {
		words = append(words, "--data-raw", quote(secret.MaskFields(string(body))))
	}
	return strings.Join(words, " ")
}

func headerLine(name, value string) string {
	switch {
	case value == "":
		return name + ";"
	case name == "Cookie":
		cookies := strings.Split(value, ";")
		for i, cookie := range cookies {
			cookies[i] = cookie[:strings.IndexByte(cookie, '=')+1] + "***"
		}
		return name + ": " + strings.Join(cookies, ";")
	case weburl.IsSecretName(name):
		return name + ": ***"
	}
	return name + ": " + secret.Mask(value)
}

// quote prefers single quotes, and otherwise gives a word with no control character in it.
func quote(word string) string {
	quoted, _ := syntax.Quote(word, syntax.LangBash) // only a NUL fails, which no header or URL has
	if strings.HasPrefix(quoted, `"`) {              // in which a prompt would expand "!"
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return quoted
}
