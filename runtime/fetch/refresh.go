package fetch

import (
	"bytes"
	"net/http"
	"strings"

	"scrape/runtime/web/weburl"
)

// longestRefresh is the delay, in seconds, up to which a refresh is a redirect; a page with a longer one is meant
// to be read.
const longestRefresh = 5

// metaRefreshTarget returns where a short refresh, in a meta element or a header, sends a browser; or nil.
func metaRefreshTarget(got *answer, response *Response) *weburl.URL {
	if mediaType := response.mediaType(); got.status != http.StatusOK || got.truncated || (mediaType != "" && !strings.Contains(mediaType, "html")) {
		return nil
	}
	content := got.header.Get("Refresh")
	resolve := func(ref string) (*weburl.URL, error) { return weburl.Resolve(response.Final, ref, nil) }
	if content == "" && mayHaveMetaRefresh(got.body) {
		document, err := response.Document()
		if err != nil {
			return nil
		}
		content, resolve = document.MetaRefresh(), document.Resolve
	}
	seconds, ref, ok := parseRefresh(content)
	if !ok || seconds > longestRefresh {
		return nil
	}
	target, err := resolve(ref)
	if err != nil || !target.IsHTTP() || target.WithoutFragment().String() == response.Final.String() {
		return nil
	}
	return target
}

// mayHaveMetaRefresh spares nearly all pages from being parsed while their host's slot is held.
func mayHaveMetaRefresh(body []byte) bool {
	if bytes.IndexByte(body[:min(len(body), 4)], 0) >= 0 { // UTF-16
		return true
	}
	for _, marker := range []string{"quiv", "QUIV"} { // a search is as quick as its first letter is rare
		for rest, found := body, true; found; {
			_, rest, found = bytes.Cut(rest, []byte(marker))
			if found {
				value := bytes.TrimLeft(rest, " \t\r\n=\"'")
				if bytes.EqualFold(value[:min(len(value), len("refresh"))], []byte("refresh")) {
					return true
				}
			}
		}
	}
	return false
}

// parseRefresh reads "5; url=target" in the forms that the HTML standard allows. ok requires a target.
func parseRefresh(content string) (seconds int, ref string, ok bool) {
	const spaces = " \t\r\n\f"
	content = strings.TrimLeft(content, spaces)
	rest := strings.TrimLeft(content, "0123456789")
	for _, digit := range content[:len(content)-len(rest)] {
		seconds = min(seconds*10+int(digit-'0'), 1<<20)
	}
	rest = strings.TrimLeft(rest, "0123456789.")
	if rest == content || rest == "" || !strings.Contains(";,"+spaces, rest[:1]) {
		return 0, "", false
	}
	ref = strings.TrimLeft(rest, ";,"+spaces)
	if len(ref) > 3 && strings.EqualFold(ref[:3], "url") {
		if value, isAssignment := strings.CutPrefix(strings.TrimLeft(ref[3:], spaces), "="); isAssignment {
			ref = strings.TrimLeft(value, spaces)
		}
	}
	if ref != "" && (ref[0] == '"' || ref[0] == '\'') {
		ref, _, _ = strings.Cut(ref[1:], ref[:1])
	}
	return seconds, ref, ref != ""
}
