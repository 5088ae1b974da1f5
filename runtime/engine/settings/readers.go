package settings

import (
	"crypto/x509"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"scrape/runtime/engine/settings/option"
	"scrape/runtime/extract/picture"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/fetch/proxy"
	"scrape/runtime/web/weburl"
)

func startURL(v option.Value) (*weburl.URL, error) {
	text, err := option.String(v)
	if err != nil {
		return nil, err
	}
	return weburl.ParseHTTP(nil, text)
}

// hostPattern reads "*", a host with or without a port, "*." and such a host, or a URL that stands for its host.
func hostPattern(v option.Value) (string, error) {
	text, err := option.String(v)
	if err != nil || text == "*" {
		return text, err
	}
	host, wildcard := strings.CutPrefix(text, "*.")
	if !strings.Contains(host, "://") {
		host = "http://" + host
	}
	url, err := weburl.Parse(host)
	if err != nil || url.Host == "" || strings.Contains(url.Host, "*") {
		return "", fmt.Errorf(`%q is not a host such as "example.com", "*.example.com" or "*"`, text)
	}
	if wildcard {
		return "*." + url.Host, nil
	}
	return url.Host, nil
}

// MaxAge reads a duration or "auto".
func MaxAge(v option.Value) (time.Duration, error) {
	if word, _ := option.String(v); word == "auto" {
		return fetch.AutoAge, nil
	}
	return option.Duration(v)
}

// readFile reads the file that a setting names: from the script's folder, or on the command line, the current one.
func (s *Settings) readFile(v option.Value) (path string, content []byte, err error) {
	if path, err = option.String(v); err != nil {
		return "", nil, err
	}
	written := path
	if content, isKnown := s.Files[written]; isKnown {
		return path, content, nil
	}
	if _, typed := v.(option.Typed); !typed && !filepath.IsAbs(path) {
		path = filepath.Join(s.Folder, path)
	}
	if content, err = os.ReadFile(path); err == nil {
		if s.Files == nil {
			s.Files = map[string][]byte{}
		}
		s.Files[written] = content
	}
	return path, content, err
}

// setCA trusts a PEM file's certificates besides the system's.
func (s *Settings) setCA(v option.Value) error {
	path, certificates, err := s.readFile(v)
	if err != nil {
		return err
	}
	if s.RootCAs, err = x509.SystemCertPool(); err != nil {
		s.RootCAs = x509.NewCertPool()
	}
	if !s.RootCAs.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("%s holds no PEM certificate", path)
	}
	return nil
}

func (s *Settings) setCascade(v option.Value) error {
	path, content, err := s.readFile(v)
	if err != nil {
		return err
	} else if s.Cascade, err = picture.ParseCascade(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *Settings) setCookies(v option.Value) error {
	if _, isTable := v.(option.Table); isTable {
		return option.Mismatch(v, `the path of a cookies.txt; a single cookie goes in headers = { Cookie = "a=b" }`)
	}
	path, content, err := s.readFile(v)
	if err != nil {
		return err
	}
	if s.Cookies, err = fetch.ParseCookieFile(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// setProxies takes a list, text with commas or spaces between the URLs, or false for none at all.
func (s *Settings) setProxies(v option.Value) error {
	s.Proxies = []*url.URL{}
	if on, err := option.Bool(v); err == nil && !on {
		return nil
	}
	texts, err := option.ListOf(option.String)(v)
	if err != nil {
		return err
	}
	isSeparator := func(r rune) bool { return r == ',' || r <= ' ' }
	for i, text := range strings.FieldsFunc(strings.Join(texts, " "), isSeparator) {
		parsed, err := proxy.Parse(text)
		if err != nil {
			return fmt.Errorf("proxy %d: %w", i+1, err)
		}
		s.Proxies = append(s.Proxies, parsed)
	}
	if len(s.Proxies) == 0 { // going without would show the user's own address
		return option.Mismatch(option.Other("no proxy"), "at least one, or false")
	}
	return nil
}

// mostScrolls is what scroll = true means.
const mostScrolls = 50

// SetRender applies a table of steps, or true or false. It never changes the steps that are there, which may be shared.
func SetRender(target **browser.Steps, value option.Value) error {
	steps := &browser.Steps{}
	if *target != nil {
		*steps = **target
	}
	return option.Switch(func(on bool) {
		*target = nil
		if on {
			*target = steps
		}
	}, option.Fields{
		"wait_for": option.To(&steps.WaitFor, option.String),
		"click":    option.To(&steps.Click, option.ListOf(option.String)),
		"eval":     option.To(&steps.Eval, option.String),
		"scroll": func(v option.Value) (err error) {
			if steps.Scroll, err = option.AtLeast(0)(v); err == nil {
				return nil
			}
			on, err := option.Bool(v)
			if on {
				steps.Scroll = mostScrolls
			} else if err != nil {
				return option.Mismatch(v, "true, or the most times to scroll")
			}
			return nil
		},
	})(value)
}
