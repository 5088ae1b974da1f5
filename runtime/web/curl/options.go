package curl

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// arguments are a command's, sorted by what they mean.
type arguments struct {
	urls, data, query, cookies []string
	// headers are those of -H, and defaults those that other options imply, which give way to them.
	headers, defaults []Field
	parts             []part
	method, login     string
	timeout           time.Duration

	isJSON, isGet, isHead, isInsecure, isGlobOff bool
}

// longNames spells out the short options that are known.
var longNames = map[byte]string{
	'#': "progress-bar", '0': "http1.0", '4': "ipv4", '6': "ipv6", 'A': "user-agent", 'D': "dump-header", 'F': "form", 'G': "get", 'H': "header", 'I': "head",
	'J': "remote-header-name", 'L': "location", 'N': "no-buffer", 'O': "remote-name", 'S': "show-error", 'X': "request", 'b': "cookie", 'c': "cookie-jar",
	'd': "data", 'e': "referer", 'f': "fail", 'g': "globoff", 'i': "include", 'k': "insecure", 'm': "max-time", 'o': "output", 'q': "disable", 'r': "range",
	's': "silent", 'u': "user", 'v': "verbose", 'w': "write-out", 'x': "proxy",
}

// These change nothing in the request: they are about curl's own output, or about what the host decides for every request.
var (
	idleSwitches = strings.Fields(`basic compressed create-dirs disable fail fail-with-body http1.1 http2 include location no-buffer no-keepalive
		no-progress-meter progress-bar remote-header-name remote-name retry-all-errors retry-connrefused show-error show-headers silent verbose`)
	idleOptions = strings.Fields("connect-timeout cookie-jar dump-header max-redirs output output-dir retry retry-delay retry-max-time stderr trace trace-ascii write-out")
)

// settingFor names the setting of site { } that stands for an option.
var settingFor = map[string]string{"proxy": "proxies", "socks5": "proxies", "socks5-hostname": "proxies", "proxy-user": "proxies", "cacert": "tls"}

var errReadsFile = errors.New("it reads a file; write the file's content into the command")

func (a *arguments) switchOf(name string) *bool {
	if slices.Contains(idleSwitches, name) {
		return new(bool)
	}
	return map[string]*bool{"get": &a.isGet, "head": &a.isHead, "insecure": &a.isInsecure, "globoff": &a.isGlobOff}[name]
}

// read takes the words after the program's name.
func (a *arguments) read(words []string) error {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		var name, written, value string
		var hasValue bool
		switch {
		case word == "--":
			a.urls, words = append(a.urls, words...), nil
			continue
		case strings.HasPrefix(word, "--"):
			written, value, hasValue = strings.Cut(word, "=")
			name = written[2:]
		case len(word) > 1 && word[0] == '-':
			name, written, value, hasValue = longNames[word[1]], word[:2], word[2:], len(word) > 2
			if a.switchOf(name) != nil && hasValue { // more options follow in the same word
				words, hasValue = append([]string{"-" + value}, words...), false
			}
		default:
			a.urls = append(a.urls, word)
			continue
		}
		if on := a.switchOf(name); on != nil {
			*on = true
			continue
		}
		take := a.takerOf(name)
		switch {
		case take == nil && settingFor[name] != "":
			return fmt.Errorf("the option %s cannot be honoured for one request; leave it out, and use the setting %s", written, settingFor[name])
		case take == nil:
			return fmt.Errorf("the option %s cannot be honoured; leave it out if the request works without it", written)
		case !hasValue && len(words) == 0:
			return fmt.Errorf("the option %s lacks its value", written)
		case !hasValue:
			value, words = words[0], words[1:]
		}
		if err := take(value); err != nil {
			return fmt.Errorf("the option %s cannot be honoured: %w", written, err)
		}
	}
	return nil
}

// takerOf returns the function that takes an option's value, or nil. Its errors do not show that, since it may be a secret.
func (a *arguments) takerOf(name string) func(value string) error {
	always := func(take func(value string)) func(string) error {
		return func(value string) error {
			take(value)
			return nil
		}
	}
	switch name {
	case "url":
		return always(func(value string) { a.urls = append(a.urls, value) })
	case "request":
		return always(func(value string) { a.method = value })
	case "user-agent":
		return always(func(value string) { a.imply("User-Agent", value) })
	case "referer":
		return always(func(value string) { a.imply("Referer", strings.TrimSuffix(value, ";auto")) })
	case "oauth2-bearer":
		return always(func(value string) { a.imply("Authorization", "Bearer "+value) })
	case "range":
		return always(func(value string) {
			if !strings.Contains(value, "-") {
				value += "-"
			}
			a.imply("Range", "bytes="+value)
		})
	case "data", "data-ascii", "data-binary", "data-raw", "data-urlencode", "json", "url-query":
		return func(value string) error { return a.takeData(name, value) }
	case "form", "form-string":
		return func(value string) error { return a.takePart(value, name == "form") }
	}
	if slices.Contains(idleOptions, name) {
		return always(func(string) {})
	}
	return map[string]func(string) error{"header": a.takeHeader, "cookie": a.takeCookie, "user": a.takeLogin, "max-time": a.takeTimeout}[name]
}

// imply replaces an earlier option's header. The empty value sends none.
func (a *arguments) imply(name, value string) {
	a.defaults = append(slices.DeleteFunc(a.defaults, named(name)), Field{Name: name, Value: value, IsRemoved: value == ""})
}

func (a *arguments) takeHeader(line string) error {
	name, value, hasColon := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	switch {
	case strings.HasPrefix(line, "@"):
		return errReadsFile
	case !hasColon && !strings.HasSuffix(line, ";"):
		return errors.New("a header has no colon")
	case name != "": // as curl does, pass over HTTP/2's :authority and the like
		a.headers = append(a.headers, Field{Name: strings.TrimSuffix(name, ";"), Value: value, IsRemoved: hasColon && value == ""})
	}
	return nil
}

func (a *arguments) takeCookie(value string) error {
	if strings.Contains(value, "=") {
		a.cookies = append(a.cookies, value)
	} else if value != "" {
		return errors.New("it reads a file; name that in the setting cookies")
	}
	return nil
}

func (a *arguments) takeLogin(value string) error {
	a.login = value
	if !strings.Contains(value, ":") {
		return errors.New("curl would ask for the password; write user:password")
	}
	return nil
}

func (a *arguments) takeTimeout(value string) error {
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || seconds < 0 {
		return errors.New("it takes seconds")
	}
	a.timeout = time.Duration(seconds * float64(time.Second))
	return nil
}

func (a *arguments) takeData(option, value string) (err error) {
	switch {
	case option == "url-query" && strings.HasPrefix(value, "+"):
		value = value[1:]
	case option == "url-query" || option == "data-urlencode":
		if value, err = urlEncoded(value); err != nil {
			return err
		}
	case option != "data-raw" && strings.HasPrefix(value, "@"):
		return errReadsFile
	}
	switch {
	case option == "url-query":
		a.query = append(a.query, value)
	case option == "json" && len(a.data) > 0: // its pieces are joined with nothing
		a.data[len(a.data)-1] += value
	default:
		a.data = append(a.data, value)
	}
	a.isJSON = a.isJSON || option == "json"
	return nil
}

// urlEncoded reads "content", "=content" or "name=content".
func urlEncoded(value string) (string, error) {
	name, content, isNamed := strings.Cut(value, "=")
	switch {
	case !isNamed && strings.Contains(value, "@"):
		return "", errReadsFile
	case !isNamed:
		return url.QueryEscape(value), nil
	case name == "":
		return url.QueryEscape(content), nil
	}
	return name + "=" + url.QueryEscape(content), nil
}
