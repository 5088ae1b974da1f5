// Package curl reads a curl command, as browsers copy it and people type it, into the request that curl would send. It
// executes nothing, reads no file and no variable, and names any option that it cannot honour.
package curl

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Request is what a command would send, apart from curl's own User-Agent.
type Request struct {
	Method, URL string
	Header      []Field
	// Body is nil where there is none.
	Body *string
	// Timeout is 0 where none is given.
	Timeout time.Duration
	// HasLogin says that the header Authorization is made from -u, and IsInsecure that a certificate is to go unchecked.
	HasLogin, IsInsecure bool
}

// Field is a header's line. One that IsRemoved is not to be sent, even by default.
type Field struct {
	Name, Value string
	IsRemoved   bool
}

// Merged returns the header's values by name. One that is removed has an empty list.
func (r *Request) Merged() http.Header {
	header := http.Header{}
	for _, field := range r.Header {
		if name := http.CanonicalHeaderKey(field.Name); !field.IsRemoved {
			header.Add(name, field.Value)
		} else if header[name] == nil {
			header[name] = []string{}
		}
	}
	return header
}

func named(name string) func(Field) bool {
	return func(f Field) bool { return strings.EqualFold(f.Name, name) }
}

// Longest bounds a command's length in bytes.
const Longest = 16 << 20

// Parse takes one in bash's quoting or in that of Windows' cmd.
func Parse(command string) (*Request, error) {
	if len(command) > Longest {
		return nil, fmt.Errorf("the command is longer than %d MB", Longest>>20)
	}
	words, err := wordsOf(command)
	if err != nil {
		return nil, err
	} else if len(words) == 0 || strings.TrimSuffix(words[0][strings.LastIndexAny(words[0], `/\`)+1:], ".exe") != "curl" {
		return nil, errors.New("the command must begin with curl")
	}
	var a arguments
	if err := a.read(words[1:]); err != nil {
		return nil, err
	}
	r := &Request{Timeout: a.timeout}
	if r.URL, err = a.url(); err != nil {
		return nil, err
	}
	if r.Body, err = a.body(); err != nil {
		return nil, err
	}
	r.Method = http.MethodGet
	if a.isHead {
		r.Method = http.MethodHead
	} else if r.Body != nil {
		r.Method = http.MethodPost
	}
	r.Method, r.IsInsecure = cmp.Or(a.method, r.Method), a.isInsecure && strings.HasPrefix(strings.ToLower(r.URL), "https:")
	r.Header, r.HasLogin = a.header(), a.login != "" && !slices.ContainsFunc(a.headers, named("Authorization"))
	return r, nil
}

// glob finds a list or a range, for which curl would make several requests.
var glob = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\\])(\{[^{}]*,[^{}]*\}|\[(\d+-\d+|[a-zA-Z]-[a-zA-Z])(:\d+)?\])`)
})

var globEscapes = strings.NewReplacer(`\[`, "[", `\]`, "]", `\{`, "{", `\}`, "}")

func (a *arguments) url() (string, error) {
	switch {
	case len(a.urls) == 0:
		return "", errors.New("the command has no URL")
	case len(a.urls) > 1:
		return "", fmt.Errorf("the command has %d URLs, and one request is made; give one, and put any value that has spaces in quotes", len(a.urls))
	case !a.isGlobOff && glob().MatchString(a.urls[0]):
		return "", errors.New("curl would make several requests of the { } or [ ] in the URL; if they are part of it, add --globoff")
	}
	url, _, _ := strings.Cut(a.urls[0], "#")
	if !a.isGlobOff {
		url = globEscapes.Replace(url)
	}
	if scheme, _, found := strings.Cut(url, "://"); !found || strings.ContainsAny(scheme, "/?") {
		url = "http://" + url
	}
	added := a.query
	if a.isGet && len(a.data) > 0 { // curl then passes over --url-query
		added = a.data
	}
	query := strings.Join(added, "&")
	switch {
	case query == "", strings.HasSuffix(url, "?"), strings.Contains(url, "?") && strings.HasSuffix(url, "&"):
	case strings.Contains(url, "?"):
		url += "&"
	default:
		url += "?"
	}
	return url + query, nil
}

// body also adds the headers that it implies.
func (a *arguments) body() (*string, error) {
	if a.isJSON {
		a.imply("Content-Type", "application/json")
		a.imply("Accept", "application/json")
	}
	hasData := len(a.data) > 0 && !a.isGet
	switch {
	case len(a.parts) > 0 && len(a.data) > 0, a.isHead && (hasData || len(a.parts) > 0):
		return nil, errors.New("curl takes only one of --data, --form and --head")
	case len(a.parts) > 0:
		body, contentType := multipartBody(a.parts)
		if i := slices.IndexFunc(a.headers, named("Content-Type")); i >= 0 { // curl adds its boundary to the type that is given
			a.headers[i].Value += contentType[strings.IndexByte(contentType, ';'):]
		}
		a.imply("Content-Type", contentType)
		return &body, nil
	case !hasData:
		return nil, nil
	case !a.isJSON:
		a.imply("Content-Type", "application/x-www-form-urlencoded")
	}
	return new(strings.Join(a.data, "&")), nil
}

// header leaves out the lines that frame the body, which the transport writes.
func (a *arguments) header() []Field {
	if a.login != "" {
		a.imply("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(a.login)))
	}
	if len(a.cookies) > 0 {
		a.imply("Cookie", strings.Join(a.cookies, ";"))
	}
	implied := slices.DeleteFunc(a.defaults, func(f Field) bool { return slices.ContainsFunc(a.headers, named(f.Name)) })
	return slices.DeleteFunc(append(a.headers, implied...), named("Content-Length"))
}
