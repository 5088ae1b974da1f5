package trap

import (
	"slices"
	"strings"

	"scrape/runtime/weburl"
)

var trackingNames = strings.Fields(`_ga _gl _hsenc _hsmi cfid cftoken dclid fbclid gbraid gclid igshid jsessionid mc_cid mc_eid
	mkt_tok msclkid oscsid phpsessid srsltid ttclid twclid wbraid yclid zenid`)

// These name a conference's session or a story as often as a visitor's, and count only with a long value.
var ambiguousNames = strings.Fields("s sess sessid session session_id sessionid sid")

func isTracking(parameter string, others []string) bool {
	const shortestToken = 16
	name, value, _ := strings.Cut(parameter, "=")
	lower := strings.ToLower(name)
	isToken := len(value) >= shortestToken && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, "+%") &&
		(lower != "s" || strings.Trim(value, "0123456789abcdef") == "")
	return strings.HasPrefix(lower, "utm_") || strings.HasPrefix(lower, "aspsessionid") || slices.Contains(trackingNames, lower) ||
		slices.Contains(others, name) || (isToken && slices.Contains(ambiguousNames, lower))
}

// WithoutTracking returns a URL without its tracking and session parameters, and any others named; or nil if it has none.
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
	if parameters = slices.DeleteFunc(parameters, func(p string) bool { return isTracking(p, others) }); len(parameters) < count {
		query = strings.TrimSuffix("?"+strings.Join(parameters, "&"), "?")
	}
	if path == u.Path && query == u.Query {
		return nil
	}
	return weburl.FromSerialized(strings.TrimSuffix(u.WithoutFragment().String(), u.Target()) + path + query)
}
