package trap

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"scrape/runtime/web/weburl"
)

var trackingNames = strings.Fields(`_ga _gl _hsenc _hsmi cfid cftoken dclid fbclid gbraid gclid igshid jsessionid mc_cid mc_eid
	mkt_tok msclkid oscsid phpsessid srsltid ttclid twclid wbraid yclid zenid`)

// These name a conference's session or a story as often as a visitor's.
var ambiguousNames = strings.Fields("s sess sessid session session_id sessionid sid")

// Parameter is one of a URL's.
type Parameter struct{ Name, Value string }

// MaybeSessions returns the parameters of a URL that are a session's id or else a real one.
func MaybeSessions(u *weburl.URL) (found []Parameter) {
	const shortestToken = 16
	_, inPath, _ := strings.Cut(u.Path, ";")
	for _, parameters := range []string{inPath, strings.TrimPrefix(u.Query, "?")} {
		for parameter := range strings.SplitSeq(parameters, "&") {
			name, value, _ := strings.Cut(parameter, "=")
			if len(value) >= shortestToken && slices.Contains(ambiguousNames, strings.ToLower(name)) &&
				strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, "+%") {
				found = append(found, Parameter{name, value})
			}
		}
	}
	return found
}

// SessionsAmong returns the parameters that a page's links show to be a session's: the name has one value there,
// on links to different pages.
func SessionsAmong(links iter.Seq[*weburl.URL]) map[Parameter]bool {
	type use struct {
		value, page      string
		varies, isShared bool
	}
	uses := map[string]*use{}
	for link := range links {
		for _, p := range MaybeSessions(link) {
			page := cmp.Or(WithoutTracking(link, []string{p.Name}), link).Canonical()
			if first := uses[p.Name]; first == nil {
				uses[p.Name] = &use{value: p.Value, page: page}
			} else {
				first.varies, first.isShared = first.varies || first.value != p.Value, first.isShared || first.page != page
			}
		}
	}
	sessions := map[Parameter]bool{}
	for name, u := range uses {
		sessions[Parameter{name, u.value}] = u.isShared && !u.varies
	}
	return sessions
}

func isTracking(parameter string, others []string) bool {
	name, _, _ := strings.Cut(parameter, "=")
	lower := strings.ToLower(name)
	return strings.HasPrefix(lower, "utm_") || strings.HasPrefix(lower, "aspsessionid") || slices.Contains(trackingNames, lower) ||
		slices.Contains(others, name)
}

// WithoutTracking returns a URL without the parameters that can only be for tracking or a session, and any others named; or nil if it has none.
func WithoutTracking(u *weburl.URL, others []string) *weburl.URL {
	if u.Query == "" && !strings.Contains(u.Path, ";") {
		return nil
	}
	path, query := u.Path, u.Query
	if before, parameter, found := strings.Cut(path, ";"); found && !strings.Contains(parameter, "/") && isTracking(parameter, others) {
		path = before
	}
	parameters := strings.Split(strings.TrimPrefix(query, "?"), "&")
	count := len(parameters)
	parameters = slices.DeleteFunc(parameters, func(p string) bool { return isTracking(p, others) })
	if len(parameters) < count {
		query = strings.TrimSuffix("?"+strings.Join(parameters, "&"), "?")
	}
	if path == u.Path && query == u.Query {
		return nil
	}
	return weburl.FromSerialized(strings.TrimSuffix(u.WithoutFragment().String(), u.Target()) + path + query)
}
