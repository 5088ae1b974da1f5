package pagination

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"scrape/runtime/web/weburl"
)

// linkPart matches a target of a Link header (RFC 8288), or a parameter's name and value.
var linkPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<([^>]*)>|;\s*([\w*-]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;,\s]*)`)
})

// NextInHeader returns the URL that a page's Link headers call next, or "".
func NextInHeader(lines []string, page *weburl.URL) string {
	var target string
	for _, part := range linkPart().FindAllStringSubmatch(strings.Join(lines, ","), -1) {
		if part[2] == "" {
			target = strings.TrimSpace(part[1])
		} else if strings.EqualFold(part[2], "rel") && slices.Contains(strings.Fields(strings.ToLower(strings.Trim(part[3], `"'`))), "next") {
			if next, err := weburl.ParseHTTP(page, target); err == nil && next.Canonical() != page.Canonical() {
				return next.String()
			}
		}
	}
	return ""
}
