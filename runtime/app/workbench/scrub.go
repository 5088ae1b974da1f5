package workbench

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"scrape/cache"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// scrubber finds the secrets in what a script saw, and masks them wherever they occur. A mask has its secret's
// length and shape, so that markup, JSON and a visit's stored data all stay valid.
type scrubber struct {
	// secrets holds the mask of each.
	secrets map[string]string
	masks   *strings.Replacer
}

// The least lengths at which a value is masked: shorter ones would match ordinary text.
const (
	shortestGiven  = 4  // from the environment or an argument
	shortestSent   = 6  // a cookie, a header or a URL's parameter
	shortestInPage = 12 // what only its name in a page makes suspect
)

func (s *scrubber) add(shortest int, values ...string) {
	for _, value := range values {
		value = strings.Trim(value, `"`)
		if len(value) >= shortest {
			// Each spelling of the secret gets that spelling of its mask, as a replay would produce it.
			plain := weburl.Unescape(value)
			s.secrets[value], s.secrets[plain] = cmp.Or(s.secrets[value], maskOf(value)), maskOf(plain)
			s.secrets[weburl.Escape(plain)], s.secrets[weburl.EscapeForm(plain)] = weburl.Escape(maskOf(plain)), weburl.EscapeForm(maskOf(plain))
		}
	}
}

// addVariable takes a value of the environment. A short word or number under an innocent name is an option, which
// the script may compare; a URL keeps its host, so that it stays usable.
func (s *scrubber) addVariable(name, value string) {
	isSecret := weburl.IsSecretName(name) || regexp.MustCompile(`(?i)user|login|mail|account|hook|pin|otp|code`).MatchString(name)
	url, err := weburl.Parse(value)
	switch {
	case err == nil && url.Host != "":
		s.add(shortestGiven, weburl.Secrets(value)...)
		for part := range strings.FieldsFuncSeq(url.Target(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
			if isSecret || strings.ContainsFunc(part, unicode.IsDigit) {
				s.add(shortestSent, part)
			}
		}
	case isSecret || !regexp.MustCompile(`^(\pL{1,12}|[\d.-]{1,10})$`).MatchString(value):
		s.add(shortestGiven, value)
	}
}

func (s *scrubber) addTrace(trace *task.Trace) {
	for _, header := range trace.Headers {
		s.add(shortestSent, weburl.HeaderSecrets(header)...)
	}
	s.addEntry(trace.Page)
	for _, exchange := range trace.Exchanges {
		s.addEntry(exchange.Response)
	}
	word := regexp.MustCompile(`[\w.+/=-]+`)
	for key, value := range trace.State {
		if weburl.IsSecretName(key) {
			s.add(shortestSent, word.FindAllString(string(value), -1)...)
		}
	}
}

func (s *scrubber) addEntry(entry *cache.Entry) {
	if entry == nil {
		return
	}
	s.add(shortestSent, weburl.Secrets(strings.Join(append([]string{entry.URL}, entry.Redirects...), " "))...)
	for name, lines := range entry.Header {
		for _, line := range lines {
			if name == "Set-Cookie" {
				line, _, _ = strings.Cut(line, ";")
				_, line, _ = strings.Cut(line, "=")
			}
			if weburl.IsSecretName(name) && !strings.HasSuffix(name, "-Authenticate") {
				s.add(shortestSent, line)
			}
		}
	}
	s.addTokens(string(entry.Body) + " " + string(entry.Extra))
}

// addTokens finds what looks like a token in a page's links, in its forms and metadata, and in JSON.
func (s *scrubber) addTokens(body string) {
	candidates := weburl.Secrets(body)
	for _, pair := range regexp.MustCompile(`([\w-]+)["']?\s*[:=]\s*["']([^"'\s]+)["']`).FindAllStringSubmatch(body, -1) {
		if weburl.IsSecretName(pair[1]) {
			candidates = append(candidates, pair[2])
		}
	}
	attribute := regexp.MustCompile(`(?i)\b(name|value|content)\s*=\s*["']?([^"'\s>]+)`)
	for _, tag := range regexp.MustCompile(`(?i)<(input|meta)\b[^>]*>`).FindAllString(body, -1) {
		values := map[string]string{}
		for _, match := range attribute.FindAllStringSubmatch(tag, -1) {
			values[strings.ToLower(match[1])] = match[2]
		}
		if weburl.IsSecretName(values["name"]) {
			s.add(shortestSent, values["value"], values["content"])
		}
	}
	s.add(shortestInPage, slices.DeleteFunc(candidates, func(value string) bool {
		return !strings.ContainsFunc(value, unicode.IsDigit) || strings.Contains(value, "://")
	})...)
}

// mask must follow every add.
func (s *scrubber) mask(text string) string {
	if s.masks == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
		for _, secret := range slices.SortedFunc(maps.Keys(s.secrets), longestFirst) {
			pairs = append(pairs, secret, s.secrets[secret])
		}
		s.masks = strings.NewReplacer(pairs...)
	}
	return s.masks.Replace(text)
}

// maskOf keeps only the punctuation. A number stays a valid one.
func maskOf(secret string) string {
	var masked strings.Builder
	for len(secret) > 0 {
		r, size := utf8.DecodeRuneInString(secret)
		switch {
		case r >= '0' && r <= '9':
			r = '1'
		case r >= utf8.RuneSelf || unicode.IsLetter(r):
			r = []rune("x×…𝑥")[size-1]
		}
		masked.WriteRune(r)
		secret = secret[size:]
	}
	return masked.String()
}

func (s *scrubber) maskValues(values map[string]string) map[string]string {
	masked := map[string]string{}
	for name, value := range values {
		masked[name] = s.mask(value)
	}
	return masked
}

// droppedHeaders say how a response travelled, and would only make recordings differ.
var droppedHeaders = strings.Fields("Accept-Ranges Age Connection Content-Encoding Content-Length Date Expires Keep-Alive Vary")

func (s *scrubber) response(handler string, entry *cache.Entry) *storedResponse {
	if entry == nil {
		return nil
	}
	stored := &storedResponse{Status: entry.Status, Headers: http.Header{}, body: []byte(s.mask(string(entry.Body)))}
	if len(entry.Redirects) > 0 {
		stored.Redirected = s.mask(weburl.Redact(entry.FinalURL()))
	}
	for name, lines := range entry.Header {
		for _, line := range lines {
			if !weburl.IsSecretName(name) && !slices.Contains(droppedHeaders, name) {
				stored.Headers.Add(name, s.mask(weburl.Redact(line)))
			}
		}
	}
	if len(entry.Extra) > 0 {
		stored.Rendering = json.RawMessage(redactStrings(s.mask(string(entry.Extra))))
	}
	stored.File = fileName(handler, entry.Header, stored.body)
	return stored
}

// testCase returns a trace's inputs without their secrets.
func (s *scrubber) testCase(trace *task.Trace) *testCase {
	c := &testCase{
		Handler: trace.Handler, URL: s.mask(trace.URL), Depth: trace.Depth, Data: []byte(s.mask(string(trace.Data))),
		Encoding: trace.Charset, Page: s.response(trace.Handler, trace.Page), State: map[string][]byte{}, Limited: trace.Limited,
		itemsLive: len(trace.Items),
	}
	for key, value := range trace.State {
		c.State[s.mask(key)] = []byte(s.mask(string(value)))
	}
	for _, exchange := range trace.Exchanges {
		stored := storedFetch{Method: exchange.Method, URL: s.mask(exchange.URL), Disallowed: exchange.IsDisallowed, Response: s.response(trace.Handler, exchange.Response)}
		if f := exchange.Failure; f != nil {
			stored.Failure = &storedFailure{f.Kind, f.Status, s.mask(f.Cause), f.Retryable}
		}
		c.Fetches = append(c.Fetches, stored)
	}
	return c
}

// redactStrings hides the secrets of the URLs within JSON, which the script itself may have added.
func redactStrings(object string) string {
	if weburl.Redact(object) == object {
		return object
	}
	return regexp.MustCompile(`"(\\.|[^"\\])*"`).ReplaceAllStringFunc(object, func(quoted string) string {
		return string(jsontext.AppendString(nil, weburl.Redact(jsontext.Unquote(quoted))))
	})
}
