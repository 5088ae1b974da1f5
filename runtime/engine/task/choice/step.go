package choice

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/fetch"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// origin is where a step's response came from.
type origin int

const (
	fromNetwork origin = iota
	// fromCache steps have not had their effect. Those fromJournal had it before the run was resumed.
	fromCache
	fromJournal
)

// step is a request that a task has made, as far as later ones may depend on it.
//
// Two patterns need its links to earlier steps. A form's POST depends on its opener, the page that showed the form and
// gave its tokens. And a server may keep a cursor in the session: one POST, the starter, begins a search, and each
// identical "next" POST after it moves on by a page.
type step struct {
	request *fetch.Request
	// key identifies the request apart from its form's tokens. mark is what it adds to the cache keys of later
	// requests: its key, joined with its opener's if that involved cookies.
	key, mark cache.Key
	cookies   cache.Cookies
	origin    origin

	// opener is the request before a POST, which may have begun what that goes on with.
	opener *step
	// alike is the last identical POST, and repeats counts all of those.
	alike   *step
	repeats int
	// starter is the POST that may have begun the cursor that this one moves, and previous its last move, or nil.
	starter, previous *step
	// before is the last POST on the domain that may have changed the session.
	before *step
	// position numbers a task's steps.
	position int
	// isSuperseded says that later requests to the same endpoint have replaced its effect.
	isSuperseded bool
	// turn is the domain's count of turns when it was sent, or 0 if another was under way.
	turn int
}

func newStep(request *fetch.Request) *step {
	bare := *request
	bare.Body = withTokens(request, func(string) (string, bool) { return "", true })
	key := bare.Key()
	return &step{request: request, key: key, mark: key}
}

func (s *step) isGet() bool { return s.request.Method == http.MethodGet }

// isPost holds for any method that may change something.
func (s *step) isPost() bool { return !s.isGet() && s.request.Method != http.MethodHead }

func (s *step) logsIn() bool {
	return len(s.cookies.Set) > 0 && !s.isGet() && sentCredentials().Match(s.request.Body)
}

func (s *step) endpoint() string {
	return s.request.Method + " " + s.request.URL.Host + s.request.URL.Path
}

// subject is the same for requests that likely replace each other's choice, as /set/EUR and /set/USD do.
func (s *step) subject() string {
	endpoint := s.endpoint()
	if s.request.URL.Query != "" || len(s.request.Body) > 0 {
		return endpoint
	}
	return endpoint[:strings.LastIndex(strings.TrimSuffix(endpoint, "/"), "/")+1]
}

// joinCursor takes the identical POSTs before it for moves of the same cursor, unless what began that has come again.
func (s *step) joinCursor() {
	s.starter = s.before
	if s.alike == nil {
		return
	}
	if old := s.alike.starter; old == nil || s.before == old || s.before == s.alike || s.before == nil || s.before.endpoint() != old.endpoint() {
		s.starter, s.previous = old, s.alike
	}
}

func (s *step) echoedNames() (names []string) {
	for _, pair := range s.cookies.Echoed {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	return names
}

var (
	formToken = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[cx]srf|nonce|^_token$|authenticity|verificationtoken|^form_?(key|token)$`)
	})
	sentCredentials = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(passw(or)?d|(\b|_|%5B)(pass(code)?|pwd?|pin|otp|user_?name|login|e-?mail))(%5D)?"?\s*[=:]`)
	})
)

// withTokens returns a form's body with other values for the fields that a server makes anew for each showing.
func withTokens(request *fetch.Request, valueOf func(name string) (string, bool)) []byte {
	if !strings.HasPrefix(request.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return request.Body
	}
	pairs := strings.Split(string(request.Body), "&")
	for i, pair := range pairs {
		if name, _, _ := strings.Cut(pair, "="); formToken().MatchString(name) {
			if value, isKnown := valueOf(weburl.UnescapeForm(name)); isKnown {
				pairs[i] = name + "=" + weburl.EscapeForm(value)
			}
		}
	}
	return []byte(strings.Join(pairs, "&"))
}

// renewed returns the step's request with the tokens of its opener, which has just been fetched again.
func (s *step) renewed(opener *fetch.Response) *fetch.Request {
	document, err := opener.Document()
	if err != nil {
		return s.request
	}
	request := *s.request
	request.Body = withTokens(s.request, func(name string) (string, bool) {
		for _, form := range document.Forms() {
			fields := form.Fields()
			if i := slices.IndexFunc(fields, func(field dom.Field) bool { return field.Name == name }); i >= 0 {
				return fields[i].Value, true
			}
		}
		return "", false
	})
	return &request
}

func (s *step) encode(out *codec.Encoder) {
	s.request.Encode(out)
	out.Bool(s.cookies.WereSent)
	out.Texts(s.cookies.Set)
	out.Texts(s.cookies.Echoed)
	hasOpener := s.opener != nil && s.opener.isGet()
	out.Bool(hasOpener)
	if hasOpener {
		s.opener.request.Encode(out)
	}
}

func decodeStep(in *codec.Decoder) *step {
	s := &step{request: fetch.DecodeRequest(in), cookies: cache.Cookies{WereSent: in.Bool(), Set: in.Texts(), Echoed: in.Texts()}}
	if in.Bool() {
		s.opener = &step{request: fetch.DecodeRequest(in)}
	}
	return s
}
